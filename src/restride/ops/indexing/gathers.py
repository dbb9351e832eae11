"""Whole slices or single elements, read and written at the positions that a tensor lists for one axis.

Positions here never count from the end. Which of `IndexError` and `RuntimeError` a bad one raises follows PyTorch,
where it depends on the kernel that happens to run.
"""

from typing import Any

import numpy as np

from ... import dtypes, engine
from ...arguments import as_dim, dim_or_axis
from ...base import T, TensorBase, broadcast, expect_tensor, layout_of
from ...layout import contiguous_format, dense
from ...numpy_views import Array, as_array
from ..movement.copies import clone
from ..numpy_arithmetic import computable, quietly
from ..rules.out import deliver_exactly
from ..views.shapes import view
from ..views.slices import WHOLE, sliced
from .picking import Key, accumulate, check_positions, check_same_dtype, checked_scalar, pick, put, take

_REDUCTIONS: dict[str, np.ufunc] = {"add": np.add, "multiply": np.multiply}


def index_select(input: T, dim: Any = None, index: Any = None, *, axis: Any = None, out: T | None = None) -> T:
    """A copy of the slices at the positions `index` of an axis.

    >>> restride.tensor([[1, 2, 3], [4, 5, 6]]).index_select(1, restride.tensor([2, 0])).tolist()
    [[3, 1], [6, 4]]
    """
    name = "index_select"
    at, positions = _axis(name, input, dim, axis), _vector(name, index)
    if not input.ndim and len(positions) != 1:
        raise RuntimeError(f"{name}: a 0-d tensor takes exactly one position, got {len(positions)}")
    source = _with_an_axis(input)
    size = source._layout.shape[at]
    check_positions(name, positions, at, size, RuntimeError if at == 1 or not size else IndexError)
    result = take(name, source, at, as_array(positions))
    return deliver_exactly(name, result if input.ndim else view(result, ()), out)


def index_copy(
    input: T, dim: Any = None, index: Any = None, source: Any = None, *, axis: Any = None, out: T | None = None
) -> T:
    """A copy with the slices of `source` at the positions `index` of an axis."""
    return deliver_exactly("index_copy", index_copy_(_copy("index_copy", input), dim, index, source, axis=axis), out)


def index_copy_(self: T, dim: Any = None, index: Any = None, source: Any = None, *, axis: Any = None) -> T:
    """Write the slices of `source` at the positions `index` of an axis."""
    name = "index_copy"
    at, positions = _axis(name, self, dim, axis), _vector(name, index)
    target, slices = _with_an_axis(self), _with_an_axis(expect_tensor(name, source))
    _check_slices(name, target, at, positions, slices, IndexError)
    check_positions(name, positions, at, target._layout.shape[at], IndexError)
    put(target, _slice_key(target, at, positions), slices)
    return self


def index_add(
    input: T,
    dim: Any = None,
    index: Any = None,
    source: Any = None,
    *,
    alpha: complex = 1,
    axis: Any = None,
    out: T | None = None,
) -> T:
    """A copy with `alpha` times the slices of `source` added at the positions `index`, which may repeat."""
    result = index_add_(_copy("index_add", input), dim, index, source, alpha=alpha, axis=axis)
    return deliver_exactly("index_add", result, out)


def index_add_(
    self: T, dim: Any = None, index: Any = None, source: Any = None, *, alpha: complex = 1, axis: Any = None
) -> T:
    """Add `alpha` times the slices of `source` at the positions `index` of an axis, which may repeat."""
    name = "index_add"
    at, positions = _axis(name, self, dim, axis), _vector(name, index)
    if expect_tensor(name, source).ndim != self.ndim:
        raise RuntimeError(f"{name}: source must have the rank of {self._layout.shape}, got {source._layout.shape}")
    target, slices = _with_an_axis(self), _with_an_axis(source)
    _check_slices(name, target, at, positions, slices, RuntimeError if self.ndim else IndexError)
    factor = computable(checked_scalar(name, alpha, self))
    as_scatter = self.ndim > 1 and at in (0, self.ndim - 1) and positions._dtype is dtypes.int64 and factor == 1
    check_positions(name, positions, at, target._layout.shape[at], RuntimeError if as_scatter else IndexError)
    values = computable(engine.apart_from(target, slices))
    with quietly():
        accumulate(np.add, target, _slice_key(target, at, positions), values if factor == 1 else values * factor)
    return self


def gather(
    input: T,
    dim: Any = None,
    index: Any = None,
    *,
    sparse_grad: bool = False,
    axis: Any = None,
    out: T | None = None,
) -> T:
    """A tensor of the shape of `index`. For `dim=1`, its element `[i, j]` is `input[i, index[i, j]]`.

    >>> restride.tensor([[1, 2], [3, 4]]).gather(1, restride.tensor([[1], [0]])).tolist()
    [[2], [3]]
    """
    at, shape = _axis("gather", input, dim, axis), layout_of("gather", index).shape
    source = _with_an_axis(input)
    key = _element_key("gather", source, at, _with_an_axis(index)) if index._layout.numel else ()
    return deliver_exactly("gather", pick("gather", source, key, dense("gather", shape)), out)


def scatter(
    input: T,
    dim: Any = None,
    index: Any = None,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
    axis: Any = None,
    out: T | None = None,
) -> T:
    """A copy after `scatter_`.

    >>> restride.tensor([[1, 2], [3, 4]]).scatter(1, restride.tensor([[1], [0]]), 0).tolist()
    [[1, 0], [0, 4]]
    """
    result = scatter_(_copy("scatter", input), dim, index, src, value=value, reduce=reduce, axis=axis)
    return deliver_exactly("scatter", result, out)


def scatter_(
    self: T,
    dim: Any = None,
    index: Any = None,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
    axis: Any = None,
) -> T:
    """The reverse of `gather`. For `dim=1`, write `src[i, j]`, or the number `value`, to `self[i, index[i, j]]`.

    With `reduce="add"` or `"multiply"`, combine it with what is there instead.
    """
    if (src is None) == (value is None):
        raise TypeError("scatter: expected either a tensor src or a number value")
    if reduce is not None and reduce not in _REDUCTIONS:
        raise RuntimeError(f"scatter: reduce must be 'add' or 'multiply', got {reduce!r}")
    at = _axis("scatter", self, dim, axis)
    if not isinstance(src, TensorBase):
        filler = checked_scalar("scatter", value if src is None else src, self)
        src = broadcast("scatter", filler, layout_of("scatter", index).shape)
    return _scatter("scatter", self, at, index, src, _REDUCTIONS[reduce] if reduce else None)


def scatter_add(
    input: T, dim: Any = None, index: Any = None, src: Any = None, *, axis: Any = None, out: T | None = None
) -> T:
    """A copy after `scatter_add_`."""
    return deliver_exactly("scatter_add", scatter_add_(_copy("scatter_add", input), dim, index, src, axis=axis), out)


def scatter_add_(self: T, dim: Any = None, index: Any = None, src: Any = None, *, axis: Any = None) -> T:
    """For `dim=1`, add `src[i, j]` to `self[i, index[i, j]]`. Positions may repeat."""
    return _scatter("scatter_add", self, _axis("scatter_add", self, dim, axis), index, src, np.add)


def _scatter(operation: str, self: T, axis: int, index: T, source: T, combine: np.ufunc | None) -> T:
    engine.check_writable(operation, self)
    check_same_dtype(operation, self, expect_tensor(operation, source))
    if not layout_of(operation, index).numel:
        return self
    target, index, source = map(_with_an_axis, (self, engine.apart_from(self, index), source))
    _check_fits_within(operation, index, source, None)
    key = _element_key(operation, target, axis, index)
    source = sliced(source, tuple(map(slice, index._layout.shape)))
    if combine is None:
        put(target, key, source)
    else:
        accumulate(combine, target, key, computable(engine.apart_from(target, source)))
    return self


def _axis(operation: str, tensor: TensorBase, dim: Any, axis: Any) -> int:
    return as_dim(operation, dim_or_axis(operation, dim, axis), len(layout_of(operation, tensor).shape))


def _copy(operation: str, tensor: T) -> T:
    return clone(expect_tensor(operation, tensor), memory_format=contiguous_format)


def _with_an_axis(tensor: T) -> T:
    """These operations read a 0-d tensor as a vector of one element."""
    return tensor if tensor.ndim else view(tensor, 1)


def _check_index_dtype(operation: str, index: TensorBase) -> None:
    if index._dtype not in (dtypes.int64, dtypes.int32):
        raise RuntimeError(f"{operation}: index must be int64 or int32, got {index._dtype}")


def _vector(operation: str, index: TensorBase) -> TensorBase:
    if len(shape := layout_of(operation, index).shape) > 1:
        raise IndexError(f"{operation}: index must be 0-d or 1-d, got shape {shape}")
    _check_index_dtype(operation, index)
    return _with_an_axis(index)


def _check_slices(
    operation: str, target: TensorBase, axis: int, positions: TensorBase, source: TensorBase, error: type[Exception]
) -> None:
    """Check that `source` holds a slice of `target` for each position. `error` is for a wrong rank or count."""
    engine.check_writable(operation, target)
    check_same_dtype(operation, target, source)
    shape, given = target._layout.shape, source._layout.shape
    if given != (needed := (*shape[:axis], len(positions), *shape[axis + 1 :])):
        only_slices_differ = len(given) == len(shape) and given[axis] == len(positions)
        raise (RuntimeError if only_slices_differ else error)(
            f"{operation}: for {len(positions)} positions at dim {axis} of shape {shape}, "
            f"source must have shape {needed}; got {given}"
        )


def _slice_key(target: TensorBase, axis: int, positions: TensorBase) -> Key:
    return (*[WHOLE] * axis, as_array(engine.apart_from(target, positions)))


def _check_fits_within(operation: str, index: TensorBase, tensor: TensorBase, free_axis: int | None) -> None:
    shape, limits = index._layout.shape, tensor._layout.shape
    too_large = (size > limit for axis, (size, limit) in enumerate(zip(shape, limits)) if axis != free_axis)
    if len(shape) != len(limits) or any(too_large):
        exception = "" if free_axis is None else f" except at dim {free_axis}"
        raise RuntimeError(
            f"{operation}: index must have the rank of shape {limits} and be no larger{exception}, got shape {shape}"
        )


def _element_key(operation: str, tensor: TensorBase, axis: int, index: TensorBase) -> Key:
    """Each element of `index` stands for its own position, but with its value along `axis`."""
    _check_index_dtype(operation, index)
    _check_fits_within(operation, index, tensor, axis)
    check_positions(operation, index, axis, tensor._layout.shape[axis], RuntimeError)
    # NumPy takes at most 63 arrays in a key, so an axis with one position gets an integer.
    key: list[Array | int] = [own if own.size > 1 else 0 for own in np.indices(index._layout.shape, sparse=True)]
    key[axis] = as_array(index)
    return tuple(key)
