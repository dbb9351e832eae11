"""Sorting along an axis. NaN counts as larger than every number."""

from typing import SupportsIndex

import numpy as np

from ... import dtypes
from ...arguments import as_int
from ...base import T
from ...errors import refusal
from ...layout import Layout, dense_like
from ...numpy_views import Array
from ..numpy_arithmetic import as_result, computable
from ..rules.out import deliver_exactly
from .reduction import ValuesAndIndices, as_flag, as_rows, check_ordered, deliver_both, from_rows, one_axis


def sort(
    input: T,
    dim: SupportsIndex = -1,
    descending: bool = False,
    *,
    stable: bool | None = False,
    out: tuple[T, T] | None = None,
    axis: SupportsIndex | None = None,
) -> ValuesAndIndices[T]:
    """The sorted `values` along an axis, and the `indices` that they had. It is always stable.

    >>> restride.tensor([2, 9, 2]).sort(descending=True).indices.tolist()
    [1, 0, 2]
    """
    along, rows = _lines(input, dim, axis)
    order = _stable_order(rows, as_flag("descending", descending))
    return _chosen(input, along, rows, order, dense_like(input._layout, None), out)


def argsort(
    input: T,
    dim: SupportsIndex = -1,
    descending: bool = False,
    *,
    stable: bool | None = False,
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The `indices` of `sort`."""
    along, rows = _lines(input, dim, axis)
    order = from_rows(_stable_order(rows, as_flag("descending", descending)), input._layout.shape, along)
    indices = as_result(type(input), order, dtypes.int64, dense_like(input._layout, None))
    return deliver_exactly(indices, out)


def topk(
    input: T,
    k: SupportsIndex,
    dim: SupportsIndex = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: tuple[T, T] | None = None,
    axis: SupportsIndex | None = None,
) -> ValuesAndIndices[T]:
    """The `k` largest or smallest `values` along an axis, always best first, and their `indices`.

    As in PyTorch, which of several equal values make the cut is unspecified.
    """
    along, rows = _lines(input, dim, axis)
    count, length, largest = as_int("k", k), rows.shape[1], as_flag("largest", largest)
    if not 0 <= count <= length:
        raise refusal(
            RuntimeError, f"k must lie in [0, {length}] for dim {along} of shape {input._layout.shape}, got {k}"
        )
    if not input._layout.shape:
        count = 1  # a 0-d result cannot be empty
    if 0 < count < length:
        parted = np.argpartition(rows, length - count if largest else count - 1)
        best = np.sort(parted[:, -count:] if largest else parted[:, :count])
        order = np.take_along_axis(best, _stable_order(np.take_along_axis(rows, best, 1), largest), 1)
    else:
        order = _stable_order(rows[:, :count], largest)
    return _chosen(input, along, rows, order, None, out)


def _lines(input: T, dim: SupportsIndex, axis: SupportsIndex | None) -> tuple[int, Array]:
    along = one_axis(input, dim, axis, default=-1)
    check_ordered(input)
    return along, as_rows(computable(input), along)


def _stable_order(rows: Array, descending: bool) -> Array:
    if not descending:
        return np.argsort(rows, stable=True)
    # Negating would misplace NaN and unsigned values. Reversing twice keeps equals in their order.
    last: int = rows.shape[1] - 1
    return last - np.argsort(rows[:, ::-1], stable=True)[:, ::-1]


def _chosen(
    input: T, along: int, rows: Array, order: Array, layout: Layout | None, out: tuple[T, T] | None
) -> ValuesAndIndices[T]:
    cls, shape = type(input), input._layout.shape
    values = as_result(cls, from_rows(np.take_along_axis(rows, order, 1), shape, along), input._dtype, layout)
    indices = as_result(cls, from_rows(order, shape, along), dtypes.int64, layout)
    return deliver_both(values, indices, out)
