"""Lets code that guards against `torch.compile` take its eager path, which `restride.compile` runs as it is."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from . import engine
from .errors import refusal

__all__ = ["disable", "is_compiling"]

Function = TypeVar("Function", bound=Callable[..., object])


def is_compiling() -> bool:
    """Always false: `restride.compile` traces nothing, so no code has to avoid it."""
    return False


@overload
def disable(fn: Function, recursive: bool = True, *, reason: str | None = None) -> Function: ...
@overload
def disable(
    fn: None = None, recursive: bool = True, *, reason: str | None = None
) -> Callable[[Function], Function]: ...
def disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    """A decorator: under `compile`, `fn` and all that it calls run eagerly. For a class, its `__call__` does."""
    if fn is None:
        return disable
    if not callable(fn):
        raise refusal(TypeError, f"expected a function or another callable, got {type(fn).__name__}")
    if isinstance(fn, type):
        if any("__call__" in vars(base) for base in fn.__mro__):
            fn.__call__ = disable(fn.__call__)  # type: ignore[method-assign]
        return fn
    return engine.eagerly()(fn)
