"""The driver of a resize: it sweeps down a tile of columns, and keeps only the rows that are still needed.

    source rows --turn, across, turn_back--> ring --down the rows--> a row per plane --down the planes--> target

Rows enter the ring a band at a time, when a window reaches past those that are there. Bands run on from plane to plane
and from image to image, so small images fill the vectors too. Windows only ever move forward.
"""

from ..flow import Variable, cases, loop, loop_while, when
from ..native import emitted
from ..simd import Integer
from .records import Band, Program, Stack, Tile, Weighting, Window


class Rows:
    """Finds rows by their numbers, for code that is being emitted."""

    def __init__(self, address: Integer, source: Integer) -> None:
        self.program, self._source = address.record(Program), source
        self.planes, self.rows = self.program.planes.record(Stack), self.program.rows.record(Stack)

    def in_source(self, number: Integer) -> tuple[Integer, Integer]:
        """The address of a row's plane, and its number there. Numbers past the last row mean the last."""
        program = self.program
        plane, row = divmod(number.at_most(program.source_rows - 1), self.rows.used)
        image, plane = divmod(plane, self.planes.used)
        batch, layer = divmod(image, program.layers)
        start = self._source + batch * program.batch_stride + layer * program.layer_stride
        return start + self.planes.source_offsets.entry(plane), row

    def list_in_source(self, table: Integer, first: Integer, count: Integer) -> None:
        start, row = Variable(table), Variable(self.rows.used)
        for index in loop(count):
            with when(row.value >= self.rows.used):
                start.value, row.value = self.in_source(first + index)
            table.set_entry(index, start.value + self.rows.source_offsets.entry(row.value))
            row.value += 1

    def list_in_ring(self, table: Integer, first: Integer, count: Integer, ring: Integer) -> None:
        slot = Variable(first % self.program.ring_size)
        for index in loop(count):
            table.set_entry(index, ring + slot.value * self.program.row_pitch)
            slot.value = (slot.value + 1).replace(slot.value + 1 >= self.program.ring_size, 0)


@emitted
def ring_filler(*, address: Integer, source: Integer, scratch: Integer, tile: Integer, first_row: Integer) -> None:
    """Resize a band of rows along their length, within a tile."""
    finder = Rows(address, source)
    program, height, band = finder.program, finder.program.band_rows, finder.program.band.record(Band)
    finder.list_in_source(scratch + band.source_rows, first_row, height.replace(band.lines_ahead, height * 2))
    finder.list_in_ring(scratch + band.ring_rows, first_row, height, scratch + program.ring)
    for past_the_last in loop(height, start=program.source_rows - first_row):
        (scratch + band.ring_rows).set_entry(past_the_last, scratch + program.spare_row)
    for stage in band.turn, band.weighting.record(Weighting).kernel, band.turn_back:
        stage.call(program.band, tile, scratch)


@emitted
def sweeper(*, address: Integer, frame: Integer, scratch: Integer, first: Integer, last: Integer) -> None:
    """The frame holds the addresses of the target and the source."""
    finder = Rows(address, source := frame.entry(1))
    program, planes, rows = finder.program, finder.planes, finder.rows
    by_plane, by_row = planes.weighting.record(Weighting), rows.weighting.record(Weighting)
    plane_taps, row_taps = scratch + planes.tap_addresses, scratch + rows.tap_addresses
    pixel_items, spare, ready = program.channels // program.parts, scratch + program.spare_row, Variable(first)

    def fill_ring(tile: Integer, end: Integer) -> None:
        for _ in loop_while(lambda: program.band_rows.differs(0) & (ready.value < end), end):
            program.fill.call(address, source, scratch, tile, ready.value)
            ready.value += program.band_rows

    def blend_row(to: Integer, ring: Integer, items: Integer, top: Integer, z: Integer, y: Integer) -> None:
        """Write row `y` of plane `z`, whose windows start at the source's row `top`."""
        height = by_row.windows.record(Window, y).taps
        for plane in loop(by_plane.windows.record(Window, z).taps):
            for has_ring in cases(program.band_rows):
                if has_ring:
                    finder.list_in_ring(row_taps, top + plane * rows.used, height, ring)
                else:
                    finder.list_in_source(row_taps, top + plane * rows.used, height)
            row_taps.set_entry(height, row_taps.entry(0))  # bytes are blended in pairs
            row = to.replace(program.plane_rows, scratch + program.plane_rows + plane * program.row_pitch)
            plane_taps.set_entry(plane, row)
            by_row.kernel.call(rows.weighting, y, row, row_taps, items, spare)
        with when(program.plane_rows):
            by_plane.kernel.call(planes.weighting, z, to, plane_taps, items, spare)

    for task in loop(last, start=first):
        tile, strip = divmod(task, program.strips)
        columns, begin = program.tiles.record(Tile, tile), strip * program.strip_rows
        corner = frame.entry(0) + columns.first_pixel * pixel_items * program.itemsize
        items, is_ring_empty = columns.pixels * pixel_items, task.equals(first) | strip.equals(0)
        for number in loop((begin + program.strip_rows).at_most(program.target_rows), start=begin):
            z, y = divmod(number, rows.size)
            image, z = divmod(z, planes.size)
            depth, height = by_plane.windows.record(Window, z), by_row.windows.record(Window, y)
            top = (image * planes.used + depth.first) * rows.used + height.first
            with when(is_ring_empty & number.equals(begin)):
                ready.value = top - height.first * (planes.size > 1)  # the next plane may need the rows above too
            fill_ring(tile, top + (depth.taps - 1) * rows.used + height.taps)
            to = corner + image * program.image_stride + z * planes.target_stride + y * rows.target_stride
            for part in loop(program.parts):
                ring = scratch + program.ring + part * items * program.ring_itemsize
                blend_row(to + part * program.part_stride, ring, items, top, z, y)
