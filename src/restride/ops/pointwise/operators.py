"""Python's operators. They differ from the named forms in leaving a foreign operand to its own class."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...base import T, TensorBase
from ...errors import refusal
from ...numpy_views import as_array
from ..building.construct import construct
from ..rules.scalars import Number
from . import arithmetic, comparisons, logic, powers
from .operands import Operand, Operands

_OPERAND_TYPES = TensorBase, Number, np.ndarray, np.generic


def _forward(function: Callable[[T, Any], T], self: T, other: object) -> T:
    return function(self, other) if isinstance(other, _OPERAND_TYPES) else NotImplemented


def _reflected(function: Callable[[Any, T], T], self: T, other: object) -> T:
    return function(other, self) if isinstance(other, _OPERAND_TYPES) else NotImplemented


def _times_reciprocal(dividend: Operand, divisor: T) -> T:
    """PyTorch's `number / tensor`, which rounds twice."""
    if isinstance(dividend, np.ndarray) and dividend.ndim:
        return arithmetic.div(construct(type(divisor), dividend), divisor)
    return arithmetic.mul(Operands(divisor).as_floats().run(np.reciprocal, None), dividend)


def add(self: T, other: Operand) -> T:
    return _forward(arithmetic.add, self, other)


def iadd(self: T, other: Operand) -> T:
    return _forward(arithmetic.add_, self, other)


def sub(self: T, other: Operand) -> T:
    return _forward(arithmetic.sub, self, other)


def rsub(self: T, other: Operand) -> T:
    return _reflected(arithmetic.sub, self, other)


def isub(self: T, other: Operand) -> T:
    return _forward(arithmetic.sub_, self, other)


def mul(self: T, other: Operand) -> T:
    return _forward(arithmetic.mul, self, other)


def imul(self: T, other: Operand) -> T:
    return _forward(arithmetic.mul_, self, other)


def truediv(self: T, other: Operand) -> T:
    return _forward(arithmetic.div, self, other)


def rtruediv(self: T, other: Operand) -> T:
    return _reflected(_times_reciprocal, self, other)


def itruediv(self: T, other: Operand) -> T:
    return _forward(arithmetic.div_, self, other)


def floordiv(self: T, other: Operand) -> T:
    return _forward(arithmetic.floor_divide, self, other)


def rfloordiv(self: T, other: Operand) -> T:
    return _reflected(arithmetic.floor_divide, self, other)


def ifloordiv(self: T, other: Operand) -> T:
    return _forward(arithmetic.floor_divide_, self, other)


def mod(self: T, other: Operand) -> T:
    return _forward(arithmetic.remainder, self, other)


def rmod(self: T, other: Operand) -> T:
    return _reflected(arithmetic.remainder, self, other)


def imod(self: T, other: Operand) -> T:
    return _forward(arithmetic.remainder_, self, other)


def pow(self: T, other: Operand) -> T:
    return _forward(powers.pow, self, other)


def rpow(self: T, other: Operand) -> T:
    return _reflected(powers.pow, self, other)


def ipow(self: T, other: Operand) -> T:
    return _forward(powers.pow_, self, other)


def and_(self: T, other: Operand) -> T:
    return _forward(logic.bitwise_and, self, other)


def iand(self: T, other: Operand) -> T:
    return _forward(logic.bitwise_and_, self, other)


def or_(self: T, other: Operand) -> T:
    return _forward(logic.bitwise_or, self, other)


def ior(self: T, other: Operand) -> T:
    return _forward(logic.bitwise_or_, self, other)


def xor(self: T, other: Operand) -> T:
    return _forward(logic.bitwise_xor, self, other)


def ixor(self: T, other: Operand) -> T:
    return _forward(logic.bitwise_xor_, self, other)


def lshift(self: T, other: Operand) -> T:
    return _forward(logic.bitwise_left_shift, self, other)


def rlshift(self: T, other: Operand) -> T:
    return _reflected(logic.bitwise_left_shift, self, other)


def ilshift(self: T, other: Operand) -> T:
    return _forward(logic.bitwise_left_shift_, self, other)


def rshift(self: T, other: Operand) -> T:
    return _forward(logic.bitwise_right_shift, self, other)


def rrshift(self: T, other: Operand) -> T:
    return _reflected(logic.bitwise_right_shift, self, other)


def irshift(self: T, other: Operand) -> T:
    return _forward(logic.bitwise_right_shift_, self, other)


def eq(self: T, other: object) -> T:
    return _forward(comparisons.eq, self, other)


def ne(self: T, other: object) -> T:
    return _forward(comparisons.ne, self, other)


def lt(self: T, other: Operand) -> T:
    return _forward(comparisons.lt, self, other)


def le(self: T, other: Operand) -> T:
    return _forward(comparisons.le, self, other)


def gt(self: T, other: Operand) -> T:
    return _forward(comparisons.gt, self, other)


def ge(self: T, other: Operand) -> T:
    return _forward(comparisons.ge, self, other)


def contains(self: TensorBase, element: object) -> bool:
    if not isinstance(element, _OPERAND_TYPES):
        raise refusal(RuntimeError, f"expected a tensor or a number, got {type(element).__name__} {element!r:.60}")
    return bool(as_array(comparisons.eq(self, element)).any())
