"""Matrix and outer products."""

import math
from typing import Any

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, blank, broadcast, expect_tensor, layout_of
from ...interop.numpy_views import Array, as_array
from ...layout import common_shape, dense
from ...support.errors import refusal
from ..indexing.picking import checked_scalar
from ..movement.copies import cast
from ..pointwise.arithmetic import add, mul
from ..rules.out import deliver_exactly
from ..rules.promotion import INTEGER, category, promote_types
from ..rules.result_class import classed_with, result_class
from ..values.numpy_arithmetic import (
    BLOCK,
    as_result,
    blocks_of,
    computable,
    compute_dtype,
    quietly,
    write_block,
)
from ..views.shapes import unsqueeze, view
from ..views.slices import WHOLE, sliced

_SHORTEST_SIDE = 512  # of a block of the result; BLAS is much slower on thinner ones
_LEAST_REUSE = 8  # products for each integer that is converted; below that, converting takes longer than BLAS saves
_SHORTEST_VECTOR = 8  # for which `einsum`'s vector loops beat the scalar one of `matmul`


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


def bmm(input: T, mat2: TensorBase, *, out: T | None = None) -> T:
    """The products of two equally long stacks of matrices."""
    _check_ranks(input, mat2, 3)
    if len(input) != len(mat2):
        raise refusal(RuntimeError, f"both stacks must be as long, got {len(input)} and {len(mat2)} matrices")
    return _matrix_product(input, mat2, out)


def dot(input: T, tensor: TensorBase, *, out: T | None = None) -> T:
    """The inner product of two vectors."""
    _check_ranks(input, tensor, 1)
    return _matrix_product(input, tensor, out)


def mv(input: T, vec: TensorBase, *, out: T | None = None) -> T:
    """The product of a matrix and a vector."""
    if (len(left := layout_of(input).shape), len(right := layout_of(vec).shape)) != (2, 1):
        raise refusal(RuntimeError, f"expected a matrix and a vector, got shapes {left} and {right}")
    return _matrix_product(input, vec, out)


def addmm(
    input: T, mat1: TensorBase, mat2: TensorBase, *, beta: complex = 1, alpha: complex = 1, out: T | None = None
) -> T:
    """`beta * input + alpha * (mat1 @ mat2)`. If `beta` is 0, not even a NaN in `input` counts."""
    _check_ranks(mat1, mat2, 2)
    if not (dtype := expect_tensor(input)._dtype) is mat1._dtype is mat2._dtype:
        raise refusal(RuntimeError, f"all tensors must have one dtype, got {dtype}, {mat1._dtype} and {mat2._dtype}")
    wide = compute_dtype(dtype)
    result = mm(cast(classed_with(mat1, input), wide), cast(mat2, wide))
    start = broadcast(input, result._layout.shape)
    if alpha != 1:
        mul(result, checked_scalar(alpha, result), out=result)
    if beta != 0:
        add(result, start, alpha=checked_scalar(beta, result), out=result)
    return deliver_exactly(cast(result, dtype), out)  # type: ignore[return-value]


def addmm_(self: T, mat1: TensorBase, mat2: TensorBase, *, beta: complex = 1, alpha: complex = 1) -> T:
    """`addmm`, in place."""
    return addmm(self, mat1, mat2, beta=beta, alpha=alpha, out=self)


def outer(input: T, vec2: TensorBase, *, out: T | None = None) -> T:
    """The matrix of each element of one vector times each of another."""
    _check_ranks(input, vec2, 1)
    dtype = promote_types(input._dtype, vec2._dtype)
    if out is None:
        out = blank(result_class(input, vec2), dense((len(input), len(vec2))), dtype)
    return mul(unsqueeze(cast(input, dtype), 1), cast(vec2, dtype), out=out)


def matmul_operator(self: T, other: TensorBase) -> T:
    return matmul(self, other) if isinstance(other, TensorBase) else NotImplemented


def reflected_matmul(self: T, other: TensorBase) -> T:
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
    batch = common_shape(left[:-2], right[:-2])
    if a._dtype is not b._dtype:
        raise refusal(RuntimeError, f"both tensors must have one dtype, got {a._dtype} and {b._dtype}")
    if a._dtype is dtypes.bool:
        raise refusal(NotImplementedError, f"does not take {dtypes.bool}; cast it first")
    count, wide = math.prod((*batch, *left[-2:-1], *right[1:][-1:])), compute_dtype(a._dtype)
    if is_whole := category(wide) is INTEGER:
        converted = a._layout.numel + b._layout.numel + count
        wide = _exact_float(a, b) if count * rows > max(_LEAST_REUSE * converted, BLOCK) else wide
    if wide is not a._dtype and (is_whole or max(a._layout.numel, b._layout.numel, count) > BLOCK):
        return deliver_exactly(_in_blocks(classed_with(a, b), b, batch, wide), out)
    with quietly():
        product = (_of_integers if is_whole else np.matmul)(computable(a), computable(b))
    return deliver_exactly(as_result(result_class(a, b), product, a._dtype), out)


def _exact_float(a: TensorBase, b: TensorBase) -> dtypes.dtype:
    """The narrowest float that holds every partial sum of a product of integers, or else their own dtype."""
    largest = [max(-int(values.min()), int(values.max())) for values in (as_array(a), as_array(b))]
    bound = math.prod(largest) * a._layout.shape[-1]
    return next((each for each in (dtypes.float32, dtypes.float64) if bound <= 2 << each._format.mantissa), a._dtype)


def _of_integers(a: Array, b: Array) -> Any:
    if 1 < b.shape[-1] < _SHORTEST_VECTOR:
        return np.matmul(a, b)
    rows, columns = "i" * (a.ndim > 1), "k" * (b.ndim > 1)
    return np.einsum(f"...{rows}j,...j{columns}->...{rows}{columns}", a, b)


@quietly()
def _in_blocks(a: T, b: TensorBase, batch: tuple[int, ...], wide: dtypes.dtype) -> T:
    """The product of integers or narrow floats, which become floats for BLAS a panel at a time."""
    left, right = a if a.ndim > 1 else unsqueeze(a, 0), b if b.ndim > 1 else unsqueeze(b, 1)
    (height, depth), width = left._layout.shape[-2:], right._layout.shape[-1]
    left, right = broadcast(left, (*batch, height, depth)), broadcast(right, (*batch, depth, width))
    result = blank(type(a), dense((*batch, height, width)), a._dtype)
    side = max(BLOCK // max(depth, _SHORTEST_SIDE), _SHORTEST_SIDE)
    for stack in blocks_of(batch, max(height * depth, depth * width, height * width)):
        for column in range(0, width, side):
            panel = computable(sliced(right, (*stack, WHOLE, columns := slice(column, column + side))), wide)
            for row in range(0, height, side):
                rows = *stack, slice(row, row + side)
                block = np.matmul(computable(sliced(left, rows), wide), panel)
                # Sums of integers wrap, where a cast from a float would saturate.
                write_block(result, (*rows, columns), block if a._dtype.is_floating_point else block.astype(np.int64))
    return view(result, (*batch, *a._layout.shape[-2:-1], *b._layout.shape[1:][-1:]))
