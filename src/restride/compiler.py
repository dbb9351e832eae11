"""Lets code that guards against `torch.compile` take its eager path, which `restride.compile` runs as it is."""

import functools
import inspect
from collections.abc import Callable, Generator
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
    """A decorator: under `compile`, `fn` and all that it calls run eagerly, and so does a generator that it gives.

    For a class, its `__call__` does. Any other callable object keeps its attributes.
    """
    if fn is None:
        return disable
    if not callable(fn):
        raise refusal(TypeError, f"expected a function or another callable, got {type(fn).__name__}")
    if isinstance(fn, type):
        if any("__call__" in vars(base) for base in fn.__mro__):
            fn.__call__ = disable(fn.__call__)  # type: ignore[method-assign]
        return fn

    @functools.wraps(fn)
    def eager(*arguments: Any, **keywords: Any) -> Any:
        with engine.eagerly():
            result = fn(*arguments, **keywords)
        return _EagerGenerator(result) if inspect.isgenerator(result) else result

    return eager if inspect.isroutine(fn) else _EagerObject(fn, eager)


class _EagerGenerator(Generator[Any, Any, Any]):
    """Between its steps, the caller's work is deferred again."""

    def __init__(self, generator: Generator[Any, Any, Any]) -> None:
        self._generator = generator

    def send(self, value: Any, /) -> Any:
        with engine.eagerly():
            return self._generator.send(value)

    def throw(self, *exception: Any) -> Any:
        with engine.eagerly():
            return self._generator.throw(*exception)


class _EagerObject:
    """It stands for a callable object, whose attributes it reads and writes."""

    def __init__(self, wrapped: object, call: Callable[..., Any]) -> None:
        vars(self).update(__wrapped__=wrapped, _eager_call=call)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._eager_call(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.__wrapped__, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return disable, (self.__wrapped__,)
