"""The core of a convolution. Its axes are the batch, the groups, the channels of a group, and then those of space."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import mul
from typing import NamedTuple

import numpy as np

from ...kernels.cpu import vector_bytes
from ...kernels.expressions.casts import scalar_of
from ...kernels.expressions.nodes import item
from ...kernels.program import padded
from ...kernels.windows.filters import MOST_HELD_TAPS, MOST_OUTPUTS, Filtering, filterer, spots_at_once
from ..planning.alignment import Aligned
from ..planning.axes import Axis, Table, dense_prefix, offsets, volume
from ..planning.blocks import Box, Core, Feed, Schedule, fitted
from .halos import Border, Loads, buffer_strides, load_box, overheads_of
from .padding import Padding

IMAGE, WEIGHTS = range(2)  # its feeds
BATCH, GROUP, CHANNEL, SPACE = range(4)

_COST_OF_A_TAP = 0.25  # bytes that could be copied in the time, for each byte of its item
_OUTPUTS_OVERHEAD = 128  # each cut of the outputs loads the box again
_LONGEST_GAP = 1 << 14  # bytes between results that are loaded in vain; beyond it, each result is a block
_LARGEST_BLOCK = 1 << 22  # bytes; beyond that, it is better to load dilated taps apart, each of them anew
_WIDE_DILATION = 4  # below it, that would save little


class Taps(NamedTuple):
    """Along one axis."""

    size: int
    stride: int
    dilation: int

    def reach(self, results: int) -> int:
        """The positions that so many results span."""
        return (results - 1) * self.stride + (self.size - 1) * self.dilation + 1

    def giving(self, results: int) -> "Taps":
        """The same, with 1 for a step that is never taken, and so may be of any size."""
        return Taps(self.size, self.stride if results > 1 else 1, self.dilation if self.size > 1 else 1)

    def pieces(self, results: int) -> tuple[int, int]:
        """What so many results load: one piece with all their taps, or a piece for each tap. And how long each is."""
        length = (results - 1) * self.stride + 1
        return (self.size, length) if self.dilation > _with_margins(length) else (1, self.reach(results))

    def room(self, results: int) -> int:
        """The positions that those pieces take in a buffer."""
        count, length = self.pieces(results)
        return length if count == 1 else count * _with_margins(length)


def _with_margins(length: int) -> int:
    """A piece of which only one position lies in the source may be overhung by all the others."""
    return 3 * length - 2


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
    are_groups_alike: bool  # each has one channel, one output and the same weights

    @property
    def cost(self) -> float:
        return self.dtype.itemsize * (4 + sum(map(self._tap_count, self.phases)) * _COST_OF_A_TAP)

    def _tap_count(self, phase: Sequence[int]) -> int:
        return self.channels * math.prod(self.taps[axis].size for axis in phase)

    def takes(self, number: int, feed: Aligned) -> bool:
        is_plain = feed.node.name == "item" and all(axis.source == axis.target for axis in feed.axes)
        return number == IMAGE or is_plain

    def absorbing(
        self, number: int, feed: Aligned, inner: Core, inner_feeds: Sequence[Aligned]
    ) -> tuple[Core, Aligned] | None:
        """A padding becomes its borders."""
        if number != IMAGE or not isinstance(inner, Padding) or not (found := inner.seen_by(feed, *inner_feeds)):
            return None
        source, borders = found
        if any(border.before or border.after for border in borders[:SPACE]):
            return None
        joined = tuple(new._replace(zeros=own.zeros) for new, own in zip(borders[SPACE:], self.borders))
        return replace(self, borders=joined), source

    def suited_to(self, feeds: Sequence[Aligned], ending: Aligned) -> tuple[Core, Sequence[Aligned], Aligned]:
        """Interleaved groups that are alike need no taking apart. They are one more axis of space, with one tap."""
        source, weights = feeds
        groups, row = source.axes[GROUP], source.axes[-1]
        is_interleaved = any(0 < abs(inner) < abs(outer) for inner, outer in zip(groups.strides[1:], row.strides[1:]))
        if not (self.are_groups_alike and is_interleaved and self.taps[-1].stride == 1):
            return self, feeds, ending

        def turned(map_: Aligned) -> Aligned:
            batch, groups, *others = map_.axes
            return map_._replace(axes=(batch, groups.resized(1), *others, groups))

        taps, borders = (*self.taps, Taps(1, 1, 1)), (*self.borders, Border(groups.size))
        core = replace(self, shape=turned(ending).shape, taps=taps, borders=borders)
        return core, (turned(source), weights), turned(ending)

    def _block_bytes(self, extents: Sequence[int]) -> int:
        buffers = len(self.phases) + (self.taps[-1].stride > 1)
        box = math.prod([*extents[:CHANNEL], self.channels, *map(Taps.room, self.taps, extents[SPACE:])])
        return self.dtype.itemsize * (buffers * box + math.prod(extents))

    def _extents(self, overheads: list[float]) -> list[int]:
        """Of a block, given the overheads of its operands. Neither gaps nor halos may make it outgrow its work."""
        shape, step = list(self.shape), self.dtype.itemsize
        overheads[CHANNEL] = max(overheads[CHANNEL], _OUTPUTS_OVERHEAD)
        for axis, taps in reversed(list(enumerate(self.taps, SPACE))):
            overheads[axis] = (overheads[axis] + taps.reach(1) - 1) / taps.stride
            if (taps.stride - taps.size) * step > _LONGEST_GAP:
                shape[axis] = 1
            step *= taps.room(shape[axis])
        overheads[-1] = max(overheads[-1], shortest_row := 3 * vector_bytes() / self.dtype.itemsize)
        extents = fitted(shape, overheads, self._block_bytes)
        for axis, taps in enumerate(self.taps, SPACE):
            if taps.dilation >= _WIDE_DILATION and self._block_bytes(extents) > _LARGEST_BLOCK:
                overheads[axis] = shortest_row if axis == len(shape) - 1 else 0
                extents = fitted(shape, overheads, self._block_bytes)
        return extents

    def scheduled(self, feeds: Sequence[Feed], ending: Aligned) -> tuple[Schedule, Box]:
        image, itemsize = feeds[IMAGE], self.dtype.itemsize
        schedule = Schedule(self.shape, extents := self._extents(overheads_of(image, ending)))
        box, starts = [*extents[:CHANNEL], self.channels], [*schedule.starts[:CHANNEL], 0 * schedule.starts[CHANNEL]]
        loads, buffered = list(map(Loads, map(Border, image.map.shape[:SPACE]), starts, box)), []
        for taps, border, steps, extent in zip(self.taps, self.borders, schedule.starts[SPACE:], extents[SPACE:]):
            count, length = taps.pieces(extent)
            loads.append(Loads(border, np.add.outer(np.arange(count) * taps.dilation, steps * taps.stride), length))
            buffered.append(taps._replace(dilation=loads[-1].pitch if count > 1 else taps.dilation).giving(extent))
            box.append(buffered[-1].reach(extent))
        values = load_box(schedule, image, self.dtype, loads, _slack(buffered[-1], itemsize))
        (weights,) = feeds[WEIGHTS].boxes(schedule.corner[GROUP:SPACE])
        for phase in self.phases:
            values, box = self._summed(schedule, buffered, phase, values, box, weights)
            weights = weights._replace(place=weights.place.moved(self._tap_count(phase) * itemsize))
        return schedule, values

    def _summed(
        self,
        schedule: Schedule,
        buffered: Sequence[Taps],
        phase: Sequence[int],
        source: Box,
        box: Sequence[int],
        weights: Box,
    ) -> tuple[Box, list[int]]:
        """A new buffer with the sums along some axes, and its extents. The taps are as they lie in `source`."""
        itemsize, outputs = self.dtype.itemsize, schedule.extents[CHANNEL]
        taps = [each if axis in phase else Taps(1, 1, 1) for axis, each in enumerate(buffered)]
        extents = [schedule.extents[SPACE + axis] if axis in phase else box[SPACE + axis] for axis in range(len(taps))]
        source, across = self._unstrided(schedule, source, box, taps[-1], extents[-1])
        sizes = [box[BATCH], *extents]
        steps = [
            source.strides[BATCH],
            *(each.stride * step for each, step in zip(taps[:-1], source.strides[SPACE:])),
            itemsize,
        ]
        spots, (batch, *space) = _spots(sizes, steps, itemsize)
        down = [Axis(each.size, each.dilation * step) for each, step in zip(taps[:-1], source.strides[SPACE:])]
        tap_offsets = np.add.outer(offsets([*reversed(down), Axis(self.channels, source.strides[CHANNEL])], 0), across)
        at_once = min(outputs, MOST_OUTPUTS)
        held = tap_offsets.size if tap_offsets.size <= MOST_HELD_TAPS and outputs == 1 else 0
        spots = np.pad(spots, (0, -len(spots) % spots_at_once(at_once, held)))
        pitch, keep = padded(len(spots) * vector_bytes()), schedule.tables.keep
        target = schedule.buffer(box[GROUP] * outputs * pitch + _slack(buffered[-1], itemsize))
        schedule.call(
            filterer(scalar_of(self.dtype._format), at_once, held),
            Filtering,
            target=target,
            source=source.place,
            weights=weights.place,
            groups=box[GROUP],
            source_pitch=source.strides[GROUP],
            outputs=outputs,
            target_pitch=pitch,
            weights_group_pitch=weights.strides[0],
            weights_pitch=weights.strides[1],
            spot_count=len(spots),
            spots=keep(spots),
            tap_count=tap_offsets.size,
            taps=keep(tap_offsets),
        )
        return Box(target, [batch, outputs * pitch, pitch, *space]), [*box[:SPACE], *extents]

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
        nbytes, *strides = buffer_strides(shape, itemsize)
        dealt = Box(schedule.buffer(nbytes + vector_bytes()), strides)
        given = Box(source.place, [*source.strides, taps.stride * itemsize])
        schedule.map(item(0, self.dtype._format), "n", shape, [dealt, given])
        return dealt, remainders * strides[-2] + columns * itemsize


def _slack(across: Taps, itemsize: int) -> int:
    """The bytes past a buffer that the last vector, or the last period of a stride, may read."""
    return vector_bytes() + min(across.stride, across.reach(1)) * itemsize


def _spots(sizes: Sequence[int], steps: Sequence[int], itemsize: int) -> tuple[Table, list[int]]:
    """The spots for results of these sizes, which step so through the source, and their strides in the target.

    Vectors run on through all the last axes that are dense in the source.
    """
    axes = [Axis(*axis) for axis in zip(reversed(sizes), reversed(steps))]
    row = dense_prefix(axes, 0, itemsize)
    vectors = Axis(-(-volume(row) * itemsize // vector_bytes()), vector_bytes())
    strides = [axis.target for axis in row]
    strides += accumulate([axis.size for axis in axes[len(row) :]], mul, initial=vectors.size * vector_bytes())
    return offsets([vectors, *axes[len(row) :]], 0), strides[-2::-1]
