"""Signs, rounding, and the elementary functions."""

import numpy as np

from ... import dtypes
from ...arguments import as_int
from ...base import T, TensorBase, expect_tensor
from ...errors import refusal
from ..rules.promotion import BOOL, COMPLEX, INTEGER
from . import formulas
from .operands import Formula, Operands, Outcome, in_floats
from .recipes import apply, in_place


def positive(input: T) -> T:
    """`+input`, which is `input` itself."""
    if expect_tensor(input)._dtype is dtypes.bool:
        raise refusal(RuntimeError, f"not defined for bool values, got {input._dtype}")
    return input


def neg(input: T, *, out: T | None = None) -> T:
    """`-input`."""
    return apply(_negation, np.negative, out, input)


neg_ = in_place(neg)


def abs(input: T, *, out: T | None = None) -> T:
    """The absolute values, which are real for a complex tensor."""
    return apply(_magnitude, np.absolute, out, input)


abs_ = in_place(abs)


def sign(input: T, *, out: T | None = None) -> T:
    """-1, 0 or 1 for each element. The sign of NaN is 0."""
    return apply(_of_reals, formulas.sign, out, input)


sign_ = in_place(sign)


def floor(input: T, *, out: T | None = None) -> T:
    """Round down."""
    return apply(_to_whole, np.floor, out, input)


floor_ = in_place(floor)


def ceil(input: T, *, out: T | None = None) -> T:
    """Round up."""
    return apply(_to_whole, np.ceil, out, input)


ceil_ = in_place(ceil)


def round(input: T, *, decimals: int = 0, out: T | None = None) -> T:
    """Round to `decimals` places, and halves to even."""
    if not (decimals := as_int("decimals", decimals)):
        return apply(_to_whole, np.rint, out, input)
    formula = formulas.round_to_fraction if decimals > 0 else formulas.round_to_multiple
    return apply(_to_decimals, formula, out, expect_tensor(input), float(f"1e{max(decimals, -decimals)}"))


def round_(input: T, *, decimals: int = 0) -> T:
    """`round`, in place."""
    return round(input, decimals=decimals, out=input)


def sqrt(input: T, *, out: T | None = None) -> T:
    """The square roots."""
    return apply(in_floats, np.sqrt, out, input)


sqrt_ = in_place(sqrt)


def rsqrt(input: T, *, out: T | None = None) -> T:
    """`1 / sqrt(input)`."""
    return apply(in_floats, formulas.rsqrt, out, input)


rsqrt_ = in_place(rsqrt)


def exp(input: T, *, out: T | None = None) -> T:
    """`e ** input`."""
    return apply(in_floats, np.exp, out, input)


exp_ = in_place(exp)


def log(input: T, *, out: T | None = None) -> T:
    """The natural logarithms."""
    return apply(in_floats, np.log, out, input)


log_ = in_place(log)


def log2(input: T, *, out: T | None = None) -> T:
    """The logarithms to base 2."""
    return apply(in_floats, np.log2, out, input)


log2_ = in_place(log2)


def log10(input: T, *, out: T | None = None) -> T:
    """The logarithms to base 10."""
    return apply(in_floats, np.log10, out, input)


log10_ = in_place(log10)


def sin(input: T, *, out: T | None = None) -> T:
    """The sines of angles in radians."""
    return apply(in_floats, np.sin, out, input)


sin_ = in_place(sin)


def cos(input: T, *, out: T | None = None) -> T:
    """The cosines of angles in radians."""
    return apply(in_floats, np.cos, out, input)


cos_ = in_place(cos)


def tanh(input: T, *, out: T | None = None) -> T:
    """The hyperbolic tangents."""
    return apply(in_floats, np.tanh, out, input)


tanh_ = in_place(tanh)


def sigmoid(input: T, *, out: T | None = None) -> T:
    """`1 / (1 + exp(-input))`."""
    return apply(in_floats, formulas.sigmoid, out, input)


sigmoid_ = in_place(sigmoid)


def polar(abs: T, angle: TensorBase, *, out: T | None = None) -> T:
    """The complex numbers with these absolute values and angles."""
    real = expect_tensor(abs)._dtype
    if expect_tensor(angle)._dtype is not real or real not in dtypes.COMPLEX_OF:
        error = NotImplementedError if real is angle._dtype is dtypes.float16 else RuntimeError
        raise refusal(error, f"abs and angle must both be float32 or both float64, got {real} and {angle._dtype}")
    return apply(_to_complex, formulas.polar, out, abs, angle)


def _negation(operands: Operands, formula: Formula) -> Outcome:
    return operands.refusing(BOOL, error=RuntimeError).run(formula, casts=False)


def _magnitude(operands: Operands, formula: Formula) -> Outcome:
    return operands.refusing(BOOL).run(formula, dtypes.REAL_OF.get(operands.dtype), casts=False)


def _of_reals(operands: Operands, formula: Formula) -> Outcome:
    return operands.refusing(COMPLEX).run(formula, casts=False)


def _to_whole(operands: Operands, formula: Formula) -> Outcome:
    return _of_reals(operands.refusing(BOOL), formula if operands.dtype.is_floating_point else lambda whole: whole)


def _to_decimals(operands: Operands, formula: Formula) -> Outcome:
    return _of_reals(operands.meeting_in(operands.given[0].dtype).refusing(BOOL, INTEGER).leaving_unrounded(1), formula)


def _to_complex(operands: Operands, formula: Formula) -> Outcome:
    return operands.run(formula, dtypes.COMPLEX_OF[operands.dtype], casts=False)


negative, negative_ = neg, neg_
absolute, absolute_ = abs, abs_
