"""`trace_copies`: which lines copy."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..support.tracing import Event, Origin
from . import tables
from .listening import line_of, listening, totals


class Copy(NamedTuple):
    """One copy: the public `operation` called, the `nbytes` written, the `seconds` taken, and where."""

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
        for place, copies in sorted(by_line.items(), key=lambda line: -sum(copy.seconds for copy in line[1])):
            rows.append([*totals(copies), ", ".join(dict.fromkeys(copy.operation for copy in copies)), line_of(*place)])
        if len(by_line) > 1:
            rows.append([*totals(self), "total", ""])
        return tables.as_text(rows, right_aligned=range(3))


@contextmanager
def trace_copies() -> Iterator[CopyTrace]:
    """Record each copy, cast, fill, join and gather that restride makes for this thread or task, until the block ends.

    It gives a list of records with `operation`, `nbytes`, `seconds`, `filename` and `lineno`, which prints as a
    table by line, costliest first. Arithmetic and reductions make new values and are no copies: see `trace_passes`.

    >>> x = restride.tensor([[1, 2, 3], [4, 5, 6]])
    >>> with restride.trace_copies() as copies:
    ...     view, copy = x.reshape(-1), x.t().reshape(-1)
    >>> [(record.operation, record.nbytes) for record in copies]
    [('reshape', 48)]
    """
    trace = CopyTrace()

    def record(event: Event, source: Origin) -> None:
        if event.is_copy:
            trace.append(Copy(source.operation, event.nbytes, event.seconds, source.filename, source.lineno))

    with listening(record):
        yield trace
