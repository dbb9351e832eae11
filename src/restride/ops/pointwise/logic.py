"""Operations on bits and on truth values."""

import numpy as np

from ... import dtypes
from ...base import T
from ..rules.promotion import BOOL, COMPLEX, FLOAT
from .operands import Operand, Operands


def bitwise_not(input: T, *, out: T | None = None) -> T:
    """`~input`."""
    return Operands(input).refusing(FLOAT, COMPLEX).run(np.invert, out, casts=False)


def bitwise_not_(self: T) -> T:
    """`bitwise_not`, in place."""
    return bitwise_not(self, out=self)


def bitwise_and(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input & other`."""
    return Operands(input, other).refusing(FLOAT, COMPLEX).run(np.bitwise_and, out)


def bitwise_and_(self: T, other: Operand) -> T:
    """`bitwise_and`, in place."""
    return bitwise_and(self, other, out=self)


def bitwise_or(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input | other`."""
    return Operands(input, other).refusing(FLOAT, COMPLEX).run(np.bitwise_or, out)


def bitwise_or_(self: T, other: Operand) -> T:
    """`bitwise_or`, in place."""
    return bitwise_or(self, other, out=self)


def bitwise_xor(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input ^ other`."""
    return Operands(input, other).refusing(FLOAT, COMPLEX).run(np.bitwise_xor, out)


def bitwise_xor_(self: T, other: Operand) -> T:
    """`bitwise_xor`, in place."""
    return bitwise_xor(self, other, out=self)


def bitwise_left_shift(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input << other`. A count that is negative or too large shifts every bit out."""
    return Operands(input, other).refusing(BOOL, FLOAT, COMPLEX).run(np.left_shift, out)


def bitwise_left_shift_(self: T, other: Operand) -> T:
    """`bitwise_left_shift`, in place."""
    return bitwise_left_shift(self, other, out=self)


def bitwise_right_shift(input: T, other: Operand, *, out: T | None = None) -> T:
    """`input >> other`, which keeps the sign. A count that is negative or too large shifts every bit out."""
    return Operands(input, other).refusing(BOOL, FLOAT, COMPLEX).run(np.right_shift, out)


def bitwise_right_shift_(self: T, other: Operand) -> T:
    """`bitwise_right_shift`, in place."""
    return bitwise_right_shift(self, other, out=self)


def logical_not(input: T, *, out: T | None = None) -> T:
    """Where `input` is zero."""
    return Operands(input).run(np.logical_not, out, dtypes.bool)


def logical_not_(self: T) -> T:
    """`logical_not`, in place."""
    return logical_not(self, out=self)


def logical_and(input: T, other: Operand, *, out: T | None = None) -> T:
    """Where both are nonzero."""
    return Operands(input, other).run(np.logical_and, out, dtypes.bool)


def logical_and_(self: T, other: Operand) -> T:
    """`logical_and`, in place."""
    return logical_and(self, other, out=self)


def logical_or(input: T, other: Operand, *, out: T | None = None) -> T:
    """Where either is nonzero."""
    return Operands(input, other).run(np.logical_or, out, dtypes.bool)


def logical_or_(self: T, other: Operand) -> T:
    """`logical_or`, in place."""
    return logical_or(self, other, out=self)


def logical_xor(input: T, other: Operand, *, out: T | None = None) -> T:
    """Where exactly one is nonzero."""
    return Operands(input, other).run(np.logical_xor, out, dtypes.bool)


def logical_xor_(self: T, other: Operand) -> T:
    """`logical_xor`, in place."""
    return logical_xor(self, other, out=self)
