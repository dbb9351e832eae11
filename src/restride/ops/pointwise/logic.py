"""Operations on bits and on truth values."""

from typing import overload

import numpy as np

from ... import dtypes
from ...base import T
from ..rules.promotion import BOOL, COMPLEX, FLOAT
from . import wide_integers
from .operands import Foreign, Formula, Operand, Operands, Outcome, as_truth
from .recipes import apply


def bitwise_not(input: T, *, out: T | None = None) -> T:
    """`~input`."""
    return apply(on_bits, np.invert, out, input)


def bitwise_not_(self: T) -> T:
    """`bitwise_not`, in place."""
    return bitwise_not(self, out=self)


@overload
def bitwise_and(input: T, other: Operand, *, out: T | None = None) -> T: ...
@overload
def bitwise_and(input: Foreign, other: T, *, out: T | None = None) -> T: ...
def bitwise_and(input: Operand, other: Operand, *, out: T | None = None) -> T:
    """`input & other`."""
    return apply(on_bits, np.bitwise_and, out, input, other)


def bitwise_and_(self: T, other: Operand) -> T:
    """`bitwise_and`, in place."""
    return bitwise_and(self, other, out=self)


@overload
def bitwise_or(input: T, other: Operand, *, out: T | None = None) -> T: ...
@overload
def bitwise_or(input: Foreign, other: T, *, out: T | None = None) -> T: ...
def bitwise_or(input: Operand, other: Operand, *, out: T | None = None) -> T:
    """`input | other`."""
    return apply(on_bits, np.bitwise_or, out, input, other)


def bitwise_or_(self: T, other: Operand) -> T:
    """`bitwise_or`, in place."""
    return bitwise_or(self, other, out=self)


@overload
def bitwise_xor(input: T, other: Operand, *, out: T | None = None) -> T: ...
@overload
def bitwise_xor(input: Foreign, other: T, *, out: T | None = None) -> T: ...
def bitwise_xor(input: Operand, other: Operand, *, out: T | None = None) -> T:
    """`input ^ other`."""
    return apply(on_bits, np.bitwise_xor, out, input, other)


def bitwise_xor_(self: T, other: Operand) -> T:
    """`bitwise_xor`, in place."""
    return bitwise_xor(self, other, out=self)


@overload
def bitwise_left_shift(input: T, other: Operand, *, out: T | None = None) -> T: ...
@overload
def bitwise_left_shift(input: Foreign, other: T, *, out: T | None = None) -> T: ...
def bitwise_left_shift(input: Operand, other: Operand, *, out: T | None = None) -> T:
    """`input << other`. A count that is negative or too large shifts every bit out."""
    return apply(shift, np.left_shift, out, input, other)


def bitwise_left_shift_(self: T, other: Operand) -> T:
    """`bitwise_left_shift`, in place."""
    return bitwise_left_shift(self, other, out=self)


@overload
def bitwise_right_shift(input: T, other: Operand, *, out: T | None = None) -> T: ...
@overload
def bitwise_right_shift(input: Foreign, other: T, *, out: T | None = None) -> T: ...
def bitwise_right_shift(input: Operand, other: Operand, *, out: T | None = None) -> T:
    """`input >> other`, which keeps the sign. A count that is negative or too large shifts every bit out."""
    return apply(shift, np.right_shift, out, input, other)


def bitwise_right_shift_(self: T, other: Operand) -> T:
    """`bitwise_right_shift`, in place."""
    return bitwise_right_shift(self, other, out=self)


def logical_not(input: T, *, out: T | None = None) -> T:
    """Where `input` is zero."""
    return apply(_on_truths, np.bitwise_not, out, input)


def logical_not_(self: T) -> T:
    """`logical_not`, in place."""
    return logical_not(self, out=self)


def logical_and(input: T, other: Operand, *, out: T | None = None) -> T:
    """Where both are nonzero."""
    return apply(_on_truths, np.bitwise_and, out, input, other)


def logical_and_(self: T, other: Operand) -> T:
    """`logical_and`, in place."""
    return logical_and(self, other, out=self)


def logical_or(input: T, other: Operand, *, out: T | None = None) -> T:
    """Where either is nonzero."""
    return apply(_on_truths, np.bitwise_or, out, input, other)


def logical_or_(self: T, other: Operand) -> T:
    """`logical_or`, in place."""
    return logical_or(self, other, out=self)


def logical_xor(input: T, other: Operand, *, out: T | None = None) -> T:
    """Where exactly one is nonzero."""
    return apply(_on_truths, np.bitwise_xor, out, input, other)


def logical_xor_(self: T, other: Operand) -> T:
    """`logical_xor`, in place."""
    return logical_xor(self, other, out=self)


def on_bits(operands: Operands, formula: Formula) -> Outcome:
    return operands.refusing(FLOAT, COMPLEX).run(formula, casts=len(operands.given) > 1)


def shift(operands: Operands, formula: Formula) -> Outcome:
    return on_bits(operands.refusing(BOOL), formula)


def _on_truths(operands: Operands, connective: Formula) -> Outcome:
    operands.unwrapped(wide_integers.take_as_true)
    return as_truth(operands, lambda *values: connective(*(value.to(dtypes.bool._format) for value in values)))
