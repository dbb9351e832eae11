"""Matrix and outer products."""

from typing import Any

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor, layout_of
from ...errors import refusal
from ...layout import common_shape
from ..numpy_arithmetic import as_result, computable, quietly
from ..rules.out import check_out_dtype, deliver, deliver_exactly
from ..rules.promotion import promote_types
from ..rules.result_class import result_class


def matmul(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """The matrix product `input @ other`, of one dtype. Leading axes broadcast, and a vector is a row or a column.

    >>> (restride.tensor([[1, 2], [3, 4]]) @ restride.tensor([1, 10])).tolist()
    [21, 43]
    """
    return _matrix_product(input, other, out)


def mm(input: T, mat2: TensorBase, *, out: T | None = None) -> T:
    """The product of two matrices."""
    _check_ranks(input, mat2, 2)
    return _matrix_product(input, mat2, out)


def outer(input: T, vec2: TensorBase, *, out: T | None = None) -> T:
    """The matrix of each element of one vector times each of another."""
    _check_ranks(input, vec2, 1)
    dtype = promote_types(input._dtype, vec2._dtype)
    if out is not None:
        check_out_dtype(expect_tensor(out), dtype)
    with quietly():
        products = np.multiply.outer(computable(input, dtype), computable(vec2, dtype))
    return deliver(as_result(result_class(input, vec2), products, dtype), out)


def matmul_operator(self: T, other: Any) -> T:
    return matmul(self, other) if isinstance(other, TensorBase) else NotImplemented


def reflected_matmul(self: T, other: Any) -> T:
    return matmul(other, self) if isinstance(other, TensorBase) else NotImplemented  # type: ignore[return-value]


def _check_ranks(a: TensorBase, b: TensorBase, rank: int) -> None:
    left, right = layout_of(a).shape, layout_of(b).shape
    if not len(left) == len(right) == rank:
        raise refusal(RuntimeError, f"expected two {rank}-d tensors, got shapes {left} and {right}")


def _matrix_product(a: T, b: TensorBase, out: T | None) -> T:
    left, right = layout_of(a).shape, layout_of(b).shape
    if not (left and right):
        raise refusal(RuntimeError, f"both tensors need at least one axis, got shapes {left} and {right}")
    if left[-1] != (rows := right[-2:][0]):
        raise refusal(RuntimeError, f"shapes {left} and {right} do not multiply: {left[-1]} columns, {rows} rows")
    common_shape(left[:-2], right[:-2])
    if a._dtype is not b._dtype:
        raise refusal(RuntimeError, f"both tensors must have one dtype, got {a._dtype} and {b._dtype}")
    if a._dtype is dtypes.bool:
        raise refusal(NotImplementedError, f"does not take {dtypes.bool}; cast it first")
    with quietly():
        product = np.matmul(computable(a), computable(b))
    return deliver_exactly(as_result(result_class(a, b), product, a._dtype), out)
