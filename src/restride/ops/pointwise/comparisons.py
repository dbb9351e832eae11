"""Comparisons, and tests for special values."""

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor, layout_of
from ...errors import refusal
from ...numpy_views import as_array
from ..movement.copies import cast
from ..rules.promotion import COMPLEX
from .arithmetic import add, mul, sub
from .elementary import abs
from .logic import logical_and, logical_or_
from .operands import Operand, Operands


def eq(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input == other`."""
    return Operands(input, other).run(np.equal, out, dtypes.bool)


def eq_(self: T, other: Operand) -> T:
    """`eq`, in place."""
    return eq(self, other, out=self)


def ne(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input != other`."""
    return Operands(input, other).run(np.not_equal, out, dtypes.bool)


def ne_(self: T, other: Operand) -> T:
    """`ne`, in place."""
    return ne(self, other, out=self)


def lt(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input < other`."""
    return Operands(input, other).refusing(COMPLEX).run(np.less, out, dtypes.bool)


def lt_(self: T, other: Operand) -> T:
    """`lt`, in place."""
    return lt(self, other, out=self)


def le(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input <= other`."""
    return Operands(input, other).refusing(COMPLEX).run(np.less_equal, out, dtypes.bool)


def le_(self: T, other: Operand) -> T:
    """`le`, in place."""
    return le(self, other, out=self)


def gt(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input > other`."""
    return Operands(input, other).refusing(COMPLEX).run(np.greater, out, dtypes.bool)


def gt_(self: T, other: Operand) -> T:
    """`gt`, in place."""
    return gt(self, other, out=self)


def ge(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input >= other`."""
    return Operands(input, other).refusing(COMPLEX).run(np.greater_equal, out, dtypes.bool)


def ge_(self: T, other: Operand) -> T:
    """`ge`, in place."""
    return ge(self, other, out=self)


def isnan(input: T) -> T:
    """Where `input` is NaN."""
    return Operands(input).run(np.isnan, None, dtypes.bool)


def isinf(input: T) -> T:
    """Where `input` is infinite."""
    return Operands(input).run(np.isinf, None, dtypes.bool)


def isfinite(input: T) -> T:
    """Where `input` is neither infinite nor NaN."""
    return Operands(input).run(np.isfinite, None, dtypes.bool)


def isclose(input: T, other: T, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> T:
    """Where the two are equal, or `abs(input - other) <= atol + rtol * abs(other)` with a finite difference."""
    if expect_tensor(input)._dtype is not expect_tensor(other)._dtype:
        raise refusal(RuntimeError, f"both tensors must have one dtype, got {input._dtype} and {other._dtype}")
    if not (rtol >= 0 and atol >= 0):
        raise refusal(RuntimeError, f"rtol and atol must be at least 0, got {rtol} and {atol}")
    operands = Operands(input, other)
    close = operands.run(np.equal, None, dtypes.bool)
    if equal_nan:
        logical_or_(close, logical_and(isnan(input), isnan(other)))
    if rtol or atol:
        dtype = operands.as_floats().dtype
        actual, expected = cast(input, dtype), cast(other, dtype)
        error, allowed = abs(sub(actual, expected)), add(abs(mul(expected, rtol)), atol)
        logical_or_(close, logical_and(isfinite(error), le(error, allowed)))
    return close


def allclose(input: T, other: T, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(as_array(isclose(input, other, rtol, atol, equal_nan)).all())


def equal(input: TensorBase, other: TensorBase) -> bool:
    """Whether two tensors have the same shape and equal elements."""
    return layout_of(input).shape == layout_of(other).shape and bool(as_array(eq(input, other)).all())


not_equal, not_equal_ = ne, ne_
less, less_ = lt, lt_
less_equal, less_equal_ = le, le_
greater, greater_ = gt, gt_
greater_equal, greater_equal_ = ge, ge_
