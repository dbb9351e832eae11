"""The smaller or larger of two values, and values held between bounds."""

import numpy as np

from ...base import T, TensorBase, expect_tensor
from ...errors import refusal
from ..rules.promotion import COMPLEX
from ..rules.scalars import check_fits
from . import formulas
from .operands import Operand, Operands


def minimum(input: T, other: Operand, *, out: T | None = None) -> T:
    """The smaller of each pair, or NaN if either is."""
    return Operands(input, other).refusing(COMPLEX, error=RuntimeError).run(np.minimum, out)


def maximum(input: T, other: Operand, *, out: T | None = None) -> T:
    """The larger of each pair, or NaN if either is."""
    return Operands(input, other).refusing(COMPLEX, error=RuntimeError).run(np.maximum, out)


def clamp(input: T, min: Operand | None = None, max: Operand | None = None, *, out: T | None = None) -> T:
    """`input`, raised to `min` and then lowered to `max`. One of the two may be left out."""
    if min is not None and max is not None:
        return _bounded(input, min, max).run(np.clip, out)
    if min is not None:
        return _bounded(input, min).run(formulas.at_least, out)
    if max is not None:
        return _bounded(input, max).run(formulas.at_most, out)
    raise refusal(RuntimeError, "at least one of min and max must be given")


def clamp_(input: T, min: Operand | None = None, max: Operand | None = None) -> T:
    """`clamp`, in place."""
    return clamp(input, min, max, out=input)


def clamp_min(input: T, min: Operand, *, out: T | None = None) -> T:
    """`input`, raised to `min`."""
    return _bounded(input, min).run(formulas.at_least, out)


def clamp_min_(input: T, min: Operand) -> T:
    """`clamp_min`, in place."""
    return clamp_min(input, min, out=input)


def clamp_max(input: T, max: Operand, *, out: T | None = None) -> T:
    """`input`, lowered to `max`."""
    return _bounded(input, max).run(formulas.at_most, out)


def clamp_max_(input: T, max: Operand) -> T:
    """`clamp_max`, in place."""
    return clamp_max(input, max, out=input)


def _bounded(input: T, *bounds: Operand) -> Operands[T]:
    """Unlike a number in a sum, a bound must fit the dtype."""
    operands = Operands(expect_tensor(input), *bounds).refusing(COMPLEX)
    for bound in operands.values[1:]:
        if not isinstance(bound, TensorBase):
            check_fits(bound, operands.dtype)
    return operands


clip, clip_ = clamp, clamp_
