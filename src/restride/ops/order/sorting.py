"""Sorting along an axis. NaN counts as larger than every number."""

from collections.abc import Callable
from functools import partial
from typing import SupportsIndex

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase
from ...interop.numpy_views import Array
from ...layout import Layout, dense, dense_like
from ...support.arguments import as_int
from ...support.errors import refusal
from ..reduce.reduction import ValuesAndIndices, as_flag, as_rows, check_ordered, deliver_both, from_rows, one_axis
from ..rules.out import deliver_exactly
from ..values.numpy_arithmetic import BLOCK, blocks_of_lines, computable, write_block
from ..views.shapes import view
from ..views.slices import sliced
from ..views.splits import split

_PIECE_OVER_KEPT = 4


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
    along, order = _axis(input, dim, axis), partial(_stable_order, descending=as_flag("descending", descending))
    indices, values = chosen_along(input, along, order, dense_like(input._layout, None), with_values=True)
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
    along, order = _axis(input, dim, axis), partial(_stable_order, descending=as_flag("descending", descending))
    (indices,) = chosen_along(input, along, order, dense_like(input._layout, None), with_values=False)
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
    along, shape = _axis(input, dim, axis), input._layout.shape
    count, length, largest = as_int("k", k), shape[along] if shape else 1, as_flag("largest", largest)
    if not 0 <= count <= length:
        raise refusal(
            RuntimeError, f"k must lie in [0, {length}] for dim {along} of shape {input._layout.shape}, got {k}"
        )
    layout = dense((*shape[:along], count, *shape[along + 1 :]) if shape else ())  # a 0-d result cannot be empty
    indices, values = chosen_along(
        input,
        along,
        partial(_best, count=count if shape else 1, largest=largest),
        layout,
        with_values=True,
        in_pieces=True,
    )
    return deliver_both(values, indices, out)


def _stable_order(rows: Array, descending: bool) -> Array:
    if not descending:
        return np.argsort(rows, stable=True)
    # Negating would misplace NaN and unsigned values. Reversing twice keeps equals in their order.
    last: int = rows.shape[1] - 1
    return last - np.argsort(rows[:, ::-1], stable=True)[:, ::-1]


def _best(rows: Array, count: int, largest: bool) -> Array:
    if count == (length := rows.shape[1]):
        return _stable_order(rows, largest)
    parted = np.argpartition(rows, length - count if largest else count - 1)
    best = np.sort(parted[:, -count:] if largest else parted[:, :count])
    return np.take_along_axis(best, _stable_order(np.take_along_axis(rows, best, 1), largest), 1)


def _axis(input: TensorBase, dim: SupportsIndex, axis: SupportsIndex | None) -> int:
    along = one_axis(input, dim, axis, default=-1)
    check_ordered(input._dtype)
    return along


def chosen_along(
    input: T, axis: int, choose: Callable[[Array], Array], layout: Layout, with_values: bool, in_pieces: bool = False
) -> list[T]:
    """The positions that `choose` gives for the lines along `axis`, and on request the values there.

    With `in_pieces`, it goes through a long line by choosing among the next piece and those that it has kept so far.
    """
    results = [engine.blank_beside(input, layout, dtype) for dtype in (dtypes.int64, input._dtype)[: 1 + with_values]]
    source, *targets = (tensor if tensor.ndim else view(tensor, 1) for tensor in (input, *results))
    length = source._layout.shape[axis]
    piece = max(BLOCK, _PIECE_OVER_KEPT * targets[0]._layout.shape[axis]) if in_pieces else max(length, 1)
    for key in blocks_of_lines(source._layout.shape, axis, length) if layout.numel else ():
        lines = sliced(source, key)
        pieces = (as_rows(computable(part), axis) for part in split(lines, piece, axis))
        rows = next(pieces)
        places = choose(rows)
        values = np.take_along_axis(rows, places, 1) if with_values else rows
        for start, rows in zip(range(piece, length, piece), pieces):
            values, places = np.hstack([values, rows]), np.hstack([places, np.indices(rows.shape)[1] + start])
            order = choose(values)
            values, places = np.take_along_axis(values, order, 1), np.take_along_axis(places, order, 1)
        for target, chosen in zip(targets, (places, values)):
            write_block(target, key, from_rows(chosen, lines._layout.shape, axis))
    return results
