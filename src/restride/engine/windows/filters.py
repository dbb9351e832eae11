"""The core of a convolution. Its axes are the batch, the groups, the channels of a group, and then those of space."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...kernels.cpu import vector_bytes
from ...kernels.expressions.casts import scalar_of
from ...kernels.expressions.nodes import in_order, item, leaves, substituted
from ...kernels.program import padded
from ...kernels.windows.filters import SPOTS_FOR_OUTPUTS, Filtering, filterer
from ..planning.alignment import Aligned
from ..planning.axes import Axis, offsets
from ..planning.blocks import Box, Core, Feed, Place, Schedule, fitted
from .halos import Border, Padding, input_strides, load_box, overheads_of

SOURCE, WEIGHTS = range(2)
BATCH, GROUP, CHANNEL, SPACE = range(4)

_COST_OF_A_TAP = 0.25  # bytes that could be copied in the time, for each byte of its item
_OUTPUTS_OVERHEAD = 32  # loading a box takes as long as so many outputs take with one tap each


class Taps(NamedTuple):
    """Along one axis."""

    size: int
    stride: int
    dilation: int

    def reach(self, results: int) -> int:
        """The positions that so many results span."""
        return (results - 1) * self.stride + (self.size - 1) * self.dilation + 1


@dataclass(frozen=True)
class Filter(Core):
    """The weights are contiguous, with a row for each group and output.

    It makes one sum after another, each along the axes of space in one of its `phases`, with the next weights of a row.
    Only one channel and one output to a group may have several phases.
    """

    channels: int
    taps: tuple[Taps, ...]
    borders: tuple[Border, ...]
    phases: tuple[tuple[int, ...], ...]

    @property
    def cost(self) -> float:
        return self.dtype.itemsize * (4 + sum(map(self._tap_count, self.phases)) * _COST_OF_A_TAP)

    def _tap_count(self, phase: Sequence[int]) -> int:
        return self.channels * math.prod(self.taps[axis].size for axis in phase)

    def takes(self, number: int, feed: Aligned) -> bool:
        is_plain = feed.node.name == "item" and all(axis.source == axis.target for axis in feed.axes)
        return number == SOURCE or is_plain

    def absorbing(
        self, number: int, feed: Aligned, inner: Core, inner_feeds: Sequence[Aligned]
    ) -> tuple[Core, Aligned] | None:
        """A padding becomes its borders, if only casts lie between them."""
        if (
            number != SOURCE
            or not isinstance(inner, Padding)
            or inner.shape[-(rank := len(self.taps)) :] != feed.shape[SPACE:]
        ):
            return None
        is_in_order = all(
            axis.source * feed.node.format.itemsize == axis.target * inner.dtype.itemsize for axis in feed.axes
        )
        is_cast = all(node.name in ("item", "cast") for node in in_order([feed.node]))
        is_spatial = all(border == Border(border.length, border.mode) for border in inner.borders[:-rank])
        is_whole = math.prod(inner.shape) == math.prod(feed.shape)
        source = inner_feeds[0].reshaped((*feed.shape[:SPACE], *inner_feeds[0].shape[-rank:]))
        if not (
            is_in_order
            and is_cast
            and is_spatial
            and is_whole
            and source
            and not any(b.before or b.after for b in self.borders)
        ):
            return None
        borders = tuple(new._replace(zeros=own.zeros) for new, own in zip(inner.borders[-rank:], self.borders))
        (node,) = substituted([feed.node], {leaves([feed.node])[0]: source.node})
        return replace(self, borders=borders), source._replace(node=node)

    def _box_of(self, extents: Sequence[int]) -> list[int]:
        return [*extents[:CHANNEL], self.channels, *map(Taps.reach, self.taps, extents[SPACE:])]

    def scheduled(self, feeds: Sequence[Feed], target_strides: Sequence[int]) -> tuple[Schedule, Box]:
        itemsize, buffers = self.dtype.itemsize, len(self.phases) + (self.taps[-1].stride > 1)
        overheads = overheads_of(itemsize, target_strides, *input_strides(feeds[SOURCE]))
        overheads[CHANNEL] = max(overheads[CHANNEL], _OUTPUTS_OVERHEAD)
        for axis, taps in enumerate(self.taps, SPACE):
            overheads[axis] = (overheads[axis] + taps.reach(1) - 1) / taps.stride
        overheads[-1] = max(overheads[-1], 3 * vector_bytes() / itemsize)
        extents = fitted(
            self.shape, overheads, lambda each: itemsize * (buffers * math.prod(self._box_of(each)) + math.prod(each))
        )
        schedule, box = Schedule(self.shape, extents), self._box_of(extents)
        borders = [*map(Border, feeds[SOURCE].map.shape[:SPACE]), *self.borders]
        starts = [
            steps * stride for steps, stride in zip(schedule.starts, [1, 1, 0, *(taps.stride for taps in self.taps)])
        ]
        slack = vector_bytes() + min(self.taps[-1].stride, self.taps[-1].reach(1)) * itemsize
        values = load_box(schedule, feeds[SOURCE], self.dtype, borders, starts, box, slack)
        (weights,) = feeds[WEIGHTS].boxes(schedule.corner[GROUP:SPACE])
        for phase in self.phases:
            values, box = self._summed(schedule, phase, values, box, weights)
            weights = weights._replace(place=weights.place.moved(self._tap_count(phase) * itemsize))
        return schedule, values

    def _summed(
        self, schedule: Schedule, phase: Sequence[int], source: Box, box: Sequence[int], weights: Box
    ) -> tuple[Box, list[int]]:
        """A new buffer with the sums along some axes, and its extents."""
        itemsize, vector, outputs = self.dtype.itemsize, vector_bytes(), schedule.extents[CHANNEL]
        taps = [each if axis in phase else Taps(1, 1, 1) for axis, each in enumerate(self.taps)]
        extents = [schedule.extents[SPACE + axis] if axis in phase else box[SPACE + axis] for axis in range(len(taps))]
        source, across = self._unstrided(schedule, source, box, taps[-1], extents[-1])
        rows = [Axis(box[BATCH], source.strides[BATCH])]
        rows += [
            Axis(extent, each.stride * stride)
            for extent, each, stride in zip(extents[:-1], taps, source.strides[SPACE:])
        ]
        grid = [Axis(-(-extents[-1] * itemsize // vector), vector), *reversed(rows)]
        down = [Axis(each.size, each.dilation * stride) for each, stride in zip(taps[:-1], source.strides[SPACE:])]
        tap_offsets = np.add.outer(offsets([*reversed(down), Axis(self.channels, source.strides[CHANNEL])], 0), across)
        at_once = min(outputs, max(SPOTS_FOR_OUTPUTS))
        spots = offsets(grid, 0)
        spots = np.pad(spots, (0, -len(spots) % SPOTS_FOR_OUTPUTS[at_once]))
        pitch = padded(len(spots) * vector)
        target = schedule.buffer(
            box[GROUP] * outputs * pitch + vector + min(self.taps[-1].stride, self.taps[-1].reach(1)) * itemsize
        )
        job: list[Place | int] = [
            target,
            source.place,
            weights.place,
            box[GROUP],
            source.strides[GROUP],
            outputs,
            pitch,
        ]
        job += *weights.strides[:2], len(spots), schedule.tables.keep((spots // itemsize).astype(np.uint32))
        job += tap_offsets.size, schedule.tables.keep(tap_offsets)
        schedule.call(filterer(scalar_of(self.dtype._format), at_once), Filtering(*job))  # type: ignore[arg-type]
        batch, *space = [vector * math.prod(axis.size for axis in grid[:inner]) for inner in range(len(rows), 0, -1)]
        return Box(target, [batch, outputs * pitch, pitch, *space, itemsize]), [*box[:SPACE], *extents]

    def _unstrided(
        self, schedule: Schedule, source: Box, box: Sequence[int], taps: Taps, results: int
    ) -> tuple[Box, np.ndarray]:
        """Rows in which the items of neighbouring results are neighbours, and each tap's offset in a row.

        With a stride, a row is dealt into one for each remainder of the position.
        """
        itemsize, (columns, remainders) = (
            self.dtype.itemsize,
            np.divmod(np.arange(taps.size) * taps.dilation, taps.stride),
        )
        if taps.stride == 1:
            return source, columns * itemsize
        shape = [*box[:-1], int(remainders.max()) + 1, results + int(columns[-1])]
        strides = [pitch := padded(shape[-1] * itemsize), itemsize]
        for size in reversed(shape[1:-1]):
            strides.insert(0, size * strides[0])
        dealt = Box(schedule.buffer(shape[0] * strides[0] + vector_bytes()), strides)
        given = Box(source.place, [*source.strides, taps.stride * itemsize])
        schedule.map(item(0, self.dtype._format), "n", shape, dealt, [given])
        return dealt, remainders * pitch + columns * itemsize
