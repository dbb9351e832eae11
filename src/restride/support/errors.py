"""Errors that name the operation which the user called, however deep they arise.

The name is read from the stack when something is raised, so no function has to pass it on.
"""

import sys
import warnings
from types import FrameType
from typing import TypeVar

Error = TypeVar("Error", bound=BaseException)

PACKAGE = __name__.partition(".")[0]
_GO_BETWEENS = {PACKAGE, "numpy", "einops", "copy", "contextlib", "functools"}
"""Packages that call restride on the user's behalf, as `einops.rearrange` does."""
_PREFIXES = {f"{PACKAGE}.{face}": f"{face}." for face in ("tf.random", "tf", "dask", "linalg")}
"""Modules whose functions share their names with others."""
_KNOWN_AS = {"rebuild_tensor": "unpickle", "deferring": "compile", "eagerly": "disable"}


def refusal(kind: type[Error], message: str) -> Error:
    """An error to raise. The message gives the rule and the values, and this puts the operation before it."""
    operation, _caller = public_call(sys._getframe(1))
    return kind(f"{operation}: {message}")


def public_call(frame: FrameType) -> tuple[str, FrameType]:
    """The name of the outermost of our functions in the calls that led to `frame`, and the frame that called it."""
    operation = PACKAGE
    while (package := _module(frame).partition(".")[0]) in _GO_BETWEENS and frame.f_back:
        # A decorator's wrapper and an object's `__call__` have no telling name, and what they call has.
        if package == PACKAGE and "<" not in frame.f_code.co_qualname and frame.f_code.co_name != "__call__":
            operation = _KNOWN_AS.get(frame.f_code.co_name) or _name(frame)
        frame = frame.f_back
    return operation, frame


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _name(frame: FrameType) -> str:
    owner, _, name = frame.f_code.co_qualname.rpartition(".")
    if name in ("__new__", "__init__"):
        made = frame.f_locals.get("cls") or type(frame.f_locals.get("self"))
        name = made.__name__
    elif owner:
        return name
    return next((prefix for module, prefix in _PREFIXES.items() if _module(frame).startswith(module)), "") + name


def warn(message: str) -> None:
    """A `UserWarning` that names the operation, at the line of the user's call."""
    operation, caller = public_call(frame := sys._getframe())
    level = 1
    while frame is not caller and frame.f_back:
        frame, level = frame.f_back, level + 1
    warnings.warn(f"{message} (in {operation})", stacklevel=level)
