"""The shape of a tile: long enough in each operand to use whole bursts of memory, small enough to stay cached."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...kernels.program import TARGET
from ...kernels.simd import CACHE_LINE
from ...kernels.stages.compute import MOST_LANES
from ...support.machine import CACHES
from .axes import Axis, leading, order_of, steady_step, volume
from .measures import Extent, Measure, are_exact

RUN = 1024  # bytes on either side; memory reaches its full speed only in bursts about this long
SHORT_WRITE, SHORT_READ = RUN // 2, RUN // 4  # with shorter runs, memory is at less than half its speed
SMALLEST_TILE = 16 * 1024  # bytes; enough to hide the calls of the stages, and half of a first-level cache
SMALLEST_STREAMED_TILE = SMALLEST_TILE // 2  # so that the reads of one tile overlap the writes of the last
ROOMY_TILE = CACHES[2] // 8  # bytes; a larger one crowds the next out of the cache, which only short runs are worth
LARGEST_TILE = 256 * 1024  # bytes; with its buffers it stays in most second-level caches
STRIPE = 8  # tiles
_MOST_REPEATS_OF_LARGE_INPUT = 8  # an input that is broadcast further is small beside the others
_TRIED_STEP_COUNTS = 3
_WASTE_GRADES = 32  # repeated work is compared in steps of 1/32, so that a near tie goes to the larger tile
_SHORTEST_EXACT_CUT = 3  # so that the last tile, which may have half the extent, still has this axis


def tile_extents(
    axes: Sequence[Axis],
    itemsizes: Mapping[int, int],
    widest_size: int,
    smallest: int = SMALLEST_TILE,
    keeps_room: bool = True,
) -> list[int]:
    """How much of each axis a tile takes, to hold long runs of the operands whose slots `itemsizes` lists.

    `widest_size` is the most bytes that an item takes in any operand or buffer. A sum must not be cut by `ROOMY_TILE`,
    which differs between CPUs, and so it never `keeps_room`.
    """
    sizes = [int(axis.size) for axis in axes]
    if math.prod(sizes) * widest_size <= 2 * smallest:  # too small to cut in two
        return sizes
    orders = [
        [index for index in order_of(axes, slot) if axes[index].strides[slot] or slot == TARGET] for slot in itemsizes
    ]
    units, shorts = list(itemsizes.values()), [SHORT_WRITE] + [SHORT_READ] * (len(itemsizes) - 1)
    runs, extents = units.copy(), [1] * len(axes)
    while extents != sizes:
        side, nbytes = runs.index(min(runs)), math.prod(extents) * widest_size
        if runs[side] >= RUN and nbytes >= smallest:
            break
        doubled = grown_to(extents, sizes, orders[side], 2 * runs[side] // units[side])
        if keeps_room and math.prod(doubled) * widest_size > ROOMY_TILE:
            side = min(range(len(runs)), key=lambda side: runs[side] / shorts[side])
            if runs[side] >= shorts[side]:
                break
        runs[side] *= 2
        grown = grown_to(extents, sizes, orders[side], runs[side] // units[side])
        if math.prod(grown) * widest_size > (min(4 * ROOMY_TILE, LARGEST_TILE) if keeps_room else LARGEST_TILE):
            break
        extents = grown
    return extents


def deciding_inputs(axes: Sequence[Axis], itemsizes: Mapping[int, int]) -> dict[int, int]:
    """The inputs that a tile must suit, largest first: the large ones, and any that lies across the axes' order."""
    if len(axes) < 2:
        return {slot: itemsize for slot, itemsize in itemsizes.items() if axes and axes[0].strides[slot]}
    spans = {slot: volume([axis for axis in axes if axis.strides[slot]]) for slot in itemsizes}
    return {
        slot: itemsizes[slot]
        for slot in sorted(itemsizes, key=lambda slot: -spans[slot] * itemsizes[slot])
        if spans[slot] * _MOST_REPEATS_OF_LARGE_INPUT >= volume(axes) or not has_long_runs(axes, slot, itemsizes[slot])
    }


def has_long_runs(axes: Sequence[Axis], slot: int, itemsize: int) -> bool:
    """Whether an operand can be read in vectors as it lies: along the first axes it is dense, or does not move."""
    run = leading(list(axes), MOST_LANES)
    return steady_step([axis.size for axis in run], [axis.strides[slot] for axis in run]) in (0, itemsize)


class Sweep(NamedTuple):
    """A loop from tile to tile, along the axis that has this `number` in the geometry."""

    number: int
    axis: Axis
    extent: int
    grain: int  # see `Loop`

    @property
    def tiles(self) -> int:
        """At the least."""
        return (int(self.axis.size) + (self.extent - 1 if self.grain else self.extent // 2)) // self.extent


def tile_count(sweeps: Sequence[Sweep]) -> int:
    return math.prod([sweep.tiles for sweep in sweeps])


def cut(
    axes: Sequence[Axis],
    extents: Sequence[int],
    may_overlap: Callable[[Axis], bool],
    first_number: int = 0,
    fixed: Mapping[int, int] | None = None,
) -> tuple[list[Axis], list[Sweep]]:
    """The axes of a tile, and the sweeps that cover the rest. An extent as large as the least size takes any size.

    The axes whose numbers are `fixed` get just those extents, where 0 is any size.
    """
    tile, sweeps, fixed = [], [], fixed or {}
    for number, (axis, wanted) in enumerate(zip(axes, extents), first_number):
        extent, grain = (fixed[number] or 1, 1) if number in fixed else _fit(axis, wanted)
        if may_overlap(axis):
            least, most = extent // 2 + 1, extent
        else:
            extent, grain = max(extent, _SHORTEST_EXACT_CUT) if extent > 1 else 1, 0
            least, most = extent - extent // 2, 2 * extent - extent // 2 - 1
        if not fixed.get(number, max(wanted, extent) < axis.size):
            tile.append(axis)
        else:
            sweeps.append(Sweep(number, axis, extent, grain))
            tile += [axis.resized(Measure(least, most, Extent(number)))] * (extent > 1)
    return tile, sweeps


def _fit(axis: Axis, extent: int) -> tuple[int, int]:
    """A near extent that repeats little work, and the grain with which it ends on the target's cache lines."""
    size, whole_lines = int(axis.size), CACHE_LINE // math.gcd(CACHE_LINE, axis.target) if are_exact(axis.target) else 1
    if extent == 1 or extent >= size:
        return extent, 1
    grain, steps = whole_lines if whole_lines <= extent else 1, round(size / extent)
    candidates = [-(-size // (count * grain)) * grain for count in range(steps, steps + _TRIED_STEP_COUNTS)]
    return min(candidates, key=lambda tried: -(-size // tried) * min(tried, size) * _WASTE_GRADES // size), grain


def grown_to(extents: list[int], sizes: list[int], order: Sequence[int], run: int) -> list[int]:
    """`extents`, grown to hold the first `run` items of the operand whose axes have this order."""
    grown = extents.copy()
    for index in order:
        grown[index] = max(grown[index], min(sizes[index], run))
        run = -(-run // sizes[index])
    return grown


def in_order_of(sweeps: Sequence[Sweep], source: int) -> tuple[list[Sweep], int]:
    """The sweeps, innermost first in the operand in slot `source`, and the tiles in a stripe if they need stripes.

    Following the source to its end would sweep the whole target, and outrun the CPU's cache of page tables.
    """
    loops = sorted(sweeps, key=lambda loop: abs(loop.axis.strides[source]))
    needs_stripes = len(loops) > 1 and loops[0].tiles > 2 * STRIPE and loops[0].axis.target > loops[1].axis.target
    return loops, STRIPE * needs_stripes
