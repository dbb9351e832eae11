"""Halving a dense row of bytes, as in an image pyramid. The taps form a fixed pattern, so nothing needs turning."""

from collections.abc import Callable
from typing import Any

from ..addresses import entry
from ..jit import kernel
from ..simd import Integer, emitter
from .records import read_program, read_stack, read_tile
from .sweep import list_source_rows
from .vectors import midpoint

CHANNELS = 1, 3, 4
PIXELS = 16  # of the result, at once; a row needs this many
_AHEAD = 1024  # bytes


def _halver(channels: int) -> Callable[..., Any]:
    lefts = [2 * pixel * channels + channel for pixel in range(PIXELS) for channel in range(channels)]

    @emitter
    def halve(target: Integer, source: Integer) -> None:
        items = source.load("u8", 2 * len(lefts))
        (source + _AHEAD).prefetch(len(items))
        target.store(midpoint(items.pick(lefts), items.pick(left + channels for left in lefts)))

    return halve


_halve_grey, _halve_rgb, _halve_rgba = map(_halver, CHANNELS)


@kernel()
def halve_row(address: int, source: int, scratch: int, _tile: int, number: int) -> None:
    """Takes the place of `fill_ring`, for bands of one row and a single tile."""
    program = read_program(address, 0)
    table, pixels = scratch + read_stack(program.rows, 0).tap_addresses, read_tile(program.tiles, 0).pixels
    list_source_rows(program, source, table, number, 1)
    row, in_ring = entry(table, 0), scratch + program.ring + number % program.ring_size * program.row_pitch
    for start in range(0, pixels, PIXELS):
        item = min(start, pixels - PIXELS) * program.channels
        if program.channels == 1:
            _halve_grey(in_ring + item, row + 2 * item)
        elif program.channels == 3:
            _halve_rgb(in_ring + item, row + 2 * item)
        else:
            _halve_rgba(in_ring + item, row + 2 * item)
