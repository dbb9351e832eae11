"""Tensors as NumPy arrays and back, over the same memory."""

from time import perf_counter
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from .. import dtypes
from ..base import T, TensorBase, assemble, blank, checked_tensor
from ..layout import MAX_INDEX, Layout, dense_in_order, memoised, memory_order, strided
from ..storage import allocate, over_address
from ..support.errors import refusal
from ..support.tracing import current_listeners, report

Array = NDArray[Any]
_BITS: dict[int, np.dtype[Any]] = {bits.itemsize: bits for bits in map(np.dtype, ("u1", "u2", "u4", "u8", "c16"))}


def as_array(tensor: TensorBase, dtype: np.dtype[Any] | None = None) -> Array:
    """The tensor's memory as an array of its own dtype, or of another with the same item size, for our own use."""
    storage, layout, itemsize = tensor._storage, tensor._layout, tensor._dtype.itemsize
    storage._expose()
    start = storage._start + tensor._offset * itemsize if layout.numel else 0
    dtype = dtypes.numpy_dtype(tensor._dtype) if dtype is None else dtype
    return np.ndarray(layout.shape, dtype, storage._buffer, start, _in_bytes(layout, itemsize))


def lent_array(tensor: TensorBase) -> Array:
    """`as_array`, for other code."""
    tensor._storage._lend()
    return as_array(tensor)


@memoised
def _in_bytes(layout: Layout, itemsize: int) -> tuple[int, ...]:
    """Only a stride that is never followed can be too large for NumPy."""
    return tuple(step if abs(step := stride * itemsize) <= MAX_INDEX else 0 for stride in layout.strides)


def as_bits(tensor: TensorBase) -> Array:
    """The tensor's memory as items that NumPy moves unchanged, without importing ml_dtypes."""
    return as_array(tensor, _BITS[tensor._dtype.itemsize])


def obstacle_to_sharing(array: Array) -> str | None:
    """Why no tensor can lie over this array's memory, though its dtype is known."""
    if not array.dtype.isnative:
        return f"its dtype {array.dtype.str} is not in this machine's byte order"
    if array.size and any(stride % array.itemsize for size, stride in zip(array.shape, array.strides) if size > 1):
        return f"its strides {array.strides} are not multiples of the item size {array.itemsize}"
    return None


def is_swapped(array: object) -> TypeGuard[Array]:
    """Whether it is an array that a tensor could lie over, were its bytes in this machine's order."""
    if not isinstance(array, np.ndarray) or array.dtype.isnative or not dtypes.from_numpy_dtype(array.dtype):
        return False
    return not obstacle_to_sharing(as_if_native(array))


def as_if_native(array: Array) -> Array:
    """The same bytes, read in this machine's order."""
    return np.asarray(array) if array.dtype.isnative else np.asarray(array).view(array.dtype.newbyteorder("="))


def from_array(cls: type[T], array: Array, dtype: dtypes.dtype | None = None) -> T:
    """A tensor over an array's memory, of the array's dtype or of another with the same item size."""
    if (dtype := dtype or dtypes.from_numpy_dtype(array.dtype)) is None:
        raise refusal(TypeError, f"an array's dtype must be one of {', '.join(dtypes.BY_NAME)}; got {array.dtype}")
    if obstacle := obstacle_to_sharing(array):
        raise refusal(ValueError, f"cannot share this array, as {obstacle}; `tensor` and `as_tensor` copy it")
    itemsize = array.itemsize
    layout = strided(array.shape, [stride // itemsize for stride in array.strides])
    if not layout.numel:
        return assemble(cls, allocate(0), layout, 0, dtype)
    first, read_only = array.__array_interface__["data"]
    lowest, past = layout.span
    storage = over_address(array, first + lowest * itemsize, (past - lowest) * itemsize, not read_only)
    return checked_tensor(cls, storage, layout, -lowest, dtype)


def adopt(cls: type[T], array: Array) -> T:
    """A tensor over an array's memory, or over a copy if none can lie there."""
    if not ((dtype := dtypes.from_numpy_dtype(array.dtype)) and obstacle_to_sharing(array)):
        return from_array(cls, array)
    copy = blank(cls, dense_in_order(array.shape, memory_order(array.shape, array.strides)), dtype)
    start = perf_counter()
    as_array(copy)[...] = array
    report(copy.nbytes, start)
    return copy


def reported_if_new(result: Array, given: object, start: float) -> Array:
    """`result`, which NumPy has made of `given` since `start`. If it is a copy, a trace gets to know."""
    if current_listeners() and isinstance(given, np.ndarray) and result.size and not np.may_share_memory(result, given):
        report(result.nbytes, start)
    return result
