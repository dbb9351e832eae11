"""The smaller or larger of two values, and values held between bounds."""

import numpy as np

from ...base import T, TensorBase, expect_tensor
from ...support.errors import refusal
from ..rules.promotion import COMPLEX
from . import formulas, wide_integers
from .operands import Formula, Operand, Operands, Outcome
from .recipes import apply


def minimum(input: T, other: Operand, *, out: T | None = None) -> T:
    """The smaller of each pair, or NaN if either is."""
    return apply(_ordered, np.minimum, out, input, other)


def maximum(input: T, other: Operand, *, out: T | None = None) -> T:
    """The larger of each pair, or NaN if either is."""
    return apply(_ordered, np.maximum, out, input, other)


def fmin(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """The smaller of each pair, or the other one if one is NaN."""
    return apply(_ordered, formulas.fmin, out, expect_tensor(input), expect_tensor(other))


def fmax(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """The larger of each pair, or the other one if one is NaN."""
    return apply(_ordered, formulas.fmax, out, expect_tensor(input), expect_tensor(other))


def clamp(input: T, min: Operand | None = None, max: Operand | None = None, *, out: T | None = None) -> T:
    """`input`, raised to `min` and then lowered to `max`. One of the two may be left out.

    An integer bound beyond the dtype is ignored if it cannot bind, and refused if it would be the answer.

    >>> restride.tensor([3], dtype=restride.uint8).clamp(-1, 256).tolist()
    [3]
    """
    if min is not None and max is not None:
        return apply(_bounded, formulas.between, out, expect_tensor(input), min, max)
    if min is not None:
        return apply(_bounded, formulas.at_least, out, expect_tensor(input), min)
    if max is not None:
        return apply(_bounded, formulas.at_most, out, expect_tensor(input), max)
    raise refusal(RuntimeError, "at least one of min and max must be given")


def clamp_(input: T, min: Operand | None = None, max: Operand | None = None) -> T:
    """`clamp`, in place."""
    return clamp(input, min, max, out=input)


def clamp_min(input: T, min: Operand, *, out: T | None = None) -> T:
    """`input`, raised to `min`."""
    return apply(_bounded, formulas.at_least, out, expect_tensor(input), min)


def clamp_min_(input: T, min: Operand) -> T:
    """`clamp_min`, in place."""
    return clamp_min(input, min, out=input)


def clamp_max(input: T, max: Operand, *, out: T | None = None) -> T:
    """`input`, lowered to `max`."""
    return apply(_bounded, formulas.at_most, out, expect_tensor(input), max)


def clamp_max_(input: T, max: Operand) -> T:
    """`clamp_max`, in place."""
    return clamp_max(input, max, out=input)


def _bounded(operands: Operands, formula: Formula) -> Outcome:
    if not operands.refusing(COMPLEX).unwrapped(wide_integers.saturate).spans:
        operands.fitting(*range(1, len(operands.given)))
    return operands.run(formula)


def _ordered(operands: Operands, formula: Formula) -> Outcome:
    return operands.refusing(COMPLEX, error=RuntimeError).unwrapped(wide_integers.saturate).run(formula)


clip, clip_ = clamp, clamp_
