"""Tensors of positions, to index others with."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, SupportsIndex, Unpack

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor
from ...dtypes import DTypeLike
from ...interop.numpy_views import Array, from_array
from ...layout import dense
from ...support.arguments import Ints, as_int, as_ints
from ...support.errors import refusal
from ..creation.factories import FactoryKeywords, chosen_dtype, destination
from ..movement.copies import copy_
from ..pointwise.arithmetic import floor_divide, remainder_
from ..rules.promotion import INTEGER, category
from ..values.numpy_arithmetic import as_result
from ..views.shapes import unsqueeze
from ..views.splits import unbind

if TYPE_CHECKING:
    from ...tensor_class import Tensor


def unravel_index(indices: T, shape: Ints) -> tuple[T, ...]:
    """For each axis of `shape`, the coordinates of these row-major positions. A position beyond the end wraps.

    >>> [axis.item() for axis in restride.unravel_index(restride.tensor(5), (2, 3))]
    [1, 2]
    """
    if category(expect_tensor(indices)._dtype) is not INTEGER:
        raise refusal(TypeError, f"expected a tensor of integers, got {indices._dtype}")
    if min(sizes := as_ints("shape", (shape,)), default=0) < 0:
        raise refusal(ValueError, f"sizes must not be negative, got {sizes}")
    steps = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    divisors, moduli = (as_result(TensorBase, np.array(each, np.int64), dtypes.int64) for each in (steps, sizes))
    return unbind(remainder_(floor_divide(unsqueeze(indices, -1), divisors), moduli), -1)


def tril_indices(
    row: SupportsIndex,
    col: SupportsIndex,
    offset: SupportsIndex = 0,
    *,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """The rows and the columns of what `tril` keeps of a matrix of this size, as a tensor of two rows."""
    height, width, above = _matrix(row, col, offset)
    rows = np.arange(max(-above, 0), height if width else 0)
    return _runs(rows, np.zeros_like(rows), np.minimum(rows + above + 1, width), dtype, keywords)


def triu_indices(
    row: SupportsIndex,
    col: SupportsIndex,
    offset: SupportsIndex = 0,
    *,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """The rows and the columns of what `triu` keeps of a matrix of this size, as a tensor of two rows."""
    height, width, above = _matrix(row, col, offset)
    rows = np.arange(min(height if width else 0, width - above))
    starts = np.maximum(rows + above, 0)
    return _runs(rows, starts, width - starts, dtype, keywords)


def _matrix(row: SupportsIndex, col: SupportsIndex, offset: SupportsIndex) -> tuple[int, int, int]:
    height, width = as_int("row", row), as_int("col", col)
    if min(height, width) < 0:
        raise refusal(RuntimeError, f"sizes must not be negative, got {height} rows and {width} columns")
    return height, width, min(max(as_int("offset", offset), -height), width)


def _runs(rows: Array, starts: Array, lengths: Array, dtype: DTypeLike | None, keywords: FactoryKeywords) -> Tensor:
    """The positions of one run of columns in each of the `rows`."""
    count, chosen = int(lengths.sum()), chosen_dtype(dtype, dtypes.int64, keywords, None)
    result: Tensor = destination(TensorBase._plain_class, dense((2, count)), chosen, None, keywords)
    copy_(result[0], from_array(TensorBase, np.repeat(rows, lengths)))
    copy_(result[1], from_array(TensorBase, np.arange(count) - np.repeat(lengths.cumsum() - lengths - starts, lengths)))
    return result
