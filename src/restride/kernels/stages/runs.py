"""Stages that copy runs of bytes. They fit any layout, so they are also what the other stages fall back on.

Each line has `height` runs of `width` bytes, at the offsets in the cell tables.
"""

from functools import cache

from ..addresses import copy_long, copy_short, entry, lesser, mover, prefetch
from ..jit import Kernel, kernel
from ..program import SOURCE, TARGET, line_start, read_stage, source_ahead
from ..simd import I64, LINE, Integer, emitter

_RUNS_AHEAD = 8


def copier(width: int) -> Kernel:
    """The stage for runs of `width` bytes, through the cache."""
    if width >= LINE:
        return copy_runs
    piece = 1 << width.bit_length() - 1
    return _short_run_copier(piece, piece < width)


@cache
def _short_run_copier(piece: int, has_rest: bool) -> Kernel:
    move = mover(piece)

    @kernel(variant=(piece, has_rest))
    def copy_short_runs(address: int, slots: int) -> None:
        stage, ahead = read_stage(address, 0), source_ahead(address, slots)
        rest = stage.width - piece
        for line in range(stage.lines):
            line_target = line_start(address, slots, TARGET, line)
            line_source = line_start(address, slots, SOURCE, line)
            for run in range(stage.height):
                to, at = line_target + entry(stage.target_cells, run), line_source + entry(stage.source_cells, run)
                move(to, at)
                if has_rest:
                    move(to + rest, at + rest)
                if piece >= 16:
                    prefetch(at + ahead)

    return copy_short_runs


@kernel()
def copy_runs(address: int, slots: int) -> None:
    """Of any width, though a `copier` is faster on short ones."""
    stage, ahead = read_stage(address, 0), source_ahead(address, slots)
    for line in range(stage.lines):
        line_target = line_start(address, slots, TARGET, line)
        line_source = line_start(address, slots, SOURCE, line)
        for run in range(stage.height):
            to, at = line_target + entry(stage.target_cells, run), line_source + entry(stage.source_cells, run)
            if stage.width < LINE:
                copy_short(to, at, stage.width)
            else:
                copy_long(to, at, stage.width, ahead)


@emitter
def _stream_line(target: Integer, source: Integer) -> None:
    target.stream(source.load("u64", LINE // 8))


@emitter
def _prefetch_partial_line(address: Integer) -> None:
    with address.builder.if_then(
        address.builder.icmp_signed("!=", address.builder.and_(address.value, I64(LINE - 1)), I64(0))
    ):
        address.prefetch()


@kernel()
def stream_runs(address: int, slots: int) -> None:
    """Write runs of a line or more past the cache.

    Streaming into part of a line is many times slower than an ordinary store, so a run's ragged ends are stored.
    Such a store must first read its line, which is why those lines are prefetched some runs early.
    """
    stage, ahead = read_stage(address, 0), source_ahead(address, slots)
    for line in range(stage.lines):
        line_target = line_start(address, slots, TARGET, line)
        line_source = line_start(address, slots, SOURCE, line)
        for run in range(stage.height):
            soon = line_target + entry(stage.target_cells, lesser(run + _RUNS_AHEAD, stage.height - 1))
            _prefetch_partial_line(soon)
            _prefetch_partial_line(soon + stage.width)
            to, at = line_target + entry(stage.target_cells, run), line_source + entry(stage.source_cells, run)
            done = -to % LINE
            copy_short(to, at, done)
            while done + LINE <= stage.width:
                prefetch(at + ahead + done)
                _stream_line(to + done, at + done)
                done += LINE
            copy_short(to + done, at + done, stage.width - done)
