"""Integers of a small range need no sorting: a table has an entry for each of them."""

from typing import NamedTuple

from ..expressions.casts import scalar_of
from ..flow import loop
from ..native import emitted
from ..number_formats import Format
from ..simd import Integer
from .search import load_as


class Tabulation(NamedTuple):
    """A table has `size` entries for the integers from the `least`, and one more for all others."""

    items: int
    total: int
    piece: int  # items in a unit of work
    least: int
    size: int
    table: int
    answers: int = 0


def _slot(job: Tabulation, at: Integer, item_format: Format, format: Format) -> Integer:
    items, least, size = (at.like(field) for field in (job.items, job.least, job.size))
    codes = load_as(items + at * item_format.itemsize, item_format, format, 1)
    codes = codes.differs(0) if format.kind == "bool" else codes.view(scalar_of(format))
    return (codes.to("i64") - least.as_lane()).call("umin", size.as_lane()).lane(0)


@emitted
def tallier(
    format: Format, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    """Each piece counts its items in a table of its own."""
    job = frame.record(Tabulation)
    for piece in loop(last, start=first):
        counts = job.table + piece * (job.size + 1) * 8
        for at in loop(((piece + 1) * job.piece).at_most(job.total), start=piece * job.piece):
            counts.set_entry(slot := _slot(job, at, format, format), counts.entry(slot) + 1)


@emitted
def translator(
    format: Format,
    item_format: Format,
    answer_bytes: int,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    """Answer each item, once it is cast to `format`, with its entry."""
    job = frame.record(Tabulation)
    for at in loop((last * job.piece).at_most(job.total), start=first * job.piece):
        entry = job.table + _slot(job, at, item_format, format) * answer_bytes
        (job.answers + at * answer_bytes).store(entry.load(f"u{8 * answer_bytes}", 1))
