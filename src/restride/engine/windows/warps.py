"""The core of `grid_sample`. Its axes are the batch, the channels, and then those of space."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ...dtypes import dtype
from ...kernels.expressions.casts import scalar_of
from ...kernels.expressions.nodes import Node, in_order, leaves
from ...kernels.expressions.primitives import primitive_for
from ...kernels.number_formats import INT32
from ...kernels.program import SOURCE, padded
from ...kernels.windows.coordinates import TAPS, Lookup
from ...kernels.windows.warps import LANES, LONGEST_RUN, Run, Sampler, Side, Warping, warper
from ...layout import dense
from ..planning.alignment import Aligned
from ..planning.blocks import Box, Core, Feed, Schedule, fitted

IMAGE, GRID = range(2)  # its feeds
BATCH, CHANNEL, SPACE = range(3)

_MOST_INTERLEAVED = 4  # channels
_MOST_NODES = 24  # in the source, which is computed for each tap
_COST_OF_A_TAP = 8  # bytes that could be copied in the time
_CHANNELS_OVERHEAD, _ROW_OVERHEAD, _SIDE_OVERHEAD = 4, 16, 2
_COLUMN = 16  # points; a block is taken in columns so wide, since a turned row crosses many of the source's


@dataclass(frozen=True)
class Warp(Core):
    """Coordinates and weights are of the dtype `precision`, and so are the values if they are blended."""

    lookup: Lookup
    precision: dtype

    @property
    def cost(self) -> float:
        return _COST_OF_A_TAP * (1 + math.pow(TAPS[self.lookup.mode], self.lookup.rank - 1))

    def takes(self, number: int, feed: Aligned) -> bool:
        nodes = in_order([feed.node])
        is_native = all(primitive_for(node) if node.arguments else node.name != "position" for node in nodes)
        return number == GRID or (is_native and len(nodes) <= _MOST_NODES and _pixel_of(feed) is not None)

    def scheduled(self, feeds: Sequence[Feed], ending: Aligned) -> tuple[Schedule, Box]:
        source, rank, size = feeds[IMAGE], self.lookup.rank, self.precision.itemsize
        overheads = [0, _CHANNELS_OVERHEAD, *[_SIDE_OVERHEAD] * (rank - 1), _ROW_OVERHEAD]
        extents = fitted(self.shape, overheads, lambda each: 2 * size * math.prod(each) * (1 + rank / each[CHANNEL]))
        schedule, points = Schedule(self.shape, [1, *extents[CHANNEL:]]), dense(tuple(extents[SPACE:]))

        def planes(count: int, itemsize: int) -> Box:
            pitch = padded((points.numel + LANES) * itemsize)
            return Box(schedule.buffer(count * pitch), [0, pitch, *(stride * itemsize for stride in points.strides)])

        grid, coordinates = feeds[GRID], planes(rank, size)
        _, pitch, *space = coordinates.strides
        boxes = grid.boxes([schedule.corner[BATCH], *schedule.corner[SPACE:]])
        node, shape = grid.map.node.to(self.precision._format), (1, *points.shape, rank)
        schedule.map(node, grid.map.codes, shape, [coordinates._replace(strides=[0, *space, pitch]), *boxes])

        values, boxes = planes(extents[CHANNEL], self.dtype.itemsize), source.boxes(schedule.corner[:SPACE])
        pixel = _pixel_of(source.map)
        assert pixel is not None
        strides, value = boxes[pixel.detail].strides, source.map.node.to(self.dtype._format)
        sides = list(map(Side, source.map.shape, strides))[: SPACE - 1 : -1]
        is_near = sum(side.size * abs(side.stride) for side in sides) <= INT32.largest
        run = _run_for(pixel, extents[CHANNEL], strides[CHANNEL], sides[0].stride, TAPS[self.lookup.mode])
        sampler = Sampler(
            self.lookup, value, pixel, run, scalar_of(self.precision._format), "i32" if is_near else "i64"
        )
        vectors = np.arange(0, points.numel, LANES)
        vectors = vectors[np.argsort(vectors % extents[-1] // _COLUMN, kind="stable")]
        inputs = [(boxes[leaf.detail].place, boxes[leaf.detail].strides[CHANNEL]) for leaf in leaves([value])]
        schedule.call(
            warper(sampler),
            Warping,
            *chain(*sides, *inputs),
            target=values.place,
            target_pitch=values.strides[CHANNEL],
            channels=extents[CHANNEL],
            coordinates=coordinates.place,
            coordinates_pitch=pitch,
            vector_count=len(vectors),
            vectors=schedule.tables.keep(vectors),
        )
        return schedule, values


def _pixel_of(source: Aligned) -> Node | None:
    """The one item that varies within a channel, or any if none does."""
    items = [leaf for leaf in leaves([source.node]) if leaf.name == "item"]
    varying = [leaf for leaf in items if any(axis.strides[SOURCE + leaf.detail] for axis in source.axes[SPACE:])]
    return next(iter(varying or items), None) if len(varying) < 2 else None


def _run_for(pixel: Node, channels: int, channel_stride: int, step: int, taps: int) -> Run:
    """The most that one load can take. Between two items of a row, it may read any bytes."""
    itemsize = pixel.format.itemsize
    is_interleaved = channels <= _MOST_INTERLEAVED and abs(channel_stride) * (channels - 1) < step
    places = tuple(channel * channel_stride for channel in range(channels if is_interleaved else 1))
    for offsets, count in (places, taps), (places, 1), ((0,), taps):
        needed = max(offsets) - min(offsets) + (count - 1) * step + itemsize
        if step > 0 and needed <= LONGEST_RUN:
            nbytes = max(1 << (needed - 1).bit_length(), 4)
            return Run(nbytes, offsets, count, step if count > 1 else 0, -((needed - nbytes) // step))
    return Run(itemsize, (0,), 1, 0, 0)
