"""Reading chosen elements on the engine, and writing them through NumPy, as bit patterns so that every dtype works."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, expect_tensor
from ...interop.numpy_views import Array, as_array, as_bits, from_array
from ...layout import Layout, dense, memoised, strided
from ...support.errors import refusal
from ...support.tracing import current_listeners, report
from ..movement.copies import cast, clone
from ..rules.scalars import as_number, check_fits, check_zero_dimensional, scalar
from ..values.numpy_arithmetic import NARROW_FLOATS, as_result, computable, quietly
from ..values.python_values import item
from ..views.slices import WHOLE

Key = tuple[Array | slice | int, ...]
"""A NumPy index. Its positions have been checked, and lie in no memory that is about to be written."""
_MOST_AXES_OF_UFUNC_AT = 32  # with more, NumPy crashes


def check_same_dtype(target: TensorBase, source: TensorBase) -> None:
    if source._dtype is not target._dtype:
        raise refusal(RuntimeError, f"the source must have the target's dtype {target._dtype}, got {source._dtype}")


def check_int64(index: TensorBase, error: type[Exception]) -> None:
    if expect_tensor(index)._dtype is not dtypes.int64:
        raise refusal(error, f"positions must be {dtypes.int64}, got {index._dtype}; use .long()")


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


def take(tensor: T, axis: int, positions: TensorBase, error: type[Exception]) -> T:
    """A contiguous tensor of the `positions` of one axis, whose shape takes the place of that axis."""
    gather = _slices_at(tensor._layout, tensor._dtype, axis, positions._layout, positions._dtype)
    return gathered(gather, tensor, {axis: positions}, error)


@memoised
def _slices_at(
    source: Layout, dtype: dtypes.dtype, axis: int, index: Layout, index_dtype: dtypes.dtype
) -> engine.Gather:
    shape, strides, after = source.shape, source.strides, len(source.shape) - axis - 1
    layout = dense((*shape[:axis], *index.shape, *shape[axis + 1 :]))
    rest = *strides[:axis], *[0] * len(index.shape), *strides[axis + 1 :]
    spread = strided((*index.shape, *[1] * after), (*index.strides, *[0] * after))
    return engine.Gather(layout, dtype, rest, [(shape[axis], strides[axis])], [(spread, index_dtype)], from_end=False)


def gathered(
    gather: engine.Gather,
    tensor: T,
    positions: Mapping[int, TensorBase],
    error: type[Exception],
    from_end: bool = False,
) -> T:
    """Run a gather at the positions that are listed for some axes, and name any that is out of range."""
    result = gather.new(tensor, tuple(positions.values()))
    if result is None or not (from_end or result._layout.numel):
        for axis, index in positions.items():
            check_positions(index, axis, tensor._layout.shape[axis], error, from_end=from_end)
    if result is None:
        raise refusal(error, "an index was out of range, and has been changed since")
    return result


def put(target: TensorBase, key: Key, values: TensorBase) -> None:
    """`target[key] = values`, for values of the same dtype, as if they were read first."""
    bits, start = as_bits(engine.apart_from(target, values)), perf_counter()
    as_bits(target)[key] = bits
    if current_listeners():
        report(np.broadcast_to(False, target._layout.shape)[key].size * target.itemsize, start)


@quietly()
def accumulate(combine: np.ufunc, target: TensorBase, axis: int, arrays: Sequence[Array], values: Array) -> None:
    """Combine `values` with the elements that `arrays` name along the axes from `axis` on, which may repeat.

    The values are of the target's `compute_dtype`, and apart from it.
    """
    leading = (WHOLE,) * axis
    if (rank := max(target.ndim, values.ndim, *(array.ndim for array in arrays))) > _MOST_AXES_OF_UFUNC_AT:
        raise refusal(RuntimeError, f"it accumulates over at most {_MOST_AXES_OF_UFUNC_AT} axes, got {rank}")
    if target._dtype not in NARROW_FLOATS:
        combine.at(as_array(target), (*leading, *arrays), values)  # type: ignore[arg-type]
        return
    # Only the elements that are named are widened, each once, and rounded when all that is theirs has been added.
    sizes = target._layout.shape[axis : axis + len(arrays)]
    places = np.ravel_multi_index(arrays, sizes)
    distinct, which = np.unique(places, return_inverse=True)
    touched: Any = *leading, *np.unravel_index(distinct, sizes)
    working = cast(from_array(TensorBase, as_bits(target)[touched], target._dtype), dtypes.float32)
    combine.at(as_array(working), (*leading, which.reshape(places.shape)), values)  # type: ignore[arg-type]
    as_bits(target)[touched] = as_bits(cast(working, target._dtype))


def true_positions(mask: T) -> T:
    """The positions of the elements that are not zero: one row for each axis, one column for each element."""
    truth = computable(mask, dtypes.bool)
    found = np.array(truth.nonzero()) if truth.ndim else np.empty((0, int(truth)), np.int64)
    return as_result(type(mask), found, dtypes.int64)
