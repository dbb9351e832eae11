"""Indexing with positions, spelled as functions."""

from typing import SupportsIndex

from ...base import T, TensorBase, broadcast, existing_dim, layout_of
from ...layout import common_shape
from ...support.arguments import dim_or_axis
from ...support.errors import refusal
from ..pointwise.arithmetic import add
from ..pointwise.comparisons import lt
from ..rules.out import deliver_exactly
from ..rules.result_class import classed_with
from ..views.shapes import reshape, view
from . import picking
from .advanced import chosen
from .gathers import gather
from .masks import where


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
