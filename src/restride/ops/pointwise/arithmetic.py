"""Sums, products and quotients."""

from typing import Any, Literal, overload

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor
from ...support.errors import refusal
from ..rules.promotion import BOOL, COMPLEX, INTEGER, category
from ..rules.scalars import Number, Scalar, as_number
from ..values.numpy_arithmetic import NARROW_FLOATS
from ..values.python_values import item
from . import formulas, wide_integers
from .operands import Foreign, Formula, Operand, Operands, Outcome, plainly
from .recipes import apply

Rounding = Literal["trunc", "floor"]


@overload
def add(input: T, other: Operand, *, alpha: Scalar = 1, out: T | None = None) -> T: ...
@overload
def add(input: Foreign, other: T, *, alpha: Scalar = 1, out: T | None = None) -> T: ...
def add(input: Operand, other: Operand, *, alpha: Scalar = 1, out: T | None = None) -> T:
    """`input + alpha * other`. A number or a 0-d tensor does not widen a result of its own kind.

    >>> pixels = restride.tensor([250, 5], dtype=restride.uint8)
    >>> (pixels + 10).tolist(), (pixels + 0.5).dtype
    ([4, 15], restride.float32)
    """
    if type(alpha) is int and alpha == 1:
        return apply(plainly, np.add, out, input, other)
    return apply(_scaled_sum, formulas.add_scaled, out, input, other, _as_alpha(alpha))


def add_(self: T, other: Operand, *, alpha: Scalar = 1) -> T:
    """`add`, in place."""
    return add(self, other, alpha=alpha, out=self)


@overload
def sub(input: T, other: Operand, *, alpha: Scalar = 1, out: T | None = None) -> T: ...
@overload
def sub(input: Foreign, other: T, *, alpha: Scalar = 1, out: T | None = None) -> T: ...
def sub(input: Operand, other: Operand, *, alpha: Scalar = 1, out: T | None = None) -> T:
    """`input - alpha * other`."""
    if type(alpha) is int and alpha == 1:
        return apply(difference, np.subtract, out, input, other)
    scale = _as_alpha(alpha)
    return apply(difference, formulas.add_scaled, out, input, other, scale if isinstance(scale, bool) else -scale)


def sub_(self: T, other: Operand, *, alpha: Scalar = 1) -> T:
    """`sub`, in place."""
    return sub(self, other, alpha=alpha, out=self)


def _as_alpha(alpha: Any) -> Number:
    return as_number(item(alpha) if isinstance(alpha, TensorBase) else alpha)


def difference(operands: Operands, formula: Formula) -> Outcome:
    if any(operand.dtype is dtypes.bool for operand in operands.given[:2]):
        raise refusal(
            RuntimeError, "a bool cannot take part in a subtraction; use ~ to invert a mask, or ^ to compare two"
        )
    return operands.run(formula) if len(operands.given) == 2 else _scaled_sum(operands, formula)


def _scaled_sum(operands: Operands, formula: Formula) -> Outcome:
    *terms, alpha = operands.given
    dtype, kind = operands.promoted(terms), category(alpha.dtype)
    if kind > max(category(dtype), INTEGER) or (kind is BOOL and dtype is not dtypes.bool):
        raise refusal(RuntimeError, f"a result of {dtype} takes no {kind.name.lower()} alpha")
    return operands.meeting_in(dtype).fitting(2).run(formula)


@overload
def mul(input: T, other: Operand, *, out: T | None = None) -> T: ...
@overload
def mul(input: Foreign, other: T, *, out: T | None = None) -> T: ...
def mul(input: Operand, other: Operand, *, out: T | None = None) -> T:
    """`input * other`."""
    return apply(scaling, np.multiply, out, input, other)


def mul_(self: T, other: Operand) -> T:
    """`mul`, in place."""
    return mul(self, other, out=self)


@overload
def div(input: T, other: Operand, *, rounding_mode: Rounding | None = None, out: T | None = None) -> T: ...
@overload
def div(input: Foreign, other: T, *, rounding_mode: Rounding | None = None, out: T | None = None) -> T: ...
def div(input: Operand, other: Operand, *, rounding_mode: Rounding | None = None, out: T | None = None) -> T:
    """`input / other`. With a `rounding_mode` of "trunc" or "floor" it is rounded so, and integers stay integers.

    >>> [restride.tensor(-7).div(2, rounding_mode=mode).item() for mode in (None, "trunc", "floor")]
    [-3.5, -3, -4]
    """
    if rounding_mode is None:
        return apply(true_quotient, np.true_divide, out, input, other)
    if rounding_mode not in ("trunc", "floor"):
        error = RuntimeError if isinstance(rounding_mode, str) else TypeError
        raise refusal(error, f"rounding_mode must be None, 'trunc' or 'floor', got {rounding_mode!r}")
    return apply(
        whole_quotient, formulas.floor_divide if rounding_mode == "floor" else formulas.trunc_divide, out, input, other
    )


def div_(self: T, other: Operand, *, rounding_mode: Rounding | None = None) -> T:
    """`div`, in place."""
    return div(self, other, rounding_mode=rounding_mode, out=self)


@overload
def true_divide(input: T, other: Operand, *, out: T | None = None) -> T: ...
@overload
def true_divide(input: Foreign, other: T, *, out: T | None = None) -> T: ...
def true_divide(input: Operand, other: Operand, *, out: T | None = None) -> T:
    """`input / other`."""
    return apply(true_quotient, np.true_divide, out, input, other)


def true_divide_(self: T, other: Operand) -> T:
    """`true_divide`, in place."""
    return true_divide(self, other, out=self)


@overload
def floor_divide(input: T, other: Operand, *, out: T | None = None) -> T: ...
@overload
def floor_divide(input: Foreign, other: T, *, out: T | None = None) -> T: ...
def floor_divide(input: Operand, other: Operand, *, out: T | None = None) -> T:
    """`input // other`."""
    return apply(whole_quotient, formulas.floor_divide, out, input, other)


def floor_divide_(self: T, other: Operand) -> T:
    """`floor_divide`, in place."""
    return floor_divide(self, other, out=self)


@overload
def remainder(input: T, other: Operand, *, out: T | None = None) -> T: ...
@overload
def remainder(input: Foreign, other: T, *, out: T | None = None) -> T: ...
def remainder(input: Operand, other: Operand, *, out: T | None = None) -> T:
    """`input % other`, which has the sign of `other`."""
    return apply(rest, formulas.remainder, out, input, other)


def remainder_(self: T, other: Operand) -> T:
    """`remainder`, in place."""
    return remainder(self, other, out=self)


def fmod(input: T, other: Operand, *, out: T | None = None) -> T:
    """The remainder that has the sign of `input`."""
    return apply(rest, np.fmod, out, input, other)


def fmod_(self: T, other: Operand) -> T:
    """`fmod`, in place."""
    return fmod(self, other, out=self)


def scaling(operands: Operands, formula: Formula) -> Outcome:
    """PyTorch does not round a single factor or divisor to a narrow float, though it rounds a single addend."""
    return (operands.leaving_unrounded(1) if operands.given[1].is_single else operands).run(formula)


def true_quotient(operands: Operands, formula: Formula) -> Outcome:
    return scaling(operands.as_floats(), formula)


def whole_quotient(operands: Operands, formula: Formula) -> Outcome:
    if formula is formulas.trunc_divide and operands.dtype in NARROW_FLOATS and not operands.given[1].is_single:
        return operands.run(lambda a, b: np.trunc(operands.rounded(a / b)))  # PyTorch rounds the quotient
    return scaling(_dividing(operands), formula)


def rest(operands: Operands, formula: Formula) -> Outcome:
    return _dividing(operands).run(formula)


def _dividing(operands: Operands) -> Operands:
    if category(operands.refusing(BOOL, COMPLEX).dtype) is INTEGER:
        operands.divisor = 1
    return operands.unwrapped(wide_integers.compute_exactly)


def lerp(input: T, end: TensorBase, weight: Operand, *, out: T | None = None) -> T:
    """`input + weight * (end - input)`."""
    return apply(_interpolation, formulas.lerp, out, expect_tensor(input), expect_tensor(end), weight)


def _interpolation(operands: Operands, formula: Formula) -> Outcome:
    start, end, weight = operands.given
    operands.meeting_in(start.dtype).refusing(BOOL, INTEGER)
    if end.dtype is not start.dtype:
        raise refusal(RuntimeError, f"end must have the dtype of input, {start.dtype}; got {end.dtype}")
    if weight.layout is None:
        operands.fitting(2, may_overflow=True).leaving_unrounded(2)
    elif weight.dtype is not start.dtype and (weight.rank > 1 or category(weight.dtype) > category(start.dtype)):
        raise refusal(RuntimeError, f"weight must have the dtype of input, {start.dtype}; got {weight.dtype}")
    return operands.run(formula)


def lerp_(self: T, end: TensorBase, weight: Operand) -> T:
    """`lerp`, in place."""
    return lerp(self, end, weight, out=self)


subtract, subtract_ = sub, sub_
multiply, multiply_ = mul, mul_
divide, divide_ = div, div_
