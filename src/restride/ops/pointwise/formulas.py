"""The pointwise functions that are no single ufunc, or whose ufunc answers differently from PyTorch.

Each gets one-dimensional blocks of one dtype. `out` may be one of the inputs, so only the last step writes it.
"""

import numpy as np

from ...numpy_views import Array

_BEYOND_ANY_EXPONENT = 1 << 12


def add_scaled(start: Array, step: Array, scale: Array, out: Array) -> None:
    """`start + step * scale`. PyTorch fuses the two, and float64 holds a product of float32s just as exactly."""
    product = np.multiply(step, scale, dtype=np.float64 if out.dtype == np.float32 else None)
    np.add(start, product, out=out)


def lerp(start: Array, end: Array, weight: Array, out: Array) -> None:
    """Step from the nearer end, so that the weights 0 and 1 are exact."""
    is_near_start = np.abs(weight) < 0.5
    add_scaled(np.where(is_near_start, start, end), end - start, np.where(is_near_start, weight, weight - 1), out)


def trunc_divide(dividend: Array, divisor: Array, out: Array) -> None:
    if out.dtype.kind == "f":
        np.trunc(dividend / divisor, out=out)
    else:
        np.floor_divide(dividend - np.fmod(dividend, divisor), divisor, out=out)


def float_remainder(dividend: Array, divisor: Array, out: Array) -> None:
    """Unlike in NumPy, a remainder of zero keeps the dividend's sign."""
    rest = np.fmod(dividend, divisor)
    out[...] = np.where((rest != 0) & ((rest < 0) != (divisor < 0)), rest + divisor, rest)


def integer_power(base: Array, exponent: Array, out: Array) -> None:
    """NumPy refuses negative exponents. They truncate to 0, unless the base is 1 or -1."""
    is_negative = exponent < 0
    power = np.power(base, np.where(is_negative, exponent & 1, exponent))
    np.multiply(power, ~is_negative | (np.abs(base) == 1), out=out)


def cube(x: Array, out: Array) -> None:
    np.multiply(x * x, x, out=out)


def inverse_square(x: Array, out: Array) -> None:
    np.reciprocal(x * x, out=out)


def rsqrt(x: Array, out: Array) -> None:
    np.reciprocal(np.sqrt(x), out=out)


def sigmoid(x: Array, out: Array) -> None:
    np.reciprocal(1 + np.exp(-x), out=out)


def sign(x: Array, out: Array) -> None:
    """Unlike in NumPy, the sign of NaN is 0."""
    np.subtract(x > 0, x < 0, out=out, dtype=np.int8, casting="unsafe")


def ldexp(x: Array, exponent: Array, out: Array) -> None:
    np.ldexp(x, exponent.clip(-_BEYOND_ANY_EXPONENT, _BEYOND_ANY_EXPONENT).astype(np.intc), out=out)


def polar(length: Array, angle: Array, out: Array) -> None:
    out.real, out.imag = length * np.cos(angle), length * np.sin(angle)


def at_least(x: Array, bound: Array, out: Array) -> None:
    """The bound comes first, because on a tie of 0.0 and -0.0 NumPy takes the second and PyTorch takes `x`."""
    np.maximum(bound, x, out=out)


def at_most(x: Array, bound: Array, out: Array) -> None:
    np.minimum(bound, x, out=out)
