"""Turning a band of rows on its side and back, so that blending along a row is plain vector arithmetic.

    a0 a1 a2 ...   gather    a0 b0 c0 d0   blend    A0 B0 C0 D0   scatter   A0 A1 ...
    b0 b1 b2 ...     ->      a1 b1 c1 d1     ->     A1 B1 C1 D1     ->      B0 B1 ...
    c0 c1 c2 ...             a2 b2 c2 d2            ...                     C0 C1 ...
    d0 d1 d2 ...             ...                                            D0 D1 ...

Both find the band's rows through a table of addresses, so they may lie anywhere. Each half of a register transposes
a square of its own, 16 bytes wide.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from ..addresses import entry, mover, prefetch
from ..jit import Kernel, helper, kernel
from ..simd import LINE, Integer, Lanes, concatenate, emitter
from .records import Band, Tile, read_band, read_tile
from .vectors import HALF, zipped

_AHEAD = 2 * LINE  # a band has more rows than the hardware follows by itself


def band_rows(itemsize: int) -> int:
    """Enough to fill a register of 32 bytes, and two with float32, whose sums wait on each other."""
    return 32 if itemsize == 1 else 16


def chunk_items(itemsize: int) -> int:
    """How many items of a row are moved at once."""
    return HALF // itemsize


@helper
def blended_steps(band: Band, tile: Tile, pitch: int) -> tuple[int, int]:
    """From one pixel to the next and from one channel to the next, where blended items are `pitch` bytes apart."""
    return (pitch, tile.pixels * pitch) if band.parts_channels else (band.channels * pitch, pitch)


def _transposed(vectors: list[Lanes]) -> list[Lanes]:
    half = len(vectors) // 2
    for _ in range(half.bit_length()):
        vectors = [part for pair in zip(vectors[:half], vectors[half:]) for part in zipped(*pair)]
    return vectors


@cache
def gatherer(itemsize: int) -> Kernel:
    """It turns `Band.step` items at a time: a chunk, half of one, or a single item. The last step may overlap.

    With fewer rows than a band, `turned_pitch` is short, and the spare lanes of an item spill onto the next ones.
    So lanes are stored from the last to the first, and items from the first to the last.
    """
    height, side, scalar = band_rows(itemsize), chunk_items(itemsize), f"u{8 * itemsize}"

    def turner(count: int) -> Callable[..., Any]:
        @emitter
        def turn(turned: Integer, pitch: Integer, rows: Integer, at: Integer) -> None:
            for top in reversed(range(0, height, 2 * side)):
                starts = [rows.entry(top + row) + at for row in range(2 * side)]
                halves = [start.load(scalar, count).pick(lane % count for lane in range(side)) for start in starts]
                item = turned + top * itemsize
                for vector in _transposed([concatenate(pair) for pair in zip(halves[:side], halves[side:])])[:count]:
                    item.store(vector)
                    item += pitch

        return turn

    turn_chunk, turn_half = turner(side), turner(max(side // 2, 1))
    move_item = mover(itemsize)

    @kernel(variant=itemsize)
    def gather(address: int, index: int, scratch: int) -> None:
        band = read_band(address, 0)
        tile, pitch, rows = read_tile(band.tiles, index), band.turned_pitch, scratch + band.source_rows
        for run in range(tile.runs):
            turned, left = scratch + band.turned + run * tile.run_items * pitch, entry(tile.run_offsets, run)
            start = 0
            while start < tile.run_items:
                item = min(start, tile.run_items - band.step)
                to, at = turned + item * pitch, left + item * band.item_stride
                if band.looks_ahead:
                    for row in range(height):
                        prefetch(entry(rows, row) + at + _AHEAD)
                if band.step == side:
                    turn_chunk(to, pitch, rows, at)
                elif band.step > 1:
                    turn_half(to, pitch, rows, at)
                else:
                    for row in range(height):
                        move_item(to + row * itemsize, entry(rows, row) + at)
                start += band.step

    return gather


@cache
def scatterer(itemsize: int, height: int) -> Kernel:
    """It writes whole chunks, for which the rows of the ring have room."""
    side, scalar = chunk_items(itemsize), f"u{8 * itemsize}"

    @emitter
    def turn_back(rows: Integer, at: Integer, blended: Integer) -> None:
        for top in range(0, height, 2 * side):
            items = [(blended + (item * height + top) * itemsize).load(scalar, 2 * side) for item in range(side)]
            for row, vector in enumerate(_transposed(items), top):
                for half in (0, side):
                    (rows.entry(row + half) + at).store(vector.pick(range(half, half + side)))

    @kernel(variant=(itemsize, height))
    def scatter(address: int, index: int, scratch: int) -> None:
        band = read_band(address, 0)
        for item in range(0, read_tile(band.tiles, index).pixels * band.channels, side):
            blended = scratch + band.blended + item * height * itemsize
            turn_back(scratch + band.ring_rows, item * itemsize, blended)

    return scatter
