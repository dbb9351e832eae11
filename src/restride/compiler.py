"""Lets code that guards against `torch.compile` take its eager path, which `restride.compile` runs as it is."""

from typing import Any

__all__ = ["disable", "is_compiling"]


def is_compiling() -> bool:
    """Always false: `restride.compile` traces nothing, so no code has to avoid it."""
    return False


def disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    """A decorator that changes nothing, since any Python works under `restride.compile`."""
    return disable if fn is None else fn
