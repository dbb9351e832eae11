"""Lets code that asks about TorchScript take its eager path."""

from typing import TypeVar

from .support.left_out import explaining as _explaining

__all__ = ["is_scripting", "is_tracing", "unused"]
globals()["__getattr__"] = _explaining(__name__)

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
