"""The driver of a resize: it sweeps down a tile of columns, and keeps only the rows that are still needed.

    source rows --gather, across, scatter--> ring --down the rows--> a row per plane --down the planes--> target

Rows enter the ring a band at a time, when a window reaches past those that are there. Bands run on from plane to plane
and from image to image, so small images fill the vectors too. Windows only ever move forward.
"""

from ..addresses import call, entry
from ..jit import helper, kernel
from ..simd import I64, Integer, emitter
from .records import Program, read_band, read_frame, read_program, read_stack, read_tile, read_weighting, read_window


@emitter
def _set_entry(table: Integer, index: Integer, value: Integer) -> None:
    table.builder.store(value.value, table.builder.gep(table.pointer(I64), [index.value]), align=8)


@helper
def list_source_rows(program: Program, source: int, table: int, first: int, count: int) -> None:
    """Put the addresses of these rows into `table`. Numbers past the last row mean the last."""
    planes, rows = read_stack(program.planes, 0), read_stack(program.rows, 0)
    row, start = rows.used, 0
    for index in range(count):
        if (row := row + 1) >= rows.used:
            plane, row = divmod(min(first + index, program.source_rows - 1), rows.used)
            image, plane = divmod(plane, planes.used)
            start = source + image // program.layers * program.batch_stride
            start += image % program.layers * program.layer_stride + entry(planes.source_offsets, plane)
        _set_entry(table, index, start + entry(rows.source_offsets, row))


@helper
def _list_ring_rows(program: Program, ring: int, table: int, first: int, count: int) -> None:
    slot = first % program.ring_size
    for index in range(count):
        _set_entry(table, index, ring + slot * program.row_pitch)
        slot = slot + 1 if slot + 1 < program.ring_size else 0


@kernel()
def fill_ring(address: int, source: int, scratch: int, tile: int, first_row: int) -> None:
    """Resize a band of rows along their length, within a tile."""
    program = read_program(address, 0)
    band = read_band(program.band, 0)
    list_source_rows(program, source, scratch + band.source_rows, first_row, program.band_rows)
    if band.lines_ahead:
        list_source_rows(program, source, scratch + band.coming_rows, first_row + program.band_rows, program.band_rows)
    _list_ring_rows(program, scratch + program.ring, scratch + band.ring_rows, first_row, program.band_rows)
    for past_the_last in range(program.source_rows - first_row, program.band_rows):
        _set_entry(scratch + band.ring_rows, past_the_last, scratch + program.spare_row)
    for stage in (band.gather, read_weighting(band.weighting, 0).kernel, band.scatter):
        call(stage, (program.band, tile, scratch))


@helper
def _blend_row(
    program: Program, source: int, scratch: int, ring: int, to: int, items: int, top: int, z: int, y: int
) -> None:
    """Write row `y` of plane `z`, whose windows start at the source's row `top`."""
    planes, rows = read_stack(program.planes, 0), read_stack(program.rows, 0)
    by_plane, by_row = read_weighting(planes.weighting, 0), read_weighting(rows.weighting, 0)
    plane_taps, row_taps = scratch + planes.tap_addresses, scratch + rows.tap_addresses
    height, spare = read_window(by_row.windows, y).taps, scratch + program.spare_row
    for plane in range(read_window(by_plane.windows, z).taps):
        if program.band_rows:
            _list_ring_rows(program, ring, row_taps, top + plane * rows.used, height)
        else:
            list_source_rows(program, source, row_taps, top + plane * rows.used, height)
        _set_entry(row_taps, height, entry(row_taps, 0))  # bytes are blended in pairs
        row = scratch + program.plane_rows + plane * program.row_pitch if program.plane_rows else to
        call(by_row.kernel, (rows.weighting, y, row, row_taps, items, spare))
        _set_entry(plane_taps, plane, row)
    if program.plane_rows:
        call(by_plane.kernel, (planes.weighting, z, to, plane_taps, items, spare))


@kernel(nogil=True)
def sweep(address: int, frame: int, scratch: int, first: int, last: int) -> None:
    target, source = read_frame(frame, 0)
    program = read_program(address, 0)
    planes, rows = read_stack(program.planes, 0), read_stack(program.rows, 0)
    depths, heights = read_weighting(planes.weighting, 0).windows, read_weighting(rows.weighting, 0).windows
    pixel_items, ready = program.channels // program.parts, 0
    for task in range(first, last):
        tile, strip = divmod(task, program.strips)
        columns = read_tile(program.tiles, tile)
        corner, items = target + columns.first_pixel * pixel_items * program.itemsize, columns.pixels * pixel_items
        is_ring_empty = task == first or not strip
        for number in range(strip * program.strip_rows, min((strip + 1) * program.strip_rows, program.target_rows)):
            z, y = divmod(number, rows.size)
            image, z = divmod(z, planes.size)
            depth, height = read_window(depths, z), read_window(heights, y)
            top = (image * planes.used + depth.first) * rows.used + height.first
            if is_ring_empty:
                # The target's next plane may need the rows above this window too.
                ready, is_ring_empty = top - (height.first if planes.size > 1 else 0), False
            while program.band_rows and ready < top + (depth.taps - 1) * rows.used + height.taps:
                call(program.fill, (address, source, scratch, tile, ready))
                ready += program.band_rows
            to = corner + image * program.image_stride + z * planes.target_stride + y * rows.target_stride
            for part in range(program.parts):
                ring = scratch + program.ring + part * items * program.ring_itemsize
                _blend_row(program, source, scratch, ring, to + part * program.part_stride, items, top, z, y)
