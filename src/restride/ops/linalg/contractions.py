"""Products over chosen axes, and other sums of products."""

import math
from collections.abc import Sequence
from typing import Any, SupportsIndex

from ... import dtypes
from ...base import T, TensorBase, blank, expect_tensor, layout_of
from ...layout import common_shape, dense
from ...support.arguments import Ints, as_dim, as_dims, as_int
from ...support.errors import refusal
from ..movement.copies import contiguous
from ..pointwise.arithmetic import mul, sub
from ..reduce import totals
from ..rules.out import deliver, deliver_exactly
from ..rules.result_class import result_class
from ..values.python_values import tolist
from ..views.shapes import permute, reshape, view
from ..views.slices import diagonal, select
from .products import mm


def tensordot(a: T, b: TensorBase, dims: SupportsIndex | Sequence[Ints] | TensorBase = 2, out: T | None = None) -> T:
    """The sums of products over the last `dims` axes of `a` and the first of `b`, or over two lists of axes."""
    left, right = layout_of(a).shape, layout_of(b).shape
    ours, theirs = _paired_axes(dims, len(left), len(right))
    for first, second in zip(ours, theirs):
        if left[first] != right[second]:
            if 1 not in (left[first], right[second]):
                raise refusal(RuntimeError, f"axis {first} of shape {left} does not match axis {second} of {right}")
            a, b = totals.sum(a, first, True, dtype=a._dtype), totals.sum(b, second, True, dtype=b._dtype)
    rows, columns = (
        [axis for axis in range(len(shape)) if axis not in summed] for shape, summed in ((left, ours), (right, theirs))
    )
    product = mm(_as_matrix(a, rows, ours), _as_matrix(b, theirs, columns))
    return deliver_exactly(view(product, [left[axis] for axis in rows] + [right[axis] for axis in columns]), out)


def _paired_axes(dims: Any, left: int, right: int) -> tuple[Sequence[int], Sequence[int]]:
    if isinstance(dims, TensorBase):
        dims = int(dims) if dims._layout.numel == 1 else tolist(dims)  # type: ignore[call-overload]
    if not isinstance(dims, list | tuple):
        if not 0 <= (count := as_int("dims", dims)) <= min(left, right):
            raise refusal(RuntimeError, f"dims must lie in [0, {min(left, right)}], got {count}")
        return range(left - count, left), range(count)
    if len(dims) != 2 or len(ours := as_dims(dims[0], left)) != len(theirs := as_dims(dims[1], right)):
        raise refusal(RuntimeError, f"dims must be a number, or two equally long lists of axes; got {dims}")
    return ours, theirs


def _as_matrix(tensor: T, rows: Sequence[int], columns: Sequence[int]) -> T:
    sizes = [math.prod(tensor._layout.shape[axis] for axis in axes) for axes in (rows, columns)]
    return reshape(permute(tensor, [*rows, *columns]), sizes)


def inner(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """The sums of products over the last axis of both tensors. A 0-d tensor just multiplies."""
    left, right = layout_of(input).shape, layout_of(other).shape
    if not (left and right):
        return mul(input, other, out=out)
    if left[-1] != right[-1]:
        raise refusal(RuntimeError, f"the last axes must be as long, got shapes {left} and {right}")
    return tensordot(input, other, (-1, -1), out)


def kron(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """The Kronecker product: a copy of `other` for each element of `input`, scaled by it."""
    rank = max(len(layout_of(input).shape), len(layout_of(other).shape))
    left, right = ((1,) * (rank - tensor.ndim) + tensor._layout.shape for tensor in (input, other))
    scales = view(contiguous(input), [each for size in left for each in (size, 1)])
    block = view(contiguous(other), [each for size in right for each in (1, size)])
    return deliver(reshape(mul(scales, block), [count * size for count, size in zip(left, right)]), out)


def cross(input: T, other: TensorBase, dim: SupportsIndex | None = None, *, out: T | None = None) -> T:
    """The cross products of 3-vectors along `dim`, which by default is the first axis of size 3."""
    left, right, dtype = layout_of(input).shape, layout_of(other).shape, input._dtype
    if len(left) != len(right) or other._dtype is not dtype:
        raise refusal(RuntimeError, f"ranks and dtypes must match, got {dtype} {left} and {other._dtype} {right}")
    axis = (left.index(3) if 3 in left else 0) if dim is None else as_dim(dim, len(left))
    if not left or not left[axis] == right[axis] == 3:
        raise refusal(RuntimeError, f"expected an axis of size 3, got axis {axis} of shapes {left} and {right}")
    if dtype is dtypes.bool:
        raise refusal(NotImplementedError, f"does not take {dtype}; cast it first")
    result: T = blank(result_class(input, other), dense(common_shape(left, right)), dtype)
    a, b = ([select(each, axis, part) for part in range(3)] for each in (input, other))
    for part in range(3):
        sub(mul(a[part - 2], b[part - 1]), mul(a[part - 1], b[part - 2]), out=select(result, axis, part))
    return deliver_exactly(result, out)


def trace(input: T) -> T:
    """The sum of a matrix's diagonal."""
    if expect_tensor(input).ndim != 2:
        raise refusal(RuntimeError, f"expected a matrix, got shape {input._layout.shape}")
    return totals.sum(diagonal(input))
