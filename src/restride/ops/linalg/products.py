"""Matrix and outer products."""

from typing import Any

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor, layout_of
from ...layout import common_shape
from ..numpy_arithmetic import as_result, computable, quietly
from ..rules.out import check_out_dtype, deliver, deliver_exactly
from ..rules.promotion import promote_types


def matmul(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """The matrix product `input @ other`, of one dtype. Leading axes broadcast, and a vector is a row or a column.

    >>> (restride.tensor([[1, 2], [3, 4]]) @ restride.tensor([1, 10])).tolist()
    [21, 43]
    """
    return _matrix_product("matmul", input, other, out)


def mm(input: T, mat2: TensorBase, *, out: T | None = None) -> T:
    """The product of two matrices."""
    _check_ranks("mm", input, mat2, 2)
    return _matrix_product("mm", input, mat2, out)


def outer(input: T, vec2: TensorBase, *, out: T | None = None) -> T:
    """The matrix of each element of one vector times each of another."""
    _check_ranks("outer", input, vec2, 1)
    dtype = promote_types(input._dtype, vec2._dtype)
    if out is not None:
        check_out_dtype("outer", expect_tensor("outer", out), dtype)
    with quietly():
        products = np.multiply.outer(computable(input, dtype), computable(vec2, dtype))
    return deliver("outer", as_result("outer", type(input), products, dtype), out)


def matmul_operator(self: T, other: Any) -> T:
    return matmul(self, other) if isinstance(other, TensorBase) else NotImplemented


def reflected_matmul(self: T, other: Any) -> T:
    return matmul(other, self) if isinstance(other, TensorBase) else NotImplemented  # type: ignore[return-value]


def _check_ranks(operation: str, a: TensorBase, b: TensorBase, rank: int) -> None:
    left, right = layout_of(operation, a).shape, layout_of(operation, b).shape
    if not len(left) == len(right) == rank:
        raise RuntimeError(f"{operation}: expected two {rank}-d tensors, got shapes {left} and {right}")


def _matrix_product(operation: str, a: T, b: TensorBase, out: T | None) -> T:
    left, right = layout_of(operation, a).shape, layout_of(operation, b).shape
    if not (left and right):
        raise RuntimeError(f"{operation}: both tensors need at least one axis, got shapes {left} and {right}")
    if left[-1] != (rows := right[-2:][0]):
        raise RuntimeError(f"{operation}: shapes {left} and {right} do not multiply: {left[-1]} columns, {rows} rows")
    common_shape(operation, left[:-2], right[:-2])
    if a._dtype is not b._dtype:
        raise RuntimeError(f"{operation}: both tensors must have one dtype, got {a._dtype} and {b._dtype}")
    if a._dtype is dtypes.bool:
        raise NotImplementedError(f"{operation}: does not take {dtypes.bool}; cast it first")
    with quietly():
        product = np.matmul(computable(a), computable(b))
    return deliver_exactly(operation, as_result(operation, type(a), product, a._dtype), out)
