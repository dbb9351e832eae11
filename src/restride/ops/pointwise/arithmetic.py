"""Sums, products and quotients."""

from typing import Any

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor
from ...errors import refusal
from ..numpy_arithmetic import NARROW_FLOATS
from ..python_values import item
from ..rules.promotion import BOOL, COMPLEX, INTEGER, category, operand_dtype
from ..rules.scalars import Number, as_number, check_fits, default_dtype
from . import formulas
from .operands import Operand, Operands


def add(input: T, other: Operand, *, alpha: Number | TensorBase = 1, out: T | None = None) -> T:
    """`input + alpha * other`. A number or a 0-d tensor does not widen a result of its own kind.

    >>> pixels = restride.tensor([250, 5], dtype=restride.uint8)
    >>> (pixels + 10).tolist(), (pixels + 0.5).dtype
    ([4, 15], restride.float32)
    """
    return _sum(Operands(input, other), np.add, alpha, out)


def add_(self: T, other: Operand, *, alpha: Number | TensorBase = 1) -> T:
    """`add`, in place."""
    return add(self, other, alpha=alpha, out=self)


def sub(input: T, other: Operand, *, alpha: Number | TensorBase = 1, out: T | None = None) -> T:
    """`input - alpha * other`."""
    operands = Operands(input, other)
    if dtypes.bool in map(operand_dtype, operands.values):
        raise refusal(
            RuntimeError, "a bool cannot take part in a subtraction; use ~ to invert a mask, or ^ to compare two"
        )
    return _sum(operands, np.subtract, alpha, out)


def sub_(self: T, other: Operand, *, alpha: Number | TensorBase = 1) -> T:
    """`sub`, in place."""
    return sub(self, other, alpha=alpha, out=self)


def _sum(operands: Operands[T], ufunc: np.ufunc, alpha: Any, out: T | None) -> T:
    if type(alpha) is int and alpha == 1:
        return operands.run(ufunc, out)
    dtype = operands.dtype
    alpha = as_number(item(alpha) if isinstance(alpha, TensorBase) else alpha)
    kind = category(default_dtype(alpha))
    if kind > max(category(dtype), INTEGER) or (kind is BOOL and dtype is not dtypes.bool):
        raise refusal(RuntimeError, f"a result of {dtype} takes no {kind.name.lower()} alpha, got {alpha}")
    scale = -alpha if ufunc is np.subtract else alpha
    check_fits(scale, dtype)
    operands.values.append(scale)
    return operands.run(formulas.add_scaled, out)


def mul(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input * other`."""
    return _scaling(input, other).run(np.multiply, out)


def mul_(self: T, other: Operand) -> T:
    """`mul`, in place."""
    return mul(self, other, out=self)


def div(input: T, other: Operand, *, rounding_mode: str | None = None, out: T | None = None) -> T:
    """`input / other`. With a `rounding_mode` of "trunc" or "floor" it is rounded so, and integers stay integers.

    >>> [restride.tensor(-7).div(2, rounding_mode=mode).item() for mode in (None, "trunc", "floor")]
    [-3.5, -3, -4]
    """
    operands = _scaling(input, other)
    if rounding_mode is None:
        return operands.as_floats().run(np.true_divide, out)
    if rounding_mode not in ("trunc", "floor"):
        error = RuntimeError if isinstance(rounding_mode, str) else TypeError
        raise refusal(error, f"rounding_mode must be None, 'trunc' or 'floor', got {rounding_mode!r}")
    if rounding_mode == "trunc" and operands.dtype in NARROW_FLOATS and not _is_single(operands.values[1]):
        return Operands(operands.run(np.true_divide, None)).run(np.trunc, out)  # PyTorch rounds the quotient
    return _dividing(operands).run(np.floor_divide if rounding_mode == "floor" else formulas.trunc_divide, out)


def div_(self: T, other: Operand, *, rounding_mode: str | None = None) -> T:
    """`div`, in place."""
    return div(self, other, rounding_mode=rounding_mode, out=self)


def true_divide(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input / other`."""
    return div(input, other, out=out)


def true_divide_(self: T, other: Operand) -> T:
    """`true_divide`, in place."""
    return true_divide(self, other, out=self)


def floor_divide(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input // other`."""
    return _dividing(_scaling(input, other)).run(np.floor_divide, out)


def floor_divide_(self: T, other: Operand) -> T:
    """`floor_divide`, in place."""
    return floor_divide(self, other, out=self)


def remainder(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input % other`, which has the sign of `other`."""
    operands = _dividing(Operands(input, other))
    return operands.run(formulas.float_remainder if operands.dtype.is_floating_point else np.remainder, out)


def remainder_(self: T, other: Operand) -> T:
    """`remainder`, in place."""
    return remainder(self, other, out=self)


def fmod(input: T, other: Operand, *, out: T | None = None) -> T:
    """The remainder that has the sign of `input`."""
    return _dividing(Operands(input, other)).run(np.fmod, out)


def fmod_(self: T, other: Operand) -> T:
    """`fmod`, in place."""
    return fmod(self, other, out=self)


def _scaling(input: T, other: Operand) -> Operands[T]:
    """PyTorch does not round a single factor or divisor to a narrow float, though it rounds a single addend."""
    operands = Operands(input, other)
    return operands.leaving_unrounded(1) if _is_single(operands.values[1]) else operands


def _is_single(operand: TensorBase | Number) -> bool:
    return not isinstance(operand, TensorBase) or operand._layout.numel == 1


def _dividing(operands: Operands[T]) -> Operands[T]:
    """Check a division with a whole quotient, before anything is written."""
    dtype = operands.refusing(BOOL, COMPLEX).dtype
    if category(dtype) is INTEGER and operands.result_layout().numel:
        divisor = operands.array(1).astype(dtypes.numpy_dtype(dtype), copy=False)
        if not divisor.all():
            raise refusal(RuntimeError, f"ZeroDivisionError: a divisor is 0 as {dtype}")
    return operands


def lerp(input: T, end: TensorBase, weight: Operand, *, out: T | None = None) -> T:
    """`input + weight * (end - input)`."""
    dtype = expect_tensor(input)._dtype
    operands = Operands(input, expect_tensor(end), weight, dtype=dtype).refusing(BOOL, INTEGER)
    fraction = operands.values[2]
    if end._dtype is not dtype:
        raise refusal(RuntimeError, f"end must have the dtype of input, {dtype}; got {end._dtype}")
    if not isinstance(fraction, TensorBase):
        check_fits(fraction, dtype, may_overflow=True)
        operands.leaving_unrounded(2)
    elif fraction._dtype is not dtype and (fraction.ndim or category(fraction._dtype) > category(dtype)):
        raise refusal(RuntimeError, f"weight must have the dtype of input, {dtype}; got {fraction._dtype}")
    return operands.run(formulas.lerp, out)


def lerp_(self: T, end: TensorBase, weight: Operand) -> T:
    """`lerp`, in place."""
    return lerp(self, end, weight, out=self)


subtract, subtract_ = sub, sub_
multiply, multiply_ = mul, mul_
divide, divide_ = div, div_
