"""The diagonals and the triangles of matrices."""

from typing import SupportsIndex

import numpy as np

from ... import dtypes, engine
from ...base import T, layout_of
from ...kernels.expressions.nodes import constant, position, where
from ...kernels.number_formats import INT32, INT64
from ...layout import POINT, contiguous_format, dense, memoised, strided
from ...support.arguments import as_dims, as_int
from ...support.errors import refusal
from ..rules.out import deliver_exactly
from ..views import slices
from .copies import clone


def diag(input: T, diagonal: SupportsIndex = 0, *, out: T | None = None) -> T:
    """A copy of a diagonal of a matrix, or the square matrix of zeros with a vector on that diagonal."""
    shape, above = layout_of(input).shape, as_int("diagonal", diagonal)
    if len(shape) == 2:
        return deliver_exactly(clone(slices.diagonal(input, above), memory_format=contiguous_format), out)
    if len(shape) != 1:
        raise refusal(RuntimeError, f"expected a vector or a matrix, got shape {shape}")
    return deliver_exactly(diag_embed(input, above), out)


def diag_embed(input: T, offset: SupportsIndex = 0, dim1: SupportsIndex = -2, dim2: SupportsIndex = -1) -> T:
    """Square matrices of zeros over the axes `dim1` and `dim2`, with the last axis of `input` on a diagonal."""
    if not (shape := list(layout_of(input).shape)):
        raise refusal(IndexError, "expected at least one axis, got a 0-d tensor")
    axes, above = as_dims((dim1, dim2), len(shape) + 1), as_int("offset", offset)
    side = shape.pop() + abs(above)
    for axis in sorted(axes):
        shape.insert(axis, side)
    matrices = engine.blank_beside(input, dense(tuple(shape)), input._dtype, zeroed=True)
    engine.copy(slices.diagonal(matrices, above, *axes), input)
    return matrices


def tril(input: T, diagonal: SupportsIndex = 0, *, out: T | None = None) -> T:
    """A copy with zeros above a diagonal of the last two axes. A positive `diagonal` lies above the main one.

    >>> restride.tensor([[1, 2], [3, 4]]).tril().tolist()
    [[1, 0], [3, 4]]
    """
    return deliver_exactly(_triangle(input, np.less_equal, diagonal), out)


def triu(input: T, diagonal: SupportsIndex = 0, *, out: T | None = None) -> T:
    """A copy with zeros below a diagonal of the last two axes. A positive `diagonal` lies above the main one."""
    return deliver_exactly(_triangle(input, np.greater_equal, diagonal), out)


def tril_(self: T, diagonal: SupportsIndex = 0) -> T:
    """Write zeros above a diagonal of the last two axes."""
    return _triangle(self, np.less_equal, diagonal, in_place=True)


def triu_(self: T, diagonal: SupportsIndex = 0) -> T:
    """Write zeros below a diagonal of the last two axes."""
    return _triangle(self, np.greater_equal, diagonal, in_place=True)


def _triangle(input: T, keeps: np.ufunc, diagonal: SupportsIndex, in_place: bool = False) -> T:
    layout, dtype, last_kept = layout_of(input), input._dtype, as_int("diagonal", diagonal)
    if len(layout.shape) < 2:
        raise refusal(RuntimeError, f"expected a matrix or a batch of them, got shape {layout.shape}")
    height, width = matrix = layout.shape[-2:]
    layouts = layout if in_place else dense(layout.shape), layout, strided(matrix, (-1, 1)), POINT
    clearing = engine.map_over(_task(dtype, keeps, max(matrix) <= INT32.largest), dtype, layouts)
    inputs: list[engine.Input] = [input, 0, min(max(last_kept, -height), width)]
    if not in_place:
        return clearing.new(type(input), inputs)
    clearing.write(input, inputs)
    return input


@memoised
def _task(dtype: dtypes.dtype, keeps: np.ufunc, is_small: bool) -> engine.MapTask:
    """Its second input counts the diagonals, from the main one upward."""
    diagonal, last_kept = (leaf.to(INT32 if is_small else INT64) for leaf in (position(1), engine.leaf_for(2, int)))
    value = where(keeps(diagonal, last_kept), engine.leaf_for(0, dtype), constant(0, dtype._format))
    return engine.map_task(value, dtype, (dtype, int, int))
