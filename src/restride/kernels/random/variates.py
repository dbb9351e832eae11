"""How PyTorch turns words into standard variates, one for each word and as wide as it."""

import math
from typing import Literal, NamedTuple

import numpy as np

from ..expressions.casts import paired, part
from ..expressions.functions import float_format, multiply_add, polynomial, rounded
from ..number_formats import FLOAT32, FLOAT64, Format
from ..simd import Lanes, concatenate

GROUP = 16  # words that are turned together

Kind = Literal["word", "uniform", "exponential", "normal", "paired normal"]
"""Two normals come from two words: from opposite halves of a group, or if they are paired from neighbours."""


class Variate(NamedTuple):
    kind: Kind
    bits: int

    @property
    def format(self) -> Format:
        return Format("uint", self.bits) if self.kind == "word" else FLOAT64 if self.bits == 64 else FLOAT32

    def of(self, words: Lanes) -> Lanes:
        match self.kind:
            case "word":
                return words
            case "uniform":
                return _unit(words)
            case "exponential":
                return _exponential(_unit(words))
            case "normal":
                halves = (_unit(words.pick(range(first, first + GROUP // 2))) for first in (0, GROUP // 2))
                return concatenate(_box_muller(*halves))
            case "paired normal":
                return paired(*_box_muller(_unit(part(words, 1)), _unit(part(words, 0))))


def _unit(words: Lanes) -> Lanes:
    """The low 24 or 53 bits, as a fraction. AVX2 converts no 64-bit integer, so 52 of those become a mantissa."""
    if words.bits == 32:
        return (words & 2**24 - 1).view("i32").to("f32") * 2.0**-24
    floats = words.view("f64")
    leading = (words >> 1 & 2**52 - 1 | floats.like(1).view("u64")).view("f64") - 1
    return leading + (-(words & 1) & floats.like(2.0**-53).view("u64")).view("f64")


def _series_terms(like: Lanes) -> range:
    return range(5 if like.bits == 32 else 10)


def _exponential(unit: Lanes) -> Lanes:
    """`-log(1 - unit)`. The argument is exact, and never tiny: `2**power * (1 + fraction)`, with a small fraction."""
    format, integers = float_format(unit), f"u{unit.bits}"
    root_half, one = (unit.like(number).view(integers) for number in (math.sqrt(0.5), 1))
    shifted = (unit.like(1) - unit).view(integers) + (one - root_half)
    halvings = (shifted.like(format.bias) - (shifted >> format.mantissa)).to("i32").to(unit.scalar)
    fraction = ((shifted & (1 << format.mantissa) - 1) + root_half).view(unit.scalar) - 1
    ratio = fraction / (fraction + 2)  # the logarithm is twice its artanh
    tail = ratio * ratio * polynomial(ratio * ratio, [2 / (2 * n + 3) for n in _series_terms(unit)])
    return multiply_add(halvings, math.log(2), ratio * (fraction - tail) - fraction)


def _box_muller(for_radius: Lanes, for_angle: Lanes) -> tuple[Lanes, Lanes]:
    radius, angle = (_exponential(for_radius) * 2).call("sqrt"), for_angle * (2 * math.pi)
    quarters, whole = rounded(angle * (2 / math.pi))
    high = float(np.dtype(f"f{angle.bits // 8}").type(math.pi / 2))
    low = math.pi / 2 - high + math.cos(math.pi / 2)  # the cosine is what `math.pi / 2` itself lacks
    rest = multiply_add(quarters, -low, multiply_add(quarters, -high, angle))
    cosine, sine = (
        polynomial(rest * rest, [(-1) ** n / math.factorial(2 * n + odd) for n in _series_terms(angle)])
        for odd in range(2)
    )
    sine, is_turned = sine * rest, whole << angle.bits - 1 < 0

    def signed(value: Lanes, half_turns: Lanes) -> Lanes:
        return radius * (value.view(whole.scalar) ^ half_turns << angle.bits - 1).view(angle.scalar)

    return signed(cosine.replace(is_turned, sine), whole + 1 >> 1), signed(sine.replace(is_turned, cosine), whole >> 1)
