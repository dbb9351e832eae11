"""Powers, and scaling by powers of two."""

from typing import Any, overload

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, blank, expect_tensor
from ...errors import refusal
from ...layout import dense
from ..rules.promotion import BOOL, FLOAT, category
from ..rules.scalars import Number, check_fits, scalar
from . import formulas
from .arithmetic import mul
from .operands import Formula, Operand, Operands

_POWERS: dict[Number, Formula] = {
    2: np.square,
    3: formulas.cube,
    0.5: np.sqrt,
    -0.5: formulas.rsqrt,
    -1: np.reciprocal,
    -2: formulas.inverse_square,
}
"""The exponents for which PyTorch has a formula. It is faster than the general power, and rounds differently."""


@overload
def pow(input: T, exponent: Operand, *, out: T | None = None) -> T: ...
@overload
def pow(input: Number, exponent: T, *, out: T | None = None) -> T: ...
def pow(input: Any, exponent: Any, *, out: T | None = None) -> T:
    """`input ** exponent`. Either may be a number."""
    operands: Operands[T] = Operands(input, exponent)
    base, power = operands.values
    if not isinstance(power, TensorBase):
        return _fixed_power(expect_tensor(input), power, operands.dtype, out)
    if out is None and not isinstance(base, TensorBase):  # PyTorch does not follow the exponent's memory order
        out = blank(operands.result_class, dense(power._layout.shape), operands.dtype)
    return operands.refusing(BOOL).run(formulas.integer_power if category(operands.dtype) < FLOAT else np.power, out)


def _fixed_power(base: T, exponent: Number, dtype: dtypes.dtype, out: T | None) -> T:
    if category(dtype) < FLOAT and exponent.real < 0:
        raise refusal(RuntimeError, f"integers have no negative integer powers, got {base._dtype} and {exponent}")
    check_fits(exponent, dtype)
    if dtype is dtypes.bfloat16 and exponent in (3, -2):  # PyTorch rounds the square
        square = mul(base, base)
        return mul(square, base, out=out) if exponent == 3 else pow(square, -1, out=out)
    if exponent in _POWERS:
        return Operands(base, dtype=dtype).run(_POWERS[exponent], out)
    # Among bools, only False ** True is 0.
    return Operands(base, exponent).run(np.greater_equal if dtype is dtypes.bool else np.power, out)


def pow_(self: T, exponent: Operand) -> T:
    """`pow`, in place."""
    return pow(self, exponent, out=self)


def ldexp(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """`input * 2 ** other`."""
    dtype = expect_tensor(input)._dtype
    if category(expect_tensor(other)._dtype) < FLOAT and dtype.is_floating_point:
        return Operands(input, other, dtype=dtype).leaving_unrounded(1).run(formulas.ldexp, out)
    two: Any = 2.0 if category(dtype) < FLOAT or dtype is dtypes.float32 else scalar(type(input), 2.0, dtype)
    return mul(input, pow(two, other), out=out)


def ldexp_(input: T, other: TensorBase) -> T:
    """`ldexp`, in place."""
    return ldexp(input, other, out=input)
