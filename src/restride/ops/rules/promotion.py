"""PyTorch's type promotion."""

import enum
from typing import Any

from ... import dtypes
from ...base import TensorBase
from ...dtypes import DTypeLike, dtype
from ...layout import memoised
from ...support.errors import refusal
from .scalars import Scalar, as_number, default_dtype


class Category(enum.IntEnum):
    """The kinds of dtype. Each can stand for the values of those before it."""

    BOOL = 0
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3


BOOL, INTEGER, FLOAT, COMPLEX = Category

_WIDE_UNSIGNED = {dtypes.uint16, dtypes.uint32, dtypes.uint64}
_CATEGORIES = {"bool": BOOL, "uint": INTEGER, "int": INTEGER, "float": FLOAT, "packed": FLOAT, "complex": COMPLEX}
_COMMON_WIDER = {
    frozenset({dtypes.uint8, dtypes.int8}): dtypes.int16,
    frozenset({dtypes.float16, dtypes.bfloat16}): dtypes.float32,
    frozenset({dtypes.float64, dtypes.complex64}): dtypes.complex128,
}


def category(of: dtype) -> Category:
    """Orders bool, integer, floating-point and complex dtypes."""
    return _CATEGORIES[of._format.kind]


def promote_types(type1: DTypeLike, type2: DTypeLike) -> dtype:
    """The dtype in which tensors of these two dtypes combine."""
    return _promote(dtypes.as_dtype(type1), dtypes.as_dtype(type2))


def _promote(a: dtype, b: dtype) -> dtype:
    pair = frozenset({a, b})
    larger = max(pair, key=lambda of: (category(of), of.itemsize))
    if len(pair) > 1 and (pair & dtypes.BYTE_FLOATS or (pair & _WIDE_UNSIGNED and not larger.is_floating_point)):
        raise refusal(RuntimeError, f"{a} and {b} have no common dtype; cast one of them first")
    return _COMMON_WIDER.get(pair, larger)


def common_dtype(*operands: Any) -> dtype:
    """Tensors with axes outrank 0-d tensors, which outrank numbers. A lower rank counts only by its category."""
    ranked = [
        (2 if operand._layout.shape else 1, operand._dtype)
        if isinstance(operand, TensorBase)
        else (0, default_dtype(as_number(operand)))
        for operand in operands
    ]
    return combine_ranks(*ranked)


@memoised
def combine_ranks(*ranked: tuple[int, dtype]) -> dtype:
    ranks: dict[int, dtype] = {}
    for rank, of in ranked:
        ranks[rank] = _promote(ranks.get(rank, of), of)
    result, *higher_ranks = (ranks[rank] for rank in sorted(ranks))
    for higher in higher_ranks:
        if category(result) <= category(higher):
            result = higher
        elif result.is_complex and higher.is_floating_point:
            result = dtypes.COMPLEX_OF.get(higher, dtypes.complex64)
        elif result.is_floating_point or higher is dtypes.bool:
            result = _promote(higher, result)
    return result


def result_type(tensor: Scalar, other: Scalar) -> dtype:
    """The dtype of arithmetic on two tensors or numbers."""
    return common_dtype(tensor, other)
