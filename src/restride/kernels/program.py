"""What the planner hands to the kernels: records of 64-bit integers, and tables that they point to.

A pass is cut into tiles. `Loop`s step from tile to tile, and `Stage`s carry one tile from the inputs, through buffers
in scratch memory, to the target. Strides and offsets count bytes.

A program holds no address of data, and no size or stride that can vary. Each call brings a frame: the address of its
geometry (see `outline.py`), and then one word for each operand, which is an address or a number. The walk keeps a slot
for each word, which tells where the current tile starts in that operand.

All that follows from the shape of the current tile lies in scratch memory, where `lay_out` puts it: a list of numbers
called measures, and tables of offsets. A stage names a measure by its place in that list, and a table by its offset.
"""

from typing import NamedTuple

from .flow import Variable, loop
from .native import emitted
from .simd import CACHE_LINE, Integer

TARGET, SOURCE = range(2)
"""The first two operands of a copy, and the first two places of a stage that moves bytes."""

SLOTS = 320
MEASURES, SCRATCH = SLOTS - 2, SLOTS - 1
"""The operands' slots are followed by the tile's extent along each loop. After the slots comes how far to prefetch
ahead in each."""

LAST_WATCHED_SLOT = 57
RESHAPED, BEGINS, ENDS, ALWAYS = (1 << LAST_WATCHED_SLOT + bit for bit in range(1, 5))
"""In `Stage.depends_on`: the tile has a new shape, it is the first of its unit, the last of its unit, or any at all."""

SHARES = 4096
"""A walk covers a range of so many equal shares of a pass, however many tiles that has."""

ZERO, ONE = range(2)
"""The first two measures. Next come the tile's extents, the words of the geometry, and the values of the formulas."""


class Header(NamedTuple):
    """A unit of work is a tile. In a reduction it is a piece of the tiles that share accumulators."""

    operand_count: int
    loop_count: int
    loops: int  # innermost first
    reduced_loops: int  # so many of the first ones stay with the same accumulators
    pieces: int
    piece_strides: int  # a table, with one for each operand
    stripe: int  # if not 0, the first loop takes so many steps at a time before the second takes one
    stage_count: int
    stages: int
    prefetches: int  # whether to fetch the next tile's inputs while working on this one
    leads: int  # whether the frame goes on with a distance for each operand, which unless 0 replaces the next tile's
    streams: int  # whether a stage writes past the cache
    lay_out: int
    measures: int  # their offset in scratch memory
    geometry_words: int
    formula_count: int
    formulas: int
    table_count: int
    tables: int


class Loop(NamedTuple):
    """An axis that is cut into tiles.

    With a `grain`, all have one extent: a multiple of the grain, and from a half of `extent` to all of it. The last is
    pulled back to end where the axis ends. But a sum, or work in place, must visit an item once. So without a grain
    they have the `extent`, and the last takes what is left: from a half to one and a half of that.
    """

    row: int  # the axis's offset in the geometry
    extent: int
    grain: int


class Stage(NamedTuple):
    """One pass over a tile: `kernel(stage, slots)`.

    The kernel does its own kind of work once for each line, at that line's start in each of its places.
    Each kernel says what `width`, `height` and the cell tables mean to it.
    """

    kernel: int
    depends_on: int  # a bit for each slot; a stage is skipped while none of these has moved
    places: int  # a table of `Access`es: what it writes, then what it reads
    lines: int  # three measures
    width: int
    height: int
    target_cells: int  # two tables of offsets
    source_cells: int


class Access(NamedTuple):
    """How a stage finds its lines in one place."""

    slot: int
    line_offsets: int
    step: int  # a measure: from one item of a line to the next


class Formula(NamedTuple):
    """A measure that is `scale * left * right + addend`, of three earlier ones."""

    scale: int
    left: int
    right: int
    addend: int
    is_padded: int  # up to an odd number of cache lines


class OffsetTable(NamedTuple):
    """The offsets of all positions on some `Spread`s, of which the first varies fastest."""

    offset: int
    start: int  # a measure
    spread_count: int
    spreads: int


class Spread(NamedTuple):
    """Two measures."""

    size: int
    stride: int


def padded(nbytes: int) -> int:
    return nbytes + (CACHE_LINE - 1) & -CACHE_LINE | CACHE_LINE


@emitted
def lay_out(*, program: Integer, geometry: Integer, slots: Integer) -> None:
    """Work out the measures and tables for a tile whose extents are in the slots."""
    header, measures = program.record(Header), slots.entry(MEASURES)
    count = Variable(program.like(0))

    def append(measure: Integer | int) -> None:
        measures.set_entry(count.value, measure)
        count.value += 1

    append(0)
    append(1)
    for index in loop(header.loop_count):
        append(slots.entry(header.operand_count + index))
    for index in loop(header.geometry_words):
        append(geometry.entry(index))
    for index in loop(header.formula_count):
        scale, left, right, addend, is_padded = header.formulas.record(Formula, index)
        value = scale * measures.entry(left) * measures.entry(right) + measures.entry(addend)
        append(value.replace(is_padded, padded(value)))
    for index in loop(header.table_count):
        _fill(header.tables.record(OffsetTable, index), slots.entry(SCRATCH), measures)


def _fill(table: OffsetTable, scratch: Integer, measures: Integer) -> None:
    offsets, filled = scratch + table.offset, Variable(scratch.like(1))
    offsets.set_entry(0, measures.entry(table.start))
    for index in loop(scratch.like(table.spread_count)):
        size, stride = map(measures.entry, scratch.like(table.spreads).record(Spread, index))
        for at in loop(filled.value * size, start=filled.value):
            offsets.set_entry(at, offsets.entry(at - filled.value) + stride)
        filled.value *= size


class Visit:
    """A stage at the current tile, for code that is being emitted."""

    def __init__(self, stage: Integer, slots: Integer) -> None:
        self._stage, self._slots = stage.record(Stage), slots
        self._scratch, self._measures = slots.entry(SCRATCH), slots.entry(MEASURES)
        self.lines, self.width, self.height = map(self._measures.entry, self._stage[3:6])
        self.target_cells, self.source_cells = (self._scratch + table for table in self._stage[6:])

    def place(self, number: Integer | int) -> "Cursor":
        slot, line_offsets, step = self._stage.places.record(Access, number)
        word, ahead = self._slots.entry(slot), self._slots.entry(slot + SLOTS)
        return Cursor(word, self._scratch + line_offsets, self._measures.entry(step), ahead)


class Cursor(NamedTuple):
    """One of a stage's places. It should prefetch `ahead` bytes past what it reads: there in the next tile."""

    word: Integer
    line_offsets: Integer
    step: Integer
    ahead: Integer

    def line(self, number: Integer | int) -> Integer:
        return self.word + self.line_offsets.entry(number)
