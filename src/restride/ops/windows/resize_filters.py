"""Where each mode looks in the source, and with what weights.

On the axes of images, positions are rounded as PyTorch rounds them, step by step: in float32, one at 2,000 is off by a
ten-thousandth of a pixel, which decides a nearest neighbour and shows in a float. That error grows to whole samples in
a recording, so longer axes have exact positions. The antialiasing filters are Pillow's.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import dtypes
from ...engine.resize import Ruler, Windows, parts_of
from ...layout import memoised

Reals = NDArray[Any]

LONGEST_IMAGE_SIDE = 1 << 14
_LARGEST_DENOMINATOR = 1 << 32  # of the ratio that a factor is taken to mean
_MOST_FRACTION_BITS = 22  # leaves an int32 room for a byte, a sign and overshoot


def _within(values: Reals, low: int, high: int) -> Reals:
    """`np.clip`, in a third of the time."""
    return np.minimum(np.maximum(values, low), high)


def _floors(part: range, step: Fraction, start: Fraction = Fraction(0)) -> NDArray[np.int64]:
    """`floor(start + index * step)` for each index, exactly. Whole numbers are set aside, so nothing overflows."""
    unit, index = math.lcm(step.denominator, start.denominator), np.arange(len(part))
    (origin, lead), (stride, gain) = divmod(start + part.start * step, 1), divmod(step, 1)
    return (index * int(gain * unit) + int(lead * unit)) // unit + (index * stride + origin)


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

    @property
    def is_long(self) -> bool:
        return max(self.old, self.new) > LONGEST_IMAGE_SIDE

    @property
    def exact_step(self) -> Fraction:
        """The float `16000 / 44100` stands for that ratio, and not for its rounding."""
        if self.align_corners:
            return Fraction(self.old - 1, self.new - 1) if self.new > 1 else Fraction(0)
        if self.factor:
            return (1 / Fraction(self.factor)).limit_denominator(_LARGEST_DENOMINATOR)
        return Fraction(self.old, self.new)

    def step(self, real: Any) -> Any:
        """The distance between two samples, as a NumPy float of this type."""
        if self.align_corners:
            return real(self.old - 1) / real(self.new - 1) if self.new > 1 else real(0)
        return real(1 / self.factor) if self.factor else real(self.old) / real(self.new)

    def centres(self, part: range, real: Any) -> Reals:
        """Where these samples lie, with the centre of the first pixel at 0."""
        half = 0 if self.align_corners else 0.5
        places: Reals = np.arange(part.start + half, part.stop, dtype=np.float64)
        places *= self.step(real)
        places -= half
        return places.astype(real, copy=False)  # PyTorch's compilers fuse the product and the difference: one rounding

    def pixels_at(self, places: Reals) -> NDArray[np.int64]:
        """The pixels that hold these places, which PyTorch rounds to float32 first."""
        pixels = np.floor(places if self.is_long else places.astype(np.float32)).astype(np.int64)
        pixels[pixels.searchsorted(self.old) :] = self.old - 1
        return pixels


class Nearest(NamedTuple):
    """PyTorch has two kernels for each of the two modes, which do not always agree."""

    axis: Resize
    exact: bool
    by_pixel: bool  # the kernel for small or channels-last images
    is_double: bool

    @property
    def reach(self) -> int:
        return 1

    @property
    def ruler(self) -> Ruler | None:
        if not self.axis.is_long:
            return None
        step = Fraction(self.axis.old, self.axis.new) if self._ignores_factor else self.axis.exact_step
        return Ruler("pick", step / 2 * self.exact, step)

    @property
    def _ignores_factor(self) -> bool:
        return self.by_pixel and not self.exact and self.axis.new in (self.axis.old, 2 * self.axis.old)

    def windows(self, part: range) -> Windows:
        axis = self.axis
        if ruler := self.ruler:
            return Windows.picking(np.minimum(_floors(part, ruler.step, ruler.start), axis.old - 1))
        index = np.arange(part.start, part.stop)
        if self._ignores_factor:
            return Windows.picking(index * axis.old // axis.new)
        real = np.float64 if self.is_double and not self.by_pixel else np.float32
        if self.exact and self.by_pixel:
            places = (index + 0.5) * axis.step(real)
        elif self.exact:
            places = np.maximum(axis.centres(part, real), 0) + 0.5
        else:
            places = index.astype(real) * axis.step(real)
        return Windows.picking(axis.pixels_at(places))


class Area(NamedTuple):
    """The mean of all pixels that a new one touches, however little."""

    old: int
    new: int

    @property
    def reach(self) -> int:
        return self.old // self.new + 2

    @property
    def ruler(self) -> Ruler | None:
        is_long = max(self) > LONGEST_IMAGE_SIDE
        return Ruler("mean", Fraction(0), Fraction(self.old, self.new)) if is_long else None

    def windows(self, part: range) -> Windows:
        step = Fraction(self.old, self.new)
        first = _floors(part, step)
        taps = -_floors(part, -step, -step) - first
        if (most := taps.max()) == 1:
            return Windows.picking(first)
        return Windows(first, taps, (1 / taps).repeat(most).reshape(-1, most))


class Filtered(NamedTuple):
    """A filter's weights, in the arithmetic of `working`."""

    axis: Resize
    filter: Filter
    antialias: bool
    working: dtypes.dtype

    @property
    def reach(self) -> int:
        return 2 * math.ceil(self.filter.radius * (max(self.axis.step(np.float64), 1) if self.antialias else 1))

    @property
    def ruler(self) -> Ruler | None:
        if not self.axis.is_long or self.antialias or self.filter is not LINEAR:
            return None
        if self.axis.old == self.axis.new:
            return Ruler("pick", Fraction(0), Fraction(1))
        step = self.axis.exact_step
        return Ruler("blend", Fraction(0) if self.axis.align_corners else (step - 1) / 2, step)

    def windows(self, part: range) -> Windows:
        is_fixed = self.working is dtypes.uint8
        # PyTorch skips an axis that keeps its size, whatever the factor, except for the plain cubic of floats.
        if self.axis.old == self.axis.new and (is_fixed or self.filter is not CUBIC):
            return Windows.picking(np.arange(part.start, part.stop))
        first, taps, weights = self.weigh(part)
        if not is_fixed:
            return Windows(first, taps, weights)
        largest = float(weights.max()) if len(part) == self.axis.new else _largest_weight(self)
        return _in_fixed_point(first, taps, weights, largest)

    def weigh(self, part: range) -> tuple[Reals, Reals, Reals]:
        """The first pixel, the taps and the weights of each window."""
        kept = np.float32 if self.working is dtypes.float32 else np.float64
        real = np.float64 if self.axis.is_long else kept
        first, taps, weights = self._widened(part, real) if self.antialias else self._plain(part, real, kept)
        return first, taps, weights.astype(kept, copy=False)

    def _plain(self, part: range, real: Any, kept: Any) -> tuple[Reals, Reals, Reals]:
        """The filter as it is. Pixels past an edge repeat the last, which so takes their weights."""
        axis, (radius, curve) = self.axis, self.filter
        centres, around = axis.centres(part, real), np.arange(1 - radius, 1 + radius)
        if radius == 1:
            centres[: centres.searchsorted(0)] = 0
        first = axis.pixels_at(centres)
        fractions = (centres - first).astype(kept if axis.is_long else np.float64).clip(0, 1)
        first += 1 - radius
        taps, weights = np.full(len(part), len(around)), np.empty((len(part), len(around)), fractions.dtype)
        for tap, distance in enumerate(around.tolist()):  # NumPy is slow over short rows
            weights[:, tap] = curve(distance - fractions)
        left, right = first.searchsorted((0, axis.old - len(around) + 1))
        if len(edges := np.concatenate((np.arange(left), np.arange(max(left, right), len(part))))):
            pixels = _within(first[edges, None] + np.arange(len(around)), 0, axis.old - 1)
            first[edges], taps[edges] = pixels[:, 0], pixels[:, -1] + 1 - pixels[:, 0]
            cells = pixels + (np.arange(len(edges)) * len(around) - pixels[:, 0])[:, None]
            weights[edges] = np.bincount(cells.ravel(), weights[edges].ravel(), cells.size).reshape(cells.shape)
        return first, taps, weights

    def _widened(self, part: range, real: Any) -> tuple[Reals, Reals, Reals]:
        """The filter stretched by the ratio of a shrink. Pixels past an edge are left out."""
        axis, (radius, curve) = self.axis, self.filter
        step = axis.step(real)
        stretch = max(step, real(1))
        centres, support = ((np.arange(part.start, part.stop) + 0.5) * step).astype(real), radius * stretch
        first = _within((np.float64(0.5) + (centres - support)).astype(np.int64), 0, axis.old - 1)
        end = np.minimum((np.float64(0.5) + (centres + support)).astype(np.int64), axis.old)
        taps = _within(end - first, 1, 2 * math.ceil(support) + 1)
        tap = np.arange(taps.max())
        distances = (first[:, None] + tap).astype(real) - centres[:, None] + 0.5
        weights = curve(distances * (1 / stretch)) * (tap < taps[:, None])
        totals = weights.sum(1, keepdims=True)
        return first, taps, weights / np.where(totals, totals, 1)


@memoised
def _largest_weight(rule: Filtered) -> float:
    return max(float(rule.weigh(part)[2].max()) for part in parts_of(rule, rule.axis.new))


def _in_fixed_point(first: Reals, taps: Reals, weights: Reals, largest: float) -> Windows:
    """Weights as int16, with as many bits of fraction as the `largest` on the whole axis leaves room for."""
    bits = _MOST_FRACTION_BITS
    while largest * 2**bits + 0.5 >= 2**15:
        bits -= 1
    whole = (weights * 2**bits + np.copysign(0.5, weights)).astype(np.int16)
    # A shrink by an odd whole number samples the very centres of pixels, and their neighbours need not be read.
    if len(needed := np.flatnonzero(whole.any(0))) == 1 and (whole[:, needed] == 1 << bits).all():
        return Windows.picking(first + needed)
    paired = np.zeros((len(whole), whole.shape[1] + 1 & ~1), np.int16)
    paired[:, : whole.shape[1]] = whole
    return Windows(first, taps, paired, bits)
