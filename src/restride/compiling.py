"""`compile`: chains of operations in one pass over memory."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypedDict, TypeVar, Unpack, overload

from . import engine
from .errors import refusal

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
