"""Whole slices or single elements, read and written at the positions that a tensor lists for one axis.

Only `index_fill` counts from the end. Which of `IndexError` and `RuntimeError` a bad one raises follows PyTorch,
where it depends on the kernel that happens to run.
"""

from typing import Literal, SupportsIndex

import numpy as np

from ... import dtypes, engine
from ...arguments import REQUIRED, as_dim, dim_or_axis
from ...base import T, TensorBase, broadcast, expect_tensor, layout_of
from ...errors import refusal
from ...layout import Layout, contiguous_format, dense, memoised
from ...numpy_views import as_array
from ..movement.copies import clone
from ..numpy_arithmetic import computable, quietly
from ..rules.out import deliver_exactly
from ..rules.result_class import classed_with
from ..rules.scalars import Scalar
from ..views.shapes import detach, view
from ..views.slices import WHOLE, sliced
from .picking import (
    Key,
    accumulate,
    check_int64,
    check_positions,
    check_same_dtype,
    checked_scalar,
    gathered,
    put,
    take,
)

_REDUCTIONS: dict[str, np.ufunc] = {"add": np.add, "multiply": np.multiply}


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
    at, positions = _axis(input, dim, axis), _vector(index)
    if not input.ndim and len(positions) != 1:
        raise refusal(RuntimeError, f"a 0-d tensor takes exactly one position, got {len(positions)}")
    source = _with_an_axis(classed_with(input, index))
    size = source._layout.shape[at]
    result = take(source, at, positions, RuntimeError if at == 1 or not size else IndexError)
    return deliver_exactly(result if input.ndim else view(result, ()), out)


def index_copy(
    input: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    source: TensorBase = REQUIRED,
    *,
    axis: SupportsIndex | None = None,
    out: T | None = None,
) -> T:
    """A copy with the slices of `source` at the positions `index` of an axis."""
    return deliver_exactly(index_copy_(_copy(input, index, source), dim, index, source, axis=axis), out)


def index_copy_(
    self: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    source: TensorBase = REQUIRED,
    *,
    axis: SupportsIndex | None = None,
) -> T:
    """Write the slices of `source` at the positions `index` of an axis."""
    at, positions = _axis(self, dim, axis), _vector(index)
    target, slices = _with_an_axis(self), _with_an_axis(expect_tensor(source))
    _check_slices(target, at, positions, slices, IndexError)
    check_positions(positions, at, target._layout.shape[at], IndexError)
    put(target, _slice_key(target, at, positions), slices)
    return self


def index_add(
    input: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    source: TensorBase = REQUIRED,
    *,
    alpha: complex = 1,
    axis: SupportsIndex | None = None,
    out: T | None = None,
) -> T:
    """A copy with `alpha` times the slices of `source` added at the positions `index`, which may repeat."""
    result = index_add_(_copy(input, index, source), dim, index, source, alpha=alpha, axis=axis)
    return deliver_exactly(result, out)


def index_add_(
    self: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    source: TensorBase = REQUIRED,
    *,
    alpha: complex = 1,
    axis: SupportsIndex | None = None,
) -> T:
    """Add `alpha` times the slices of `source` at the positions `index` of an axis, which may repeat."""
    at, positions = _axis(self, dim, axis), _vector(index)
    if expect_tensor(source).ndim != self.ndim:
        raise refusal(RuntimeError, f"source must have the rank of {self._layout.shape}, got {source._layout.shape}")
    target: TensorBase
    target, slices = _with_an_axis(self), _with_an_axis(source)
    _check_slices(target, at, positions, slices, RuntimeError if self.ndim else IndexError)
    factor = computable(checked_scalar(alpha, self))
    as_scatter = self.ndim > 1 and at in (0, self.ndim - 1) and positions._dtype is dtypes.int64 and factor == 1
    check_positions(positions, at, target._layout.shape[at], RuntimeError if as_scatter else IndexError)
    at, (target, slices) = _without_unit_axes(at, target, slices)
    values, places = computable(engine.apart_from(target, slices)), as_array(engine.apart_from(target, positions))
    with quietly():
        accumulate(np.add, target, at, [places], values if factor == 1 else values * factor)
    return self


def index_fill(
    input: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    value: Scalar = REQUIRED,
    *,
    axis: SupportsIndex | None = None,
) -> T:
    """A copy with `value` in the slices at the positions `index` of an axis."""
    return index_fill_(clone(classed_with(expect_tensor(input), index)), dim, index, value, axis=axis)


def index_fill_(
    self: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    value: Scalar = REQUIRED,
    *,
    axis: SupportsIndex | None = None,
) -> T:
    """Write `value` into the slices at the positions `index` of an axis, which may count from its end."""
    if len(shape := layout_of(index).shape) > 1:
        raise refusal(RuntimeError, f"index must be 0-d or 1-d, got shape {shape}")
    check_int64(index, IndexError)
    at, positions, target = _axis(self, dim, axis), _vector(index), _with_an_axis(self)
    engine.check_writable(target, is_fill=True)
    check_positions(positions, at, target._layout.shape[at], IndexError, from_end=True)
    put(target, _slice_key(target, at, positions), checked_scalar(value, self))
    return self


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
    at, shape = _axis(input, dim, axis), layout_of(index).shape
    source = _with_an_axis(classed_with(input, index))
    if not index._layout.numel:
        return deliver_exactly(engine.blank_beside(source, dense(shape), source._dtype), out)
    positions = _with_an_axis(index)
    _check_index_dtype(index)
    _check_fits_within(positions, source, at)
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


def scatter(
    input: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    src: Scalar | None = None,
    *,
    value: Scalar | None = None,
    reduce: Literal["add", "multiply"] | None = None,
    axis: SupportsIndex | None = None,
    out: T | None = None,
) -> T:
    """A copy after `scatter_`.

    >>> restride.tensor([[1, 2], [3, 4]]).scatter(1, restride.tensor([[1], [0]]), 0).tolist()
    [[1, 0], [0, 4]]
    """
    result = scatter_(_copy(input, index, src), dim, index, src, value=value, reduce=reduce, axis=axis)
    return deliver_exactly(result, out)


def scatter_(
    self: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    src: Scalar | None = None,
    *,
    value: Scalar | None = None,
    reduce: Literal["add", "multiply"] | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The reverse of `gather`. For `dim=1`, write `src[i, j]`, or the number `value`, to `self[i, index[i, j]]`.

    With `reduce="add"` or `"multiply"`, combine it with what is there instead.
    """
    if (src is None) == (value is None):
        raise refusal(TypeError, "expected either a tensor src or a number value")
    if reduce is not None and reduce not in _REDUCTIONS:
        raise refusal(RuntimeError, f"reduce must be 'add' or 'multiply', got {reduce!r}")
    at = _axis(self, dim, axis)
    if not isinstance(src, TensorBase):
        filler = checked_scalar(value if src is None else src, self)
        src = broadcast(filler, layout_of(index).shape)
    return _scatter(self, at, index, src, _REDUCTIONS[reduce] if reduce else None)


def scatter_add(
    input: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    src: TensorBase = REQUIRED,
    *,
    axis: SupportsIndex | None = None,
    out: T | None = None,
) -> T:
    """A copy after `scatter_add_`."""
    return deliver_exactly(scatter_add_(_copy(input, index, src), dim, index, src, axis=axis), out)


def scatter_add_(
    self: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    src: TensorBase = REQUIRED,
    *,
    axis: SupportsIndex | None = None,
) -> T:
    """For `dim=1`, add `src[i, j]` to `self[i, index[i, j]]`. Positions may repeat."""
    return _scatter(self, _axis(self, dim, axis), index, src, np.add)


def _scatter(self: T, axis: int, index: TensorBase, source: TensorBase, combine: np.ufunc | None) -> T:
    engine.check_writable(self)
    check_same_dtype(self, expect_tensor(source))
    if not layout_of(index).numel:
        return self
    tensors: list[TensorBase] = [self, engine.apart_from(self, index), source]
    target, index, source = map(_with_an_axis, tensors)
    _check_fits_within(index, source, None)
    _check_index_dtype(index)
    _check_fits_within(index, target, axis)
    check_positions(index, axis, target._layout.shape[axis], RuntimeError)
    source = sliced(source, tuple(map(slice, index._layout.shape)))
    axis, (index, target, source) = _without_unit_axes(axis, index, target, source)
    # Each element of `index` stands for its own position, but with its value along `axis`.
    key = list(np.indices(index._layout.shape, sparse=True))
    key[axis] = as_array(index)
    if combine is None:
        put(target, tuple(key), source)
    else:
        accumulate(combine, target, 0, key, computable(engine.apart_from(target, source)))
    return self


def _axis(tensor: TensorBase, dim: SupportsIndex, axis: SupportsIndex | None) -> int:
    return as_dim(dim_or_axis(dim, axis), len(layout_of(tensor).shape))


def _copy(tensor: T, *others: object) -> T:
    return clone(classed_with(expect_tensor(tensor), *others), memory_format=contiguous_format)


def _with_an_axis(tensor: T) -> T:
    """These operations read a 0-d tensor as a vector of one element. No other thread can reshape the view."""
    return detach(tensor) if tensor.ndim else view(tensor, 1)


def _check_index_dtype(index: TensorBase) -> None:
    if index._dtype not in (dtypes.int64, dtypes.int32):
        raise refusal(RuntimeError, f"index must be int64 or int32, got {index._dtype}")


def _vector(index: TensorBase) -> TensorBase:
    if len(shape := layout_of(index).shape) > 1:
        raise refusal(IndexError, f"index must be 0-d or 1-d, got shape {shape}")
    _check_index_dtype(index)
    return _with_an_axis(index)


def _check_slices(
    target: TensorBase, axis: int, positions: TensorBase, source: TensorBase, error: type[Exception]
) -> None:
    """Check that `source` holds a slice of `target` for each position. `error` is for a wrong rank or count."""
    engine.check_writable(target)
    check_same_dtype(target, source)
    shape, given = target._layout.shape, source._layout.shape
    if given != (needed := (*shape[:axis], len(positions), *shape[axis + 1 :])):
        only_slices_differ = len(given) == len(shape) and given[axis] == len(positions)
        raise refusal(
            RuntimeError if only_slices_differ else error,
            f"for {len(positions)} positions at dim {axis} of shape {shape}, "
            f"source must have shape {needed}; got {given}",
        )


def _slice_key(target: TensorBase, axis: int, positions: TensorBase) -> Key:
    return (*[WHOLE] * axis, as_array(engine.apart_from(target, positions)))


def _check_fits_within(index: TensorBase, tensor: TensorBase, free_axis: int | None) -> None:
    shape, limits = index._layout.shape, tensor._layout.shape
    too_large = (size > limit for axis, (size, limit) in enumerate(zip(shape, limits)) if axis != free_axis)
    if len(shape) != len(limits) or any(too_large):
        exception = "" if free_axis is None else f" except at dim {free_axis}"
        raise refusal(
            RuntimeError, f"index must have the rank of shape {limits} and be no larger{exception}, got shape {shape}"
        )


def _without_unit_axes(axis: int, first: TensorBase, *others: TensorBase) -> tuple[int, list[TensorBase]]:
    """Views without the other axes on which `first` has one position, for NumPy's sake, and where `axis` is in them."""
    key = tuple(0 if size == 1 and each != axis else WHOLE for each, size in enumerate(first._layout.shape))
    return key[:axis].count(WHOLE), [sliced(tensor, key) for tensor in (first, *others)]
