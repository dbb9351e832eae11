"""The stage that gathers: it copies `height` bytes from each address in a buffer, `width` of them to a line.

An address of 0 stands for an index that was out of range. It is reported in the stage's third place.
"""

from functools import cache

from ..addresses import copy_long, entry, lesser, mover, set_entry
from ..jit import Kernel, kernel
from ..program import SOURCE, TARGET, item_step, line_start, read_stage
from ..simd import LINE

_FAULT = 2
_PREFETCHED_ROW = 4096  # bytes; within a longer one, the CPU sees by itself what comes next


def fetcher(nbytes: int) -> Kernel:
    piece = min(1 << nbytes.bit_length() - 1, LINE)
    return _fetcher(piece, piece < nbytes or piece == LINE)


@cache
def _fetcher(piece: int, has_rest: bool) -> Kernel:
    move = mover(piece)

    @kernel(variant=(piece, has_rest))
    def fetch(address: int, slots: int) -> None:
        stage, step = read_stage(address, 0), item_step(address, slots, TARGET)
        rest = stage.height - piece
        for line in range(stage.lines):
            to, sources = line_start(address, slots, TARGET, line), line_start(address, slots, SOURCE, line)
            for item in range(stage.width):
                at = entry(sources, item)
                if not at:
                    set_entry(line_start(address, slots, _FAULT, 0), 0, 1)
                elif piece == LINE:
                    ahead = entry(sources, lesser(item + 1, stage.width - 1)) - at
                    copy_long(to, at, stage.height, ahead if stage.height <= _PREFETCHED_ROW else 0)
                else:
                    move(to, at)
                    if has_rest:
                        move(to + rest, at + rest)
                to += step

    return fetch
