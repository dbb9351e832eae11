"""Filling the positions of a buffer that lie beyond its source's edges, along one axis."""

from typing import NamedTuple

from ..addresses import move_in_pieces, piece_cases
from ..flow import cases, loop
from ..native import emitted
from ..simd import Integer

ZEROS = 2


class Edges(NamedTuple):
    """A buffer as lines at listed offsets, each of positions of `run` bytes. `strips` has its count first."""

    start: int
    line_count: int
    lines: int
    run: int
    strips: int


class Strip(NamedTuple):
    """So many positions, and the one that the first repeats. The next is `direction` on, unless that is `ZEROS`."""

    first: int
    length: int
    source: int
    direction: int


@emitted
def border_filler(*, _program: Integer, frame: Integer, _scratch: Integer, _first: Integer, _last: Integer) -> None:
    job = frame.record(Edges)
    for index in loop(job.strips.entry(0)):
        strip = (job.strips + 8).record(Strip, index)
        for is_blank in cases(strip.direction.equals(ZEROS)):
            nbytes = job.run * strip.length if is_blank else job.run
            for piece in piece_cases(nbytes):
                for line in loop(job.line_count):
                    start = job.start + job.lines.entry(line)
                    if is_blank:
                        for at in loop(nbytes, piece):
                            place = start + strip.first * job.run + at.at_most(nbytes - piece)
                            place.store(frame.constants("u8", [0] * piece))
                        continue
                    for at in loop(strip.length):
                        target, source = (
                            start + each * job.run for each in (strip.first + at, strip.source + at * strip.direction)
                        )
                        move_in_pieces(target, source, nbytes, frame.like(0), piece)
