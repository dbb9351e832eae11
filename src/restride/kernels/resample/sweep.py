"""The driver of a resize: it sweeps down a tile of columns, and keeps only the rows that are still needed.

    source rows --gather, across, scatter--> ring --down the rows--> a row per plane --down the planes--> target

Rows enter the ring a band at a time, when a window reaches past those that are there. Bands run on from plane to plane
and from image to image, so small images fill the vectors too. Windows only ever move forward.
"""

from ..addresses import call, entry
from ..jit import helper, kernel
from ..simd import I64, Integer, emitter
from .records import Program, read_axis, read_frame, read_program, read_tile, read_window


@emitter
def _set_entry(table: Integer, index: Integer, value: Integer) -> None:
    table.builder.store(value.value, table.builder.gep(table.pointer(I64), [index.value]), align=8)


@helper
def _source_row(program: Program, source: int, number: int) -> int:
    planes, rows = read_axis(program.planes, 0), read_axis(program.rows, 0)
    plane = number // rows.used
    image = plane // planes.used
    source += image // program.layers * program.batch_stride + image % program.layers * program.layer_stride
    return source + entry(planes.source_offsets, plane % planes.used) + entry(rows.source_offsets, number % rows.used)


@kernel()
def fill_ring(address: int, tile: int, source: int, scratch: int, first: int) -> None:
    """Resize a band of rows along their length. Lanes past the last row read it again, and are thrown away."""
    program = read_program(address, 0)
    addresses, count = scratch + program.band_addresses, min(program.band, program.source_rows - first)
    for lane in range(program.band):
        _set_entry(addresses, lane, _source_row(program, source, first + min(lane, count - 1)))
    call(program.gather, (address, tile, scratch))
    call(program.across, (address, tile, scratch))
    for lane in range(program.band):
        in_ring = program.ring + (first + lane) % program.ring_rows * program.row_pitch
        _set_entry(addresses, lane, scratch + (in_ring if lane < count else program.spare_row))
    call(program.scatter, (address, tile, scratch))


@kernel(nogil=True)
def sweep(frame: int, _b: int, _c: int, _d: int, _e: int, scratch: int, first: int, last: int) -> None:
    address, target, source = read_frame(frame, 0)
    program = read_program(address, 0)
    planes, rows = read_axis(program.planes, 0), read_axis(program.rows, 0)
    spare, ready = scratch + program.spare_row, 0
    for task in range(first, last):
        tile_index, strip = task // program.strips, task % program.strips
        tile = read_tile(program.tiles, tile_index)
        items, is_fresh = tile.pixels * program.channels, task == first or not strip
        for number in range(strip * program.strip_rows, min((strip + 1) * program.strip_rows, program.target_rows)):
            image, z, y = number // rows.size // planes.size, number // rows.size % planes.size, number % rows.size
            depth, height = read_window(planes.windows, z), read_window(rows.windows, y)
            top = (image * planes.used + depth.first) * rows.used + height.first
            if is_fresh:
                # The target's next plane may need the rows above this window too.
                ready, is_fresh = top - (height.first if planes.size > 1 else 0), False
            while program.band and ready < top + (depth.taps - 1) * rows.used + height.taps:
                call(program.fill, (address, tile_index, source, scratch, ready))
                ready += program.band
            to = target + image * program.target_image_stride + z * planes.target_stride + y * rows.target_stride
            to += tile.first_pixel * program.target_pixel_stride
            for plane in range(depth.taps):
                _find_rows(program, source, scratch, scratch + rows.addresses, top + plane * rows.used, height.taps)
                row = scratch + program.plane_rows + plane * program.row_pitch if program.plane_rows else to
                call(rows.blend, (program.rows, y, row, items, scratch, spare))
                _set_entry(scratch + planes.addresses, plane, row)
            if program.plane_rows:
                call(planes.blend, (program.planes, z, to, items, scratch, spare))


@helper
def _find_rows(program: Program, source: int, scratch: int, addresses: int, first: int, taps: int) -> None:
    """List where the taps of a window lie, and the last once more, for kernels that take them in pairs."""
    slot = first % program.ring_rows
    for tap in range(taps):
        if program.band:
            _set_entry(addresses, tap, scratch + program.ring + slot * program.row_pitch)
            slot = slot + 1 if slot + 1 < program.ring_rows else 0
        else:
            _set_entry(addresses, tap, _source_row(program, source, first + tap))
    _set_entry(addresses, taps, entry(addresses, taps - 1))
