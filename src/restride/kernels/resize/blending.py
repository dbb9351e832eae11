"""Weighted sums of vectors: across the pixels of a turned band, and down rows or planes.

Floats are multiplied and added in the order of the taps. Bytes have int16 weights, and are rounded and clamped to
bytes again by each blend, as in PyTorch and Pillow. Bytes without weights take the midpoint of two taps, which is all
that a shrink by an even number needs; a window of one tap counts it twice.
"""

from collections.abc import Callable
from typing import NamedTuple

from ..addresses import move
from ..flow import Variable, loop, when
from ..narrow_floats import narrow, widen
from ..native import emitted
from ..number_formats import Format
from ..simd import CACHE_LINE, Integer, Lanes
from .records import Band, Tile, Weighting, Window
from .turning import band_rows
from .vectors import midpoint, packed, zipped

BLOCK = band_rows(1)  # items of a row that are blended at once; bytes are always blended so many at a time

Taps = Callable[[Integer], Integer]
"""From the number of a tap to its address."""


class Blend(NamedTuple):
    target: Format
    working: Format | None  # uint8, float32 or float64; with none, a window is one tap, whose bits are copied
    source: Format
    has_weights: bool


class _Blender:
    """Emits the blends of the windows of an axis, so many lanes at a time."""

    def __init__(self, blend: Blend, lanes: int, address: Integer) -> None:
        self._blend, self._lanes, self._weighting = blend, lanes, address.record(Weighting)
        self._bits = self._weighting.fraction_bits.as_lane().to("i32").repeated(BLOCK // 4)
        self._half = self._bits.like(1) << self._bits >> 1

    def choose(self, position: Integer) -> Integer:
        """Move on to this window. Returns its first tap."""
        first, self._taps = self._weighting.windows.record(Window, position)
        self._weights: Integer = self._weighting.weights + position * self._weighting.weight_pitch
        return first  # type: ignore[no-any-return]

    def blend(self, tap: Taps) -> Lanes:
        (target, working, source, has_weights), lanes, zero = self._blend, self._lanes, self._weights.like(0)
        if working is None:
            return tap(zero).load("u8", lanes * source.itemsize)
        if not has_weights:
            return midpoint(tap(zero).load("u8", lanes), tap(zero.like(1)).load("u8", lanes))
        if not working.mantissa:
            return self._blend_bytes(tap)

        def product(index: Integer) -> list[Lanes]:
            weight = (self._weights + index * working.itemsize).load(f"f{working.bits}", 1).repeated(lanes)
            return [loaded(tap(index), source, lanes).to(weight.scalar) * weight]

        return rounded(_totals(product, self._taps)[0], target)

    def _blend_bytes(self, tap: Taps) -> Lanes:
        """Two taps at a time, because LLVM makes one instruction of int16 products that are added in pairs.

        So after an odd number of taps it reads one more, whose weight is 0. A tie is rounded up.
        """

        def products(index: Integer) -> list[Lanes]:
            weight_pair = (self._weights + index * 2).load("i32", 1).repeated(BLOCK // 4).view("i16").to("i32")
            pairs = zipped(tap(index).load("u8", BLOCK), tap(index + 1).load("u8", BLOCK))
            widened = [quarter.view("i16").to("i32") for half in pairs for quarter in zipped(half, half.like(0))]
            return [_sums_of_pairs(quarter * weight_pair) for quarter in widened]

        a, b, c, d = ((total + self._half).signed_shift(self._bits) for total in _totals(products, self._taps, 2))
        short = "i16", -(2**15), 2**15 - 1
        return packed(packed(a, b, *short), packed(c, d, *short), "u8", 0, 255)


def _totals(terms: Callable[[Integer], list[Lanes]], stop: Integer, step: int = 1) -> list[Lanes]:
    """The sums of `terms(index)` over `range(0, stop, step)`, which must not be empty."""
    sums = [Variable(term) for term in terms(stop.like(0))]
    for index in loop(stop, step, start=step):
        for total, term in zip(sums, terms(index)):
            total.value += term
    return [total.value for total in sums]


def loaded(address: Integer, format: Format, count: int) -> Lanes:
    if format.bits >= 32:
        return address.load(f"f{format.bits}", count)
    codes = address.load(f"u{format.bits}", count)
    return widen(codes, format) if format.mantissa else codes.to("i32")


def rounded(values: Lanes, format: Format) -> Lanes:
    if format.bits >= 32:
        return values.to(f"f{format.bits}")
    if format.mantissa:
        return narrow(values.to("f32"), format)
    # Beside 2**23 a float32 has no room for a fraction, so the sum is rounded, and its low bits are the integer.
    return (values.to("f32").clamp(0, format.largest) + 2.0**23).view("u32").to("u8")


def _sums_of_pairs(lanes: Lanes) -> Lanes:
    return lanes.pick(range(0, len(lanes), 2)) + lanes.pick(range(1, len(lanes), 2))


@emitted
def across(blend: Blend, prefetches: bool, *, address: Integer, index: Integer, scratch: Integer) -> None:
    """Blends each pixel of a turned tile, and meanwhile may prefetch the next band, row after row."""
    band, lanes = address.record(Band), band_rows(blend.source.itemsize)
    tile, blender = band.tiles.record(Tile, index), _Blender(blend, lanes, band.weighting)
    pitch, turned = lanes * blend.target.itemsize, scratch + band.turned
    pixel_step = (band.channels * pitch).replace(band.parts_channels, pitch)
    channel_step = index.like(pitch).replace(band.parts_channels, tile.pixels * pitch)
    pixel_start, depth = Variable(scratch + band.blended), band.channels * channel_step
    coming, ahead, run_end = Variable(index.like(lanes)), Variable(index), Variable(index)
    for pixel in loop(tile.first_pixel + tile.pixels, start=tile.first_pixel):
        for _ in loop(band.lines_ahead) if prefetches else ():
            with when(ahead.value >= run_end.value), when(coming.value < 2 * lanes):
                ahead.value = (scratch + band.source_rows).entry(coming.value) + tile.run_offsets.entry(0)
                coming.value, run_end.value = coming.value + 1, ahead.value + tile.run_items * band.item_stride
            ahead.value.prefetch()
            ahead.value += (ahead.value < run_end.value) * CACHE_LINE
        at = Variable(turned + blender.choose(pixel))
        for to in loop(pixel_start.value + depth, channel_step, start=pixel_start.value):
            to.store(blender.blend(lambda tap, first=at.value: first + tap * band.tap_step))  # type: ignore[misc]
            at.value += band.channel_step
        pixel_start.value += pixel_step


@emitted
def down(
    blend: Blend, *, address: Integer, position: Integer, target: Integer, rows: Integer, items: Integer, spare: Integer
) -> None:
    """Blends the rows of one window, whose addresses are listed in `rows`.

    The last block overlaps its neighbour. Less than a block is read as a whole one, and goes through `spare`.
    """
    size = blend.target.itemsize
    if blend.working is None:
        move(target, rows.entry(0), items * size, items.like(0))
        return
    blender = _Blender(blend, BLOCK, address)
    blender.choose(position)
    to, last = target.replace(items < BLOCK, spare), (items - BLOCK).at_least(0)
    for start in loop(items, BLOCK):
        item = start.at_most(last)
        at = item * blend.source.itemsize
        (to + item * size).store(blender.blend(lambda tap, at=at: rows.entry(tap) + at))  # type: ignore[misc]
    with when(items < BLOCK):
        move(target, spare, items * size, items.like(0))
