"""What reductions share: the axes that their arguments name, and the way back to tensors."""

import math
from typing import Any, Generic, NamedTuple

import numpy as np

from ... import dtypes
from ...arguments import as_dim, as_dims, dim_or_axis
from ...base import T, TensorBase, expect_tensor, layout_of
from ...errors import refusal
from ...layout import MAX_RANK
from ...numpy_views import Array
from ..numpy_arithmetic import as_result
from ..rules.out import check_exact_out, deliver, deliver_exactly

_PAIRWISE_BLOCK, _SEQUENTIAL_BLOCK = 4096, 32  # terms that float32 adds well, along a dense axis and along another
_FEWEST_BLOCKED_TERMS = 1 << 16


class ValuesAndIndices(NamedTuple, Generic[T]):
    """Chosen elements, and their positions along the axis that they were chosen from."""

    values: T
    indices: T


class Reduction(Generic[T]):
    """One call's `axes`, the `count` of elements behind each result, and the result's `shape`.

    No dim means every axis, and so does an empty sequence of dims unless `empty_is_all` is false.
    """

    def __init__(self, input: T, dim: Any, keepdim: Any, axis: Any, keepdims: Any, empty_is_all: bool = True) -> None:
        shape = layout_of(input).shape
        dim = dim_or_axis(dim, axis)
        keep = as_flag("keepdim", keepdim) | as_flag("keepdims", keepdims)
        named = () if dim is None else as_dims(dim, len(shape))
        self.input = input
        self.is_total = dim is None or (empty_is_all and not named)
        self.axes = tuple(index for index in range(len(shape)) if self.is_total or index in named)
        self.count = math.prod(shape[index] for index in self.axes)
        self.shape = tuple(
            1 if index in self.axes else size for index, size in enumerate(shape) if keep or index not in self.axes
        )

    def check_not_empty(self, error: type[Exception]) -> None:
        """For reductions that have no value for zero elements."""
        if not self.count:
            raise refusal(
                error,
                "needs at least one element to choose from, "
                f"but dims {self.axes} of shape {self.input._layout.shape} hold none",
            )

    def result(self, values: Any, dtype: dtypes.dtype, out: T | None = None) -> T:
        """NumPy's new `values` as a tensor of the result's shape, or in `out`."""
        result = as_result(type(self.input), np.reshape(values, self.shape), dtype)
        return deliver_exactly(result, out)


def as_flag(name: str, value: object) -> bool:
    """Only a true bool, so that `x.sum(0, 1)` is not taken for `x.sum(0, keepdim=True)`."""
    if not isinstance(value, bool | np.bool_):
        raise refusal(TypeError, f"{name} must be a bool, got {type(value).__name__} {value!r:.60}")
    return bool(value)


def one_axis(input: TensorBase, dim: Any, axis: Any, default: int | None = None) -> int:
    """The single axis that `dim` or `axis` names."""
    return as_dim(dim_or_axis(dim, axis, default), len(layout_of(input).shape))


def check_ordered(input: TensorBase, error: type[Exception] = RuntimeError) -> None:
    if expect_tensor(input)._dtype.is_complex:
        raise refusal(error, f"complex numbers have no order, got {input._dtype}")


def accumulator(of: dtypes.dtype) -> np.dtype[Any]:
    """The dtype of running sums. NumPy adds pairwise only along the innermost axis, so floats need 64 bits."""
    return dtypes.numpy_dtype(dtypes.complex128 if of.is_complex else dtypes.float64 if of.is_floating_point else of)


def total(terms: Array, axes: tuple[int, ...], of: dtypes.dtype) -> Any:
    """The sum in the `accumulator`. Widening every float32 would take thrice the time, so short blocks go first."""
    long_axes = [axis for axis in axes if terms.shape[axis] >= _SEQUENTIAL_BLOCK]
    if terms.dtype != np.float32 or terms.size < _FEWEST_BLOCKED_TERMS or terms.ndim == MAX_RANK or not long_axes:
        return np.add.reduce(terms, axes, accumulator(of))
    axis = min(long_axes, key=lambda axis: abs(terms.strides[axis]))
    size = terms.shape[axis]
    block = min(size, _PAIRWISE_BLOCK) if terms.strides[axis] == terms.itemsize else _SEQUENTIAL_BLOCK
    whole, rest = np.split(terms, [size - size % block], axis)
    blocks = whole.reshape(*terms.shape[:axis], -1, block, *terms.shape[axis + 1 :])
    return np.add.reduce(blocks.sum(axis + 1), axes, np.float64) + np.add.reduce(rest, axes, np.float64)


def as_rows(array: Array, axis: int) -> Array:
    """A matrix with one row for each line along `axis`. A 0-d array is one line."""
    lines = np.moveaxis(np.atleast_1d(array), axis, -1)
    return lines.reshape(math.prod(lines.shape[:-1]), lines.shape[-1])


def from_rows(rows: Array, shape: tuple[int, ...], axis: int) -> Array:
    """Undo `as_rows` of an array of `shape`, though the rows may have become shorter."""
    if not shape:
        return rows.reshape(())
    return np.moveaxis(rows.reshape(*shape[:axis], *shape[axis + 1 :], rows.shape[1]), -1, axis)


def deliver_both(values: T, indices: T, out: tuple[T, T] | None) -> ValuesAndIndices[T]:
    """`deliver_exactly` for a pair. It writes neither unless it can write both."""
    if out is None:
        return ValuesAndIndices(values, indices)
    if not isinstance(out, tuple | list) or len(pair := tuple(out)) != 2:
        raise refusal(TypeError, f"out must be a pair of tensors (values, indices), got {type(out).__name__}")
    check_exact_out(pair[0], values)
    check_exact_out(pair[1], indices)
    return ValuesAndIndices(deliver(values, pair[0]), deliver(indices, pair[1]))
