"""Indexing with positions, spelled as functions."""

from collections.abc import Sequence
from typing import SupportsIndex

import numpy as np

from ... import engine
from ...base import T, TensorBase, broadcast, existing_dim, expect_tensor, layout_of
from ...interop.numpy_views import as_array
from ...layout import common_shape
from ...support.arguments import dim_or_axis
from ...support.errors import refusal
from ..movement.copies import clone
from ..pointwise.arithmetic import add, add_
from ..pointwise.comparisons import lt
from ..rules.out import deliver_exactly
from ..rules.result_class import classed_with
from ..values.numpy_arithmetic import computable
from ..views.shapes import reshape, view
from . import picking
from .advanced import Selection, as_positions, chosen, split_index
from .gathers import gather
from .masks import where
from .subscripts import setitem


def take(input: T, index: TensorBase, *, out: T | None = None) -> T:
    """The elements at the positions `index` of the flattened tensor, in the shape of `index`."""
    picking.check_int64(index, RuntimeError)
    taken = chosen(reshape(classed_with(input, index), -1), {0: reshape(index, -1)})
    return deliver_exactly(view(taken, index._layout.shape), out)


def take_along_dim(
    input: T,
    indices: TensorBase,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
    out: T | None = None,
) -> T:
    """`gather`, where the other axes broadcast and positions may count from the end. No `dim` flattens both."""
    picking.check_int64(indices, RuntimeError)
    if (dim := dim_or_axis(dim, axis)) is None:
        return gather(reshape(input, -1), 0, reshape(indices, -1), out=out)
    own, given = layout_of(input).shape, indices._layout.shape
    if len(own) != len(given):
        raise refusal(RuntimeError, f"indices must have the rank of shape {own}, got shape {given}")
    at = existing_dim(input, dim)
    before, after = common_shape(own[:at], given[:at]), common_shape(own[at + 1 :], given[at + 1 :])
    positions = broadcast(where(lt(indices, 0), add(indices, own[at]), indices), (*before, given[at], *after))
    return gather(broadcast(input, (*before, own[at], *after)), at, positions, out=out)


def index_put(input: T, indices: Sequence[TensorBase], values: TensorBase, accumulate: bool = False) -> T:
    """A copy after `index_put_`."""
    return index_put_(clone(classed_with(input, values)), indices, values, accumulate)


def index_put_(input: T, indices: Sequence[TensorBase], values: TensorBase, accumulate: bool = False) -> T:
    """`input[indices] = values` for a tuple of tensors. With `accumulate` it adds, and positions may repeat."""
    if not isinstance(indices, tuple | list):
        raise refusal(TypeError, f"indices must be a tuple of tensors, got {type(indices).__name__}")
    key = tuple(map(expect_tensor, indices))
    picking.check_same_dtype(expect_tensor(input), expect_tensor(values))
    if accumulate:
        _add_at(*split_index(input, key), values)
    else:
        setitem(input, key, values)
    return input


def _add_at(target: T, advanced: dict[int, T], values: TensorBase) -> None:
    if not (positions := as_positions(advanced)):
        add_(target, values)
        return
    engine.check_writable(target)
    selection = Selection(target._layout, {axis: entry._layout for axis, entry in positions.items()})
    selection.check(positions)
    if (terms := broadcast(engine.apart_from(target, values), selection.shape))._layout.numel:
        key = tuple(as_array(entry) % np.int64(size) for entry, size in zip(positions.values(), target._layout.shape))
        picking.accumulate(np.add, target, 0, key, computable(terms))
