"""`trace_copies`: which lines make the engine copy."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..errors import public_call
from ..ops.building import construct
from ..ops.rules import scalars
from ..tracing import Event, listeners
from . import tables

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

    def record(event: Event) -> None:
        calls = (frame.f_code for frame, _line in traceback.walk_stack(sys._getframe(1)))
        # A task started in the block inherits the listener, and may outlive the block.
        if is_open and event.is_copy and _FROM_PYTHON_NUMBERS.isdisjoint(calls):
            operation, caller = public_call(sys._getframe(1))
            trace.append(Copy(operation, event.nbytes, event.seconds, caller.f_code.co_filename, caller.f_lineno))

    listeners.set((*listeners.get(), record))
    try:
        yield trace
    finally:
        is_open = False
        # Not `reset`: blocks in generators can end in any order.
        listeners.set(tuple(listener for listener in listeners.get() if listener is not record))


def _seconds(copies: list[Copy]) -> float:
    return sum(copy.seconds for copy in copies)


def _totals(copies: list[Copy]) -> list[str]:
    return [f"{1000 * _seconds(copies):,.3f}", f"{sum(copy.nbytes for copy in copies):,}", f"{len(copies):,}"]


def _short(filename: str) -> str:
    return filename.removeprefix(os.getcwd() + os.sep)
