"""Signs, rounding, and the elementary functions."""

from functools import partial

import numpy as np

from ... import dtypes
from ...arguments import as_int
from ...base import T, TensorBase, expect_tensor
from ...errors import refusal
from ..rules.promotion import BOOL, COMPLEX, INTEGER
from . import formulas
from .operands import Operands


def positive(input: T) -> T:
    """`+input`, which is `input` itself."""
    Operands(input).refusing(BOOL, error=RuntimeError)
    return input


def neg(input: T, *, out: T | None = None) -> T:
    """`-input`."""
    return Operands(input).refusing(BOOL, error=RuntimeError).run(np.negative, out, casts=False)


def neg_(input: T) -> T:
    """`neg`, in place."""
    return neg(input, out=input)


def abs(input: T, *, out: T | None = None) -> T:
    """The absolute values, which are real for a complex tensor."""
    operands = Operands(input).refusing(BOOL)
    return operands.run(np.absolute, out, dtypes.REAL_OF.get(operands.dtype), casts=False)


def abs_(input: T) -> T:
    """`abs`, in place."""
    return abs(input, out=input)


def sign(input: T, *, out: T | None = None) -> T:
    """-1, 0 or 1 for each element. The sign of NaN is 0."""
    return Operands(input).refusing(COMPLEX).run(formulas.sign, out, casts=False)


def sign_(input: T) -> T:
    """`sign`, in place."""
    return sign(input, out=input)


def floor(input: T, *, out: T | None = None) -> T:
    """Round down."""
    return Operands(input).refusing(BOOL, COMPLEX).run(np.floor, out, casts=False)


def floor_(input: T) -> T:
    """`floor`, in place."""
    return floor(input, out=input)


def ceil(input: T, *, out: T | None = None) -> T:
    """Round up."""
    return Operands(input).refusing(BOOL, COMPLEX).run(np.ceil, out, casts=False)


def ceil_(input: T) -> T:
    """`ceil`, in place."""
    return ceil(input, out=input)


def round(input: T, *, decimals: int = 0, out: T | None = None) -> T:
    """Round to `decimals` places, and halves to even."""
    operands = Operands(input).refusing(BOOL, COMPLEX)
    if decimals := as_int("decimals", decimals):
        return operands.refusing(INTEGER).run(partial(np.round, decimals=decimals), out, casts=False)
    return operands.run(np.rint if operands.dtype.is_floating_point else np.positive, out, casts=False)


def round_(input: T, *, decimals: int = 0) -> T:
    """`round`, in place."""
    return round(input, decimals=decimals, out=input)


def sqrt(input: T, *, out: T | None = None) -> T:
    """The square roots."""
    return Operands(input).as_floats().run(np.sqrt, out)


def sqrt_(input: T) -> T:
    """`sqrt`, in place."""
    return sqrt(input, out=input)


def rsqrt(input: T, *, out: T | None = None) -> T:
    """`1 / sqrt(input)`."""
    return Operands(input).as_floats().run(formulas.rsqrt, out)


def rsqrt_(input: T) -> T:
    """`rsqrt`, in place."""
    return rsqrt(input, out=input)


def exp(input: T, *, out: T | None = None) -> T:
    """`e ** input`."""
    return Operands(input).as_floats().run(np.exp, out)


def exp_(input: T) -> T:
    """`exp`, in place."""
    return exp(input, out=input)


def log(input: T, *, out: T | None = None) -> T:
    """The natural logarithms."""
    return Operands(input).as_floats().run(np.log, out)


def log_(input: T) -> T:
    """`log`, in place."""
    return log(input, out=input)


def log2(input: T, *, out: T | None = None) -> T:
    """The logarithms to base 2."""
    return Operands(input).as_floats().run(np.log2, out)


def log2_(input: T) -> T:
    """`log2`, in place."""
    return log2(input, out=input)


def log10(input: T, *, out: T | None = None) -> T:
    """The logarithms to base 10."""
    return Operands(input).as_floats().run(np.log10, out)


def log10_(input: T) -> T:
    """`log10`, in place."""
    return log10(input, out=input)


def sin(input: T, *, out: T | None = None) -> T:
    """The sines of angles in radians."""
    return Operands(input).as_floats().run(np.sin, out)


def sin_(input: T) -> T:
    """`sin`, in place."""
    return sin(input, out=input)


def cos(input: T, *, out: T | None = None) -> T:
    """The cosines of angles in radians."""
    return Operands(input).as_floats().run(np.cos, out)


def cos_(input: T) -> T:
    """`cos`, in place."""
    return cos(input, out=input)


def tanh(input: T, *, out: T | None = None) -> T:
    """The hyperbolic tangents."""
    return Operands(input).as_floats().run(np.tanh, out)


def tanh_(input: T) -> T:
    """`tanh`, in place."""
    return tanh(input, out=input)


def sigmoid(input: T, *, out: T | None = None) -> T:
    """`1 / (1 + exp(-input))`."""
    return Operands(input).as_floats().run(formulas.sigmoid, out)


def sigmoid_(input: T) -> T:
    """`sigmoid`, in place."""
    return sigmoid(input, out=input)


def polar(abs: T, angle: TensorBase, *, out: T | None = None) -> T:
    """The complex numbers with these absolute values and angles."""
    real = expect_tensor(abs)._dtype
    if expect_tensor(angle)._dtype is not real or real not in dtypes.COMPLEX_OF:
        error = NotImplementedError if real is angle._dtype is dtypes.float16 else RuntimeError
        raise refusal(error, f"abs and angle must both be float32 or both float64, got {real} and {angle._dtype}")
    return Operands(abs, angle).run(formulas.polar, out, dtypes.COMPLEX_OF[real], casts=False)


negative, negative_ = neg, neg_
absolute, absolute_ = abs, abs_
