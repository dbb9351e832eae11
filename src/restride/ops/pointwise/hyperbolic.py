"""The hyperbolic functions, and their inverses."""

import numpy as np

from ...base import T
from .operands import in_floats
from .recipes import apply, in_place


def sinh(input: T, *, out: T | None = None) -> T:
    """The hyperbolic sines."""
    return apply(in_floats, np.sinh, out, input)


sinh_ = in_place(sinh)


def cosh(input: T, *, out: T | None = None) -> T:
    """The hyperbolic cosines."""
    return apply(in_floats, np.cosh, out, input)


cosh_ = in_place(cosh)


def tanh(input: T, *, out: T | None = None) -> T:
    """The hyperbolic tangents."""
    return apply(in_floats, np.tanh, out, input)


tanh_ = in_place(tanh)


def asinh(input: T, *, out: T | None = None) -> T:
    """The inverse of `sinh`."""
    return apply(in_floats, np.arcsinh, out, input)


asinh_ = in_place(asinh)


def acosh(input: T, *, out: T | None = None) -> T:
    """The inverse of `cosh`."""
    return apply(in_floats, np.arccosh, out, input)


acosh_ = in_place(acosh)


def atanh(input: T, *, out: T | None = None) -> T:
    """The inverse of `tanh`."""
    return apply(in_floats, np.arctanh, out, input)


atanh_ = in_place(atanh)

arcsinh, arccosh, arctanh = asinh, acosh, atanh
arcsinh_, arccosh_, arctanh_ = asinh_, acosh_, atanh_
