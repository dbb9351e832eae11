"""Reading and writing chosen elements, through NumPy. It moves bit patterns, so that every dtype works."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, assemble, blank
from ...errors import refusal
from ...layout import Layout, dense
from ...numpy_views import Array, as_array, as_bits
from ..movement.copies import cast, clone
from ..numpy_arithmetic import as_result, computable, compute_dtype, quietly
from ..python_values import item
from ..rules.scalars import as_number, check_fits, check_zero_dimensional, scalar
from ..views.slices import WHOLE

Key = tuple[Array | slice | int, ...]
"""A NumPy index. Its positions have been checked, and lie in no memory that is about to be written."""


def check_same_dtype(target: TensorBase, source: TensorBase) -> None:
    if source._dtype is not target._dtype:
        raise refusal(RuntimeError, f"the source must have the target's dtype {target._dtype}, got {source._dtype}")


def check_positions(index: TensorBase, dim: int, size: int, error: type[Exception], *, from_end: bool = False) -> None:
    """Refuse a position outside an axis. With `from_end`, negative ones count from its end."""
    if index._layout.numel:
        positions = as_array(engine.unexpanded(index))
        for position in (int(positions.max()), int(positions.min())):
            if not (-size if from_end else 0) <= position < size:
                raise refusal(error, f"index {position} is out of range for dim {dim}, which has size {size}")


def checked_scalar(value: Any, like: T) -> T:
    """A number or a 0-d tensor as a new 0-d tensor of `like`'s dtype, which must be able to hold it."""
    if isinstance(value, TensorBase):
        check_zero_dimensional(value)
        if value._dtype is like._dtype:
            return clone(value)  # type: ignore[return-value]
        value = item(value)
    check_fits(number := as_number(value), like._dtype)
    return scalar(type(like), number, like._dtype)


@contextmanager
def needing_memory(layout: Layout) -> Iterator[None]:
    """Report NumPy's failure to allocate a result as `allocate` and PyTorch do."""
    try:
        yield
    except (MemoryError, ValueError):
        raise refusal(RuntimeError, f"the system cannot provide the memory for shape {layout.shape}") from None


def from_bits(like: T, bits: Any, layout: Layout | None = None) -> T:
    """Bit patterns that NumPy has just made, as a tensor with the dtype of `like`: contiguous, or in `layout`."""
    carrier = as_result(type(like), bits, dtypes.as_dtype(bits.dtype), layout)
    return assemble(type(like), carrier._storage, carrier._layout, carrier._offset, like._dtype)


def pick(tensor: T, key: Key, layout: Layout) -> T:
    """A new tensor of the elements at `key`, in a dense `layout`."""
    if not layout.numel:
        return blank(type(tensor), layout, tensor._dtype)
    with needing_memory(layout):
        bits = as_bits(tensor)[key]
    return from_bits(tensor, bits.reshape(layout.shape), layout)


def take(tensor: T, axis: int, positions: Array) -> T:
    """A contiguous tensor of the checked `positions` of one axis, whose shape takes the place of that axis."""
    shape, bits = tensor._layout.shape, as_bits(tensor)
    layout = dense((*shape[:axis], *positions.shape, *shape[axis + 1 :]))
    if not (layout.numel and bits.flags.c_contiguous and bits.flags.aligned):  # `take` would first copy it all
        return pick(tensor, (*[WHOLE] * axis, positions), layout)
    result = blank(type(tensor), layout, tensor._dtype)
    bits.take(positions, axis, as_bits(result), mode="wrap")  # the default mode writes through a second buffer
    return result


def put(target: TensorBase, key: Key, values: TensorBase) -> None:
    """`target[key] = values`, for values of the same dtype, as if they were read first."""
    as_bits(target)[key] = as_bits(engine.apart_from(target, values))


def accumulate(combine: np.ufunc, target: TensorBase, key: Key, values: Array) -> None:
    """Combine each of `values`, which are of the target's `compute_dtype` and apart from it, with its element."""
    working = cast(target, compute_dtype(target._dtype))
    with quietly():
        combine.at(as_array(working), key, values)  # type: ignore[arg-type]
    if working is not target:  # only what changed goes back, so that the rest keeps its bits
        as_bits(target)[key] = as_bits(cast(working, target._dtype))[key]


def true_positions(mask: T) -> T:
    """The positions of the elements that are not zero: one row for each axis, one column for each element."""
    truth = computable(mask, dtypes.bool)
    found = np.array(truth.nonzero()) if truth.ndim else np.empty((0, int(truth)), np.int64)
    return as_result(type(mask), found, dtypes.int64)
