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
from ...kernels.expressions.nodes import in_order, leaves, substituted
from ...kernels.program import SOURCE, padded
from ...kernels.simd import CACHE_LINE
from ...kernels.windows.borders import ZEROS, Edges, Strip, border_filler
from ...layout import dense
from ..planning.alignment import Aligned
from ..planning.axes import Axis, coalesce, dense_prefix, offsets, volume
from ..planning.blocks import Box, Core, Feed, Moves, Place, Schedule, fitted

RUN_OVERHEAD = 128  # items
_SHORTEST_PADDED_ROW = 4 * CACHE_LINE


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
    nbytes, *strides = buffer_strides([each.size for each in loads], itemsize)
    origin = sum(each.margin * stride for each, stride in zip(loads, strides))
    buffer = schedule.buffer(CACHE_LINE + nbytes + slack).moved(-origin % CACHE_LINE)  # the box starts on a cache line
    box = target = buffer.moved(origin)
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
            lines = offsets([Axis(each.size, stride) for each, stride in zip(loads[:axis], strides)][::-1], 0)
            schedule.call(
                border_filler(),
                Edges,
                start=buffer,
                line_count=len(lines),
                lines=schedule.tables.keep(lines),
                run=strides[axis],
                strips=Place(NOTHING, 0, {axis: tables}),
            )
    return Box(box, strides)


def buffer_strides(sizes: Sequence[int], itemsize: int) -> list[int]:
    """Its bytes, and then its strides. One that is a large power of two would crowd a single set of the cache."""
    strides = [itemsize]
    for size in reversed(sizes):
        nbytes = size * strides[0]
        is_long_row = strides[0] < _SHORTEST_PADDED_ROW <= nbytes
        strides.insert(0, padded(nbytes) if is_long_row else nbytes)
    return strides


def overheads_of(feed: Feed, ending: Aligned) -> list[float]:
    """Of cutting each axis: the positions that take as long as starting a run in the target or in a large input."""
    inputs = [each for each in zip(*(axis.strides[SOURCE:] for axis in feed.map.axes)) if any(each[-2:])]
    overheads = [0.0] * len(ending.axes)
    for strides in [axis.target for axis in ending.axes], *inputs:
        finest = min(filter(None, map(abs, strides)), default=0)
        overheads = [
            max(old, RUN_OVERHEAD * finest / abs(stride) if stride else 0) for old, stride in zip(overheads, strides)
        ]
    return overheads


@dataclass(frozen=True)
class Padding(Core):
    """Its one feed, within these borders."""

    borders: tuple[Border, ...]

    @property
    def cost(self) -> float:
        return 3 * self.dtype.itemsize

    def seen_by(self, view: Aligned, feed: Aligned) -> tuple[Aligned, list[Border]] | None:
        """The feed and the borders along the axes of a map that only casts its values, and cuts no padded axis."""
        in_memory = sorted((axis for axis in view.axes if axis.size > 1), key=lambda axis: axis.source)
        is_whole = (
            volume(dense_prefix(in_memory, SOURCE, self.dtype.itemsize)) == volume(view.axes) == math.prod(self.shape)
        )
        if not is_whole or any(node.name not in ("item", "cast") for node in in_order([view.node])):
            return None
        places = [stride * self.dtype.itemsize for stride in dense(self.shape).strides]
        own = [
            (Axis(size, place, *axis.strides[1:]), border)
            for size, place, axis, border in zip(self.shape, places, feed.axes, self.borders)
        ]
        plain = coalesce(axis for axis, border in reversed(own) if axis.size == border.length > 1)
        axes, borders = [], []
        for size, _, place in view.axes:
            if padded_axes := [
                (axis, border)
                for axis, border in own
                if (axis.size, axis.target) == (size, place) and size > border.length
            ]:
                ((axis, border),), step = padded_axes, 1
            elif within := [
                axis for axis in plain if place % axis.target == 0 < place <= axis.target * axis.size // size
            ]:
                axis, border, step = within[0], Border(size), place // within[0].target
            elif size == 1:
                axis, border, step = own[0][0], Border(1), 0
            else:
                return None
            axes.append(Axis(border.length, 0, *(step * stride for stride in axis.strides[1:])))
            borders.append(border)
        (node,) = substituted([view.node], {leaves([view.node])[0]: feed.node})
        return feed._replace(node=node, axes=tuple(axes)), borders

    def scheduled(self, feeds: Sequence[Feed], ending: Aligned) -> tuple[Schedule, Box]:
        overheads = overheads_of(feeds[0], ending)
        schedule = Schedule(
            self.shape, fitted(self.shape, overheads, lambda each: 4 * math.prod(each) * self.dtype.itemsize)
        )
        return schedule, load_box(schedule, feeds[0], self.dtype, self.borders, schedule.starts, schedule.extents)
