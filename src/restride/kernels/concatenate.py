"""Many small or narrow dense pieces, joined side by side in one call.

The program is a `Rows`, and the frame holds the address of the target and of each piece.
"""

from typing import NamedTuple

from .addresses import move
from .flow import Variable, loop
from .native import emitted
from .simd import Integer


class Rows(NamedTuple):
    """The target: `rows` dense rows of `pitch` bytes, written `rows_at_once` at a time so that they stay cached.

    It is followed by the bytes in a row of each piece.
    """

    rows: int
    rows_at_once: int
    pitch: int
    piece_count: int


@emitted
def concatenator(*, program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer) -> None:
    joined, widths = program.record(Rows), program + 8 * len(Rows._fields)
    for top in loop(last * joined.rows_at_once, joined.rows_at_once, start=first * joined.rows_at_once):
        left = Variable(frame.entry(0))
        for index in loop(joined.piece_count):
            source, width = frame.entry(index + 1), widths.entry(index)
            for row in loop((top + joined.rows_at_once).at_most(joined.rows), start=top):
                move(left.value + row * joined.pitch, source + row * width, width, row.like(0))
            left.value += width
