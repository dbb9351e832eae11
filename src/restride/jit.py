"""Lets code that asks about TorchScript take its eager path."""

from typing import TypeVar

__all__ = ["is_scripting", "is_tracing", "unused"]

Function = TypeVar("Function")


def is_scripting() -> bool:
    """Always false: there is no TorchScript."""
    return False


def is_tracing() -> bool:
    """Always false: there is no TorchScript."""
    return False


def unused(fn: Function) -> Function:
    """A decorator that changes nothing."""
    return fn
