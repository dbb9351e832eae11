"""Equal neighbours, be they items or whole rows, which form a group. A NaN equals nothing."""

from typing import NamedTuple

from ..flow import Variable, cases, loop, loop_while, when
from ..native import emitted
from ..number_formats import Format
from ..simd import Integer, Lanes
from .keys import Items, as_bits, count_of, in_vectors, nan_key


class Grouping(NamedTuple):
    """`height` dense rows of `width` items. Threads take them in pieces."""

    rows: int
    height: int
    width: int
    piece: int
    heads: int  # a byte for each row: whether it begins a group
    counts: int  # for each piece, its heads; then those before it
    starts: int = 0  # of each group
    inverse: int = 0  # for each row, its group; or 0
    positions: int = 0  # for each row, its place in `inverse`; or 0 for its own


def _begins_group(items: Items, at: Integer, before: Integer, lanes: int = 1) -> Lanes:
    keys = items.keys(at, lanes)
    differs = keys.differs(items.keys(before, lanes))
    if items.format.kind != "float":
        return differs
    return differs | keys.equals(nan_key(items.format))


@emitted
def head_marker(
    format: Format,
    is_wide: bool,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    """It leaves out the first row, which always begins a group."""
    job = frame.record(Grouping)
    items = Items(format, job.rows, frame.like(0))
    for piece in loop(last, start=first):
        start, stop = (piece * job.piece).at_least(1), ((piece + 1) * job.piece).at_most(job.height)
        count = Variable(start.like(0))
        if is_wide:
            for row in loop(stop, start=start):
                is_head = Variable(row.like(0))
                for at, lanes in in_vectors((row + 1) * job.width, row * job.width):
                    is_head.value |= as_bits(_begins_group(items, at, at - job.width, lanes))
                (job.heads + row).store(is_head.value.differs(0).as_lane().to("u8"))
                count.value += is_head.value.differs(0)
        else:
            for row, lanes in in_vectors(stop, start):
                (job.heads + row).store((are_heads := _begins_group(items, row, row - 1, lanes)).to("u8"))
                count.value += count_of(as_bits(are_heads))
        job.counts.set_entry(piece, count.value)


@emitted
def group_lister(*, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer) -> None:
    job, ignored = frame.record(Grouping), frame.reserve(8)
    for piece in loop(last, start=first):
        group = Variable(job.counts.entry(piece) - 1)
        for row in loop(((piece + 1) * job.piece).at_most(job.height), start=piece * job.piece):
            group.value += (is_head := (job.heads + row).load("u8", 1).to("i64").lane(0))
            (ignored + (job.starts + group.value * 8 - ignored & -is_head)).set_entry(0, row)
            with when(job.inverse):
                for is_moved in cases(job.positions):
                    job.inverse.set_entry(job.positions.entry(row) if is_moved else row, group.value)


class Modes(NamedTuple):
    """Sorted lines of `length` items, and a place for each line's answer."""

    lines: int
    length: int
    ends: int


@emitted
def mode_finder(
    format: Format, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    """The last item of each line's first largest group, counted through all lines."""
    job = frame.record(Modes)
    items = Items(format, job.lines, frame.like(0))
    for line in loop(last, start=first):
        start = line * job.length
        size, largest, end = Variable(line.like(1)), Variable(line.like(1)), Variable(start)
        for at in loop(start + job.length, start=start + 1):
            size.value = (size.value & as_bits(_begins_group(items, at, at - 1)) - 1) + 1
            end.value, largest.value = (
                end.value.replace(size.value > largest.value, at),
                largest.value.at_least(size.value),
            )
        job.ends.set_entry(line, end.value)


class Merging(NamedTuple):
    """The numbers of `height` rows, in sorted stretches of `stretch`, and room for as many."""

    rows: int
    height: int
    width: int
    stretch: int
    source: int
    target: int


@emitted
def row_merger(
    format: Format, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    """A unit merges two stretches. Rows order as words do in a dictionary, and equal ones keep their order."""
    job = frame.record(Merging)
    items = Items(format, job.rows, frame.like(0))

    def precedes(row: Integer, other: Integer) -> Integer:
        column = Variable(row.like(0))

        def key(of: Integer) -> Integer:
            return items.keys(of * job.width + column.value).lane(0)

        for _ in loop_while(lambda: key(row).equals(key(other)) & (column.value < job.width - 1), row):
            column.value += 1
        return key(row) < key(other)

    for pair in loop(last, start=first):
        start, middle, stop = (((pair * 2 + part) * job.stretch).at_most(job.height) for part in range(3))
        left, right = Variable(start), Variable(middle)
        for at in loop(stop, start=start):
            early, late = (job.source.entry(side.value.at_most(stop - 1)) for side in (left, right))
            takes_late = Variable(left.value >= middle)
            with when((left.value < middle) & (right.value < stop)):
                takes_late.value = precedes(late, early)
            job.target.set_entry(at, early.replace(takes_late.value, late))
            left.value, right.value = left.value + (takes_late.value ^ 1), right.value + takes_late.value
