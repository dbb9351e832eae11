"""Repetition. `meshgrid` shares memory, as `expand` does; the others copy."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, existing_dim, expect_tensor, layout_of
from ...interop.numpy_views import Array, as_array
from ...layout import MAX_INDEX, dense
from ...support.arguments import REQUIRED, Ints, as_int, as_ints, dim_or_axis
from ...support.errors import refusal
from ..movement.joins import stack
from ..movement.regrouping import Group, regroup, stretches_of
from ..rules.result_class import classed_with
from ..values.numpy_arithmetic import as_result
from ..views.shapes import expand, flatten, reshape, view
from .picking import needing_memory, take


def repeat(self: T, *counts: Ints, repeats: Ints | None = None) -> T:
    """A copy that holds the whole tensor `repeats[i]` times along axis `i`. Extra counts add leading axes.

    >>> restride.tensor([1, 2]).repeat(2, 2).tolist()
    [[1, 2, 1, 2], [1, 2, 1, 2]]
    """
    return _repeated(self, as_ints("repeats", counts, repeats))


def tile(input: T, *counts: Ints, dims: Ints | None = None) -> T:
    """`repeat`, except that leading axes without a count stay as they are."""
    given = as_ints("dims", counts, dims)
    return _repeated(input, (1,) * (len(layout_of(input).shape) - len(given)) + given)


def _repeated(tensor: T, counts: tuple[int, ...]) -> T:
    if len(counts) < tensor.ndim or min(counts, default=0) < 0:
        raise refusal(
            RuntimeError, f"each axis of shape {tensor._layout.shape} needs a count of at least 0, got {counts}"
        )
    stretches = [(1, 0)] * (len(counts) - tensor.ndim) + stretches_of(tensor)
    return regroup(tensor, [((count, 0), stretch) for count, stretch in zip(counts, stretches)])


def repeat_interleave(
    input: T = REQUIRED,
    repeats: SupportsIndex | T | None = None,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
    output_size: SupportsIndex | None = None,
) -> T:
    """A copy with each position of an axis, or each element without `dim`, repeated in place.

    `repeats` is one count, or a tensor with a count for each position. Given alone, it repeats 0, 1, 2 and so on.

    >>> restride.tensor([7, 8]).repeat_interleave(2).tolist()
    [7, 7, 8, 8]
    >>> restride.repeat_interleave(restride.tensor([1, 0, 2])).tolist()
    [0, 2, 2]
    """
    dim = dim_or_axis(dim, axis)
    if input is None or repeats is None:
        counts: T = expect_tensor(repeats if input is None else input)
        if counts.ndim != 1 or dim is not None:
            raise refusal(RuntimeError, f"counts given alone are 1-d and take no dim, got shape {counts._layout.shape}")
        return _positions(counts, output_size, counts._dtype)
    input, layout = classed_with(input, repeats), layout_of(input)
    index = 0 if dim is None else existing_dim(input, dim)
    size = layout.numel if dim is None else layout.shape[index]
    if isinstance(repeats, TensorBase) and repeats._layout.shape not in ((), (1,)):
        if (given := repeats._layout.shape) != (size,):
            raise refusal(
                RuntimeError, f"repeats must hold one count, or one for each of {size} positions; got {given}"
            )
        positions = _positions(repeats, output_size, dtypes.int64)
        return take(reshape(input, -1) if dim is None else input, index, positions, IndexError)
    count = _counts(repeats).item() if isinstance(repeats, TensorBase) else as_int("repeats", repeats)
    _check_counts(count, count * size, output_size)
    groups: list[Group] = (
        [tuple(stretches_of(input))] if dim is None else [(stretch,) for stretch in stretches_of(input)]
    )
    groups[index] += ((count, 0),)
    return regroup(input, groups)


def _counts(repeats: TensorBase) -> Array:
    if repeats._dtype not in (dtypes.int32, dtypes.int64):
        raise refusal(NotImplementedError, f"repeats must be int32 or int64, got {repeats._dtype}")
    return as_array(repeats)


def _positions(repeats: T, output_size: Any, dtype: dtypes.dtype) -> T:
    """Each position of the vector `repeats`, as often as it says."""
    counts = _counts(repeats)
    may_overflow = int(counts.max(initial=0)) * len(counts) > MAX_INDEX
    total = int(counts.sum(dtype=object if may_overflow else np.int64))
    _check_counts(counts.min(initial=0), total, output_size)
    layout = dense((total,))
    with needing_memory(layout):
        return as_result(type(repeats), np.repeat(np.arange(len(counts)), counts), dtype, layout)


def _check_counts(lowest: int, total: int, output_size: Any) -> None:
    if lowest < 0:
        raise refusal(RuntimeError, f"a count cannot be negative, got {lowest}")
    if output_size is not None and as_int("output_size", output_size) != total:
        raise refusal(RuntimeError, f"output_size must be the sum of the counts, {total}; got {output_size}")


def meshgrid(*tensors: T | Sequence[T], indexing: Literal["ij", "xy"] | None = None) -> tuple[T, ...]:
    """Views of n vectors, each expanded over their n-dimensional grid. `indexing="xy"` swaps the first two axes.

    >>> [grid.tolist() for grid in restride.meshgrid(restride.tensor([1, 2]), restride.tensor([3]), indexing="ij")]
    [[[1], [2]], [[3], [3]]]
    """
    given: Any = tensors[0] if len(tensors) == 1 and isinstance(tensors[0], list | tuple) else tensors
    vectors: list[T] = [expect_tensor(vector) for vector in tuple(given)]
    if len({vector._dtype for vector in vectors}) != 1 or any(vector.ndim > 1 for vector in vectors):
        found = [(vector._dtype, vector._layout.shape) for vector in vectors]
        raise refusal(RuntimeError, f"expected one or more 0-d or 1-d tensors of one dtype, got {found}")
    if indexing not in (None, "ij", "xy"):
        raise refusal(RuntimeError, f"indexing must be 'ij' or 'xy', got {indexing!r}")
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [vectors[axis]._layout.numel for axis in axes]
    return tuple(
        expand(
            view(classed_with(vector, *vectors), [size if axis == own else 1 for axis, size in enumerate(shape)]), shape
        )
        for vector, own in zip(vectors, axes)
    )


def cartesian_prod(*tensors: T) -> T:
    """A row for each way to take one element of each vector. A single vector is its own result."""
    if any(expect_tensor(vector).ndim != 1 for vector in tensors):
        raise refusal(RuntimeError, f"expected vectors, got shapes {[vector._layout.shape for vector in tensors]}")
    return tensors[0] if len(tensors) == 1 else flatten(stack(meshgrid(*tensors), -1), 0, -2)
