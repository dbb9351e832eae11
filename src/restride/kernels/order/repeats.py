"""Equal neighbours, be they items or whole rows, which form a group. A NaN equals nothing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..addresses import move
from ..flow import Variable, loop, loop_while, when
from ..native import emitted
from ..number_formats import Format
from ..simd import Integer, Lanes
from .keys import Items, as_bits, count_of, in_vectors, nan_key, set_bits_of

_BLOCK = 32  # items that are compared at once


class Grouping(NamedTuple):
    """`height` dense rows of `width` items. Threads take them in pieces."""

    rows: int
    height: int
    width: int
    piece: int
    order: int  # a `Table` of the rows' numbers in sorted order. Rows of one item lie in that order already.
    counts: int  # for each piece, the groups that begin in it; then those before it
    groups: int = 0  # in all
    firsts: int = 0  # of each group, its first row
    starts: int = 0  # of each group, the number of that row, and then the height; or 0
    inverse: int = 0  # for each row, its group; or 0


class Table(NamedTuple):
    """Numbers of rows, of `size` bytes each. Without a size, each row has its own."""

    address: Integer
    size: int

    def entry(self, at: Integer) -> Integer:
        return (self.address + at * self.size).load(f"i{8 * self.size}", 1).to("i64").lane(0) if self.size else at

    def set_entry(self, at: Integer, number: Integer) -> None:
        (self.address + at * self.size).store(number.as_lane().to(f"i{8 * self.size}"))


def _differ(keys: Lanes, others: Lanes, format: Format) -> Lanes:
    differs = keys.differs(others)
    return differs | keys.equals(nan_key(format)) if format.kind == "float" else differs


def _begins_group(items: Items, at: Integer, before: Integer, lanes: int = 1) -> Lanes:
    return _differ(items.keys(at, lanes), items.keys(before, lanes), items.format)


def _heads(
    items: Items, order: Table, job: Any, piece: Integer, is_wide: bool
) -> Iterator[tuple[Integer, int, Integer]]:
    """Loops over a piece but for the very first row: a row, so many from it on, and a bit for each that is a head."""
    start, stop = (piece * job.piece).at_least(1), ((piece + 1) * job.piece).at_most(job.height)
    if not is_wide:
        for row, lanes in in_vectors(stop, start, _BLOCK):
            yield row, lanes, as_bits(_begins_group(items, row, row - 1, lanes))
        return
    for row in loop(stop, start=start):
        differences = Variable(row.like(0))
        own, before = (order.entry(each) * job.width for each in (row, row - 1))
        for at, lanes in in_vectors(job.width):
            differences.value |= as_bits(_begins_group(items, own + at, before + at, lanes))
        yield row, 1, differences.value.differs(0)


@emitted
def group_counter(
    format: Format,
    is_wide: bool,
    number_size: int,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    job = frame.record(Grouping)
    items, order = Items(format, job.rows, frame.like(0)), Table(job.order, number_size)
    for piece in loop(last, start=first):
        count = Variable(piece.equals(0))
        for _, _, heads in _heads(items, order, job, piece, is_wide):
            count.value += count_of(heads)
        job.counts.set_entry(piece, count.value)


@emitted
def group_lister(
    format: Format,
    is_wide: bool,
    number_size: int,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    """It finds the heads anew, and so more than were counted if another thread has changed the rows."""
    job = frame.record(Grouping)
    items, row_bytes, last_group = Items(format, job.rows, frame.like(0)), job.width * format.itemsize, job.groups - 1
    order = Table(job.order, number_size)

    def list_rows(group: Variable[Integer], row: Integer, lanes: int, heads: Integer) -> None:
        with when(job.inverse):
            for lane in loop(row.like(lanes)):
                own = (group.value + count_of(heads & (row.like(2) << lane) - 1)).at_most(last_group)
                job.inverse.set_entry(order.entry(row + lane), own)
        for lane in set_bits_of(heads):
            group.value = (group.value + 1).at_most(last_group)
            if is_wide:
                head = job.rows + order.entry(row) * row_bytes
                move(job.firsts + group.value * row_bytes, head, row_bytes, row.like(0))
            else:
                (job.firsts + group.value * format.itemsize).store(items.codes(row + lane))
            with when(job.starts):
                job.starts.set_entry(group.value, row + lane)

    for piece in loop(last, start=first):
        group = Variable(job.counts.entry(piece) - 1)
        with when(piece.equals(0)):
            list_rows(group, piece, 1, piece.like(1))
            with when(job.starts):
                job.starts.set_entry(job.groups, job.height)
        for row, lanes, heads in _heads(items, order, job, piece, is_wide):
            list_rows(group, row, lanes, heads)


class Modes(NamedTuple):
    """Lines of `length` items, the same lines sorted, and a place for each line's answers."""

    lines: int
    sorted_lines: int
    length: int
    indices: int
    values: int


@emitted
def mode_finder(
    format: Format, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    """Where the value of each line's first largest group last occurs. Among NaNs alone, that is the first."""
    job = frame.record(Modes)
    for line in loop(last, start=first):
        start = line * job.length * format.itemsize
        items, ordered = (Items(format, each + start, line.like(0)) for each in (job.lines, job.sorted_lines))
        size, largest, end, found = (Variable(line.like(number)) for number in (1, 1, 0, 0))
        for at in loop(job.length, start=1):
            size.value = (size.value & as_bits(_begins_group(ordered, at, at - 1)) - 1) + 1
            end.value = end.value.replace(size.value > largest.value, at)
            largest.value = largest.value.at_least(size.value)
        key = ordered.keys(end.value)
        for at, lanes in in_vectors(job.length):
            equals = as_bits(~_differ(items.keys(at, lanes), key.repeated(lanes), format))
            found.value = found.value.replace(equals, at + equals.bit_length() - 1)
        job.indices.set_entry(line, found.value)
        (job.values + line * format.itemsize).store(items.codes(found.value))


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
    format: Format,
    number_size: int,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    """A unit merges two stretches. Rows order as words do in a dictionary, and equal ones keep their order."""
    job = frame.record(Merging)
    items = Items(format, job.rows, frame.like(0))
    source, target = Table(job.source, number_size), Table(job.target, number_size)

    def precedes(row: Integer, other: Integer) -> Integer:
        column = Variable(row.like(0))

        def keys(of: Integer, lanes: int = 1) -> Lanes:
            return items.keys(of * job.width + column.value.at_most(job.width - lanes), lanes)

        def skip_equals(lanes: int) -> None:
            def goes_on() -> Integer:
                differences = as_bits(keys(row, lanes).differs(keys(other, lanes)))
                return differences.equals(0) & column.value.is_below(job.width - lanes)

            for _ in loop_while(goes_on, row):
                column.value += lanes

        mine, theirs = (Variable(items.keys(each * job.width).lane(0)) for each in (row, other))
        with when(mine.value.equals(theirs.value)):
            with when(job.width > _BLOCK):
                skip_equals(_BLOCK)
            skip_equals(1)
            mine.value, theirs.value = keys(row).lane(0), keys(other).lane(0)
        return mine.value < theirs.value

    for pair in loop(last, start=first):
        start, middle, stop = (((pair * 2 + part) * job.stretch).at_most(job.height) for part in range(3))
        left, right, interleave = Variable(start), Variable(middle), Variable(middle < stop)
        with when(interleave.value & (job.stretch > 1)):  # else sorted or equal rows would take the longest
            interleave.value = precedes(source.entry(middle), source.entry(middle - 1))
        for at in loop(stop, start=start):
            early, late = (source.entry(side.value.at_most(stop - 1)) for side in (left, right))
            takes_late = Variable(left.value >= middle)
            with when(interleave.value & (left.value < middle) & (right.value < stop)):
                takes_late.value = precedes(late, early)
            target.set_entry(at, early.replace(takes_late.value, late))
            left.value, right.value = left.value + (takes_late.value ^ 1), right.value + takes_late.value
