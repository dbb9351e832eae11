"""The stage that rearranges a few items per pixel, many pixels at a time, with one fixed shuffle.

A side may keep a pixel's items together or in separate planes, so one `Pattern` describes each of these:

    deinterleave   rgbrgb -> rr gg bb        reverse channels   bgrbgr -> rgbrgb
    interleave     rr gg bb -> rgbrgb        drop a channel     rgbargba -> rgbrgb
    step, flip     a.b.c. -> abc, cba        repeat             abc -> aabbcc

Each line has `width` pixels. The cell tables hold the offsets of the planes.
"""

from functools import cache
from typing import NamedTuple

from ..addresses import lesser
from ..jit import Kernel, kernel, vector_bytes
from ..program import SOURCE, TARGET, line_start, read_stage, source_ahead
from ..simd import Integer, concatenate, emitter


class Pick(NamedTuple):
    """An item of a source pixel."""

    plane: int
    offset: int


class Pattern(NamedTuple):
    itemsize: int
    pixels: int  # in one shuffle
    source_step: int  # items from one source pixel to the next
    picks: tuple[tuple[Pick, ...], ...]  # for each target plane, the items of its pixel, which are dense


@cache
def weaver(pattern: Pattern) -> Kernel:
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
    target_stride, source_stride = len(picks[0]) * itemsize, source_step * itemsize

    @emitter
    def shuffle(
        target: Integer, target_planes: Integer, source: Integer, source_planes: Integer, ahead: Integer
    ) -> None:
        starts = [source + source_planes.entry(plane) + low * itemsize for plane in range(max(planes) + 1)]
        items = concatenate(
            [(start + first * itemsize).load(f"u{8 * itemsize}", length) for start in starts for first in loads]
        )
        for start in starts:
            (start + ahead).prefetch(span * itemsize)
        for index, target_plane in enumerate(wanted):
            (target + target_planes.entry(index)).store(items.pick(map(lane_of.__getitem__, target_plane)))

    @kernel(variant=pattern)
    def weave(address: int, slots: int) -> None:
        stage, ahead = read_stage(address, 0), source_ahead(address, slots)
        for line in range(stage.lines):
            line_target = line_start(address, slots, TARGET, line)
            line_source = line_start(address, slots, SOURCE, line)
            for start in range(0, stage.width, pixels):
                pixel = lesser(start, stage.width - pixels)
                to, at = line_target + pixel * target_stride, line_source + pixel * source_stride
                shuffle(to, stage.target_cells, at, stage.source_cells, ahead)

    return weave
