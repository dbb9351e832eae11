"""Lets code that asks for a GPU choose the CPU."""

__all__ = ["is_available"]


def is_available() -> bool:
    """Always false: other devices are out of scope."""
    return False
