"""Many small or narrow dense pieces, joined side by side in one call.

The program is a `Joined`, and the frame holds the address of the target and of each piece.
"""

from typing import NamedTuple

from .addresses import move_in_pieces, move_piece, piece_cases
from .flow import Variable, cases, loop
from .native import emitted
from .simd import Integer


class Joined(NamedTuple):
    """The target: `rows` dense rows of `pitch` bytes, written `rows_at_once` at a time so that they stay cached.

    It is followed by the number of items in each piece.
    """

    rows: int
    rows_at_once: int
    pitch: int
    itemsize: int
    piece_count: int


@emitted
def concatenator(*, program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer) -> None:
    joined, counts = program.record(Joined), program + 8 * len(Joined._fields)
    for top in loop(last * joined.rows_at_once, joined.rows_at_once, start=first * joined.rows_at_once):
        left = Variable(frame.entry(0))
        for index in loop(joined.piece_count):
            source, width = frame.entry(index + 1), counts.entry(index) * joined.itemsize // joined.rows
            _copy_rows(left.value, joined.pitch, source, width, top, (top + joined.rows_at_once).at_most(joined.rows))
            left.value += width


def _copy_rows(target: Integer, pitch: Integer, source: Integer, width: Integer, top: Integer, bottom: Integer) -> None:
    for piece in piece_cases(width):
        for is_one_piece in cases(width.equals(piece)):
            for row in loop(bottom, start=top):
                if is_one_piece:
                    move_piece(target + row * pitch, source + row * piece, piece)
                else:
                    move_in_pieces(target + row * pitch, source + row * width, width, row.like(0), piece)
