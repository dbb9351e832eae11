"""Powers, and scaling by powers of two."""

from typing import Any, overload

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor
from ...kernels.expressions.nodes import Node
from ...support.errors import refusal
from ..rules.promotion import BOOL, FLOAT, category
from ..rules.scalars import Number, as_number, scalar
from . import formulas, wide_integers
from .arithmetic import mul
from .operands import Foreign, Formula, Operand, Operands, Outcome, in_row_major_order
from .recipes import apply

_POWERS: dict[Number, Formula] = {
    2: lambda x, _square: formulas.square(x),
    3: lambda x, square: square * x,
    0.5: lambda x, _square: np.sqrt(x),
    -0.5: lambda x, _square: formulas.rsqrt(x),
    -1: lambda x, _square: formulas.reciprocal(x),
    -2: lambda _x, square: formulas.reciprocal(square),
}
"""The exponents for which PyTorch has a formula. It is faster than the general power, and rounds differently."""


@overload
def pow(input: T, exponent: Operand, *, out: T | None = None) -> T: ...
@overload
def pow(input: Foreign, exponent: T, *, out: T | None = None) -> T: ...
def pow(input: Any, exponent: Any, *, out: T | None = None) -> T:
    """`input ** exponent`. Either may be a number."""
    if isinstance(exponent, TensorBase) or getattr(exponent, "ndim", 0) > 0:
        return apply(_tensor_power, formulas.power, out, input, exponent)
    base, number = input if getattr(input, "ndim", 0) > 0 else expect_tensor(input), as_number(exponent)
    if isinstance(number, int) and number < 0 and category(dtypes.as_dtype(base.dtype)) < FLOAT:
        raise refusal(RuntimeError, f"integers have no negative integer powers, got {base.dtype} and {number}")
    return apply(_fixed_power, _POWERS.get(number), out, base, number)


def _tensor_power(operands: Operands, formula: Formula) -> Outcome:
    outcome = operands.refusing(BOOL).unwrapped(wide_integers.compute_exactly).run(formula)
    # For a base that is a number, PyTorch does not follow the exponent's memory order.
    return outcome if operands.given[0].layout else outcome._replace(layout=in_row_major_order(outcome.layout))


def _fixed_power(operands: Operands, formula: Formula | None) -> Outcome:
    def by_formula(x: Node, _exponent: Node) -> Any:
        assert formula is not None
        return formula(x, operands.rounded(x * x) if operands.dtype is dtypes.bfloat16 else x * x)  # as PyTorch rounds

    return operands.fitting(1).run(formulas.power if formula is None else by_formula)


def pow_(self: T, exponent: Operand) -> T:
    """`pow`, in place."""
    return pow(self, exponent, out=self)


def ldexp(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """`input * 2 ** other`."""
    dtype = expect_tensor(input)._dtype
    if category(expect_tensor(other)._dtype) < FLOAT and dtype.is_floating_point:
        return apply(_exact_scaling, formulas.ldexp, out, input, other)
    two: Any = 2.0 if category(dtype) < FLOAT or dtype is dtypes.float32 else scalar(type(input), 2.0, dtype)
    return mul(input, pow(two, other), out=out)


def _exact_scaling(operands: Operands, formula: Formula) -> Outcome:
    return operands.meeting_in(operands.given[0].dtype).leaving_unrounded(1).run(formula)


def ldexp_(input: T, other: TensorBase) -> T:
    """`ldexp`, in place."""
    return ldexp(input, other, out=input)
