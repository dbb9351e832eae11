"""Functions of angles, and their inverses."""

import math

import numpy as np

from ...base import T, TensorBase, expect_tensor
from ...support.errors import refusal
from .arithmetic import mul
from .elementary import in_real_floats
from .operands import in_floats
from .recipes import apply, in_place


def sin(input: T, *, out: T | None = None) -> T:
    """The sines of angles in radians."""
    return apply(in_floats, np.sin, out, input)


sin_ = in_place(sin)


def cos(input: T, *, out: T | None = None) -> T:
    """The cosines of angles in radians."""
    return apply(in_floats, np.cos, out, input)


cos_ = in_place(cos)


def tan(input: T, *, out: T | None = None) -> T:
    """The tangents of angles in radians."""
    return apply(in_floats, np.tan, out, input)


tan_ = in_place(tan)


def asin(input: T, *, out: T | None = None) -> T:
    """The angles, in radians, that have these sines."""
    return apply(in_floats, np.arcsin, out, input)


asin_ = in_place(asin)


def acos(input: T, *, out: T | None = None) -> T:
    """The angles, in radians, that have these cosines."""
    return apply(in_floats, np.arccos, out, input)


acos_ = in_place(acos)


def atan(input: T, *, out: T | None = None) -> T:
    """The angles, in radians, that have these tangents."""
    return apply(in_floats, np.arctan, out, input)


atan_ = in_place(atan)


def atan2(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """The angles, from -pi to pi, of the points with x = `other` and y = `input`."""
    return apply(in_real_floats, np.arctan2, out, expect_tensor(input), expect_tensor(other))


def atan2_(self: T, other: TensorBase) -> T:
    """`atan2`, in place."""
    return atan2(self, other, out=self)


def deg2rad(input: T, *, out: T | None = None) -> T:
    """Degrees as radians."""
    if expect_tensor(input)._dtype.is_complex:
        raise refusal(RuntimeError, f"not defined for complex values, got {input._dtype}")
    return mul(input, math.pi / 180, out=out)


deg2rad_ = in_place(deg2rad)

arcsin, arccos, arctan, arctan2 = asin, acos, atan, atan2
arcsin_, arccos_, arctan_, arctan2_ = asin_, acos_, atan_, atan2_
