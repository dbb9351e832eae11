"""From layouts and windows to the records that the kernels of `kernels.resize` follow."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.native import Code
from ...kernels.number_formats import Format
from ...kernels.resize import halving
from ...kernels.resize.blending import BLOCK, Blend, across, down
from ...kernels.resize.records import Band, Program, Stack, Tile, Weighting
from ...kernels.resize.sweep import ring_filler, sweeper
from ...kernels.resize.turning import back_turner, band_rows, chunk_items, turner
from ...kernels.simd import CACHE_LINE
from ...layout import Layout
from ..planning.plan import Launch, Plan, Tables
from .columns import Reading, Row
from .windows import Positions, Windows

TILE_BYTES = 1 << 20  # of the turned band, the blended one and the ring; narrower tiles read memory in short pieces
LEAST_TILE_ITEMS = 256  # a tall ring narrows a tile no further, or its rows would be all overhead,
MOST_TILE_BYTES = 16 << 20  # unless it would take more memory than this
PREFETCHED_BYTES = 4 << 20  # less is likely to be in a cache
OVERLAPPING = 1.5  # windows that use each pixel this often take long enough to hide the wait for the next band
STRIP_RINGS = 4  # a thread begins a strip with an empty ring, so a strip fills the ring this many times

Formats = tuple[Format, Format | None]
"""That of the tensors, and the working one, which items have from the first blend to the last."""


class _Axis(NamedTuple):
    """The planes or the rows. Strides count bytes."""

    windows: Windows
    source_stride: int
    target_stride: int


_SINGLE = _Axis(Windows.picking(np.zeros(1, np.int64)), 0, 0)


def _whole_lines(nbytes: int) -> int:
    return -(-nbytes // CACHE_LINE) * CACHE_LINE


class Planner:
    """Makes the `plan` of a resize of the axes after the first two.

    The target is dense, with its channels either first or last. The windows may cover only a box of either tensor.
    """

    def __init__(self, target: Layout, source: Layout, formats: Formats, axes: list[Windows]) -> None:
        self._tables = tables = Tables()
        tables.reserve(0)  # so that the offset 0 can mean no buffer
        self._format, self._working = format, working = formats
        self._in_ring = in_ring = working or format
        shape = *source.shape[:2], *(windows.span for windows in axes)
        size, (batch, channels, *_, old_width) = format.itemsize, shape
        strides = [stride if length > 1 else 0 for length, stride in zip(shape, source.strides)]
        # Channels that share a chunk of the source are turned together, even if the target holds them apart.
        is_interleaved = len(axes) > 1 and 0 < abs(strides[1]) < abs(strides[-1]) <= chunk_items(size)
        apart = channels if target.strides[-1] == 1 else 1
        layers, parts = (1, apart) if is_interleaved else (apart, 1)
        row, columns = Row(old_width, strides[-1], channels // layers, strides[1]), axes[-1]

        outer = [_Axis(w, s * size, t * size) for w, s, t in zip(axes[:-1], strides[2:], target.strides[2:])]
        # The rows of a band are read together, so they should be those that lie closest in memory.
        outer.sort(key=lambda axis: abs(axis.source_stride) or math.inf, reverse=True)
        by_plane, by_row = [_SINGLE, _SINGLE, *outer][-2:]
        blends_planes = working is not None and len(axes) == 3
        rows = self._stack(by_row, in_ring if blends_planes else format)
        planes = self._stack(by_plane, format if blends_planes else None)

        images, width, plane_taps = batch * layers, len(columns.first), by_plane.windows.most_taps
        source_rows, target_rows = images * planes.used * rows.used, images * planes.size * rows.size
        reach = plane_taps * rows.used if planes.size * plane_taps > 1 else by_row.windows.most_taps
        is_like_ring = in_ring == format and parts == 1 and row.is_dense and width * row.channels >= BLOCK
        can_halve = is_like_ring and row.channels in halving.CHANNELS and width >= halving.PIXELS
        if (halves := can_halve and columns.halve) or (is_like_ring and columns.keeps(old_width)):
            band, tile_pixels, read_items = None, width, old_width * row.channels
            height, ring_size = (1, reach + 1) if halves else (0, 0)
            fill = tables.keep_kernel(halving.halver(row.channels)) if halves else 0
            tiles = tables.keep(Tile(0, width, 0, 0, 0))
        else:
            reading = Reading(row, columns, chunk_items(size))
            height, read_items = band_rows(size), reading.items
            ring_size = min(reach + height, source_rows)
            tile_pixels = self._tile_pixels(reading, ring_size)
            band = self._band(reading, tile_pixels, source_rows, parts)
            tiles, fill = band.tiles, tables.keep_kernel(ring_filler())

        # An odd number of cache lines, so that the rows do not compete for the same places in the cache.
        row_pitch = _whole_lines((tile_pixels * row.channels + BLOCK) * in_ring.itemsize) | CACHE_LINE
        strip_rows = -(-target_rows // max(max(source_rows, target_rows) // (STRIP_RINGS * (ring_size or 1)), 1))
        program = Program(
            planes=tables.keep(planes),
            rows=tables.keep(rows),
            band=tables.keep(band) if band else 0,
            band_rows=height,
            fill=fill,
            tiles=tiles,
            strips=-(-target_rows // strip_rows),
            strip_rows=strip_rows,
            target_rows=target_rows,
            source_rows=source_rows,
            layers=layers,
            batch_stride=strides[0] * size,
            layer_stride=strides[1] * size,
            image_stride=target.numel // images * size,
            channels=row.channels,
            parts=parts,
            part_stride=target.strides[1] * size,
            itemsize=size,
            ring_itemsize=in_ring.itemsize,
            ring_size=ring_size,
            row_pitch=row_pitch,
            ring=tables.reserve(ring_size * row_pitch),
            plane_rows=tables.reserve(plane_taps * row_pitch) if blends_planes else 0,
            spare_row=tables.reserve(row_pitch),
        )
        tasks = -(-width // tile_pixels) * program.strips
        written_items = (2 * source_rows + target_rows) * width * row.channels
        nbytes = (source_rows * read_items + written_items) * size  # moved, in all
        self.plan = Plan("qq", tables, [Launch(tables.keep_kernel(sweeper()), tables.keep(program), tasks, nbytes)])

    def _stack(self, axis: _Axis, result: Format | None) -> Stack:
        """Without a format for its `result`, an axis is only picked from, and needs no kernel."""
        windows, tables = axis.windows, self._tables
        (used, first), weights = windows.compacted(), self._weights(windows)
        kernel = result and down(Blend(result, self._working, self._in_ring, weights is not None))
        return Stack(
            weighting=self._weighting(kernel, first, windows, weights),
            size=len(first),
            target_stride=axis.target_stride,
            used=len(used),
            source_offsets=tables.keep(used * axis.source_stride),
            tap_addresses=tables.reserve(8 * (windows.most_taps + 1)),
        )

    def _tile_pixels(self, reading: Reading, ring_size: int) -> int:
        height, width = band_rows(self._format.itemsize), len(reading.windows.first)
        items, turned = width * reading.row.channels, reading.items * height * self._format.itemsize
        everything = turned + items * (height + ring_size) * self._in_ring.itemsize
        tiles = max(
            -(-turned // TILE_BYTES),
            min(-(-everything // TILE_BYTES), items // LEAST_TILE_ITEMS),
            everything // MOST_TILE_BYTES,
        )
        return -(-width // tiles)

    def _band(self, reading: Reading, pixels: int, source_rows: int, parts: int) -> Band:
        windows, channels, tables, size = reading.windows, reading.row.channels, self._tables, self._format.itemsize
        height, width, ring_itemsize = band_rows(size), len(windows.first), self._in_ring.itemsize
        lefts = np.arange(0, width, pixels)
        rights = np.minimum(lefts + pixels, width)
        runs, pitch = reading.runs(lefts, rights), min(height, source_rows) * size
        tap_step = runs.tap_step * pitch if windows.most_taps > 1 else 0
        # Kernels read one tap past an odd window, in either direction, and whole vectors however few the rows.
        margin = _whole_lines(abs(tap_step) + height * size)
        turned_bytes = int((runs.counts * runs.lengths).max()) * pitch
        run_offsets = tables.keep(runs.offsets * size) + 8 * runs.first
        is_large = source_rows * reading.row.extent(reading.row.pixels) * size > PREFETCHED_BYTES
        hides_wait = is_large and runs.counts[0] == 1 and windows.taps.sum() > OVERLAPPING * reading.row.pixels
        weights = self._weights(windows)
        kernel = across(Blend(self._in_ring, self._working, self._format, weights is not None), bool(hides_wait))
        return Band(
            weighting=self._weighting(kernel, runs.starts * pitch, windows, weights),
            turn=tables.keep_kernel(turner(size, reading.step)),
            turn_back=tables.keep_kernel(back_turner(ring_itemsize, height)),
            tiles=tables.keep(np.stack([lefts, rights - lefts, run_offsets, runs.counts, runs.lengths], 1)),
            channels=channels,
            parts_channels=parts > 1,
            item_stride=runs.item_stride * size,
            turned_pitch=pitch,
            channel_step=runs.channel_step * pitch,
            tap_step=tap_step,
            looks_ahead=is_large and not hides_wait,
            lines_ahead=-(-(turned_bytes // CACHE_LINE + height) // pixels) if hides_wait else 0,
            source_rows=tables.reserve(16 * height),
            ring_rows=tables.reserve(8 * height),
            turned=tables.reserve(turned_bytes + 2 * margin) + margin,
            blended=tables.reserve((pixels * channels + chunk_items(ring_itemsize)) * height * ring_itemsize),
        )

    def _weights(self, windows: Windows) -> NDArray[Any] | None:
        if windows.weights is None and self._working and self._working.mantissa:
            return np.ones((len(windows.first), 1), f"f{self._working.itemsize}")
        return None if windows.are_midpoints else windows.weights

    def _weighting(self, kernel: Code | None, first: Positions, windows: Windows, weights: NDArray[Any] | None) -> int:
        tables = self._tables
        address, pitch = (0, 0) if weights is None else (tables.keep(weights), weights[0].nbytes)
        code, records = tables.keep_kernel(kernel) if kernel else 0, tables.keep(np.stack([first, windows.taps], 1))
        return tables.keep(Weighting(code, records, address, pitch, windows.fraction_bits))
