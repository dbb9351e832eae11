"""PyTorch's type promotion."""

from typing import Any

from .. import dtypes
from ..base import TensorBase
from ..dtypes import dtype
from .scalars import as_number, default_dtype

_WIDE_UNSIGNED = {dtypes.uint16, dtypes.uint32, dtypes.uint64}
_FLOAT8 = {dtypes.float8_e4m3fn, dtypes.float8_e5m2}
_CATEGORIES = {"bool": 0, "uint": 1, "int": 1, "float": 2, "complex": 3}
_COMMON_WIDER = {
    frozenset({dtypes.uint8, dtypes.int8}): dtypes.int16,
    frozenset({dtypes.float16, dtypes.bfloat16}): dtypes.float32,
    frozenset({dtypes.float64, dtypes.complex64}): dtypes.complex128,
}


def category(of: dtype) -> int:
    """Orders bool, integer, floating-point and complex dtypes."""
    return _CATEGORIES[of._format.kind]


def promote_types(type1: Any, type2: Any) -> dtype:
    """The dtype in which tensors of these two dtypes combine."""
    pair = frozenset({dtypes.as_dtype("promote_types", type1), dtypes.as_dtype("promote_types", type2)})
    larger = max(pair, key=lambda of: (category(of), of.itemsize))
    if len(pair) > 1 and (pair & _FLOAT8 or (pair & _WIDE_UNSIGNED and not larger.is_floating_point)):
        raise RuntimeError(f"promote_types: {type1} and {type2} have no common dtype; cast one of them first")
    return _COMMON_WIDER.get(pair, larger)


def common_dtype(operation: str, *operands: Any) -> dtype:
    """Tensors with axes outrank 0-d tensors, which outrank numbers. A lower rank counts only by its category."""
    ranks: dict[int, dtype] = {}
    for operand in operands:
        if isinstance(operand, TensorBase):
            rank, of = 2 if operand._layout.shape else 1, operand._dtype
        else:
            rank, of = 0, default_dtype(as_number(operation, operand))
        ranks[rank] = promote_types(ranks[rank], of) if rank in ranks else of
    result, *higher_ranks = (ranks[rank] for rank in sorted(ranks))
    for higher in higher_ranks:
        if category(result) <= category(higher):
            result = higher
        elif result.is_complex and higher.is_floating_point:
            result = dtypes.COMPLEX_OF.get(higher, dtypes.complex64)
    return result


def result_type(tensor: Any, other: Any) -> dtype:
    """The dtype of arithmetic on two tensors or numbers."""
    return common_dtype("result_type", tensor, other)
