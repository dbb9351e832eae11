"""The stage that transposes, a block at a time, in vector registers.

Each line is a matrix of elements: `width` columns that are dense in the source, at the offsets in `source_cells`,
become `height` rows that are dense in the target, at the offsets in `target_cells`.

A block loads one vector from each of its columns, then zips pairs of vectors in units of 1, 2, 4, ... elements:

    a0 a1 a2 a3        a0 b0 a1 b1        a0 b0 c0 d0
    b0 b1 b2 b3   ->   a2 b2 a3 b3   ->   a2 b2 c2 d2
    c0 c1 c2 c3        c0 d0 c1 d1        a1 b1 c1 d1
    d0 d1 d2 d3        c2 d2 c3 d3        a3 b3 c3 d3

The last block of a line overlaps its neighbour, so there is no scalar edge and nothing outside is touched.
"""

from ..flow import loop
from ..native import emitted
from ..program import SOURCE, TARGET, Visit
from ..simd import Integer, Lanes, concatenate

_FAST_SHUFFLE_BYTES = 16  # x86 shuffles within 16 bytes more cheaply than across them


def padded_size(size: int) -> int:
    """The bytes that an element takes in a register: 4 for a 3-byte pixel."""
    return 1 << (size - 1).bit_length()


def _zips(length: int, unit: int) -> list[list[int]]:
    """The two shuffles that zip the lower and the upper units of two vectors of `length` bytes."""
    span = min(length, _FAST_SHUFFLE_BYTES) if unit < _FAST_SHUFFLE_BYTES else length
    return [
        [
            vector + start + half + at + byte
            for start in range(0, length, span)
            for at in range(0, span // 2, unit)
            for vector in (0, length)
            for byte in range(unit)
        ]
        for half in (0, span // 2)
    ]


def _load_padded(address: Integer, size: int, count: int) -> Lanes:
    """So many elements, each padded. Every 16 bytes of the register get a load of their own, to shuffle within."""
    padded, nbytes = padded_size(size), count * size
    if padded == size:
        return address.load("u8", nbytes)
    span = min(nbytes, _FAST_SHUFFLE_BYTES)
    starts = [min(first * size, nbytes - span) for first in range(0, count, _FAST_SHUFFLE_BYTES // padded)]
    picks = []
    for element in range(count):
        part = element * padded // _FAST_SHUFFLE_BYTES
        picks += [part * span + element * size - starts[part] + min(byte, size - 1) for byte in range(padded)]
    return concatenate([(address + start).load("u8", span) for start in starts]).pick(picks).settled()


def _store_unpadded(address: Integer, vector: Lanes, size: int) -> None:
    """The reverse. Each 16 bytes are packed and stored whole, and the next store overwrites their spare end."""
    padded = padded_size(size)
    if padded == size:
        address.store(vector)
        return
    span = min(len(vector), _FAST_SHUFFLE_BYTES)
    kept, nbytes = [at for at in range(span) if at % padded < size], len(vector) // padded * size
    parts = range(0, len(vector), span)
    packed = vector.settled().pick(part + kept[at % len(kept)] for part in parts for at in range(span)).settled()
    for part, start in zip(parts, range(0, nbytes, len(kept))):
        (address + start).store(packed.pick(range(part, part + min(span, nbytes - start))))


def _turn_block(vectors: list[Lanes], size: int, target: Integer, row_offsets: Integer) -> None:
    """Store the rows of a block, given a vector for each of its columns."""
    padded, columns, length = padded_size(size), len(vectors), len(vectors[0])
    # The same shuffles run on the numbers of the rows, to learn where each row ends up.
    row_of_byte = [[byte // padded for byte in range(length)]] * columns
    for distance in (1 << power for power in range(columns.bit_length() - 1)):
        lower, upper = _zips(length, distance * padded)
        for i, j in ((i, i + distance) for i in range(columns) if not i & distance):
            vectors[i], vectors[j] = vectors[i].pick(lower, vectors[j]), vectors[i].pick(upper, vectors[j])
            both = row_of_byte[i] + row_of_byte[j]
            row_of_byte[i], row_of_byte[j] = [both[k] for k in lower], [both[k] for k in upper]
    for vector, row in zip(vectors, row_of_byte):
        for at in range(0, length, columns * padded):
            _store_unpadded(target + row_offsets.entry(row[at]), vector.pick(range(at, at + columns * padded)), size)


@emitted
def transposer(size: int, columns: int, rows: int, *, stage: Integer, slots: Integer) -> None:
    """For elements of `size` bytes, in blocks whose sides are powers of two with `columns <= rows`."""
    visit = Visit(stage, slots)
    target, source = visit.place(TARGET), visit.place(SOURCE)
    for line in loop(visit.lines):
        line_target, line_source = target.line(line), source.line(line)
        for left in loop(visit.width, columns):
            column = left.at_most(visit.width - columns)
            to, column_offsets = line_target + column * size, visit.source_cells + column * 8
            for top in loop(visit.height, rows):
                row = top.at_most(visit.height - rows)
                at = line_source + row * size
                starts = [at + column_offsets.entry(index) for index in range(columns)]
                vectors = [_load_padded(start, size, rows) for start in starts]
                for start in starts:
                    (start + source.ahead).prefetch()
                _turn_block(vectors, size, to, visit.target_cells + row * 8)
