"""Comparisons, and tests for special values."""

from collections.abc import Callable

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor, is_complex, layout_of
from ...support.errors import refusal
from ..rules.out import deliver_exactly
from ..rules.promotion import COMPLEX
from . import wide_integers
from .logic import logical_and
from .operands import Formula, Operand, Operands, Outcome, as_truth
from .recipes import apply, holds_everywhere


def eq(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input == other`."""
    return apply(comparison, np.equal, out, input, other)


def eq_(self: T, other: Operand) -> T:
    """`eq`, in place."""
    return eq(self, other, out=self)


def ne(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input != other`."""
    return apply(comparison, np.not_equal, out, input, other)


def ne_(self: T, other: Operand) -> T:
    """`ne`, in place."""
    return ne(self, other, out=self)


def lt(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input < other`."""
    return apply(ordering, np.less, out, input, other)


def lt_(self: T, other: Operand) -> T:
    """`lt`, in place."""
    return lt(self, other, out=self)


def le(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input <= other`."""
    return apply(ordering, np.less_equal, out, input, other)


def le_(self: T, other: Operand) -> T:
    """`le`, in place."""
    return le(self, other, out=self)


def gt(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input > other`."""
    return apply(ordering, np.greater, out, input, other)


def gt_(self: T, other: Operand) -> T:
    """`gt`, in place."""
    return gt(self, other, out=self)


def ge(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input >= other`."""
    return apply(ordering, np.greater_equal, out, input, other)


def ge_(self: T, other: Operand) -> T:
    """`ge`, in place."""
    return ge(self, other, out=self)


def isnan(input: T) -> T:
    """Where `input` is NaN."""
    return apply(as_truth, np.isnan, None, input)


def isinf(input: T) -> T:
    """Where `input` is infinite."""
    return apply(as_truth, np.isinf, None, input)


def isposinf(input: T, *, out: T | None = None) -> T:
    """Where a real `input` is positive infinity."""
    return _is_infinity(input, gt, out)


def isneginf(input: T, *, out: T | None = None) -> T:
    """Where a real `input` is negative infinity."""
    return _is_infinity(input, lt, out)


def _is_infinity(input: T, side: Callable[[T, int], T], out: T | None) -> T:
    if is_complex(input):
        raise refusal(RuntimeError, f"expected a real dtype, got {input._dtype}")
    return deliver_exactly(logical_and(isinf(input), side(input, 0)), out)


def isfinite(input: T) -> T:
    """Where `input` is neither infinite nor NaN."""
    return apply(as_truth, np.isfinite, None, input)


def isclose(input: T, other: TensorBase, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> T:
    """Where the two are equal, or `abs(input - other) <= atol + rtol * abs(other)` with a finite difference."""
    return apply(
        _closeness,
        _terms_of_closeness(input, other, rtol, atol, equal_nan),
        None,
        input,
        other,
        float(rtol),
        float(atol),
    )


def allclose(
    input: TensorBase, other: TensorBase, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    return holds_everywhere(
        _closeness, _terms_of_closeness(input, other, rtol, atol, equal_nan), input, other, float(rtol), float(atol)
    )


def equal(input: TensorBase, other: TensorBase) -> bool:
    """Whether two tensors have the same shape and equal elements."""
    return layout_of(input).shape == layout_of(other).shape and holds_everywhere(as_truth, np.equal, input, other)


def comparison(operands: Operands, formula: Formula) -> Outcome:
    return as_truth(operands.unwrapped(wide_integers.compare), formula)


def ordering(operands: Operands, formula: Formula) -> Outcome:
    return comparison(operands.refusing(COMPLEX), formula)


def _terms_of_closeness(
    input: TensorBase, other: TensorBase, rtol: float, atol: float, equal_nan: bool
) -> tuple[bool, bool]:
    """Whether there is any tolerance, and whether NaN equals NaN."""
    if expect_tensor(input)._dtype is not expect_tensor(other)._dtype:
        raise refusal(RuntimeError, f"both tensors must have one dtype, got {input._dtype} and {other._dtype}")
    if not (rtol >= 0 and atol >= 0):
        raise refusal(RuntimeError, f"rtol and atol must be at least 0, got {rtol} and {atol}")
    return bool(rtol or atol), bool(equal_nan)


def _closeness(operands: Operands, terms: tuple[bool, bool]) -> Outcome:
    """PyTorch composes it of tensor operations, so each step is rounded."""
    (has_tolerance, equal_nan), layout = terms, operands.meeting_in(operands.given[0].dtype).result_layout()
    actual, expected = operands.value(0), operands.value(1)
    close = actual.equals(expected)
    if equal_nan:
        close |= np.isnan(actual) & np.isnan(expected)
    if has_tolerance:
        rounded = operands.as_floats().leaving_unrounded(2).rounded
        actual, expected, rtol, atol = map(operands.value, range(4))
        error = np.absolute(rounded(actual - expected))
        allowed = rounded(np.absolute(rounded(expected * rtol)) + atol.parts[0]).parts[0]
        close |= np.isfinite(error) & (error <= allowed)
    return Outcome(close, dtypes.bool, layout, casts=True)


not_equal, not_equal_ = ne, ne_
less, less_ = lt, lt_
less_equal, less_equal_ = le, le_
greater, greater_ = gt, gt_
greater_equal, greater_equal_ = ge, ge_
