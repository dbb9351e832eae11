"""`exp`, the logarithms and `tanh` in float32, which are common in data handling and slow in NumPy without AVX-512.

Each reduces its argument to a short interval and there evaluates a polynomial, fitted for least relative error.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..number_formats import FLOAT32
from ..simd import Lanes

_EXP_TAIL = 0.49999994, 0.166665211, 0.041668389, 0.00836871564, 0.00138146023
"""(exp(r) - 1 - r) / r**2, for |r| <= log(2) / 2."""
_LOG_TAIL = (
    -0.499999881,
    0.333333254,
    -0.250015825,
    0.200019762,
    -0.166090772,
    0.141817793,
    -0.132429764,
    0.129046902,
    -0.0762210935,
)
"""(log(1 + f) - f) / f**2, for 1 + f between sqrt(1/2) and sqrt(2)."""
_TANH_TAIL = -0.333332837, 0.133314908, -0.0537434965, 0.0206505861, -0.0057170447
"""(tanh(x) - x) / x**3 as a polynomial in x**2, for |x| <= _TANH_LIMIT."""
_TANH_LIMIT = 0.625

_EXP_RANGE = -104.0, 89.0  # beyond it, every result is 0 or infinite
_ROUNDER = 1.5 * 2**FLOAT32.mantissa  # adding it rounds to an integer, which then lies in the low bits
_ROOT_HALF_BITS = int(np.float32(math.sqrt(0.5)).view(np.int32))
_SMALLEST_NORMAL = 2.0 ** (1 - FLOAT32.bias)
_EXPONENT_BITS = 9  # of a power of two, sign included; a constant with as many zeros at its end multiplies it exactly


def exp(x: Lanes) -> Lanes:
    x = x.clamp(*_EXP_RANGE)
    rounded = _multiply_add(x, 1 / math.log(2), _ROUNDER)
    power, high, low = rounded - _ROUNDER, *_split(math.log(2), _EXPONENT_BITS)
    rest = _multiply_add(power, -low, _multiply_add(power, -high, x))
    near_one = _multiply_add(rest * rest, _polynomial(rest, _EXP_TAIL), rest) + 1
    whole = rounded.view("i32") - x.like(_ROUNDER).view("i32")
    half = whole.signed_shift(1)  # two factors, because one could not be subnormal or huge
    return near_one * _power_of_two(half) * _power_of_two(whole - half)


def logarithm(x: Lanes, base: float) -> Lanes:
    is_tiny = x < _SMALLEST_NORMAL
    shifted = x.replace(is_tiny, x * 2.0**FLOAT32.mantissa).view("i32") - _ROOT_HALF_BITS
    power = shifted.signed_shift(FLOAT32.mantissa).to("f32") - x.like(0).replace(is_tiny, FLOAT32.mantissa)
    fraction = ((shifted & (1 << FLOAT32.mantissa) - 1) + _ROOT_HALF_BITS).view("f32") - 1
    tail = fraction * fraction * _polynomial(fraction, _LOG_TAIL)
    # The smallest terms come first, and each constant comes in two parts, so that powers of the base are exact.
    (unit, unit_low), (two, two_low) = _split(1 / math.log(base), 0), _split(math.log(2, base), _EXPONENT_BITS)
    result = tail * unit
    for term, factor in (fraction, unit_low), (power, two_low), (fraction, unit), (power, two):
        result = _multiply_add(term, factor, result) if factor else result
    return result.replace(~((x > 0) & (x < math.inf)), x.replace(x < 0, math.nan).replace(x.equals(0), -math.inf))


def tanh(x: Lanes) -> Lanes:
    size, square = x.call("fabs"), x * x
    near_zero = _multiply_add(size * square, _polynomial(square, _TANH_TAIL), size)
    elsewhere = x.like(1) - x.like(2) / (exp(size + size) + 1)
    return elsewhere.replace(size < _TANH_LIMIT, near_zero).call("copysign", x)


def _split(constant: float, spare_bits: int) -> tuple[float, float]:
    """A float32 that ends in so many zero bits, and what it lacks of `constant`."""
    high = float((np.float32(constant).view(np.int32) >> spare_bits << spare_bits).view(np.float32))
    return high, constant - high


def _multiply_add(a: Lanes, b: Lanes | float, c: Lanes | float) -> Lanes:
    return a.call("fmuladd", b, c)


def _polynomial(x: Lanes, coefficients: Sequence[Lanes | float]) -> Lanes:
    """Estrin's scheme, lowest coefficient first. Its chains of dependent steps are shorter than Horner's."""
    if len(coefficients) == 1:
        return x.like(coefficients[0])
    pairs = [_multiply_add(x, high, low) for low, high in zip(coefficients[::2], coefficients[1::2])]
    return _polynomial(x * x, [*pairs, *coefficients[2 * len(pairs) :]])


def _power_of_two(exponent: Lanes) -> Lanes:
    return (exponent + FLOAT32.bias << FLOAT32.mantissa).view("f32")
