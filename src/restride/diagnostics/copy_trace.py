"""`trace_copies`: which lines make the engine copy."""

import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType, FrameType
from typing import NamedTuple

from ..engine.tracing import listeners
from ..ops.building import construct
from ..ops.rules import scalars
from ..tensor_class import Tensor
from . import tables

_PACKAGE = __name__.partition(".")[0]
_GO_BETWEENS = {_PACKAGE, "numpy", "einops", "copy", "contextlib", "functools"}
"""Packages that call restride on the user's behalf, as `einops.rearrange` does. The line to report is beyond them."""
_FROM_PYTHON_NUMBERS = {scalars.scalar.__code__, construct._from_nested.__code__}
"""These cast numbers, such as the 0 of `fill_(0)`, on their way into a tensor. That copies no tensor."""


class Copy(NamedTuple):
    """One pass of the engine: the public `operation` called, the `nbytes` written, the `seconds` taken, and where."""

    operation: str
    nbytes: int
    seconds: float
    filename: str
    lineno: int


class CopyTrace(list[Copy]):
    """The copies in the order they were made. It prints as a table of lines, the one that took longest first."""

    def __repr__(self) -> str:
        if not self:
            return "no copies"
        by_line: dict[tuple[str, int], list[Copy]] = {}
        for copy in self:
            by_line.setdefault((copy.filename, copy.lineno), []).append(copy)
        rows = [["ms", "bytes", "copies", "operation", "line"]]
        for copies in sorted(by_line.values(), key=_seconds, reverse=True):
            operations = ", ".join(dict.fromkeys(copy.operation for copy in copies))
            rows.append([*_totals(copies), operations, f"{_short(copies[0].filename)}:{copies[0].lineno}"])
        if len(by_line) > 1:
            rows.append([*_totals(self), "total", ""])
        return tables.as_text(rows, right_aligned=range(3))


@contextmanager
def trace_copies() -> Iterator[CopyTrace]:
    """Record each copy, cast and fill that the engine makes for this thread or task, until the block ends.

    It gives a list of records with `operation`, `nbytes`, `seconds`, `filename` and `lineno`, which prints as a
    table by line, costliest first.

    >>> x = restride.tensor([[1, 2, 3], [4, 5, 6]])
    >>> with restride.trace_copies() as copies:
    ...     view, copy = x.reshape(-1), x.t().reshape(-1)
    >>> [(record.operation, record.nbytes) for record in copies]
    [('reshape', 48)]
    """
    trace, is_open = CopyTrace(), True

    def record(nbytes: int, seconds: float) -> None:
        calls, caller = _entry(sys._getframe(1))
        # A task started in the block inherits the listener, and may outlive the block.
        if is_open and _FROM_PYTHON_NUMBERS.isdisjoint(calls):
            operation = _public_names().get(calls[-1], calls[-1].co_name)
            trace.append(Copy(operation, nbytes, seconds, caller.f_code.co_filename, caller.f_lineno))

    listeners.set((*listeners.get(), record))
    try:
        yield trace
    finally:
        is_open = False
        # Not `reset`: blocks in generators can end in any order.
        listeners.set(tuple(listener for listener in listeners.get() if listener is not record))


def _entry(frame: FrameType) -> tuple[list[CodeType], FrameType]:
    """The library's functions on the stack, innermost first, and the user's frame that called them."""
    calls = []
    while (package := str(frame.f_globals.get("__name__")).partition(".")[0]) in _GO_BETWEENS and frame.f_back:
        # A decorator's wrapper and a dtype's `__call__` have no telling name, and what they call has.
        if package == _PACKAGE and "<" not in frame.f_code.co_qualname and frame.f_code.co_name != "__call__":
            calls.append(frame.f_code)
        frame = frame.f_back
    return calls, frame


@cache
def _public_names() -> dict[CodeType, str]:
    """`Tensor.float` is the function `to_float32`. Of several names, its own is best and an operator's is worst."""
    names: dict[CodeType, list[str]] = {}
    for name, member in (*inspect.getmembers(Tensor), *vars(sys.modules[_PACKAGE]).items()):
        if inspect.isfunction(member) and inspect.isfunction(function := inspect.unwrap(member)):
            names.setdefault(function.__code__, []).append(name)
    return {
        code: code.co_name if code.co_name in bound else min(bound, key=lambda name: name.startswith("_"))
        for code, bound in names.items()
    }


def _seconds(copies: list[Copy]) -> float:
    return sum(copy.seconds for copy in copies)


def _totals(copies: list[Copy]) -> list[str]:
    return [f"{1000 * _seconds(copies):,.3f}", f"{sum(copy.nbytes for copy in copies):,}", f"{len(copies):,}"]


def _short(filename: str) -> str:
    return filename.removeprefix(os.getcwd() + os.sep)
