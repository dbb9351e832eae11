"""Python's operators. They differ from the named forms in leaving a foreign operand to its own class."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ... import dtypes
from ...base import T, TensorBase
from ...kernels.expressions.nodes import where
from ...kernels.number_formats import FLOAT32
from ...support.errors import refusal
from ..rules.promotion import INTEGER, category, common_dtype
from ..rules.scalars import as_number, side_of
from . import arithmetic, comparisons, formulas, logic, powers
from .operands import Formula, Operand, Operands, Outcome, as_truth, in_floats, plainly
from .recipes import apply, as_operator, holds_everywhere, is_operand

_OPERAND_TYPES = TensorBase, int, float, complex, np.generic, np.ndarray


def pow(self: T, other: Operand) -> T:
    return powers.pow(self, other) if is_operand(other) else NotImplemented


def _in_place(function: Callable[..., Any]) -> Callable[[T, Operand], T]:
    def operator(self: T, other: object) -> T:
        return function(self, other) if isinstance(other, _OPERAND_TYPES) else NotImplemented

    return operator


def _reflected(function: Callable[..., Any]) -> Callable[[T, Operand], T]:
    def operator(self: T, other: object) -> T:
        if isinstance(other, np.ndarray):
            _refuse_array_first(other)
        return function(other, self) if isinstance(other, _OPERAND_TYPES) else NotImplemented

    return operator


def _commuted(forward: Callable[[T, Operand], T]) -> Callable[[T, Operand], T]:
    def operator(self: T, other: Operand) -> T:
        if isinstance(other, np.ndarray):
            _refuse_array_first(other)
        return forward(self, other)

    return operator


def _refuse_array_first(array: object) -> NoReturn:
    """Only an array of low priority, such as a `memmap`, leaves its operators to us. Its `+=` would write nothing."""
    raise refusal(TypeError, f"a {type(array).__name__} cannot stand left of a tensor; use the tensor's numpy()")


def _times_reciprocal(dividend: Operand, divisor: T) -> T:
    """PyTorch's `number / tensor`, which rounds twice."""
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
sub, isub = as_operator(arithmetic.difference, np.subtract), _in_place(arithmetic.sub_)
mul, imul = as_operator(arithmetic.scaling, np.multiply), _in_place(arithmetic.mul_)
truediv, itruediv = as_operator(arithmetic.true_quotient, np.true_divide), _in_place(arithmetic.div_)
floordiv, ifloordiv = as_operator(arithmetic.whole_quotient, formulas.floor_divide), _in_place(arithmetic.floor_divide_)
mod, imod = as_operator(arithmetic.rest, formulas.remainder), _in_place(arithmetic.remainder_)
and_, iand = as_operator(logic.on_bits, np.bitwise_and), _in_place(logic.bitwise_and_)
or_, ior = as_operator(logic.on_bits, np.bitwise_or), _in_place(logic.bitwise_or_)
xor, ixor = as_operator(logic.on_bits, np.bitwise_xor), _in_place(logic.bitwise_xor_)
lshift, ilshift = as_operator(logic.shift, np.left_shift), _in_place(logic.bitwise_left_shift_)
rshift, irshift = as_operator(logic.shift, np.right_shift), _in_place(logic.bitwise_right_shift_)
radd, rmul = _commuted(add), _commuted(mul)
rand, ror, rxor = _commuted(and_), _commuted(or_), _commuted(xor)
ipow, rpow = _in_place(powers.pow_), _reflected(powers.pow)
rsub, rtruediv = _reflected(arithmetic.sub), _reflected(_times_reciprocal)
rfloordiv, rmod = _reflected(arithmetic.floor_divide), _reflected(arithmetic.remainder)
rlshift, rrshift = _reflected(logic.bitwise_left_shift), _reflected(logic.bitwise_right_shift)
eq, ne = as_operator(comparisons.comparison, np.equal), as_operator(comparisons.comparison, np.not_equal)
lt, le = as_operator(comparisons.ordering, np.less), as_operator(comparisons.ordering, np.less_equal)
gt, ge = as_operator(comparisons.ordering, np.greater), as_operator(comparisons.ordering, np.greater_equal)


def contains(self: TensorBase, element: object) -> bool:
    if not isinstance(element, _OPERAND_TYPES):
        raise refusal(RuntimeError, f"expected a tensor or a number, got {type(element).__name__} {element!r:.60}")
    if not (isinstance(element, TensorBase) or np.ndim(element)):
        number, dtype = as_number(element), common_dtype(self, element)
        if isinstance(number, int) and category(dtype) is INTEGER and side_of(number, dtype):
            return False
    return not holds_everywhere(as_truth, np.not_equal, self, element)
