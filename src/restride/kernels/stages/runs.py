"""Stages that copy runs of `width` bytes. They fit any layout, so they are also what the other stages fall back on."""

from ..addresses import move, move_piece, move_short
from ..flow import loop, when
from ..intrinsics import emitter
from ..jit import kernel
from ..native import emitted
from ..program import SOURCE, TARGET, Visit
from ..simd import CACHE_LINE, Integer

_RUNS_AHEAD = 8
_SHORTEST_PREFETCHED_RUN = 16


_line_start = emitter(lambda stage, slots, place, line: Visit(stage, slots).place(place).line(line))
_step = emitter(lambda stage, slots, place: Visit(stage, slots).place(place).step)
_lines = emitter(lambda stage, slots: Visit(stage, slots).lines)
_width = emitter(lambda stage, slots: Visit(stage, slots).width)
_height = emitter(lambda stage, slots: Visit(stage, slots).height)
_ahead = emitter(lambda stage, slots: Visit(stage, slots).place(SOURCE).ahead)
_move = emitter(move)


@kernel()
def copy_runs(stage: int, slots: int) -> None:
    """The general copy. Each line has `height` runs of any width, which lie a step apart."""
    width, height, ahead = _width(stage, slots), _height(stage, slots), _ahead(stage, slots)
    target_step, source_step = _step(stage, slots, TARGET), _step(stage, slots, SOURCE)
    for line in range(_lines(stage, slots)):
        to, at = _line_start(stage, slots, TARGET, line), _line_start(stage, slots, SOURCE, line)
        for run in range(height):
            _move(to + run * target_step, at + run * source_step, width, ahead)


@emitted
def short_copier(piece: int, has_rest: bool, *, stage: Integer, slots: Integer) -> None:
    """`copy_runs`, for runs of one piece, or with `has_rest` of up to two."""
    visit = Visit(stage, slots)
    target, source = visit.place(TARGET), visit.place(SOURCE)
    for line in loop(visit.lines):
        line_target, line_source = target.line(line), source.line(line)
        for run in loop(visit.height):
            to, at = line_target + run * target.step, line_source + run * source.step
            move_piece(to, at, piece, visit.width if has_rest else None)
            if piece >= _SHORTEST_PREFETCHED_RUN:
                (at + source.ahead).prefetch()


@emitted
def streamer(*, stage: Integer, slots: Integer) -> None:
    """Each line is one run of a cache line or more, which is written past the cache.

    Streaming into part of a cache line is many times slower than an ordinary store, so a run's ragged ends are stored.
    Such a store must first read its cache line, which is why those are prefetched some runs early.
    """
    visit = Visit(stage, slots)
    target, source = visit.place(TARGET), visit.place(SOURCE)
    for line in loop(visit.lines):
        soon = target.line((line + _RUNS_AHEAD).at_most(visit.lines - 1))
        for end in soon, soon + visit.width:
            with when(end & CACHE_LINE - 1):
                end.prefetch()
        to, at = target.line(line), source.line(line)
        head = -to & CACHE_LINE - 1
        tail = visit.width - (visit.width - head & CACHE_LINE - 1)
        move_short(to, at, head)
        for done in loop(tail, CACHE_LINE, start=head):
            (at + source.ahead + done).prefetch()
            (to + done).stream((at + done).load("u64", CACHE_LINE // 8))
        move_short(to + tail, at + tail, visit.width - tail)
