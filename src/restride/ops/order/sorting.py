"""Sorting along an axis. NaN counts as larger than every number."""

from typing import SupportsIndex

from ... import engine
from ...base import T, TensorBase, pinned
from ...layout import Layout, dense, dense_like
from ...support.arguments import as_int
from ...support.errors import refusal
from ..reduce.reduction import ValuesAndIndices, as_flag, check_ordered, deliver_both, one_axis
from ..rules.out import deliver_exactly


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
    return deliver_exactly(sort(input, 0).values, out)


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
    found = engine.ranked(engine.as_lines(input, axis), 0, count, descending, with_values)
    return [engine.from_lines(each, layout, axis) for each in found]
