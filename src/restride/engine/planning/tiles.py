"""The shape of a tile: long enough in each operand to use whole bursts of memory, small enough to stay cached."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...kernels.program import TARGET
from ...kernels.simd import LINE
from ...kernels.stages.compute import MOST_LANES
from ...machine import CACHES
from .axes import Axis, advanced, leading, order_of, steady_step, volume

RUN = 1024  # bytes on either side; memory reaches its full speed only in bursts about this long
SHORT_WRITE, SHORT_READ = RUN // 2, RUN // 4  # with shorter runs, memory is at less than half its speed
SMALLEST_TILE = 16 * 1024  # bytes; enough to hide the calls of the stages, and half of a first-level cache
SMALLEST_STREAMED_TILE = SMALLEST_TILE // 2  # so that the reads of one tile overlap the writes of the last
ROOMY_TILE = CACHES[2] // 8  # bytes; a larger one crowds the next out of the cache, which only short runs are worth
LARGEST_TILE = min(CACHES[2] // 2, 256 * 1024)  # bytes; with its buffers it stays in a second-level cache
BAND = 8  # tiles
_MOST_REPEATS_OF_LARGE_INPUT = 8  # an input that is broadcast further is small beside the others
_TRIED_STEP_COUNTS = 3
_WASTE_GRADES = 32  # repeated work is compared in steps of 1/32, so that a near tie goes to the larger tile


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
    sizes = [axis.size for axis in axes]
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
        if math.prod(grown) * widest_size > LARGEST_TILE:
            break
        extents = grown
    return [_fit(axis, extent) for axis, extent in zip(axes, extents)]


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


class Region(NamedTuple):
    """A box of positions, where it starts in each operand, and the extents of the tiles that cover it."""

    axes: list[Axis]
    starts: Sequence[int]
    extents: list[int]

    @property
    def tile(self) -> list[Axis]:
        return [axis.resized(extent) for axis, extent in zip(self.axes, self.extents) if extent > 1]

    def exact_parts(self, indices: Iterable[int]) -> list["Region"]:
        """Parts whose tiles do not overlap along these axes: a sum, or work in place, must visit an item once."""
        parts = [self]
        for index in indices:
            axis = self.axes[index]
            if rest := axis.size % self.extents[index]:
                parts = [
                    part._cut(index, *span)
                    for part in parts
                    for span in ((0, axis.size - rest), (axis.size - rest, rest))
                ]
        return parts

    def _cut(self, index: int, start: int, size: int) -> "Region":
        axes, extents = self.axes.copy(), self.extents.copy()
        axes[index], extents[index] = axes[index].resized(size), min(extents[index], size)
        return Region(axes, advanced(self.starts, axes[index], start), extents)


class Sweep(NamedTuple):
    """A loop from tile to tile along an axis."""

    axis: Axis
    extent: int

    @property
    def tiles(self) -> int:
        return -(-self.axis.size // self.extent)

    @property
    def last_start(self) -> int:
        """The last tile is pulled back to end where the axis ends."""
        return self.axis.size - self.extent


def grown_to(extents: list[int], sizes: list[int], order: Sequence[int], run: int) -> list[int]:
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


def tile_loops(axes: Sequence[Axis], extents: Sequence[int], source: int) -> list[Sweep]:
    """The loops that visit every tile, innermost first, in the order of the operand in slot `source`."""
    loops = [Sweep(axis, extent) for axis, extent in zip(axes, extents) if extent < axis.size]
    loops.sort(key=lambda loop: abs(loop.axis.strides[source]))
    if len(loops) > 1 and loops[0].tiles > 2 * BAND and loops[0].axis.target > loops[1].axis.target:
        # Following the source to its end would sweep the whole target, and outrun the CPU's cache of page tables.
        inner = loops[0]
        # Take the band, of at least half the usual width, that divides the steps most evenly.
        band = inner.extent * min(range(BAND, BAND // 2, -1), key=lambda width: -inner.tiles % width)
        loops[:2] = Sweep(inner.axis.resized(band), inner.extent), loops[1], Sweep(inner.axis, band)
    return loops
