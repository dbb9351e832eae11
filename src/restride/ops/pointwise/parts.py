"""Numbers taken apart and put together: complex ones by their parts or angles, and floats by their exponents."""

import math
from typing import Any, Generic, NamedTuple

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor
from ...kernels.expressions.nodes import Node, from_parts, operation, where
from ...layout import dense_like
from ...support.errors import refusal
from ..rules.out import deliver_each
from ..rules.promotion import BOOL, COMPLEX, INTEGER
from ..values.numpy_arithmetic import as_result, computable, quietly
from . import formulas
from .operands import Formula, Operands, Outcome
from .recipes import apply, in_place


class MantissaAndExponent(NamedTuple, Generic[T]):
    """Floats as `mantissa * 2 ** exponent`."""

    mantissa: T
    exponent: T


def complex(real: T, imag: TensorBase, *, out: T | None = None) -> T:
    """The complex numbers with these real and imaginary parts."""
    return apply(_to_complex, from_parts, out, expect_tensor(real), expect_tensor(imag))


def polar(abs: T, angle: TensorBase, *, out: T | None = None) -> T:
    """The complex numbers with these absolute values and angles."""
    return apply(_to_complex, formulas.polar, out, expect_tensor(abs), expect_tensor(angle))


def angle(input: T, *, out: T | None = None) -> T:
    """The angles of complex numbers, in radians. That of a real number is 0 or pi."""
    return apply(_to_real, _angle, out, input)


def frac(input: T, *, out: T | None = None) -> T:
    """`input - trunc(input)`."""
    return apply(_of_floats, _fraction, out, input)


frac_ = in_place(frac)


def frexp(input: T, *, out: tuple[T, T] | None = None) -> MantissaAndExponent[T]:
    """Mantissas of a size from 0.5 up to 1, and int32 exponents. Zeros, infinities and NaN have the exponent 0."""
    if not (dtype := expect_tensor(input)._dtype).is_floating_point:
        raise refusal(RuntimeError, f"expected a floating-point dtype, got {dtype}")
    with quietly():
        parts = zip(np.frexp(computable(input)), (dtype, dtypes.int32))
    layout = dense_like(input._layout, None)
    return MantissaAndExponent(*deliver_each([as_result(type(input), *part, layout) for part in parts], out))


def _to_complex(operands: Operands, formula: Formula) -> Outcome:
    first, second = (operand.dtype for operand in operands.given)
    if second is not first or first not in dtypes.COMPLEX_OF:
        error = NotImplementedError if first is second is dtypes.float16 else RuntimeError
        raise refusal(error, f"the tensors must both be float32 or both float64, got {first} and {second}")
    return operands.run(formula, dtypes.COMPLEX_OF[first], casts=False)


def _to_real(operands: Operands, formula: Formula) -> Outcome:
    return operands.as_floats().run(formula, dtypes.REAL_OF.get(operands.dtype))


def _of_floats(operands: Operands, formula: Formula) -> Outcome:
    return operands.refusing(BOOL, INTEGER, COMPLEX).run(formula, casts=False)


def _angle(x: Node) -> Any:
    if x.format.kind == "complex":
        return operation("arctan2", *reversed(x.parts))
    return where(np.isnan(x), x, (x < 0).to(x.format) * math.pi)


def _fraction(x: Node) -> Any:
    return x - np.trunc(x)
