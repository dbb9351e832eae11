"""What the planner hands to the kernels: records of 64-bit integers, and tables that they point to.

A pass is cut into tiles of one shape. `Loop`s step from tile to tile, and `Stage`s carry one tile from the inputs,
through buffers in scratch memory, to the target. Strides and offsets count bytes.

A program holds no address of data. Each call brings a frame, with one word for each operand: an address, or a number.
The walk keeps a slot for each word, which tells where the current tile starts in that operand.
"""

from typing import NamedTuple

from .addresses import reader
from .simd import Integer, emitter

TARGET, SOURCE = range(2)
"""The first two operands of a copy, and the first two places of a stage that moves bytes."""

SLOTS = 256
SCRATCH = SLOTS - 1
"""The slot of the thread's scratch memory. After the slots comes how far to prefetch ahead in each."""

LAST_WATCHED_SLOT = 61
ALWAYS = 1 << LAST_WATCHED_SLOT + 1
"""In `Stage.depends_on`: for a stage that is never skipped."""


class Header(NamedTuple):
    operand_count: int
    loop_count: int
    loops: int  # innermost first
    stage_count: int
    stages: int
    prefetches: int  # whether to fetch the next tile's inputs while working on this one


class Loop(NamedTuple):
    """An axis that is longer than the tile. Its last step is pulled back to end where the axis ends."""

    steps: int
    extent: int  # the tile's, in positions on this axis
    last_start: int
    strides: int  # a table, with one for each operand


class Stage(NamedTuple):
    """One pass over a tile: `kernel(stage, slots)`.

    The kernel does its own kind of work once for each line, at that line's start in each of its places.
    Each kernel says what `width`, `height` and the cell tables mean to it.
    """

    kernel: int
    depends_on: int  # a bit for each slot; a stage is skipped while none of these has moved
    places: int  # a table of `Access`es: what it writes, then what it reads
    lines: int
    width: int  # for a generated stage, it may instead be minus the slot that holds it
    height: int
    target_cells: int
    source_cells: int


class Access(NamedTuple):
    """How a stage finds its lines in one place."""

    slot: int
    line_offsets: int
    step: int  # from one item of a line to the next


class Rounds(NamedTuple):
    """A reduction. Each unit of work clears its accumulators, folds tiles into them, and writes them out.

    A unit is one piece of the tiles that share accumulators. The other fields are programs for `walk`.
    """

    walk: int
    pieces: int
    start: int
    box_count: int
    boxes: int
    finish: int


class Box(NamedTuple):
    """A part of the reduced axes that tiles of one shape cover exactly."""

    program: int
    tiles: int  # that share accumulators


read_header, read_loop, read_stage, read_rounds, read_box = map(reader, (Header, Loop, Stage, Rounds, Box))
STAGE_BYTES = 8 * len(Stage._fields)


def stage_field(stage: Integer, name: str) -> Integer:
    return stage.entry(Stage._fields.index(name))


def line_width(stage: Integer, slots: Integer) -> Integer:
    width = stage_field(stage, "width").as_lane()
    slot = (-width).call("smax", 0).lane(0)
    return width.replace(width < 0, slots.entry(slot).as_lane()).lane(0)


class Cursor:
    """One of a stage's places in the current tile, for code that is being emitted."""

    def __init__(self, stage: Integer, slots: Integer, place: Integer | int) -> None:
        access = stage_field(stage, "places") + stage.like(place) * (8 * len(Access._fields))
        slot, self._line_offsets, self.step = map(access.entry, range(len(Access._fields)))
        self.word, self.ahead = slots.entry(slot), slots.entry(slot + SLOTS)

    def line(self, number: Integer) -> Integer:
        return self.word + self._line_offsets.entry(number)


@emitter
def line_start(stage: Integer, slots: Integer, place: Integer, line: Integer) -> Integer:
    return Cursor(stage, slots, place).line(line)


@emitter
def item_step(stage: Integer, slots: Integer, place: Integer) -> Integer:
    return Cursor(stage, slots, place).step


@emitter
def source_ahead(stage: Integer, slots: Integer) -> Integer:
    """How far past what it reads a stage should prefetch: to the same spot in the next tile."""
    return Cursor(stage, slots, SOURCE).ahead
