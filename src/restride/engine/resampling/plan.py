"""From layouts and windows to the tables that `kernels.resample.sweep` follows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.addresses import address_of
from ...kernels.number_formats import Format
from ...kernels.resample import blending, turning
from ...kernels.resample.blending import BLOCK, Blend
from ...kernels.resample.records import Axis, Program
from ...kernels.resample.sweep import fill_ring
from ...kernels.simd import LINE
from ...layout import Layout
from .columns import Reading, Row
from .windows import Windows

TILE_BYTES = 256 << 10  # of the turned band, the blended one and the ring together; they stay in the second-level cache
LEAST_TILE_ITEMS = 256  # a tall ring may not narrow a tile below this, or its rows would be all overhead
STRIP_REACHES = 4  # a strip begins with an empty ring, so it is as tall as the ring this many times


class _Stack(NamedTuple):
    """The planes or the rows. Strides count bytes."""

    windows: Windows
    source_stride: int
    target_stride: int


_SINGLE = _Stack(Windows.picking(np.zeros(1, np.int64)), 0, 0)


class Plan:
    """A resize of the axes after the first two. `program` is valid for as long as this object lives.

    The target is dense, with its channels either first or last.
    """

    def __init__(self, target: Layout, source: Layout, format: Format, working: Format, axes: list[Windows]) -> None:
        self._tables: list[NDArray[Any]] = []
        self._format, self._working, self._fields = format, working, dict.fromkeys(Program._fields, 0)
        self.scratch_bytes = LINE  # so that no buffer has the offset 0
        size, (batch, channels, *_, width) = format.itemsize, source.shape
        strides = [stride if length > 1 else 0 for length, stride in zip(source.shape, source.strides)]
        layers = 1 if target.strides[1] == 1 else channels
        row, columns = Row(width, strides[-1], channels // layers, strides[1]), axes[-1]
        stacks = [_Stack(w, s * size, t * size) for w, s, t in zip(axes[:-1], strides[2:], target.strides[2:])]
        # The rows of a band are read together, so they should be those that lie closest in memory.
        stacks.sort(key=lambda stack: -abs(stack.source_stride) or -np.inf)
        planes, rows = [_SINGLE, _SINGLE, *stacks][-2:]
        in_place = columns.keeps(width) and row.is_dense and width * row.channels >= BLOCK

        between = format if in_place or columns.weights is None else working
        blends_planes = planes.windows.weights is not None
        after_rows = working if blends_planes and rows.windows.weights is not None else between
        row_axis = self._axis(rows, after_rows if blends_planes else format, between)
        plane_axis = self._axis(planes, format, after_rows if blends_planes else format)
        images, plane_taps = batch * layers, int(planes.windows.taps.max())
        source_rows = images * plane_axis.used * row_axis.used
        target_rows = images * plane_axis.size * row_axis.size
        reach = plane_taps * row_axis.used if plane_axis.size * plane_taps > 1 else int(rows.windows.taps.max())
        band = 0 if in_place else turning.band_rows(size)
        ring_rows = min(reach + band, source_rows)

        if in_place:
            tiles, pixels, turned_items = np.array([[0, width, 0, 0, 0]]), width, width * row.channels
        else:
            reading = Reading(row, columns, turning.chunk_items(size))
            pixels = self._tile_pixels(reading, len(columns.first), row.channels, between, ring_rows)
            tiles, turned_items = self._plan_bands(reading, columns, pixels, min(band, source_rows)), reading.items
            self._fields |= {
                "fill": fill_ring.address,
                "gather": turning.gatherer(size, reading.in_chunks).address,
                "across": blending.across(self._blend(columns, between, format)).address,
                "scatter": turning.scatterer(between.itemsize, band).address,
                "band_addresses": self._reserve(8 * band),
                "blended": self._reserve((pixels * row.channels + BLOCK) * band * between.itemsize),
            }
        # An odd number of cache lines, so that the rows do not compete for the same sets.
        row_pitch = (-(-(pixels * row.channels + BLOCK) * working.itemsize // LINE) | 1) * LINE
        strips = max(source_rows // (STRIP_REACHES * (reach + band)), 1)
        strip_rows = -(-target_rows // strips)
        strips = -(-target_rows // strip_rows)
        self._fields |= {
            "planes": self._keep(np.array(plane_axis)),
            "rows": self._keep(np.array(row_axis)),
            "tiles": self._keep(tiles),
            "strips": strips,
            "strip_rows": strip_rows,
            "target_rows": target_rows,
            "source_rows": source_rows,
            "layers": layers,
            "batch_stride": strides[0] * size,
            "layer_stride": strides[1] * size,
            "target_image_stride": target.numel // images * size,
            "target_pixel_stride": row.channels * size,
            "band": band,
            "channels": row.channels,
            "ring_rows": ring_rows,
            "row_pitch": row_pitch,
            "ring": 0 if in_place else self._reserve(ring_rows * row_pitch),
            "plane_rows": self._reserve(plane_taps * row_pitch) if blends_planes else 0,
            "spare_row": self._reserve(row_pitch),
        }
        self.program = self._keep(np.array(Program(**self._fields)))
        self.tasks = len(tiles) * strips
        self.nbytes = (source_rows * (turned_items + 2 * len(columns.first) * row.channels) + target.numel) * size
        self.table_bytes = sum(table.nbytes for table in self._tables)

    def _tile_pixels(self, reading: Reading, width: int, channels: int, between: Format, ring_rows: int) -> int:
        band = turning.band_rows(self._format.itemsize)
        turned = reading.items * band * self._format.itemsize
        everything = turned + width * channels * (band + ring_rows) * between.itemsize
        tiles = min(-(-everything // TILE_BYTES), width * channels // LEAST_TILE_ITEMS)
        return -(-width // max(tiles, -(-turned // TILE_BYTES)))

    def _plan_bands(self, reading: Reading, columns: Windows, pixels: int, lanes: int) -> NDArray[np.int64]:
        size, width = self._format.itemsize, len(columns.first)
        lefts = np.arange(0, width, pixels)
        rights = np.minimum(lefts + pixels, width)
        runs, pitch = reading.runs(lefts, rights), lanes * size
        tap_step = runs.tap_step * pitch if columns.taps.max() > 1 else 0
        # Kernels read one tap past an odd window, and whole vectors however few the lanes.
        margin = -(-abs(tap_step) // LINE) * LINE + turning.band_rows(size) * size
        self._fields |= {
            "turned": self._reserve(int((runs.counts * runs.lengths).max()) * pitch + 2 * margin + LINE) + -(-margin // LINE) * LINE,
            "turned_pitch": pitch,
            "item_stride": runs.item_stride * size,
            "channel_step": runs.channel_step * pitch,
            "tap_step": tap_step,
            "windows": self._keep(_records(runs.starts * pitch, columns.taps)),
            "weights": 0 if columns.weights is None else self._keep(columns.weights),
            "weight_pitch": 0 if columns.weights is None else columns.weights[0].nbytes,
            "fraction_bits": columns.fraction_bits,
        }
        run_offsets = self._keep(runs.offsets * size) + 8 * runs.first
        return _records(lefts, rights - lefts, run_offsets, runs.counts, runs.lengths)

    def _axis(self, stack: _Stack, target: Format, source: Format) -> Axis:
        windows = stack.windows
        used, first = windows.compacted()
        weights = windows.weights
        if weights is None and target != source:
            weights = np.ones((len(first), 1), f"f{self._working.itemsize}")
        return Axis(
            size=len(first),
            target_stride=stack.target_stride,
            used=len(used),
            source_offsets=self._keep(used * stack.source_stride),
            windows=self._keep(_records(first, windows.taps)),
            weights=0 if weights is None else self._keep(weights),
            weight_pitch=0 if weights is None else weights[0].nbytes,
            fraction_bits=windows.fraction_bits,
            blend=0 if stack is _SINGLE and False else blending.down(self._blend(windows._replace(weights=weights), target, source)).address,
            addresses=self._reserve(8 * (int(windows.taps.max()) + 1)),
        )

    def _blend(self, windows: Windows, target: Format, source: Format) -> Blend | int:
        return source.itemsize if windows.weights is None else Blend(target, self._working, source)

    def _keep(self, table: NDArray[Any]) -> int:
        self._tables.append(table := np.ascontiguousarray(table))
        return int(address_of.run(table.reshape(-1).view(np.uint8)))

    def _reserve(self, nbytes: int) -> int:
        start = self.scratch_bytes
        self.scratch_bytes += -(-nbytes // LINE) * LINE
        return start


def _records(*fields: Sequence[int] | NDArray[np.int64]) -> NDArray[np.int64]:
    return np.array(fields, np.int64).T
