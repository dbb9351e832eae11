"""`compile`: chains of operations in one pass over memory."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, overload

from . import engine
from .errors import refusal

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


@overload
def compile(model: Callable[Parameters, Result], **ignored: Any) -> Callable[Parameters, Result]: ...
@overload
def compile(
    model: None = None, **ignored: Any
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]: ...
def compile(model: Callable[..., Any] | None = None, **ignored: Any) -> Callable[..., Any]:
    """A function with the same results, bit for bit, whose chains of operations each pass over memory once.

    Its Python runs on every call, so any Python works inside. `torch.compile`'s keywords are accepted and ignored.

    >>> @restride.compile
    ... def normalise(pixels):
    ...     return (pixels.float() / 255 - 0.5) * 2
    >>> normalise(restride.full((512, 512), 255, dtype=restride.uint8)).mean().item()
    1.0
    """
    if model is None:
        return compile
    if not callable(model):
        raise refusal(TypeError, f"expected a function or another callable, got {type(model).__name__}")

    @functools.wraps(model, updated=())
    def compiled(*arguments: Any, **keywords: Any) -> Any:
        with engine.deferring():
            return model(*arguments, **keywords)

    return compiled
