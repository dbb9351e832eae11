"""Bringing a box of a padded source into scratch memory, with no padded copy of the whole.

Each block loads as much of the source, shifted to lie inside it, so that one map serves them all. That may overhang the
box, for which the buffer has margins. The rest of the box is then filled from what was loaded.

Along an axis, a box may consist of pieces that lie far apart in the source. They lie side by side in the buffer.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from ...dtypes import dtype
from ...kernels.blocks import NOTHING
from ...kernels.program import SOURCE, padded
from ...kernels.simd import CACHE_LINE
from ...kernels.windows.borders import ZEROS, Edges, Strip, border_filler
from ..planning.alignment import Aligned
from ..planning.axes import Axis, Table, offsets
from ..planning.blocks import Box, Feed, Moves, Place, Schedule, overheads_in
from ..planning.plan import Tables
from ..planning.route import SHORTEST_PADDED_ROW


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


class _Piece(NamedTuple):
    """Where the load of a piece begins, in the source and in the piece, and the strips that fill the rest of it."""

    first: int
    place: int
    strips: list[Strip]


def _piece_at(start: int, extent: int, border: Border) -> _Piece:
    """The load must cover all that the piece shows, and all that its strips repeat."""
    count, strips = min(extent, border.length), list(border.strips(start, extent))
    needed = [
        min(strip.source, strip.source + strip.direction * (strip.length - 1))
        for strip in strips
        if strip.direction != ZEROS
    ]
    if -extent < start < border.length:
        needed.append(max(start, 0))
    first = min([*needed, border.length - count])
    place = min(max(first - start, -count), extent) if needed else 0  # a blank piece just overwrites its load
    moved = [strip._replace(first=strip.first - start, source=strip.source - first + place) for strip in strips]
    return _Piece(first, place, moved)


class Loads:
    """Along one axis, each step loads `count` positions for each piece. Pieces lie `pitch` apart, after a `margin`.

    `starts`, `firsts` and `places` have a row for each piece, and a column for each step.
    """

    def __init__(self, border: Border, starts: Table, extent: int) -> None:
        starts = np.atleast_2d(starts) - border.before - border.zeros
        self._starts = starts.clip(-border.before - extent, border.length + border.after)  # all beyond is alike
        is_cut = (starts < 0) | (starts > border.length - extent)
        self._cut_steps = np.flatnonzero(is_cut.any(0)).tolist()
        cut = self._starts[is_cut].tolist()
        self._cut = {start: _piece_at(start, extent, border) for start in set(cut)}
        self.firsts, self.places = starts, np.zeros_like(starts)
        self.firsts[is_cut] = [self._cut[start].first for start in cut]
        self.places[is_cut] = [self._cut[start].place for start in cut]
        self.count, self.margin = min(extent, border.length), max(0, -int(self.places.min()))
        self.pitch = self.margin + max(extent, int(self.places.max()) + self.count)
        self.size = len(starts) * self.pitch

    def strip_tables(self, tables: Tables) -> Table | None:
        """For each step, the address of its strips, unless no step has any."""
        if not self._cut:
            return None

        @cache
        def table_for(*starts: int) -> int:
            strips = [
                strip._replace(first=strip.first + origin, source=strip.source + origin)
                for origin, start in zip(itertools.count(self.margin, self.pitch), starts)
                if start in self._cut
                for strip in self._cut[start].strips
            ]
            return tables.keep([len(strips), *itertools.chain(*strips)])

        addresses = np.full(self._starts.shape[1], table_for())
        addresses[self._cut_steps] = [table_for(*each) for each in self._starts.T[self._cut_steps].tolist()]
        return addresses


def load_box(schedule: Schedule, feed: Feed, dtype: dtype, loads: Sequence[Loads], slack: int = 0) -> Box:
    """Up to `slack` bytes after its buffer may be read."""
    nbytes, *strides = buffer_strides([each.size for each in loads], dtype.itemsize)
    origin = sum(each.margin * stride for each, stride in zip(loads, strides))
    buffer = schedule.buffer(CACHE_LINE + nbytes + slack).moved(-origin % CACHE_LINE)  # the box starts on a cache line
    box, node, counts = buffer.moved(origin), feed.map.node.to(dtype._format), [each.count for each in loads]
    for pieces in itertools.product(*(range(len(each.firsts)) for each in loads)):
        target, corner = box, list[Moves]()
        for axis, (each, piece, stride) in enumerate(zip(loads, pieces, strides)):
            target = target.moved(piece * each.pitch * stride, {axis: each.places[piece]}, stride)
            corner.append({axis: each.firsts[piece]})
        schedule.map(node, feed.map.codes, counts, [Box(target, strides), *feed.boxes(corner)])
    for axis in reversed(range(len(loads))):
        if (tables := loads[axis].strip_tables(schedule.tables)) is not None:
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
        is_long_row = strides[0] < SHORTEST_PADDED_ROW <= nbytes
        strides.insert(0, padded(nbytes) if is_long_row else nbytes)
    return strides


def overheads_of(feed: Feed, ending: Aligned) -> list[float]:
    """Of cutting each axis, in the target and in the inputs that are no mere factors for each channel."""
    inputs = [each for each in zip(*(axis.strides[SOURCE:] for axis in feed.map.axes)) if any(each[-2:])]
    return overheads_in([[axis.target for axis in ending.axes], *inputs])
