"""Halving a dense row of bytes, as in an image pyramid. The taps form a fixed pattern, so nothing needs turning."""

from ..flow import loop
from ..native import emitted
from ..simd import Integer
from .records import Tile
from .sweep import Rows
from .vectors import midpoint

CHANNELS = 1, 3, 4
PIXELS = 16  # of the result, at once; a row needs this many
_AHEAD = 1024  # bytes


@emitted
def halver(channels: int, *, address: Integer, source: Integer, scratch: Integer, tile: Integer, row: Integer) -> None:
    """Takes the place of `ring_filler`, for bands of one row."""
    finder = Rows(address, source)
    program, (plane, row_in_plane) = finder.program, finder.in_source(row)
    at, pixels = plane + finder.rows.source_offsets.entry(row_in_plane), program.tiles.record(Tile, tile).pixels
    to, last = scratch + program.ring + row % program.ring_size * program.row_pitch, (pixels - PIXELS) * channels
    lefts = [2 * pixel * channels + channel for pixel in range(PIXELS) for channel in range(channels)]
    for start in loop(pixels * channels, len(lefts)):
        item = start.at_most(last)
        items = (at + item * 2).load("u8", 2 * len(lefts))
        (at + item * 2 + _AHEAD).prefetch(len(items))
        (to + item).store(midpoint(items.pick(lefts), items.pick(left + channels for left in lefts)))
