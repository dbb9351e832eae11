"""Weighted sums of vectors: across the pixels of a turned band, and down rows or planes.

Floats are multiplied and added in the order of the taps. Bytes have int16 weights, and are rounded and clamped to
bytes again by each blend, as in PyTorch and Pillow. Bytes without weights take the midpoint of two taps, which is all
that a shrink by an even number needs; a window of one tap counts it twice.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ..addresses import entry, prefetch
from ..jit import Kernel, kernel
from ..narrow_floats import narrow, widen
from ..number_formats import Format
from ..simd import LINE, Integer, Lanes, emitter
from .picking import copy_bytes
from .records import read_band, read_tile, read_weighting, read_window
from .turning import band_rows, blended_steps
from .vectors import midpoint, packed, repeated, summed, without_fraction, zipped

BLOCK = band_rows(1)  # items of a row that are blended at once; bytes are always blended so many at a time

Taps = Callable[[Integer], Integer]
"""From the number of a tap to its address."""


class Blend(NamedTuple):
    target: Format
    working: Format  # uint8, float32 or float64
    source: Format

    def emit(self, lanes: int, tap: Taps, taps: Integer, weights: Integer, fraction_bits: Integer) -> Lanes:
        if not self.working.mantissa:
            return _blend_bytes(lanes, tap, taps, weights, fraction_bits)
        scalar = f"f{self.working.bits}"

        def product(index: Integer) -> list[Lanes]:
            weight = (weights + index * self.working.itemsize).load(scalar, 1).pick([0] * lanes)
            return [loaded(tap(index), self.source, lanes).to(scalar) * weight]

        (total,) = summed(product, taps, 1)
        return rounded(total, self.target)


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


def _blend_bytes(lanes: int, tap: Taps, taps: Integer, weights: Integer, fraction_bits: Integer) -> Lanes:
    """Two taps at a time, because LLVM makes one instruction of int16 products that are added in pairs.

    So after an odd number of taps it reads one more, whose weight is 0.
    """

    def products(index: Integer) -> list[Lanes]:
        weight_pair = (weights + index * 2).load("i32", 1).pick([0] * (lanes // 4)).view("i16").to("i32")
        pairs = zipped(tap(index).load("u8", lanes), tap(index + 1).load("u8", lanes))
        widened = [quarter.view("i16").to("i32") for half in pairs for quarter in zipped(half, half.like(0))]
        return [_sums_of_pairs(quarter * weight_pair) for quarter in widened]

    bits = repeated(fraction_bits, "i32", lanes // 4)
    a, b, c, d = (without_fraction(total, bits) for total in summed(products, taps, 2))
    short = "i16", -(2**15), 2**15 - 1
    return packed(packed(a, b, *short), packed(c, d, *short), "u8", 0, 255)


def _sums_of_pairs(lanes: Lanes) -> Lanes:
    return lanes.pick(range(0, len(lanes), 2)) + lanes.pick(range(1, len(lanes), 2))


@emitter
def _midpoint(target: Integer, left: Integer, right: Integer) -> None:
    target.store(midpoint(left.load("u8", BLOCK), right.load("u8", BLOCK)))


@cache
def across(blend: Blend) -> Kernel:
    """Blends each pixel of a turned tile, and meanwhile may prefetch the next band, row after row."""
    lanes, in_bytes = band_rows(blend.source.itemsize), not blend.working.mantissa
    pitch = lanes * blend.target.itemsize

    @emitter
    def blend_item(to: Integer, at: Integer, step: Integer, taps: Integer, weights: Integer, bits: Integer) -> None:
        to.store(blend.emit(lanes, lambda index: at + index * step, taps, weights, bits))

    @kernel(variant=blend)
    def blend_across(address: int, index: int, scratch: int) -> None:
        band = read_band(address, 0)
        tile, weighting = read_tile(band.tiles, index), read_weighting(band.weighting, 0)
        pixel_step, channel_step = blended_steps(band, tile, pitch)
        coming = ahead = run_end = 0
        for pixel in range(tile.first_pixel, tile.first_pixel + tile.pixels):
            for _ in range(band.lines_ahead):
                if ahead >= run_end and coming < lanes:
                    ahead = entry(scratch + band.coming_rows, coming) + entry(tile.run_offsets, 0)
                    coming, run_end = coming + 1, ahead + tile.run_items * band.item_stride
                prefetch(ahead)
                ahead += LINE * (ahead < run_end)
            first, taps = read_window(weighting.windows, pixel)
            weights = weighting.weights + pixel * weighting.weight_pitch
            to, at = scratch + band.blended + (pixel - tile.first_pixel) * pixel_step, scratch + band.turned + first
            end = to + band.channels * channel_step
            while to != end:
                if in_bytes and not weighting.weights:
                    _midpoint(to, at, at + band.tap_step)
                else:
                    blend_item(to, at, band.tap_step, taps, weights, weighting.fraction_bits)
                to += channel_step
                at += band.channel_step

    return blend_across


@cache
def down(blend: Blend) -> Kernel:
    """Blends the rows of one window, whose addresses are listed in `rows`.

    The last block overlaps its neighbour. Less than a block is read as a whole one, and goes through `spare`.
    """
    source_size, target_size, in_bytes = blend.source.itemsize, blend.target.itemsize, not blend.working.mantissa

    @emitter
    def blend_block(to: Integer, rows: Integer, at: Integer, taps: Integer, weights: Integer, bits: Integer) -> None:
        to.store(blend.emit(BLOCK, lambda index: (rows + index * 8).entry(0) + at, taps, weights, bits))

    @kernel(variant=blend)
    def blend_down(address: int, position: int, target: int, rows: int, items: int, spare: int) -> None:
        weighting = read_weighting(address, 0)
        taps = read_window(weighting.windows, position).taps
        weights = weighting.weights + position * weighting.weight_pitch
        to, last = (target, items - BLOCK) if items >= BLOCK else (spare, 0)
        start = 0
        while start < items:
            item = min(start, last)
            if in_bytes and not weighting.weights:
                _midpoint(to + item, entry(rows, 0) + item, entry(rows, 1) + item)
            else:
                blend_block(to + item * target_size, rows, item * source_size, taps, weights, weighting.fraction_bits)
            start += BLOCK
        if items < BLOCK:
            copy_bytes(target, spare, items * target_size)

    return blend_down
