"""The stage that gathers: it copies `height` bytes from each address in a buffer, `width` of them to a line.

An address of 0 stands for an index that was out of range. It is reported in the stage's third place.
"""

from ..addresses import move, move_piece
from ..flow import cases, loop, unrolled
from ..native import emitted
from ..program import SOURCE, TARGET, Visit
from ..simd import Integer

_FAULT = 2
_PREFETCHED_ROW = 4096  # bytes; within a longer one, the CPU sees by itself what comes next


@emitted
def fetcher(piece: int, has_rest: bool, *, stage: Integer, slots: Integer) -> None:
    """For elements of one piece, or with `has_rest` of up to two. With a `piece` of 0 they have any size."""
    visit = Visit(stage, slots)
    target, addresses = visit.place(TARGET), visit.place(SOURCE)
    for line in loop(visit.lines):
        line_target, sources = target.line(line), addresses.line(line)
        for item in unrolled(visit.width, 4 if piece else 1):
            to, at = line_target + item * target.step, sources.entry(item)
            for is_inside in cases(at, is_usual=True):
                if not is_inside:
                    visit.place(_FAULT).word.set_entry(0, 1)
                elif piece:
                    move_piece(to, at, piece, visit.height if has_rest else None)
                else:
                    ahead = sources.entry((item + 1).at_most(visit.width - 1)) - at
                    move(to, at, visit.height, ahead * (visit.height <= _PREFETCHED_ROW))
