"""The shape of a tile: long enough in both operands to use whole bursts of memory, small enough to stay cached."""

import math
from collections.abc import Sequence

from ...kernels.program import Loop
from ...kernels.simd import LINE
from .axes import Axis, source_order

RUN = 1024  # bytes on either side; memory reaches its full speed only in bursts about this long
SMALLEST_TILE = 16 * 1024  # bytes; enough to hide the calls of the stages, and half of a first-level cache
LARGEST_TILE = 256 * 1024  # bytes; with its buffers it stays in a second-level cache
BAND = 8  # tiles
_TRIED_STEP_COUNTS = 3
_WASTE_GRADES = 32  # repeated work is compared in steps of 1/32, so that a near tie goes to the larger tile


def tile_extents(axes: Sequence[Axis], target_size: int, source_size: int, widest_size: int) -> list[int]:
    """How much of each axis a tile takes. The sizes are those of items; `widest_size` counts factors too."""
    sizes = [axis.size for axis in axes]
    if math.prod(sizes) * widest_size <= 2 * SMALLEST_TILE:  # too small to cut in two
        return sizes
    orders = range(len(axes)), [axes.index(axis) for axis in source_order(axes) if axis.source]
    goals = RUN / target_size, RUN / source_size
    runs, extents = [1, 1], [1] * len(axes)
    while extents != sizes:
        side = int(runs[1] / goals[1] < runs[0] / goals[0])
        if runs[side] >= goals[side] and math.prod(extents) * widest_size >= SMALLEST_TILE:
            break
        runs[side] *= 2
        grown = _grow(extents, sizes, orders[side], runs[side])
        if math.prod(grown) * widest_size > LARGEST_TILE:
            break
        extents = grown
    return [_fit(axis, extent) for axis, extent in zip(axes, extents)]


def _grow(extents: list[int], sizes: list[int], order: Sequence[int], run: int) -> list[int]:
    """`extents`, grown to hold the first `run` items of the operand whose axes have this order."""
    grown = extents.copy()
    for index in order:
        grown[index] = max(grown[index], min(sizes[index], run))
        run = -(-run // sizes[index])
    return grown


def _fit(axis: Axis, extent: int) -> int:
    """An extent near this one that ends on the target's cache lines, and whose last step repeats the least."""
    if extent in (1, axis.size):
        return extent
    whole_lines = LINE // math.gcd(LINE, axis.target)
    multiple = whole_lines if whole_lines <= extent else 1
    steps = round(axis.size / extent)
    candidates = [
        min(-(-axis.size // (count * multiple)) * multiple, axis.size)
        for count in range(steps, steps + _TRIED_STEP_COUNTS)
    ]
    return min(candidates, key=lambda candidate: -(-axis.size // candidate) * candidate * _WASTE_GRADES // axis.size)


def tile_loops(axes: Sequence[Axis], extents: Sequence[int]) -> list[Loop]:
    """The loops that visit every tile, innermost first, in the source's order."""
    loops = [_loop(axis, extent) for axis, extent in zip(axes, extents) if extent < axis.size]
    loops.sort(key=lambda loop: abs(loop.source_stride))
    if len(loops) > 1 and loops[0].steps > 2 * BAND and loops[0].target_stride > loops[1].target_stride:
        # Following the source to its end would sweep the whole target, and outrun the CPU's cache of page tables.
        inner = loops[0]
        axis = Axis(inner.last_start + inner.extent, *inner[3:])
        # Take the band, of at least half the usual width, that divides the steps most evenly.
        band = inner.extent * min(range(BAND, BAND // 2, -1), key=lambda tiles: -inner.steps % tiles)
        loops[:2] = _loop(axis.resized(band), inner.extent), loops[1], _loop(axis, band)
    return loops


def _loop(axis: Axis, extent: int) -> Loop:
    return Loop(-(-axis.size // extent), extent, axis.size - extent, *axis.strides)
