"""`compile`, which runs chains of operations in one pass over memory, and the ways to ask about it or opt out."""

import functools
import inspect
from collections.abc import Callable, Generator, Mapping
from typing import Any, ParamSpec, TypedDict, TypeVar, Unpack, overload

from . import engine
from .support.errors import refusal

__all__ = ["disable", "is_compiling"]

Function = TypeVar("Function", bound=Callable[..., object])


Parameters = ParamSpec("Parameters")


Result = TypeVar("Result")


class TracingOptions(TypedDict, total=False):
    """`torch.compile`'s keywords that steer its tracer and back ends, and so have nothing to steer here."""

    fullgraph: bool
    dynamic: bool | None
    backend: object
    mode: str | None
    options: Mapping[str, object] | None
    name: str | None
    recompile_limit: int | None
    isolate_recompiles: bool
    shapes_spec: object


@overload
def compile(
    model: Callable[Parameters, Result],
    *,
    assume_unchanged: bool = False,
    disable: bool = False,
    **ignored: Unpack[TracingOptions],
) -> Callable[Parameters, Result]: ...


@overload
def compile(
    model: None = None, *, assume_unchanged: bool = False, disable: bool = False, **ignored: Unpack[TracingOptions]
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]: ...


def compile(
    model: Callable[..., Any] | None = None,
    *,
    assume_unchanged: bool = False,
    disable: bool = False,
    **ignored: Unpack[TracingOptions],
) -> Callable[..., Any]:
    """A function with the same results, bit for bit, whose chains of operations each pass over memory once.

    Its Python runs on every call, so any Python works inside. `assume_unchanged` is your promise that no other library
    writes the memory of its tensors during a call. With `disable`, the function comes back as it is.

    >>> @restride.compile
    ... def normalise(pixels):
    ...     return (pixels.float() / 255 - 0.5) * 2
    >>> normalise(restride.full((512, 512), 255, dtype=restride.uint8)).mean().item()
    1.0
    """
    if unknown := ignored.keys() - TracingOptions.__optional_keys__:
        raise refusal(TypeError, f"got an unexpected keyword argument {min(unknown)!r}")
    if model is None:
        return functools.partial(compile, assume_unchanged=assume_unchanged, disable=disable)
    if not callable(model):
        raise refusal(TypeError, f"expected a function or another callable, got {type(model).__name__}")
    if disable:
        return model
    restraint = engine.Restraint()

    @functools.wraps(model, updated=())
    def compiled(*arguments: Any, **keywords: Any) -> Any:
        with engine.deferring(bool(assume_unchanged), restraint):
            return model(*arguments, **keywords)

    return compiled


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
