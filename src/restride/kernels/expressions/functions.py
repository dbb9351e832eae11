"""The elementary functions in float32, where NumPy's loops are several times slower and cannot be fused.

Each reduces its argument to a short interval, and there evaluates a polynomial: in float32 one fitted for least
relative error, or in float64 the plain series. Arguments that this does not suit are rare, and go to the C library.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..cpu import cpu_features
from ..number_formats import FLOAT32, FLOAT64, Format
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
_ATAN_TAIL = (
    -0.333331525,
    0.199937731,
    -0.142110527,
    0.106659934,
    -0.0755218938,
    0.0432115644,
    -0.0163677428,
    0.00292064599,
)
"""(atan(x) - x) / x**3 as a polynomial in x**2, for |x| <= 1."""
_ERF_TAIL = 0.128379166, -0.37612626, 0.112836003, -0.0268544443, 0.00518953474, -0.000802083756, 7.88910693e-05
"""(erf(x) - x) / x as a polynomial in x**2, for |x| <= 1."""
_LOG_ERFC = -1.84960556, -2.6389668, -0.84311831, -0.0415006876, 0.00989089254, -0.00182616443, 0.000185574419
"""log(erfc(1 + t)), for t from 0 to _ERF_LIMIT - 1."""
_ERF_LIMIT = 4  # beyond it, erf rounds to 1

_SINE_SERIES = [(-1) ** n / math.factorial(2 * n + 1) for n in range(7)]
_EXP_SERIES = [1 / math.factorial(n) for n in range(10)]
_ARTANH_SERIES = [1 / (2 * n + 1) for n in range(7)]

_LARGEST_ANGLE = 2.0**20  # so that a count of half turns, times the first 32 bits of pi, is exact
_PI_HIGH = math.floor(math.pi * 2**30) / 2**30
_PI_LOW = math.pi - _PI_HIGH + math.sin(math.pi)  # the sine is what `math.pi` itself lacks
_LARGEST_EXACT_QUOTIENT = 2.0 ** (FLOAT64.mantissa - FLOAT32.mantissa)
_EXP_RANGE = -104.0, 89.0  # beyond it, every result is 0 or infinite
_ROOT_HALF_BITS = int(np.float32(math.sqrt(0.5)).view(np.int32))
_EXPONENT_BITS = 9  # of a power of two, sign included; a constant with as many zeros at its end multiplies it exactly


def exp(x: Lanes) -> Lanes:
    x = x.clamp(*_EXP_RANGE)
    power, whole = rounded(x * (1 / math.log(2)))
    high, low = _split(math.log(2), _EXPONENT_BITS)
    rest = multiply_add(power, -low, multiply_add(power, -high, x))
    near_one = multiply_add(rest * rest, polynomial(rest, _EXP_TAIL), rest) + 1
    half = whole.signed_shift(1)  # two factors, because one could not be subnormal or huge
    return near_one * _power_of_two(half) * _power_of_two(whole - half)


def logarithm(x: Lanes, base: float) -> Lanes:
    def of_any() -> Lanes:
        special = x.replace(x < 0, math.nan).replace(x.equals(0), -math.inf)
        return _logarithm(*_power_and_fraction(x), base).replace(~((x > 0) & (x < math.inf)), special)

    first_normal = 1 << FLOAT32.mantissa
    is_special = (x.view("i32") + first_normal) < 2 * first_normal  # what is not finite wraps below, or to near 0
    return _logarithm(*_of_normal(x), base).rarely_replace(is_special, of_any)


def _logarithm(power: Lanes, fraction: Lanes, base: float) -> Lanes:
    tail = fraction * fraction * polynomial(fraction, _LOG_TAIL)
    # The smallest terms come first, and each constant comes in two parts, so that powers of the base are exact.
    (unit, unit_low), (two, two_low) = _split(1 / math.log(base), 0), _split(math.log(2, base), _EXPONENT_BITS)
    result = tail * unit
    for term, factor in (fraction, unit_low), (power, two_low), (fraction, unit), (power, two):
        result = multiply_add(term, factor, result) if factor else result
    return result


def power(x: Lanes, y: Lanes) -> Lanes:
    twos, fraction = (part.to("f64") for part in _power_and_fraction(x))
    ratio = fraction / (fraction + 2)
    logarithm = multiply_add(ratio * (2 / math.log(2)), polynomial(ratio * ratio, _ARTANH_SERIES), twos)
    exponent = (logarithm * y.to("f64")).clamp(-2 * FLOAT32.bias, 2 * FLOAT32.bias)
    nearest, whole = rounded(exponent)
    result = (polynomial((exponent - nearest) * math.log(2), _EXP_SERIES) * _power_of_two(whole)).to("f32")
    is_zero = x.view("i32").equals(0) & (y > 0)  # too common in images to be left to the library
    is_plain = (x > 0) & (x < math.inf) & (y.call("fabs") < math.inf)
    return result.replace(is_zero, 0).rarely_replace(~(is_plain | is_zero), lambda: x.call("pow", y))


def sine(x: Lanes, is_cosine: bool) -> Lanes:
    """sin(n * pi + r) and cos((n - 1/2) * pi + r) are both sin(r), with the sign changed if n is odd."""
    wide = x.to("f64")
    turns, whole = rounded(multiply_add(wide, 1 / math.pi, 0.5 * is_cosine))
    turns = turns - 0.5 if is_cosine else turns
    rest = multiply_add(turns, -_PI_LOW, multiply_add(turns, -_PI_HIGH, wide))
    result = ((rest * polynomial(rest * rest, _SINE_SERIES)).view("i64") ^ whole << 63).view("f64").to("f32")
    return result.rarely_replace(x.call("fabs") > _LARGEST_ANGLE, lambda: x.call("cos" if is_cosine else "sin"))


def angle(y: Lanes, x: Lanes) -> Lanes:
    """`atan2`, from the first eighth of the circle and its mirror images."""
    height, width = y.call("fabs"), x.call("fabs")
    is_steep, is_left = height > width, x.view("i32") < 0
    slope = height.replace(is_steep, width) / width.replace(is_steep, height)
    slope = slope.replace(height.equals(width), x.like(0).replace(height > 0, 1))  # two zeros, or two infinities
    result = multiply_add(slope * slope * slope, polynomial(slope * slope, _ATAN_TAIL), slope)
    for is_mirrored, mirror in (is_steep, math.pi / 2), (is_left, math.pi):
        high, low = _split(mirror, 0)
        result = result.replace(is_mirrored, x.like(high) - (result - low))
    return result.call("copysign", y)


def length(x: Lanes, y: Lanes) -> Lanes:
    """`hypot`. In float64 the squares are exact. An infinite side wins over NaN."""
    a, b = x.to("f64"), y.to("f64")
    is_infinite = x.call("fabs").equals(math.inf) | y.call("fabs").equals(math.inf)
    return (a * a + b * b).call("sqrt").to("f32").replace(is_infinite, math.inf)


def fmod(x: Lanes, y: Lanes) -> Lanes:
    """It is exact: float64 has room for a float32 times a whole quotient that is not too large."""
    dividend, divisor = x.to("f64"), y.to("f64")
    quotient = (dividend / divisor).call("trunc")
    result = (dividend - quotient * divisor).to("f32").call("copysign", x)
    is_plain = (quotient.to("f32").call("fabs") < _LARGEST_EXACT_QUOTIENT) & (y.call("fabs") < math.inf)
    return result.rarely_replace(~is_plain, lambda: x.fmod(y))


def _power_and_fraction(x: Lanes) -> tuple[Lanes, Lanes]:
    """A positive `x` as `2**power * (1 + fraction)`, with `1 + fraction` between sqrt(1/2) and sqrt(2)."""
    is_tiny = x < FLOAT32.smallest_normal
    power, fraction = _of_normal(x.replace(is_tiny, x * 2.0**FLOAT32.mantissa))
    return power - x.like(0).replace(is_tiny, FLOAT32.mantissa), fraction


def _of_normal(x: Lanes) -> tuple[Lanes, Lanes]:
    shifted = x.view("i32") - _ROOT_HALF_BITS
    fraction = ((shifted & (1 << FLOAT32.mantissa) - 1) + _ROOT_HALF_BITS).view("f32") - 1
    return shifted.signed_shift(FLOAT32.mantissa).to("f32"), fraction


def rounded(x: Lanes) -> tuple[Lanes, Lanes]:
    """The nearest integer, as a float and as an integer. Adding a large constant leaves it in the low bits."""
    large, integers = x.like(1.5 * 2 ** float_format(x).mantissa), f"i{x.bits}"
    return x + large - large, (x + large).view(integers) - large.view(integers)


def float_format(x: Lanes) -> Format:
    return FLOAT64 if x.bits == 64 else FLOAT32


def tanh(x: Lanes) -> Lanes:
    size, square = x.call("fabs"), x * x
    near_zero = multiply_add(size * square, polynomial(square, _TANH_TAIL), size)
    elsewhere = x.like(1) - x.like(2) / (exp(size + size) + 1)
    return elsewhere.replace(size < _TANH_LIMIT, near_zero).call("copysign", x)


def erf(x: Lanes) -> Lanes:
    size = x.call("fabs").clamp(0, _ERF_LIMIT)
    near_zero = multiply_add(size, polynomial(size * size, _ERF_TAIL), size)
    elsewhere = x.like(1) - exp(polynomial(size - 1, _LOG_ERFC))
    return elsewhere.replace(size < 1, near_zero).call("copysign", x)


def _split(constant: float, spare_bits: int) -> tuple[float, float]:
    """A float32 that ends in so many zero bits, and what it lacks of `constant`."""
    high = float((np.float32(constant).view(np.int32) >> spare_bits << spare_bits).view(np.float32))
    return high, constant - high


def multiply_add(a: Lanes, b: Lanes | float, c: Lanes | float) -> Lanes:
    """`a * b + c`, rounded once. Without the instruction, float64 holds a product of float32s exactly."""
    if not cpu_features().isdisjoint({"fma", "aarch64", "arm64"}):
        return a.call("fma", b, c)
    return (a.to("f64") * a.like(b).to("f64") + a.like(c).to("f64")).to(a.scalar)


def polynomial(x: Lanes, coefficients: Sequence[Lanes | float]) -> Lanes:
    """Estrin's scheme, lowest coefficient first. Its chains of dependent steps are shorter than Horner's."""
    if len(coefficients) == 1:
        return x.like(coefficients[0])
    pairs = [multiply_add(x, high, low) for low, high in zip(coefficients[::2], coefficients[1::2])]
    return polynomial(x * x, [*pairs, *coefficients[2 * len(pairs) :]])


def _power_of_two(exponent: Lanes) -> Lanes:
    format = float_format(exponent)
    return (exponent + format.bias << format.mantissa).view(f"f{format.bits}")
