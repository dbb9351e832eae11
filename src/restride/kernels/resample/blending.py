"""Weighted sums of vectors: across the pixels of a turned band, and down rows or planes.

Floats are multiplied and added in the order of the taps. Bytes have int16 weights, and are rounded and clamped to
bytes again by each blend, as in PyTorch and Pillow.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from ..addresses import copy_long, copy_short, entry
from ..jit import Kernel, helper, kernel
from ..narrow_floats import narrow, widen
from ..number_formats import Format
from ..simd import I64, LINE, Integer, Lanes, emitter
from .records import read_band, read_tile, read_weighting, read_window
from .turning import band_rows
from .vectors import offset, packed, repeated, summed, without_fraction, zipped

BLOCK = 32  # items of a row that are blended at once

Taps = Callable[[Integer], Integer]
"""From the number of a tap to its address."""


@dataclass(frozen=True)
class Pick:
    """Windows of one tap and no weight, whose bits are copied."""

    target: Format
    source: Format

    @classmethod
    def of(cls, itemsize: int) -> "Pick":
        """One kernel serves all dtypes of a size."""
        return cls(*[Format("uint", 8 * itemsize)] * 2)

    def emit(self, lanes: int, tap: Taps, taps: Integer, _weights: Integer, _fraction_bits: Integer) -> Lanes:
        return tap(Integer(taps.builder, I64(0))).load("u8", lanes * self.target.itemsize)


@dataclass(frozen=True)
class Midpoint:
    """Windows of two bytes of equal weight, as in a shrink by an even number. `Blend` would give the same."""

    target: Format
    source: Format

    def emit(self, lanes: int, tap: Taps, taps: Integer, _weights: Integer, _fraction_bits: Integer) -> Lanes:
        left, right = (tap(Integer(taps.builder, I64(index))).load("u8", lanes).to("u16") for index in (0, 1))
        return (left + right + 1 >> 1).to("u8")


@dataclass(frozen=True)
class Blend:
    """Windows of any weights."""

    target: Format
    working: Format  # uint8, float32 or float64
    source: Format

    def emit(self, lanes: int, tap: Taps, taps: Integer, weights: Integer, fraction_bits: Integer) -> Lanes:
        if not self.working.mantissa:
            return _blend_bytes(lanes, tap, taps, weights, fraction_bits)
        scalar = f"f{self.working.bits}"

        def product(index: Integer) -> list[Lanes]:
            weight = offset(weights, index, self.working.itemsize).load(scalar, 1).pick([0] * lanes)
            return [_load(tap(index), self.source, lanes).to(scalar) * weight]

        return _rounded(*summed(product, taps, 1), format=self.target)


Blending = Pick | Midpoint | Blend


def _load(address: Integer, format: Format, count: int) -> Lanes:
    if format.bits >= 32:
        return address.load(f"f{format.bits}", count)
    codes = address.load(f"u{format.bits}", count)
    return widen(codes, format) if format.mantissa else codes.to("i32")


def _rounded(values: Lanes, format: Format) -> Lanes:
    if format.bits >= 32:
        return values.to(f"f{format.bits}")
    if format.mantissa:
        return narrow(values.to("f32"), format)
    # Beside 2**23 a float32 has no room for a fraction, so the sum is rounded, and its low bits are the integer.
    return (values.to("f32").clamp(0, format.largest) + 2.0**23).view("u32").to("u8")


def _blend_bytes(lanes: int, tap: Taps, taps: Integer, weights: Integer, fraction_bits: Integer) -> Lanes:
    """Two taps at a time, because LLVM makes one instruction of int16 products that are added in pairs.

    So after an odd number of taps it reads one more, whose weight is 0.
    """

    def products(index: Integer) -> list[Lanes]:
        weight_pair = offset(weights, index, 2).load("i32", 1).pick([0] * (lanes // 4)).view("i16").to("i32")
        pairs = zipped(tap(index).load("u8", lanes), tap(index + 1).load("u8", lanes))
        widened = [quarter.view("i16").to("i32") for half in pairs for quarter in zipped(half, half.like(0))]
        return [_sums_of_pairs(quarter * weight_pair) for quarter in widened]

    bits = repeated(fraction_bits, "i32", lanes // 4)
    a, b, c, d = (without_fraction(total, bits) for total in summed(products, taps, 2))
    short = "i16", -(2**15), 2**15 - 1
    return packed(packed(a, b, *short), packed(c, d, *short), "u8", 0, 255)


def _sums_of_pairs(lanes: Lanes) -> Lanes:
    return lanes.pick(range(0, len(lanes), 2)) + lanes.pick(range(1, len(lanes), 2))


@cache
def across(blend: Blending) -> Kernel:
    """Blends each pixel of a turned tile."""
    lanes = band_rows(blend.source.itemsize)
    pitch = lanes * blend.target.itemsize

    @emitter
    def blend_item(to: Integer, at: Integer, step: Integer, taps: Integer, weights: Integer, bits: Integer) -> None:
        to.store(blend.emit(lanes, lambda index: offset(at, index, step), taps, weights, bits))

    @kernel(variant=blend)
    def blend_across(address: int, index: int, scratch: int) -> None:
        band = read_band(address, 0)
        tile, weighting = read_tile(band.tiles, index), read_weighting(band.weighting, 0)
        to = scratch + band.blended
        for pixel in range(tile.first_pixel, tile.first_pixel + tile.pixels):
            first, taps = read_window(weighting.windows, pixel)
            weights = weighting.weights + pixel * weighting.weight_pitch
            at, end = scratch + band.turned + first, to + band.channels * pitch
            while to != end:
                blend_item(to, at, band.tap_step, taps, weights, weighting.fraction_bits)
                to += pitch
                at += band.channel_step

    return blend_across


@helper
def _copy(target: int, source: int, nbytes: int) -> None:
    if nbytes < LINE:
        copy_short(target, source, nbytes)
    else:
        copy_long(target, source, nbytes, 0)


@cache
def down(blend: Blending) -> Kernel:
    """Blends the rows of one window, whose addresses are listed in `rows`.

    The last block overlaps its neighbour. Less than a block is read as a whole one, and goes through `spare`.
    """
    if isinstance(blend, Pick):
        return _row_copier(blend.target.itemsize)
    source_size, target_size = blend.source.itemsize, blend.target.itemsize

    @emitter
    def blend_block(to: Integer, rows: Integer, at: Integer, taps: Integer, weights: Integer, bits: Integer) -> None:
        to.store(blend.emit(BLOCK, lambda index: offset(rows, index, 8).entry(0) + at, taps, weights, bits))

    @kernel(variant=blend)
    def blend_down(address: int, position: int, target: int, rows: int, items: int, spare: int) -> None:
        weighting = read_weighting(address, 0)
        taps = read_window(weighting.windows, position).taps
        weights = weighting.weights + position * weighting.weight_pitch
        to, last = (target, items - BLOCK) if items >= BLOCK else (spare, 0)
        start = 0
        while start < items:
            item = min(start, last)
            blend_block(to + item * target_size, rows, item * source_size, taps, weights, weighting.fraction_bits)
            start += BLOCK
        if items < BLOCK:
            _copy(target, spare, items * target_size)

    return blend_down


def _row_copier(itemsize: int) -> Kernel:
    @kernel(variant=itemsize)
    def copy_down(_address: int, _position: int, target: int, rows: int, items: int, _spare: int) -> None:
        _copy(target, entry(rows, 0), items * itemsize)

    return copy_down
