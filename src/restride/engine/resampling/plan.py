"""From layouts and windows to the records that `kernels.resample.sweep` follows."""

import math
from typing import NamedTuple

import numpy as np

from ...kernels.number_formats import Format
from ...kernels.resample.blending import BLOCK, Blend, Blending, Midpoint, Pick, across, down
from ...kernels.resample.records import Band, Program, Stack, Tile
from ...kernels.resample.sweep import fill_ring
from ...kernels.resample.turning import band_rows, chunk_items, gatherer, scatterer
from ...kernels.simd import LINE
from ...layout import Layout
from .columns import Reading, Row
from .tables import Tables, whole_lines
from .windows import Windows

TILE_BYTES = 1 << 20  # of the turned band, the blended one and the ring; narrower tiles read memory in short pieces
LEAST_TILE_ITEMS = 256  # a tall ring may not narrow a tile below this, or its rows would be all overhead
STRIP_RINGS = 4  # a thread begins a strip with an empty ring, so a strip fills the ring this many times


class _Axis(NamedTuple):
    """The planes or the rows. Strides count bytes."""

    windows: Windows
    source_stride: int
    target_stride: int


_SINGLE = _Axis(Windows.picking(np.zeros(1, np.int64)), 0, 0)


class Plan:
    """A resize of the axes after the first two. `program` is valid for as long as this object lives.

    The target is dense, with its channels either first or last.
    """

    def __init__(self, target: Layout, source: Layout, format: Format, working: Format, axes: list[Windows]) -> None:
        self.tables = tables = Tables()
        self._format, self._working = format, working
        size, (batch, channels, *_, old_width) = format.itemsize, source.shape
        strides = [stride if length > 1 else 0 for length, stride in zip(source.shape, source.strides)]
        layers = 1 if target.strides[1] == 1 else channels
        row, columns = Row(old_width, strides[-1], channels // layers, strides[1]), axes[-1]
        outer = [_Axis(w, s * size, t * size) for w, s, t in zip(axes[:-1], strides[2:], target.strides[2:])]
        # The rows of a band are read together, so they should be those that lie closest in memory.
        outer.sort(key=lambda axis: abs(axis.source_stride) or math.inf, reverse=True)
        by_plane, by_row = [_SINGLE, _SINGLE, *outer][-2:]

        # Items are in the working format from the first blend to the last.
        in_ring = format if columns.weights is None else working
        if blends_planes := by_plane.windows.weights is not None:
            after_rows = in_ring if by_row.windows.weights is None else working
        else:
            after_rows = format
        rows, planes = self._stack(by_row, after_rows, in_ring), self._stack(by_plane, format, after_rows)

        images, width, plane_taps = batch * layers, len(columns.first), by_plane.windows.most_taps
        source_rows, target_rows = images * planes.used * rows.used, images * planes.size * rows.size
        reach = plane_taps * rows.used if planes.size * plane_taps > 1 else by_row.windows.most_taps
        if columns.keeps(old_width) and row.is_dense and width * row.channels >= BLOCK:
            band, ring_size, tile_pixels, read_items = None, 0, width, width * row.channels
            tiles = tables.keep(Tile(0, width, 0, 0, 0))
        else:
            reading = Reading(row, columns, chunk_items(size))
            ring_size, read_items = min(reach + band_rows(size), source_rows), reading.items
            tile_pixels = self._tile_pixels(reading, in_ring, ring_size)
            band = self._band(reading, in_ring, tile_pixels, source_rows)
            tiles = band.tiles
        # An odd number of cache lines, so that the rows do not compete for the same places in the cache.
        row_pitch = whole_lines((tile_pixels * row.channels + BLOCK) * working.itemsize) | LINE
        strip_rows = -(-target_rows // max(source_rows // (STRIP_RINGS * (ring_size or 1)), 1))
        program = Program(
            planes=tables.keep(planes),
            rows=tables.keep(rows),
            band=tables.keep(band) if band else 0,
            fill=fill_ring.address if band else 0,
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
            itemsize=size,
            ring_size=ring_size,
            row_pitch=row_pitch,
            ring=tables.reserve(ring_size * row_pitch),
            plane_rows=tables.reserve(plane_taps * row_pitch) if blends_planes else 0,
            spare_row=tables.reserve(row_pitch),
        )
        self.program = tables.keep(program)
        self.tasks = -(-width // tile_pixels) * program.strips
        self.nbytes = (source_rows * (read_items + 2 * width * row.channels) + target.numel) * size  # moved, in all

    def _stack(self, axis: _Axis, target: Format, source: Format) -> Stack:
        windows, tables = axis.windows, self.tables
        used, first = windows.compacted()
        if windows.weights is None and target != source:  # only a blend can round
            windows = windows._replace(weights=np.ones((len(first), 1), f"f{self._working.itemsize}"))
        return Stack(
            weighting=tables.keep_weighting(down(self._blend(windows, target, source)), first, windows),
            size=len(first),
            target_stride=axis.target_stride,
            used=len(used),
            source_offsets=tables.keep(used * axis.source_stride),
            tap_addresses=tables.reserve(8 * (windows.most_taps + 1)),
        )

    def _tile_pixels(self, reading: Reading, in_ring: Format, ring_size: int) -> int:
        height, width = band_rows(self._format.itemsize), len(reading.windows.first)
        items, turned = width * reading.row.channels, reading.items * height * self._format.itemsize
        everything = turned + items * (height + ring_size) * in_ring.itemsize
        tiles = min(-(-everything // TILE_BYTES), items // LEAST_TILE_ITEMS)
        return -(-width // max(tiles, -(-turned // TILE_BYTES)))

    def _band(self, reading: Reading, in_ring: Format, pixels: int, source_rows: int) -> Band:
        windows, channels, tables, size = reading.windows, reading.row.channels, self.tables, self._format.itemsize
        height, width = band_rows(size), len(windows.first)
        lefts = np.arange(0, width, pixels)
        rights = np.minimum(lefts + pixels, width)
        runs, pitch = reading.runs(lefts, rights), min(height, source_rows) * size
        tap_step = runs.tap_step * pitch if windows.most_taps > 1 else 0
        # Kernels read one tap past an odd window, in either direction, and whole vectors however few the rows.
        margin = whole_lines(abs(tap_step) + height * size)
        turned_bytes = int((runs.counts * runs.lengths).max()) * pitch
        run_offsets = tables.keep(runs.offsets * size) + 8 * runs.first
        blend = across(self._blend(windows, in_ring, self._format))
        return Band(
            weighting=tables.keep_weighting(blend, runs.starts * pitch, windows),
            rows=height,
            gather=gatherer(size, reading.in_chunks).address,
            scatter=scatterer(in_ring.itemsize, height).address,
            tiles=tables.keep_records(lefts, rights - lefts, run_offsets, runs.counts, runs.lengths),
            channels=channels,
            item_stride=runs.item_stride * size,
            turned_pitch=pitch,
            channel_step=runs.channel_step * pitch,
            tap_step=tap_step,
            source_rows=tables.reserve(8 * height),
            ring_rows=tables.reserve(8 * height),
            turned=tables.reserve(turned_bytes + 2 * margin) + margin,
            blended=tables.reserve((pixels * channels + chunk_items(in_ring.itemsize)) * height * in_ring.itemsize),
        )

    def _blend(self, windows: Windows, target: Format, source: Format) -> Blending:
        if (weights := windows.weights) is None:
            return Pick.of(source.itemsize)
        if windows.fraction_bits and (weights == 1 << windows.fraction_bits - 1).all():
            return Midpoint(target, source)
        return Blend(target, self._working, source)
