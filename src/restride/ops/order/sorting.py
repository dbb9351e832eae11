"""Sorting along an axis. NaN counts as larger than every number."""

from typing import SupportsIndex

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, assemble, blank, pinned
from ...interop.numpy_views import Array, as_array, as_bits, from_array
from ...layout import Layout, dense, dense_like
from ...support.arguments import as_int
from ...support.errors import refusal
from ..indexing.masks import masked_select
from ..pointwise.comparisons import eq, isnan, lt
from ..reduce.reduction import ValuesAndIndices, as_flag, check_ordered, deliver_both, one_axis
from ..reduce.totals import sum
from ..rules.out import deliver_exactly
from ..values.numpy_arithmetic import as_result
from ..views.slices import row, sliced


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
    along, descending = _axis(input := pinned(input), dim, axis), as_flag("descending", descending)
    indices, values = _leading(input, along, dense_like(input._layout, None), descending, with_values=True)
    return deliver_both(values, indices, out)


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
    along, descending = _axis(input := pinned(input), dim, axis), as_flag("descending", descending)
    (indices,) = _leading(input, along, dense_like(input._layout, None), descending, with_values=False)
    return deliver_exactly(indices, out)


def msort(input: T, *, out: T | None = None) -> T:
    """The `values` of `sort` along the first axis."""
    along = _axis(input := pinned(input), 0, None)
    values = sorted_values(lines := engine.as_lines(input, along))
    if engine.is_long(lines) and input._dtype.is_floating_point:
        for index in range(len(lines)):
            _restore_ties(row(values, index), row(lines, index))
    del lines  # a copy, if they had to be turned
    return deliver_exactly(engine.from_lines(values, dense_like(input._layout, None), along), out)


def _restore_ties(values: TensorBase, line: TensorBase) -> None:
    """Give the zeros and the NaNs among the sorted `values` the bits and the order that they have in the `line`."""
    if len(zeros := masked_select(line, eq(line, 0))):
        start = min(int(as_array(sum(lt(values, 0)))), len(line) - len(zeros))
        engine.copy(sliced(values, (slice(start, start + len(zeros)),)), zeros)
    if len(nans := masked_select(line, isnan(line))):
        engine.copy(sliced(values, (slice(-len(nans), None),)), nans)


def sorted_values(lines: T) -> T:
    """Dense lines, sorted without memory for positions. In long ones, equal items may trade their bits."""
    cls, dtype, (height, length) = type(lines), lines._dtype, lines._layout.shape
    if not height or not engine.is_long(lines):
        return engine.ranked(lines, 0, length, with_indices=False)[0]
    if dtype.itemsize >= 4:
        return as_result(cls, np.sort(as_array(lines)), dtype)
    if height == 1:
        codes = as_result(cls, _by_counting(lines), _codes_of(dtype))
        return assemble(cls, codes._storage, lines._layout, codes._offset, dtype)
    values = blank(cls, lines._layout, dtype)
    for index, target in enumerate(as_bits(values)):
        target[:] = _by_counting(row(lines, index))
    return values


def _codes_of(narrow: dtypes.dtype) -> dtypes.dtype:
    return dtypes.uint8 if narrow.itemsize == 1 else dtypes.uint16


def _by_counting(line: TensorBase) -> Array:
    """The bits of narrow items, in their order. Only one of each code is sorted."""
    codes = assemble(TensorBase, line._storage, line._layout, line._offset, code := _codes_of(line._dtype))
    counts = engine.tally(codes, range(256**code.itemsize))
    present = np.flatnonzero(counts).astype(dtypes.numpy_dtype(code))
    (order,) = engine.ranked(from_array(TensorBase, present[None], line._dtype), 0, len(present), with_values=False)
    present = present[as_array(order)[0]]
    return np.repeat(present, counts[present])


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

    Of equal values, the earlier ones come first.
    """
    along, shape = _axis(input := pinned(input), dim, axis), input._layout.shape
    count, length, largest = as_int("k", k), shape[along] if shape else 1, as_flag("largest", largest)
    if not 0 <= count <= length:
        raise refusal(
            RuntimeError, f"k must lie in [0, {length}] for dim {along} of shape {input._layout.shape}, got {k}"
        )
    layout = dense((*shape[:along], count, *shape[along + 1 :]) if shape else ())  # a 0-d result cannot be empty
    indices, values = _leading(input, along, layout, largest, with_values=True)
    return deliver_both(values, indices, out)


def _axis(input: TensorBase, dim: SupportsIndex, axis: SupportsIndex | None) -> int:
    along = one_axis(input, dim, axis, default=-1)
    check_ordered(input._dtype)
    return along


def _leading(input: T, axis: int, layout: Layout, descending: bool, with_values: bool) -> list[T]:
    """The indices of as many of the first ranks along `axis` as `layout` holds, and on request the values."""
    count = layout.shape[axis] if layout.shape else 1
    found = engine.ranked(engine.as_lines(input, axis), 0, count, descending, with_values=with_values)
    return [engine.from_lines(each, layout, axis) for each in found]
