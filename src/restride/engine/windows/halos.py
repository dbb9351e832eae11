"""Bringing a box of a padded source into scratch memory, with no padded copy of the whole.

Each block loads as much of the source, shifted to lie inside it, so that one map serves them all. That may overhang the
box, for which the buffer has margins. The rest of the box is then filled from what was loaded.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ...dtypes import dtype
from ...kernels.blocks import NOTHING
from ...kernels.program import padded
from ...kernels.windows.borders import ZEROS, Edges, Strip, border_filler
from ..planning.blocks import Box, Core, Feed, Moves, Place, Schedule, fitted

ROW_OVERHEAD = 512  # bytes; starting a row in memory takes as long as reading so many
CHANNEL_OVERHEAD = 16  # items; the same for channels that are interleaved


class Border(NamedTuple):
    """An axis of the source, with positions `before` and `after` it. Beyond those lie `zeros` before, and any after."""

    length: int
    mode: Literal["constant", "reflect", "replicate"] = "constant"
    before: int = 0
    after: int = 0
    zeros: int = 0

    def strips(self, start: int, extent: int) -> Iterator[Strip]:
        """What lies beyond the edges among these positions, which count from the source's first."""
        last = self.length - 1
        direction = {"constant": ZEROS, "reflect": -1, "replicate": 0}[self.mode]
        for low, high, edge, step in (
            (start, -self.before, 0, ZEROS),
            (-self.before, 0, 0, direction),
            (self.length, self.length + self.after, last, direction),
            (self.length + self.after, start + extent, last, ZEROS),
        ):
            if (first := max(low, start)) < (stop := min(high, start + extent)):
                yield Strip(first, stop - first, edge + step * (first - edge), step)


class _Loads:
    """For each step along one axis: the first position that is loaded, its place in the box, and the strips."""

    def __init__(self, border: Border, starts: np.ndarray, extent: int) -> None:
        starts = starts - border.before - border.zeros
        self.count = min(extent, border.length)
        self.firsts = np.clip(starts, 0, border.length - self.count)
        beyond = np.flatnonzero((starts < 0) | (starts + extent > border.length)).tolist()
        strips = {step: list(border.strips(int(starts[step]), extent)) for step in beyond}
        for step, each in strips.items():
            if reads := [min(s.source, s.source + s.direction * (s.length - 1)) for s in each if s.direction != ZEROS]:
                inside = [max(starts[step], 0)] * bool(starts[step] + extent > 0 and starts[step] < border.length)
                self.firsts[step] = min(*reads, *inside, border.length - self.count)
        self.places = np.clip(self.firsts - starts, -self.count, extent)
        self.margin = max(0, -int(self.places.min()))
        self.size = self.margin + max(extent, int(self.places.max()) + self.count)
        self.strips = {
            step: [
                strip._replace(
                    first=strip.first - int(starts[step]) + self.margin,
                    source=strip.source + int(self.places[step] - self.firsts[step]) + self.margin,
                )
                for strip in each
            ]
            for step, each in strips.items()
        }


def load_box(
    schedule: Schedule,
    feed: Feed,
    dtype: dtype,
    borders: Sequence[Border],
    starts: Sequence[np.ndarray],
    extents: Sequence[int],
    slack: int = 0,
) -> Box:
    """Along each axis, the box has an extent, and for each step a start in the padded source.

    Up to `slack` bytes after its buffer may be read.
    """
    loads, itemsize = list(map(_Loads, borders, starts, extents)), dtype.itemsize
    sizes, strides = [each.size for each in loads], [itemsize]
    if len(sizes) > 2:
        sizes[-2] |= 1  # so that no axis steps by a power of two, which would crowd one set of the cache
    for size in reversed(sizes):
        strides.insert(0, size * strides[0] if len(strides) > 1 else padded(size * itemsize))
    nbytes, *strides = strides
    shift = -loads[-1].margin * itemsize % 64  # the box starts on a cache line
    buffer = schedule.buffer(shift + nbytes + slack).moved(shift)
    box = target = buffer.moved(sum(each.margin * stride for each, stride in zip(loads, strides)))
    for axis, (each, stride) in enumerate(zip(loads, strides)):
        target = target.moved(0, {axis: each.places}, stride)
    corner: list[Moves] = [{axis: each.firsts} for axis, each in enumerate(loads)]
    node, counts = feed.map.node.to(dtype._format), [each.count for each in loads]
    schedule.map(node, feed.map.codes, counts, Box(target, strides), feed.boxes(corner))
    for axis in reversed(range(len(loads))):
        if loads[axis].strips:
            tables = np.full(len(starts[axis]), schedule.tables.keep([0]))
            for step, strips in loads[axis].strips.items():
                tables[step] = schedule.tables.keep([len(strips), *(field for strip in strips for field in strip)])
            pitch, listed = strides[axis - 1] if axis else nbytes, Place(NOTHING, 0, {axis: tables})
            schedule.call(border_filler(), Edges(buffer, nbytes // pitch, pitch, strides[axis], listed))  # type: ignore[arg-type]
    return Box(box, strides)


def overheads_of(itemsize: float, *operands: Sequence[int]) -> list[float]:
    """Of cutting each axis, for operands with these strides. The last axis is that of the rows in scratch memory."""
    rank = len(operands[0])
    are_inner = [any(0 < abs(each[axis]) < abs(each[-1]) for each in operands) for axis in range(rank - 1)]
    return [*(CHANNEL_OVERHEAD * is_inner for is_inner in are_inner), ROW_OVERHEAD / itemsize]


def input_strides(feed: Feed) -> list[list[int]]:
    return [[axis.strides[slot] for axis in feed.map.axes] for slot in range(1, len(feed.map.starts))]


@dataclass(frozen=True)
class Padding(Core):
    """Its one feed, within these borders."""

    borders: tuple[Border, ...]

    @property
    def cost(self) -> float:
        return 3 * self.dtype.itemsize

    def scheduled(self, feeds: Sequence[Feed], target_strides: Sequence[int]) -> tuple[Schedule, Box]:
        overheads = overheads_of(self.dtype.itemsize / 8, target_strides, *input_strides(feeds[0]))
        schedule = Schedule(
            self.shape, fitted(self.shape, overheads, lambda each: 4 * math.prod(each) * self.dtype.itemsize)
        )
        return schedule, load_box(schedule, feeds[0], self.dtype, self.borders, schedule.starts, schedule.extents)
