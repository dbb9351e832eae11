"""Functions of angles, and their inverses."""

import math

import numpy as np

from ...base import T, TensorBase, expect_tensor
from ...support.errors import refusal
from ..rules.promotion import COMPLEX
from .arithmetic import mul
from .elementary import in_real_floats
from .operands import Formula, Operands, Outcome, in_floats, of_inexact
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
    return mul(_real(input), math.pi / 180, out=out)


deg2rad_ = in_place(deg2rad)


def rad2deg(input: T, *, out: T | None = None) -> T:
    """Radians as degrees."""
    return mul(_real(input), 180 / math.pi, out=out)


rad2deg_ = in_place(rad2deg)


def _real(angles: T) -> T:
    if expect_tensor(angles)._dtype.is_complex:
        raise refusal(RuntimeError, f"not defined for complex values, got {angles._dtype}")
    return angles


def hypot(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """`sqrt(input**2 + other**2)`, which never overflows on the way."""
    return apply(_of_sides, np.hypot, out, expect_tensor(input), expect_tensor(other))


def hypot_(self: T, other: TensorBase) -> T:
    """`hypot`, in place."""
    return hypot(self, other, out=self)


def _of_sides(operands: Operands, formula: Formula) -> Outcome:
    return of_inexact(operands.refusing(COMPLEX), formula)


arcsin, arccos, arctan, arctan2 = asin, acos, atan, atan2
arcsin_, arccos_, arctan_, arctan2_ = asin_, acos_, atan_, atan2_
