"""Whole slices or single elements, read at the positions that a tensor lists for one axis."""

from typing import SupportsIndex

from ... import dtypes, engine
from ...base import T, TensorBase, layout_of
from ...layout import Layout, dense, memoised
from ...support.arguments import REQUIRED, as_dim, dim_or_axis
from ...support.errors import refusal
from ..rules.out import deliver_exactly
from ..rules.result_class import classed_with
from ..views.shapes import detach, view
from .picking import (
    gathered,
    take,
)


def index_select(
    input: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    *,
    axis: SupportsIndex | None = None,
    out: T | None = None,
) -> T:
    """A copy of the slices at the positions `index` of an axis.

    >>> restride.tensor([[1, 2, 3], [4, 5, 6]]).index_select(1, restride.tensor([2, 0])).tolist()
    [[3, 1], [6, 4]]
    """
    at, positions = named_axis(input, dim, axis), as_vector(index)
    if not input.ndim and len(positions) != 1:
        raise refusal(RuntimeError, f"a 0-d tensor takes exactly one position, got {len(positions)}")
    source = with_an_axis(classed_with(input, index))
    size = source._layout.shape[at]
    result = take(source, at, positions, RuntimeError if at == 1 or not size else IndexError)
    return deliver_exactly(result if input.ndim else view(result, ()), out)


def gather(
    input: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    *,
    sparse_grad: bool = False,
    axis: SupportsIndex | None = None,
    out: T | None = None,
) -> T:
    """A tensor of the shape of `index`. For `dim=1`, its element `[i, j]` is `input[i, index[i, j]]`.

    >>> restride.tensor([[1, 2], [3, 4]]).gather(1, restride.tensor([[1], [0]])).tolist()
    [[2], [3]]
    """
    at, shape = named_axis(input, dim, axis), layout_of(index).shape
    source = with_an_axis(classed_with(input, index))
    if not index._layout.numel:
        return deliver_exactly(engine.blank_beside(source, dense(shape), source._dtype), out)
    positions = with_an_axis(index)
    check_index_dtype(index)
    check_fits_within(positions, source, at)
    gather = _elements_at(source._layout, source._dtype, at, positions._layout, index._dtype)
    result = gathered(gather, source, {at: positions}, RuntimeError)
    return deliver_exactly(result if shape else view(result, ()), out)


@memoised
def _elements_at(
    source: Layout, dtype: dtypes.dtype, axis: int, index: Layout, index_dtype: dtypes.dtype
) -> engine.Gather:
    rest = [0 if each == axis else stride for each, stride in enumerate(source.strides)]
    indexed = source.shape[axis], source.strides[axis]
    return engine.Gather(dense(index.shape), dtype, rest, [indexed], [(index, index_dtype)], from_end=False)


def named_axis(tensor: TensorBase, dim: SupportsIndex, axis: SupportsIndex | None) -> int:
    return as_dim(dim_or_axis(dim, axis), len(layout_of(tensor).shape))


def with_an_axis(tensor: T) -> T:
    """These operations read a 0-d tensor as a vector of one element. No other thread can reshape the view."""
    return detach(tensor) if tensor.ndim else view(tensor, 1)


def check_index_dtype(index: TensorBase) -> None:
    if index._dtype not in (dtypes.int64, dtypes.int32):
        raise refusal(RuntimeError, f"index must be int64 or int32, got {index._dtype}")


def as_vector(index: TensorBase) -> TensorBase:
    if len(shape := layout_of(index).shape) > 1:
        raise refusal(IndexError, f"index must be 0-d or 1-d, got shape {shape}")
    check_index_dtype(index)
    return with_an_axis(index)


def check_fits_within(index: TensorBase, tensor: TensorBase, free_axis: int | None) -> None:
    shape, limits = index._layout.shape, tensor._layout.shape
    too_large = (size > limit for axis, (size, limit) in enumerate(zip(shape, limits)) if axis != free_axis)
    if len(shape) != len(limits) or any(too_large):
        exception = "" if free_axis is None else f" except at dim {free_axis}"
        raise refusal(
            RuntimeError, f"index must have the rank of shape {limits} and be no larger{exception}, got shape {shape}"
        )
