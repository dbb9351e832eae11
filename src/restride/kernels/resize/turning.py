"""Turning a band of rows on its side and back, so that blending along a row is plain vector arithmetic.

    a0 a1 a2 ...   turn    a0 b0 c0 d0   blend    A0 B0 C0 D0   turn_back   A0 A1 ...
    b0 b1 b2 ...     ->      a1 b1 c1 d1     ->     A1 B1 C1 D1     ->      B0 B1 ...
    c0 c1 c2 ...             a2 b2 c2 d2            ...                     C0 C1 ...
    d0 d1 d2 ...             ...                                            D0 D1 ...

Both find the band's rows through a table of addresses, so they may lie anywhere. Each half of a register transposes
a square of its own, 16 bytes wide.
"""

from ..addresses import move_piece
from ..flow import loop, when
from ..native import emitted
from ..simd import CACHE_LINE, Integer, Lanes, concatenate
from .records import Band, Tile
from .vectors import HALF, zipped

_AHEAD = 2 * CACHE_LINE  # a band has more rows than the hardware follows by itself


def band_rows(itemsize: int) -> int:
    """Enough to fill a register of 32 bytes, and two with float32, whose sums wait on each other."""
    return 32 if itemsize == 1 else 16


def chunk_items(itemsize: int) -> int:
    """How many items of a row are moved at once."""
    return HALF // itemsize


def _transposed(vectors: list[Lanes]) -> list[Lanes]:
    half = len(vectors) // 2
    for _ in range(half.bit_length()):
        vectors = [part for pair in zip(vectors[:half], vectors[half:]) for part in zipped(*pair)]
    return vectors


@emitted
def turner(itemsize: int, step: int, *, address: Integer, index: Integer, scratch: Integer) -> None:
    """It turns `step` items at a time: a chunk, half of one, or a single item. The last step may overlap.

    With fewer rows than a band, `turned_pitch` is short, and the spare lanes of an item spill onto the next ones.
    So lanes are stored from the last to the first, and items from the first to the last.
    """
    height, side, scalar = band_rows(itemsize), chunk_items(itemsize), f"u{8 * itemsize}"
    band = address.record(Band)
    tile, pitch, rows = band.tiles.record(Tile, index), band.turned_pitch, scratch + band.source_rows

    def turn(turned: Integer, at: Integer) -> None:
        for top in reversed(range(0, height, 2 * side)):
            starts = [rows.entry(top + row) + at for row in range(2 * side)]
            halves = [start.load(scalar, step).pick(lane % step for lane in range(side)) for start in starts]
            item = turned + top * itemsize
            for vector in _transposed([concatenate(pair) for pair in zip(halves[:side], halves[side:])])[:step]:
                item.store(vector)
                item += pitch

    for run in loop(tile.runs):
        turned, left = scratch + band.turned + run * tile.run_items * pitch, tile.run_offsets.entry(run)
        for start in loop(tile.run_items, step):
            item = start.at_most(tile.run_items - step)
            to, at = turned + item * pitch, left + item * band.item_stride
            if step == 1:
                for row in range(height):
                    move_piece(to + row * itemsize, rows.entry(row) + at, itemsize)
                continue
            with when(band.looks_ahead):
                for row in range(height):
                    (rows.entry(row) + at + _AHEAD).prefetch()
            turn(to, at)


@emitted
def back_turner(itemsize: int, height: int, *, address: Integer, index: Integer, scratch: Integer) -> None:
    """It writes whole chunks, for which the rows of the ring have room."""
    side, scalar, band = chunk_items(itemsize), f"u{8 * itemsize}", address.record(Band)
    rows, blended = scratch + band.ring_rows, scratch + band.blended
    for at in loop(band.tiles.record(Tile, index).pixels * band.channels * itemsize, HALF):
        chunk = blended + at * height
        for top in range(0, height, 2 * side):
            items = [(chunk + (item * height + top) * itemsize).load(scalar, 2 * side) for item in range(side)]
            for row, vector in enumerate(_transposed(items), top):
                for half in (0, side):
                    (rows.entry(row + half) + at).store(vector.pick(range(half, half + side)))
