"""Distinct values, and how often they occur. Each NaN is distinct."""

import math
from typing import Any, Literal, SupportsIndex, overload

import numpy as np

from ... import dtypes, engine
from ...base import T, blank, derive, existing_dim, pinned
from ...layout import dense
from ...support.arguments import dim_or_axis
from ...support.errors import refusal
from ..pointwise.arithmetic import sub
from ..reduce.reduction import ValuesAndIndices, check_ordered, one_axis
from ..values.numpy_arithmetic import as_result
from ..views.shapes import movedim, view
from .quantiles import blocks_of_lines, choice_along, deliver_choice
from .searching import small_span
from .sorting import sorted_values

_SORTED_ANYWAY = 1024  # items, which take less time to sort than a table takes to set up
_MOST_NARROW_NUMBERS = 1 << 31


@overload
def unique(
    input: T,
    sorted: bool = True,
    return_inverse: Literal[False] = False,
    return_counts: Literal[False] = False,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
) -> T: ...
@overload
def unique(
    input: T,
    sorted: bool = True,
    *,
    return_inverse: Literal[True],
    return_counts: bool = False,
    dim: SupportsIndex | None = None,
    axis: SupportsIndex | None = None,
) -> tuple[T, ...]: ...
@overload
def unique(
    input: T,
    sorted: bool = True,
    return_inverse: bool = False,
    *,
    return_counts: Literal[True],
    dim: SupportsIndex | None = None,
    axis: SupportsIndex | None = None,
) -> tuple[T, ...]: ...
@overload
def unique(
    input: T,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
) -> T | tuple[T, ...]: ...
def unique(
    input: T,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
) -> T | tuple[T, ...]:
    """The distinct elements, or the distinct slices along `dim`, always sorted. Each NaN is distinct.

    On request it returns a tuple that adds where each input went, and how often each result occurred.

    >>> [part.tolist() for part in restride.tensor([7, 3, 7]).unique(return_inverse=True, return_counts=True)]
    [[3, 7], [1, 0, 1], [1, 2]]
    """
    return _distinct(input, dim_or_axis(dim, axis), bool(return_inverse), bool(return_counts), sorts=True)


@overload
def unique_consecutive(
    input: T,
    return_inverse: Literal[False] = False,
    return_counts: Literal[False] = False,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
) -> T: ...
@overload
def unique_consecutive(
    input: T,
    *,
    return_inverse: Literal[True],
    return_counts: bool = False,
    dim: SupportsIndex | None = None,
    axis: SupportsIndex | None = None,
) -> tuple[T, ...]: ...
@overload
def unique_consecutive(
    input: T,
    return_inverse: bool = False,
    *,
    return_counts: Literal[True],
    dim: SupportsIndex | None = None,
    axis: SupportsIndex | None = None,
) -> tuple[T, ...]: ...
@overload
def unique_consecutive(
    input: T,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
) -> T | tuple[T, ...]: ...
def unique_consecutive(
    input: T,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
) -> T | tuple[T, ...]:
    """`unique` without the sorting: one of each stretch of equal neighbours, in their order.

    >>> restride.tensor([7, 7, 3, 7]).unique_consecutive().tolist()
    [7, 3, 7]
    """
    return _distinct(input, dim_or_axis(dim, axis), bool(return_inverse), bool(return_counts), sorts=False)


def _distinct(input: T, dim: Any, with_inverse: bool, with_counts: bool, sorts: bool) -> T | tuple[T, ...]:
    check_ordered((input := pinned(input))._dtype, NotImplementedError)
    if dim is None:
        line = engine.as_lines(input, None)
        if sorts and line._layout.numel > _SORTED_ANYWAY and (span := small_span(line, line.nbytes // 8)):
            values, inverse, counts = _by_table(line, span, with_inverse, with_counts)
        else:
            values, inverse, counts = _by_groups(view(line, line._layout.numel, 1), with_inverse, with_counts, sorts)
        values = view(values, values._layout.numel)
        inverse = None if inverse is None else view(inverse, input._layout.shape)
    else:
        slices = movedim(input, along := existing_dim(input, dim), 0)
        height, *others = slices._layout.shape
        if 0 in others:
            raise refusal(RuntimeError, f"the slices along dim {along} of shape {input._layout.shape} are empty")
        rows = view(engine.as_lines(slices, None), height, math.prod(others))
        values, inverse, counts = _by_groups(rows, with_inverse, with_counts, sorts)
        values = movedim(view(values, values._layout.shape[0], *others), 0, along)
    extras = [each for each in (inverse, counts) if each is not None]
    return (values, *extras) if extras else values


def _by_table(line: T, span: range, with_inverse: bool, with_counts: bool) -> tuple[T, T | None, T | None]:
    cls, dtype, counts = type(line), line._dtype, engine.tally(line, span)
    (present,), inverse = counts.nonzero(), None
    if with_inverse:
        inverse = blank(cls, dense((line._layout.numel,)), dtypes.int64)
        engine.translate(inverse, line, dtype, span.start, np.append(np.cumsum(counts > 0) - 1, 0))
    values = as_result(cls, (present.astype(np.uint64) + np.uint64(span.start % 2**64)).view(np.int64), dtype)
    return values, inverse, as_result(cls, counts[present], dtypes.int64) if with_counts else None


def _by_groups(rows: T, with_inverse: bool, with_counts: bool, sorts: bool) -> tuple[T, T | None, T | None]:
    """The distinct rows, and on request the inverse and the counts."""
    cls, (height, width), positions = type(rows), rows._layout.shape, None
    if not height:
        inverse, counts = (
            blank(cls, dense((0,)), dtypes.int64) if is_wanted else None for is_wanted in (with_inverse, with_counts)
        )
        return blank(cls, rows._layout, rows._dtype), inverse, counts
    if sorts and width == 1 and not with_inverse:
        rows = derive(sorted_values(derive(rows, dense((1, height)))), rows._layout)
    elif sorts and width == 1:
        positions, line = engine.ranked(derive(rows, dense((1, height))), 0, height)
        rows = derive(line, rows._layout)
    elif sorts:
        number = dtypes.int32 if height <= _MOST_NARROW_NUMBERS else dtypes.int64
        positions = engine.sort_rows(rows, as_result(cls, np.arange(height, dtype=dtypes.numpy_dtype(number)), number))
    values, inverse, edges = engine.grouped(rows, positions, with_inverse, with_counts)
    if edges is None:
        return values, inverse, None
    starts, ends = (derive(edges, dense((len(values),)), shift) for shift in range(2))
    return values, inverse, sub(ends, starts)


def mode(
    input: T,
    dim: SupportsIndex = -1,
    keepdim: bool = False,
    *,
    out: tuple[T, T] | None = None,
    axis: SupportsIndex | None = None,
) -> ValuesAndIndices[T]:
    """The most frequent `values` along an axis, the smallest if several are, and the `indices` where they last occur.

    >>> [part.item() for part in restride.tensor([5, 2, 5, 2, 9]).mode()]
    [2, 3]
    """
    over = choice_along(input := pinned(input), along := one_axis(input, dim, axis, default=-1), keepdim)
    height, top = math.prod(over.shape), 0
    found = [blank(type(input), dense((height,)), dtype) for dtype in (dtypes.int64, input._dtype)]
    for lines in blocks_of_lines(input, along, over.count * input._dtype.itemsize):
        indices, values = (derive(each, dense((len(lines),)), top) for each in found)
        engine.find_modes(indices, values, lines, sorted_values(lines))
        top += len(lines)
    return deliver_choice(over, found, out)
