"""Many small or narrow dense pieces, joined side by side in one call."""

from typing import NamedTuple

from .addresses import copy_long, copy_short, lesser, reader
from .jit import kernel
from .simd import LINE


class Rows(NamedTuple):
    """The target: `rows` dense rows of `pitch` bytes, written `rows_at_once` at a time so that they stay cached."""

    address: int
    rows: int
    rows_at_once: int
    pitch: int
    piece_count: int


class Piece(NamedTuple):
    """A source: as many dense rows, of `width` bytes."""

    address: int
    width: int


_read_rows, _read_piece = reader(Rows), reader(Piece)


@kernel(nogil=True)
def concatenate(program: int, pieces: int, _scratch: int, first: int, last: int) -> None:
    joined = _read_rows(program, 0)
    for block in range(first, last):
        top = block * joined.rows_at_once
        bottom = lesser(top + joined.rows_at_once, joined.rows)
        left = joined.address
        for index in range(joined.piece_count):
            source, width = _read_piece(pieces, index)
            for row in range(top, bottom):
                if width < LINE:
                    copy_short(left + row * joined.pitch, source + row * width, width)
                else:
                    copy_long(left + row * joined.pitch, source + row * width, width, 0)
            left += width
