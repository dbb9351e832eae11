"""Python's operators. They differ from the named forms in leaving a foreign operand to its own class."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ... import dtypes
from ...base import T, TensorBase
from ...errors import refusal
from ...interop.array_likes import is_masked
from ...kernels.expressions.nodes import where
from ...kernels.number_formats import FLOAT32
from ..building.construct import construct
from ..rules.promotion import INTEGER, category, common_dtype
from ..rules.scalars import as_number, side_of
from . import arithmetic, comparisons, formulas, logic, powers
from .operands import Formula, Operand, Operands, Outcome, as_truth, in_floats, plainly
from .recipes import apply, as_operator, holds_everywhere

_MASKLESS_TYPES = TensorBase, int, float, complex, np.generic
_OPERAND_TYPES = *_MASKLESS_TYPES, np.ndarray


def _forward(function: Callable[..., Any]) -> Callable[[T, Operand], T]:
    """A masked array answers for itself, as a tensor could not hold the mask."""

    def operator(self: T, other: object) -> T:
        is_operand = isinstance(other, _MASKLESS_TYPES) or (isinstance(other, np.ndarray) and not is_masked(other))
        return function(self, other) if is_operand else NotImplemented

    return operator


def _in_place(function: Callable[..., Any]) -> Callable[[T, Operand], T]:
    def operator(self: T, other: object) -> T:
        return function(self, other) if isinstance(other, _OPERAND_TYPES) else NotImplemented

    return operator


def _reflected(function: Callable[..., Any]) -> Callable[[T, Operand], T]:
    def operator(self: T, other: object) -> T:
        return function(other, self) if isinstance(other, _OPERAND_TYPES) else NotImplemented

    return operator


def _times_reciprocal(dividend: Operand, divisor: T) -> T:
    """PyTorch's `number / tensor`, which rounds twice."""
    if isinstance(dividend, np.ndarray) and dividend.ndim:
        return arithmetic.div(construct(TensorBase, dividend), divisor)  # type: ignore[return-value]
    return apply(_reciprocal_first, formulas.reciprocal, None, divisor, dividend)


def _reciprocal_first(operands: Operands, reciprocal: Formula) -> Outcome:
    divisor, dividend = operands.given
    inverse = in_floats(Operands([divisor]), reciprocal)
    factor = divisor._replace(dtype=inverse.dtype, layout=inverse.layout, leaf=inverse.value)
    product = arithmetic.scaling(Operands([factor, dividend]), np.multiply)
    if product.dtype is not dtypes.float16:
        return product
    # The reciprocal of a float16 overflows already at 1.5e-5.
    quotient = Operands([dividend, divisor]).leaving_unrounded(0).run(np.true_divide)
    return product._replace(value=where(np.isinf(inverse.value.to(FLOAT32)), quotient.value, product.value))


add, iadd = as_operator(plainly, np.add), _in_place(arithmetic.add_)
sub, isub, rsub = _forward(arithmetic.sub), _in_place(arithmetic.sub_), _reflected(arithmetic.sub)
mul, imul = _forward(arithmetic.mul), _in_place(arithmetic.mul_)
truediv, itruediv, rtruediv = _forward(arithmetic.div), _in_place(arithmetic.div_), _reflected(_times_reciprocal)
floordiv, ifloordiv = _forward(arithmetic.floor_divide), _in_place(arithmetic.floor_divide_)
rfloordiv = _reflected(arithmetic.floor_divide)
mod, imod, rmod = _forward(arithmetic.remainder), _in_place(arithmetic.remainder_), _reflected(arithmetic.remainder)
pow, ipow, rpow = _forward(powers.pow), _in_place(powers.pow_), _reflected(powers.pow)
and_, iand = _forward(logic.bitwise_and), _in_place(logic.bitwise_and_)
or_, ior = _forward(logic.bitwise_or), _in_place(logic.bitwise_or_)
xor, ixor = _forward(logic.bitwise_xor), _in_place(logic.bitwise_xor_)
lshift, ilshift = _forward(logic.bitwise_left_shift), _in_place(logic.bitwise_left_shift_)
rshift, irshift = _forward(logic.bitwise_right_shift), _in_place(logic.bitwise_right_shift_)
rlshift, rrshift = _reflected(logic.bitwise_left_shift), _reflected(logic.bitwise_right_shift)
eq, ne, lt = _forward(comparisons.eq), _forward(comparisons.ne), _forward(comparisons.lt)
le, gt, ge = _forward(comparisons.le), _forward(comparisons.gt), _forward(comparisons.ge)


def contains(self: TensorBase, element: object) -> bool:
    if not isinstance(element, _OPERAND_TYPES):
        raise refusal(RuntimeError, f"expected a tensor or a number, got {type(element).__name__} {element!r:.60}")
    if not (isinstance(element, TensorBase) or np.ndim(element)):
        number, dtype = as_number(element), common_dtype(self, element)
        if isinstance(number, int) and category(dtype) is INTEGER and side_of(number, dtype):
            return False
    return not holds_everywhere(as_truth, np.not_equal, self, element)
