"""Remedies for a Python integer beyond the dtype, where wrapping it would change the answer.

A rule names one with `Operands.unwrapped`, and it runs in place of any call whose integers do not all fit.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import dtypes
from ...base import TensorBase
from ...interop.numpy_views import Array, as_array, from_array
from ...support.errors import refusal
from ..rules.scalars import side_of
from . import formulas
from .operands import Call, Formula, Operands, Outcome, as_truth
from .recipes import apply, zero_division

_OVERFLOWING_EXPONENT = 64  # for any base but 0, 1 and -1, whose powers depend only on whether it is even


def compare(call: Call) -> Any:
    """Every element lies on the same side of the number, so the answer is the same everywhere."""
    verdict = call.formula(*_sides(call))
    return apply(
        as_truth, np.greater_equal if verdict else np.less, call.out, _tensor(call), dtypes.iinfo(call.dtype).min
    )


def saturate(call: Call) -> Any:
    """The nearest end of the dtype stands in for a bound, unless the bound itself would be the answer."""
    sides, limits = _sides(call), dtypes.iinfo(call.dtype)
    if side := _BOUNDING[call.formula](*sides):
        raise _unfit(call.operands[sides.index(side)], call.dtype)
    ends = {-1: limits.min, 1: limits.max}
    return apply(call.rule, call.formula, call.out, *map(ends.get, sides, call.operands))


def take_as_true(call: Call) -> Any:
    """The number is not 0, whatever its low bits are."""
    operands = [1 if side else operand for side, operand in zip(_sides(call), call.operands)]
    return apply(call.rule, call.formula, call.out, *operands)


def compute_exactly(call: Call) -> Any:
    """Divide or raise to a power in int64, or in Python's own integers where that could overflow."""
    is_division = call.formula is not formulas.power
    is_short = call.dtype.itemsize < 8 and all(abs(each) < 2**63 for each in call.operands if isinstance(each, int))
    carrier = np.int64 if is_division and is_short else object
    # With an axis, so that NumPy makes no scalars of its own.
    left, right = (
        np.array(as_array(each) if isinstance(each, TensorBase) else each, carrier, ndmin=1) for each in call.operands
    )
    if is_division and not right.all():
        raise zero_division(call.dtype)
    exact, tensor = _EXACT[call.formula](left, right), _tensor(call)
    for extreme in map(int, (exact.min(initial=0), exact.max(initial=0))):
        if side_of(extreme, call.dtype):
            raise _unfit(extreme, call.dtype)
    answer = exact.astype(dtypes.numpy_dtype(call.dtype)).reshape(tensor._layout.shape)
    return apply(_second, None, call.out, tensor, from_array(TensorBase, answer))


def _second(operands: Operands, _formula: None) -> Outcome:
    """The values of the second operand, in the class and memory order of the first."""
    return operands.meeting_in(operands.given[1].dtype).run(lambda _, answer: answer)


def _sides(call: Call) -> list[int]:
    return [side_of(operand, call.dtype) if isinstance(operand, int) else 0 for operand in call.operands]


def _tensor(call: Call) -> TensorBase:
    return next(operand for operand in call.operands if isinstance(operand, TensorBase))


def _unfit(answer: int, dtype: dtypes.dtype) -> RuntimeError:
    shown = answer if answer.bit_length() <= 64 else f"of {answer.bit_length()} bits"
    return refusal(RuntimeError, f"an answer {shown} cannot be converted to {dtype} without overflow; cast the tensor")


def _fmod(dividend: Array, divisor: Array) -> Any:
    return abs(dividend) % abs(divisor) * np.sign(dividend)


def _power(base: Array, exponent: Array) -> Any:
    bounded = np.minimum(abs(exponent), _OVERFLOWING_EXPONENT + exponent % 2)
    return np.where(exponent < 0, 0, base**bounded)


_BOUNDING: dict[Formula, Callable[..., int]] = {
    np.minimum: min,
    np.maximum: max,
    formulas.at_most: min,
    formulas.at_least: max,
    formulas.between: lambda x, low, high: min(max(x, low), high),
}
_EXACT: dict[Formula, Callable[[Array, Array], Array]] = {
    formulas.floor_divide: operator.floordiv,
    formulas.trunc_divide: lambda dividend, divisor: (dividend - _fmod(dividend, divisor)) // divisor,
    formulas.remainder: operator.mod,
    np.fmod: _fmod,
    formulas.power: _power,
}
