"""Bringing a box of a padded source into scratch memory, with no padded copy of the whole.

Each block loads as much of the source, shifted to lie inside it, so that one map serves them all. That may overhang the
box, for which the buffer has margins. The rest of the box is then filled from what was loaded.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ...dtypes import dtype
from ...kernels.blocks import NOTHING
from ...kernels.program import SOURCE, padded
from ...kernels.simd import CACHE_LINE
from ...kernels.windows.borders import ZEROS, Edges, Strip, border_filler
from ..planning.alignment import Aligned
from ..planning.axes import Axis, offsets
from ..planning.blocks import Box, Feed, Moves, Place, Schedule, overheads_in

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
    schedule.map(node, feed.map.codes, counts, [Box(target, strides), *feed.boxes(corner)])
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
    """Of cutting each axis, in the target and in the inputs that are no mere factors for each channel."""
    inputs = [each for each in zip(*(axis.strides[SOURCE:] for axis in feed.map.axes)) if any(each[-2:])]
    return overheads_in([[axis.target for axis in ending.axes], *inputs])
