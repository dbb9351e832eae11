"""The pointwise functions that are no single ufunc, or whose ufunc answers differently from PyTorch."""

from typing import Any

import numpy as np

from ...kernels.expressions.nodes import Node, constant, from_parts, operation, where
from ...kernels.number_formats import BOOL, INT32, Format

_BEYOND_ANY_EXPONENT = 1 << 12


def _is_float(x: Node) -> bool:
    return x.format.kind == "float"


def add_scaled(start: Node, step: Node, scale: Node) -> Node:
    """`start + step * scale`, which PyTorch rounds once."""
    return operation("multiply_add", step, scale, start) if _is_float(start) else start + step * scale


def lerp(start: Node, end: Node, weight: Node) -> Node:
    """Step from the nearer end, so that the weights 0 and 1 are exact."""
    is_near_start = np.absolute(weight) < 0.5
    return add_scaled(where(is_near_start, start, end), end - start, where(is_near_start, weight, weight - 1))


def trunc_divide(dividend: Node, divisor: Node) -> Any:
    return np.trunc(dividend / divisor) if _is_float(dividend) else operation("quotient", dividend, divisor)


def remainder(dividend: Node, divisor: Node) -> Any:
    """Unlike in NumPy, a remainder of zero keeps the dividend's sign."""
    if not _is_float(dividend):
        return operation("remainder", dividend, divisor)
    rest = operation("fmod", dividend, divisor)
    return where(_lies_across_zero(rest, divisor), rest + divisor, rest)


def floor_divide(dividend: Node, divisor: Node) -> Node:
    """For floats, as in Python: the quotient that goes with the exact remainder, and not the rounded one's floor."""
    if not _is_float(dividend):
        return operation("floor_divide", dividend, divisor)
    rest = operation("fmod", dividend, divisor)
    quotient = (dividend - rest) / divisor - _lies_across_zero(rest, divisor).to(rest.format)
    whole = np.floor(quotient)
    plain = dividend / divisor
    whole = where(quotient.equals(0), plain * 0, where(quotient - whole > 0.5, whole + 1, whole))
    return where(divisor.equals(0), plain, whole)


def _lies_across_zero(rest: Node, divisor: Node) -> Node:
    return rest.differs(0) & ((rest < 0) ^ (divisor < 0))


def power(base: Node, exponent: Node) -> Any:
    """NumPy refuses negative exponents of integers. They truncate to 0, unless the base is 1 or -1."""
    if base.format.kind == "bool":  # only False ** True is 0
        return base >= exponent
    if base.format.kind != "int":
        return operation("power", base, exponent)
    is_negative = exponent < 0
    return where(
        is_negative & np.absolute(base).differs(1),
        0,
        operation("power", base, where(is_negative, exponent & 1, exponent)),
    )


def square(x: Node) -> Any:
    return np.square(x) if x.format.kind == "complex" else x * x


def reciprocal(x: Node) -> Any:
    return constant(1, x.format) / x if _is_float(x) else np.reciprocal(x)


def rsqrt(x: Node) -> Any:
    return reciprocal(np.sqrt(x))


def sigmoid(x: Node) -> Any:
    return reciprocal(np.exp(-x) + 1)


def sign(x: Node) -> Node:
    """Unlike in NumPy, the sign of NaN is 0."""
    return x if x.format == BOOL else (x > 0).to(x.format) - (x < 0).to(x.format)


def signbit(x: Node) -> Node:
    return (x.view(Format("int", x.format.bits)) if _is_float(x) else x) < 0


def conj(x: Node) -> Node:
    real, imaginary = x.parts
    return from_parts(real, -imaginary)


def relu(x: Node) -> Any:
    return at_least(x, 0)


def nan_to_num(x: Node, *stand_ins: Node) -> Node:
    if not x.format.is_inexact:
        return x
    nan, above, below = (stand_in.parts[0] for stand_in in stand_ins)
    return from_parts(
        *(where(np.isfinite(part), part, where(np.isnan(part), nan, where(part > 0, above, below))) for part in x.parts)
    )


def addcmul(start: Node, first: Node, second: Node, scale: Node) -> Node:
    return add_scaled(start, scale * first, second)


def ldexp(x: Node, exponent: Node) -> Any:
    return operation("ldexp", x, between(exponent, -_BEYOND_ANY_EXPONENT, _BEYOND_ANY_EXPONENT).to(INT32))


def polar(length: Node, angle: Node) -> Node:
    return from_parts(length * np.cos(angle), length * np.sin(angle))


def at_least(x: Node, bound: Node | float) -> Any:
    """The bound comes first, because on a tie of 0.0 and -0.0 `maximum` takes the second and PyTorch takes `x`."""
    return operation("maximum", bound, x)


def at_most(x: Node, bound: Node | float) -> Any:
    return operation("minimum", bound, x)


def fmin(a: Node, b: Node) -> Node:
    return where((b < a) | np.isnan(a), b, a)


def fmax(a: Node, b: Node) -> Node:
    return where((b > a) | np.isnan(a), b, a)


def between(x: Node, low: Node | float, high: Node | float) -> Any:
    return at_most(at_least(x, low), high)


def round_to_multiple(x: Node, power_of_ten: Node) -> Any:
    return where(np.isinf(power_of_ten), where(np.isinf(x), x, x * 0), np.rint(x / power_of_ten) * power_of_ten)


def round_to_fraction(x: Node, power_of_ten: Node) -> Any:
    """A number whose product overflows has no digits that far down."""
    scaled = x * power_of_ten
    return where(np.isfinite(scaled), np.rint(scaled) / power_of_ten, x)
