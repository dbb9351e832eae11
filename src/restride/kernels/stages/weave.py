"""The stage that rearranges a few items per pixel, many pixels at a time, with one fixed shuffle.

A side may keep a pixel's items together or in separate planes, so one `Pattern` describes each of these:

    deinterleave   rgbrgb -> rr gg bb        reverse channels   bgrbgr -> rgbrgb
    interleave     rr gg bb -> rgbrgb        drop a channel     rgbargba -> rgbrgb
    step, flip     a.b.c. -> abc, cba        repeat             abc -> aabbcc

Each line has `width` pixels. The cell tables hold the offsets of the planes.
"""

from typing import NamedTuple

from ..cpu import vector_bytes
from ..flow import loop
from ..native import emitted
from ..program import SOURCE, TARGET, Visit
from ..simd import Integer, concatenate


class Pick(NamedTuple):
    """An item of a source pixel."""

    plane: int
    offset: int


class Pattern(NamedTuple):
    itemsize: int
    pixels: int  # in one shuffle
    source_step: int  # items from one source pixel to the next
    picks: tuple[tuple[Pick, ...], ...]  # for each target plane, the items of its pixel, which are dense


@emitted
def weaver(pattern: Pattern, *, stage: Integer, slots: Integer) -> None:
    itemsize, pixels, source_step, picks = pattern
    wanted = [
        [Pick(plane, pixel * source_step + offset) for pixel in range(pixels) for plane, offset in target_plane]
        for target_plane in picks
    ]
    planes, offsets = zip(*(pick for target_plane in wanted for pick in target_plane))
    # Load from the first wanted item to the last, no further: what lies beyond may be foreign memory.
    low, span = min(offsets), max(offsets) - min(offsets) + 1
    # LLVM loads a vector of an odd length item by item. So load whole ones, of which the last overlaps its neighbour.
    length = min(1 << span.bit_length() - 1, vector_bytes() // itemsize)
    loads = [min(first, span - length) for first in range(0, span, length)]
    lane_of = {
        (plane, low + first + lane): (plane * len(loads) + index) * length + lane
        for plane in range(max(planes) + 1)
        for index, first in reversed(list(enumerate(loads)))
        for lane in range(length)
    }
    visit = Visit(stage, slots)
    target, source = visit.place(TARGET), visit.place(SOURCE)
    for line in loop(visit.lines):
        targets = [target.line(line) + visit.target_cells.entry(plane) for plane in range(len(picks))]
        sources = [source.line(line) + visit.source_cells.entry(plane) for plane in range(max(planes) + 1)]
        for left in loop(visit.width, pixels):
            pixel = left.at_most(visit.width - pixels)
            starts = [start + (pixel * source_step + low) * itemsize for start in sources]
            items = concatenate(
                [(start + first * itemsize).load(f"u{8 * itemsize}", length) for start in starts for first in loads]
            )
            for start in starts:
                (start + source.ahead).prefetch(span * itemsize)
            for to, target_plane in zip(targets, wanted):
                (to + pixel * (len(picks[0]) * itemsize)).store(items.pick(map(lane_of.__getitem__, target_plane)))
