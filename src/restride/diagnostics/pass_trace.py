"""`trace_passes`: which lines pass over memory, and what `compile` fused into each pass."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from ..support.tracing import Event, Origin, origin
from . import tables
from .listening import line_of, listening, totals


class Pass(NamedTuple):
    """One pass: the `operation` that ends it, the `nbytes` written, the `seconds` taken, and where it was called.

    `fused` lists the earlier steps that it did too, each with `operation`, `filename` and `lineno`. If it had been put
    off, `forced_by` says what made it run. If it ran several `phases` on each block of rows, they list all its steps.
    """

    operation: str
    nbytes: int
    seconds: float
    filename: str
    lineno: int
    fused: tuple[Origin, ...]
    forced_by: str
    phases: tuple[tuple[Origin, ...], ...] = ()


class PassTrace(list[Pass]):
    """The passes in the order they were made. It prints as a table, with the repeats of a loop in one row."""

    def __repr__(self) -> str:
        if not self:
            return "no passes"
        alike: dict[tuple[str, ...], list[Pass]] = {}
        for each in self:
            cells = (
                each.operation,
                line_of(each.filename, each.lineno),
                " | ".join(_steps(steps, each.filename) for steps in each.phases or [each.fused]),
                each.forced_by,
            )
            alike.setdefault(cells, []).append(each)
        rows = [["ms", "bytes", "passes", "operation", "line", "fused", "forced by"]]
        rows += [[*totals(passes), *cells] for cells, passes in alike.items()]
        if len(alike) > 1:
            rows.append([*totals(self), "total", "", "", ""])
        return tables.as_text(rows, right_aligned=range(3))


def _steps(of: tuple[Origin, ...], own_file: str) -> str:
    """The operations by line, such as "3: float __truediv__; 4: __sub__"."""
    lines = []
    for (filename, lineno), steps in groupby(of, key=lambda step: step[1:]):
        place = lineno if filename == own_file else line_of(filename, lineno)
        lines.append(f"{place}: {' '.join(step.operation for step in steps)}")
    return "; ".join(lines)


@contextmanager
def trace_passes() -> Iterator[PassTrace]:
    """Record each copy, pointwise operation and reduction of this thread or task, and what `compile` fused into it.

    It gives a list of records like those of `trace_copies`, which also have `fused` and `forced_by`.

    >>> x = restride.ones(512, 512)
    >>> with restride.trace_passes() as passes:
    ...     total = restride.compile(lambda x: (x * 2).abs().sum())(x)
    >>> [(each.operation, [step.operation for step in each.fused]) for each in passes]
    [('sum', ['__mul__', 'abs'])]
    """
    trace = PassTrace()

    def record(event: Event, source: Origin) -> None:
        forced_by = event.cause and f"{event.cause}, at {line_of(*origin()[1:])}"
        phases = event.phases if event.cause or not event.phases else (*event.phases[:-1], (*event.phases[-1], source))
        trace.append(Pass(source.operation, event.nbytes, event.seconds, *source[1:], event.steps, forced_by, phases))

    with listening(record):
        yield trace
