"""What the planner hands to the kernels: records of 64-bit integers, and tables that they point to.

A copy is cut into tiles of one shape. `Loop`s step from tile to tile, and `Stage`s carry one tile from the source,
through buffers in scratch memory, to the target. Strides and offsets count bytes.
"""

from typing import NamedTuple

from .addresses import reader

TARGET, SOURCE, SCALE, SHIFT, SCRATCH = range(5)
"""The slots: what a stage's addresses count from."""


class Header(NamedTuple):
    loop_count: int
    loops: int  # innermost first
    stage_count: int
    stages: int
    prefetches: int  # whether to fetch the next tile's source while working on this one


class Loop(NamedTuple):
    """An axis that is longer than the tile. Its last step is pulled back to end where the axis ends."""

    steps: int
    extent: int  # the tile's, in positions on this axis
    last_start: int
    target_stride: int
    source_stride: int
    scale_stride: int
    shift_stride: int


class Stage(NamedTuple):
    """One pass over a tile: `kernel(stage, target, source, scale, shift, ahead)`.

    The kernel does its own kind of work once for each line, at that line's offsets. It prefetches `ahead` bytes
    past what it reads. Each kernel says what `width`, `height` and the cell tables mean to it.
    """

    kernel: int
    depends_on: int  # a bit for each slot; a stage is skipped while none of these has moved
    target_slot: int
    source_slot: int
    scale_slot: int
    shift_slot: int
    lines: int
    target_lines: int
    source_lines: int
    scale_lines: int
    shift_lines: int
    width: int
    height: int
    target_cells: int
    source_cells: int


read_header, read_loop, read_stage = reader(Header), reader(Loop), reader(Stage)
STAGE_BYTES = 8 * len(Stage._fields)
