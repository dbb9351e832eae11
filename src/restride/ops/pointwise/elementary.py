"""Signs, rounding, and the elementary functions."""

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor
from ...support.arguments import as_int
from ...support.errors import refusal
from ..creation.factories import number_of
from ..rules.promotion import BOOL, COMPLEX, INTEGER
from ..rules.scalars import Scalar, as_number
from . import formulas
from .operands import Formula, Operand, Operands, Outcome, in_floats, plainly
from .powers import pow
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


def signbit(input: T, *, out: T | None = None) -> T:
    """Where the sign is negative, as it is for -0.0."""
    return apply(_sign_test, formulas.signbit, out, input)


def copysign(input: T, other: Operand, *, out: T | None = None) -> T:
    """The magnitudes of `input` with the signs of `other`."""
    return apply(in_real_floats, np.copysign, out, expect_tensor(input), other)


def copysign_(self: T, other: Operand) -> T:
    """`copysign`, in place."""
    return copysign(self, other, out=self)


def conj(input: T) -> T:
    """The complex conjugates, as a copy. A tensor that is not complex is its own."""
    return apply(plainly, formulas.conj, None, input) if expect_tensor(input)._dtype.is_complex else input


def floor(input: T, *, out: T | None = None) -> T:
    """Round down."""
    return apply(_to_whole, np.floor, out, input)


floor_ = in_place(floor)


def ceil(input: T, *, out: T | None = None) -> T:
    """Round up."""
    return apply(_to_whole, np.ceil, out, input)


ceil_ = in_place(ceil)


def trunc(input: T, *, out: T | None = None) -> T:
    """Round towards zero."""
    return apply(_to_whole, np.trunc, out, input)


trunc_ = in_place(trunc)


def round(input: T, *, decimals: int = 0, out: T | None = None) -> T:
    """Round to `decimals` places, and halves to even."""
    if not (decimals := as_int("decimals", decimals)):
        return apply(_to_whole, np.rint, out, input)
    formula = formulas.round_to_fraction if decimals > 0 else formulas.round_to_multiple
    return apply(_to_decimals, formula, out, expect_tensor(input), float(f"1e{max(decimals, -decimals)}"))


def round_(input: T, *, decimals: int = 0) -> T:
    """`round`, in place."""
    return round(input, decimals=decimals, out=input)


def square(input: T, *, out: T | None = None) -> T:
    """`input ** 2`."""
    return pow(expect_tensor(input), 2, out=out)


square_ = in_place(square)


def reciprocal(input: T, *, out: T | None = None) -> T:
    """`1 / input`."""
    return apply(in_floats, formulas.reciprocal, out, input)


reciprocal_ = in_place(reciprocal)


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


def exp2(input: T, *, out: T | None = None) -> T:
    """`2 ** input`."""
    return apply(in_floats, np.exp2, out, input)


exp2_ = in_place(exp2)


def expm1(input: T, *, out: T | None = None) -> T:
    """`exp(input) - 1`, which stays precise near 0."""
    return apply(in_floats, np.expm1, out, input)


expm1_ = in_place(expm1)


def log(input: T, *, out: T | None = None) -> T:
    """The natural logarithms."""
    return apply(in_floats, np.log, out, input)


log_ = in_place(log)


def log1p(input: T, *, out: T | None = None) -> T:
    """`log(1 + input)`, which stays precise near 0."""
    return apply(in_floats, np.log1p, out, input)


log1p_ = in_place(log1p)


def log2(input: T, *, out: T | None = None) -> T:
    """The logarithms to base 2."""
    return apply(in_floats, np.log2, out, input)


log2_ = in_place(log2)


def log10(input: T, *, out: T | None = None) -> T:
    """The logarithms to base 10."""
    return apply(in_floats, np.log10, out, input)


log10_ = in_place(log10)


def sigmoid(input: T, *, out: T | None = None) -> T:
    """`1 / (1 + exp(-input))`."""
    return apply(in_floats, formulas.sigmoid, out, input)


sigmoid_ = in_place(sigmoid)


def relu(input: T) -> T:
    """The elements, with 0 in place of the negative ones."""
    return apply(_rectifier, formulas.relu, None, input)


def relu_(input: T) -> T:
    """`relu`, in place."""
    return apply(_rectifier, formulas.relu, input, input)


def nan_to_num(
    input: T, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None, *, out: T | None = None
) -> T:
    """Replace NaN and the infinities, by default with 0 and the dtype's largest and lowest values."""
    format = expect_tensor(input)._dtype._format
    choices = zip((nan, posinf, neginf), (0, format.largest, format.lowest))
    stand_ins = [float(as_number(default if given is None else given).real) for given, default in choices]
    return apply(_in_own_dtype, formulas.nan_to_num, out, input, *stand_ins)


def nan_to_num_(input: T, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None) -> T:
    """`nan_to_num`, in place."""
    return nan_to_num(input, nan, posinf, neginf, out=input)


def addcmul(input: T, tensor1: TensorBase, tensor2: TensorBase, *, value: Scalar = 1, out: T | None = None) -> T:
    """`input + value * tensor1 * tensor2`, in one pass."""
    tensors = expect_tensor(input), expect_tensor(tensor1), expect_tensor(tensor2)
    return apply(_scaled_product, formulas.addcmul, out, *tensors, number_of(value))


def addcmul_(self: T, tensor1: TensorBase, tensor2: TensorBase, *, value: Scalar = 1) -> T:
    """`addcmul`, in place."""
    return addcmul(self, tensor1, tensor2, value=value, out=self)


def in_real_floats(operands: Operands, formula: Formula) -> Outcome:
    return in_floats(operands.refusing(COMPLEX), formula)


def _sign_test(operands: Operands, formula: Formula) -> Outcome:
    return operands.refusing(COMPLEX).run(formula, dtypes.bool, casts=False)


def _rectifier(operands: Operands, formula: Formula) -> Outcome:
    return operands.refusing(BOOL, error=RuntimeError).refusing(COMPLEX).run(formula)


def _in_own_dtype(operands: Operands, formula: Formula) -> Outcome:
    return operands.meeting_in(operands.given[0].dtype).run(formula, casts=False)


def _scaled_product(operands: Operands, formula: Formula) -> Outcome:
    operands.meeting_in(operands.promoted(operands.given[:3])).refusing(BOOL)
    return operands.fitting(3, may_overflow=True).leaving_unrounded(3).run(formula)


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


negative, negative_ = neg, neg_
absolute, absolute_ = abs, abs_
