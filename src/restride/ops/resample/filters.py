"""Where each mode looks in the source, and with what weights.

Positions are rounded as PyTorch rounds them, step by step: in float32, one at 2,000 is off by a ten-thousandth of a
pixel, which decides a nearest neighbour and shows in a float. The antialiasing filters are Pillow's.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import dtypes
from ...engine import Windows

Reals = NDArray[Any]

_MOST_FRACTION_BITS = 22  # leaves an int32 room for a byte, a sign and overshoot


def _within(values: Reals, low: int, high: int) -> Reals:
    """`np.clip`, in a third of the time."""
    return np.minimum(np.maximum(values, low), high)


def _triangle(x: Reals) -> Reals:
    return np.maximum(1 - abs(x), 0)


def _cubic(a: float) -> Callable[[Reals], Reals]:
    """Keys's cubic convolution."""

    def curve(x: Reals) -> Reals:
        x = np.minimum(abs(x), 2)
        inner, outer = ((a + 2) * x - (a + 3)) * x * x + 1, ((a * x - 5 * a) * x + 8 * a) * x - 4 * a
        return np.where(x < 1, inner, outer)  # type: ignore[no-any-return]

    return curve


def _lanczos(x: Reals) -> Reals:
    return np.where(abs(x) < 3, np.sinc(x) * np.sinc(x / 3), 0)


class Filter(NamedTuple):
    radius: int
    curve: Callable[[Reals], Reals]


LINEAR = Filter(1, _triangle)
CUBIC = Filter(2, _cubic(-0.75))
CATMULL_ROM = Filter(2, _cubic(-0.5))
LANCZOS = Filter(3, _lanczos)


class Resize(NamedTuple):
    """What happens to one axis."""

    old: int
    new: int
    factor: float | None  # where given, it places the samples, and the ratio of the sizes does not
    align_corners: bool = False

    def step(self, real: Any) -> Any:
        """The distance between two samples, as a NumPy float of this type."""
        if self.align_corners:
            return real(self.old - 1) / real(self.new - 1) if self.new > 1 else real(0)
        return real(1 / self.factor) if self.factor else real(self.old) / real(self.new)

    def centres(self, real: Any) -> Reals:
        """Where the samples lie, with the centre of the first pixel at 0."""
        index, step = np.arange(self.new, dtype=real), np.float64(self.step(real))
        # PyTorch's compilers fuse the product and the difference, so float32 is rounded only once.
        places: Reals = index * step if self.align_corners else (index + 0.5) * step - 0.5
        return places.astype(real)

    def pixels_at(self, places: Reals) -> NDArray[np.int64]:
        """The pixels that hold these places, which PyTorch rounds to float32 first."""
        return np.minimum(np.floor(places.astype(np.float32)).astype(np.int64), self.old - 1)


class Nearest(NamedTuple):
    """PyTorch has two kernels for each of the two modes, which do not always agree."""

    axis: Resize
    exact: bool
    by_pixel: bool  # the kernel for small or channels-last images
    is_double: bool

    def windows(self) -> Windows:
        axis, index = self.axis, np.arange(self.axis.new)
        real = np.float64 if self.is_double and not self.by_pixel else np.float32
        if self.exact and self.by_pixel:
            places = (index + 0.5) * axis.step(real)
        elif self.exact:
            places = np.maximum(axis.centres(real), 0) + 0.5
        elif self.by_pixel and axis.new in (axis.old, 2 * axis.old):
            return Windows.picking(index * axis.old // axis.new)
        else:
            places = index.astype(real) * axis.step(real)
        return Windows.picking(axis.pixels_at(places))


class Area(NamedTuple):
    """The mean of all pixels that a new one touches, however little."""

    old: int
    new: int

    def windows(self) -> Windows:
        edges = np.arange(self.new + 1) * self.old
        first = edges[:-1] // self.new
        taps = -(-edges[1:] // self.new) - first
        if (most := taps.max()) == 1:
            return Windows.picking(first)
        return Windows(first, taps, (np.arange(most) < taps[:, None]) / taps[:, None])


class Filtered(NamedTuple):
    """A filter's weights, in the arithmetic of `working`."""

    axis: Resize
    filter: Filter
    antialias: bool
    working: dtypes.dtype

    def windows(self) -> Windows:
        is_fixed = self.working is dtypes.uint8
        # PyTorch skips an axis that keeps its size, whatever the factor, except for the plain cubic of floats.
        if self.axis.old == self.axis.new and (is_fixed or self.filter is not CUBIC):
            return Windows.picking(np.arange(self.axis.new))
        real = np.float32 if self.working is dtypes.float32 else np.float64
        first, taps, weights = (self._widened if self.antialias else self._plain)(real)
        return _in_fixed_point(first, taps, weights) if is_fixed else Windows(first, taps, weights.astype(real))

    def _plain(self, real: Any) -> tuple[Reals, Reals, Reals]:
        """The filter as it is. Pixels past an edge repeat the last, which so takes their weights."""
        axis, (radius, curve) = self.axis, self.filter
        centres = axis.centres(real) if radius > 1 else np.maximum(axis.centres(real), 0)
        before, around = axis.pixels_at(centres), np.arange(1 - radius, 1 + radius)
        weights = curve(around - _within(centres - before, 0, 1)[:, None])
        pixels = _within(before[:, None] + around, 0, axis.old - 1)
        first = pixels[:, 0]
        cells = pixels + (np.arange(axis.new) * len(around) - first)[:, None]
        merged = np.bincount(cells.ravel(), weights.ravel(), weights.size).reshape(weights.shape)
        return first, pixels[:, -1] + 1 - first, merged

    def _widened(self, real: Any) -> tuple[Reals, Reals, Reals]:
        """The filter stretched by the ratio of a shrink. Pixels past an edge are left out."""
        axis, (radius, curve) = self.axis, self.filter
        step = axis.step(real)
        stretch = max(step, real(1))
        centres, support = ((np.arange(axis.new) + 0.5) * step).astype(real), radius * stretch
        first = _within((np.float64(0.5) + (centres - support)).astype(np.int64), 0, axis.old - 1)
        end = np.minimum((np.float64(0.5) + (centres + support)).astype(np.int64), axis.old)
        taps = _within(end - first, 1, 2 * math.ceil(support) + 1)
        tap = np.arange(taps.max())
        distances = (first[:, None] + tap).astype(real) - centres[:, None] + 0.5
        weights = curve(distances * (1 / stretch)) * (tap < taps[:, None])
        totals = weights.sum(1, keepdims=True)
        return first, taps, weights / np.where(totals, totals, 1)


def _in_fixed_point(first: Reals, taps: Reals, weights: Reals) -> Windows:
    """Weights as int16, with as many bits of fraction as the largest leaves room for."""
    largest, bits = float(weights.max()), _MOST_FRACTION_BITS
    while largest * 2**bits + 0.5 >= 2**15:
        bits -= 1
    whole = (weights * 2**bits + np.copysign(0.5, weights)).astype(np.int16)
    # A shrink by an odd whole number samples the very centres of pixels, and their neighbours need not be read.
    if len(needed := np.flatnonzero(whole.any(0))) == 1 and (whole[:, needed] == 1 << bits).all():
        return Windows.picking(first + needed)
    paired = np.zeros((len(whole), whole.shape[1] + 1 & ~1), np.int16)
    paired[:, : whole.shape[1]] = whole
    return Windows(first, taps, paired, bits)
