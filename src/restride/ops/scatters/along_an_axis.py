"""Whole slices or single elements, written at the positions that a tensor lists for one axis.

Only `index_fill` counts from the end. Which of `IndexError` and `RuntimeError` a bad one raises follows PyTorch,
where it depends on the kernel that happens to run.
"""

from typing import Literal, SupportsIndex

from ... import dtypes, engine
from ...base import T, TensorBase, broadcast, expect_tensor, layout_of
from ...kernels.scatter import How
from ...layout import contiguous_format
from ...support.arguments import REQUIRED
from ...support.errors import refusal
from ..indexing.gathers import as_vector, check_fits_within, check_index_dtype, named_axis, with_an_axis
from ..indexing.picking import (
    check_int64,
    check_positions,
    check_same_dtype,
    checked_scalar,
)
from ..indexing.placing import along, put, slices_at
from ..movement.copies import clone
from ..rules.out import deliver_exactly
from ..rules.result_class import classed_with
from ..rules.scalars import Scalar
from ..values.numpy_arithmetic import NARROW_FLOATS
from ..values.python_values import item
from ..views.slices import sliced
from .combining import combine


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
    return deliver_exactly(index_copy_(copy_for(input, index, source), dim, index, source, axis=axis), out)


def index_copy_(
    self: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    source: TensorBase = REQUIRED,
    *,
    axis: SupportsIndex | None = None,
) -> T:
    """Write the slices of `source` at the positions `index` of an axis."""
    at, positions = named_axis(self, dim, axis), as_vector(index)
    target, slices = with_an_axis(self), with_an_axis(expect_tensor(source))
    check_slices(target, at, positions, slices, IndexError)
    check_positions(positions, at, target._layout.shape[at], IndexError)
    put(slices_at(target, at, positions), slices)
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
    result = index_add_(copy_for(input, index, source), dim, index, source, alpha=alpha, axis=axis)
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
    at, positions = named_axis(self, dim, axis), as_vector(index)
    if expect_tensor(source).ndim != self.ndim:
        raise refusal(RuntimeError, f"source must have the rank of {self._layout.shape}, got {source._layout.shape}")
    target: TensorBase
    target, slices = with_an_axis(self), with_an_axis(source)
    check_slices(target, at, positions, slices, RuntimeError if self.ndim else IndexError)
    is_scaled = item(factor := checked_scalar(alpha, self)) != 1
    as_scatter = self.ndim > 1 and at in (0, self.ndim - 1) and positions._dtype is dtypes.int64 and not is_scaled
    check_positions(positions, at, target._layout.shape[at], RuntimeError if as_scatter else IndexError)
    combine(slices_at(target, at, positions), slices, "add", factor if is_scaled else None)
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
    at, positions, target = named_axis(self, dim, axis), as_vector(index), with_an_axis(self)
    engine.check_writable(target, is_fill=True)
    check_positions(positions, at, target._layout.shape[at], IndexError, from_end=True)
    put(slices_at(target, at, positions)._replace(from_end=True), checked_scalar(value, self))
    return self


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
    source, how = _source_and_way(expect_tensor(input), index, src, value, reduce)
    return deliver_exactly(_scattered_copy(input, named_axis(input, dim, axis), index, source, how), out)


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
    source, how = _source_and_way(self, index, src, value, reduce)
    return _scatter(self, named_axis(self, dim, axis), index, source, how)


def _source_and_way(
    self: TensorBase,
    index: TensorBase,
    src: Scalar | None,
    value: Scalar | None,
    reduce: Literal["add", "multiply"] | None,
) -> tuple[TensorBase, How]:
    if (src is None) == (value is None):
        raise refusal(TypeError, "expected either a tensor src or a number value")
    if reduce is not None and reduce not in ("add", "multiply"):
        raise refusal(RuntimeError, f"reduce must be 'add' or 'multiply', got {reduce!r}")
    if not isinstance(src, TensorBase):
        filler = checked_scalar(value if src is None else src, self)
        src = broadcast(filler, layout_of(index).shape)
    return src, reduce or "copy"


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
    return deliver_exactly(_scattered_copy(input, named_axis(input, dim, axis), index, src, "add"), out)


def scatter_add_(
    self: T,
    dim: SupportsIndex = REQUIRED,
    index: TensorBase = REQUIRED,
    src: TensorBase = REQUIRED,
    *,
    axis: SupportsIndex | None = None,
) -> T:
    """For `dim=1`, add `src[i, j]` to `self[i, index[i, j]]`. Positions may repeat."""
    return _scatter(self, named_axis(self, dim, axis), index, src, "add")


def _scatter(self: T, axis: int, index: TensorBase, source: TensorBase, how: How) -> T:
    if found := scattered(self, axis, index, source):
        combine(*found, how)
    return self


def _scattered_copy(input: T, axis: int, index: TensorBase, source: TensorBase, how: How) -> T:
    """A copy that a bad position spoils is dropped. That saves reading them all first, a quarter of the time."""
    result = copy_for(input, index, source)
    if how != "copy" and result._dtype in NARROW_FLOATS:
        return _scatter(result, axis, index, source, how)
    if (found := scattered(result, axis, index, source, checks_positions=False)) and not engine.scatter(*found, how):
        check_positions(index, axis, len(found[0].valid), RuntimeError)
    return result


def scattered(
    self: TensorBase, axis: int, index: TensorBase, source: TensorBase, checks_positions: bool = True
) -> tuple[engine.Places, TensorBase] | None:
    """The checked places and values of a scatter, if it has any."""
    engine.check_writable(self)
    check_same_dtype(self, expect_tensor(source))
    if not layout_of(index).numel:
        return None
    target, index, source = map(with_an_axis, (self, index, source))
    check_fits_within(index, source, None)
    check_index_dtype(index)
    check_fits_within(index, target, axis)
    if checks_positions:
        check_positions(index, axis, target._layout.shape[axis], RuntimeError)
    shape = index._layout.shape
    return along(target, axis, index, shape), sliced(source, tuple(map(slice, shape)))


def copy_for(tensor: T, *others: object) -> T:
    return clone(classed_with(expect_tensor(tensor), *others), memory_format=contiguous_format)


def check_slices(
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
