"""Tensors from data: numbers, sequences, buffers and other libraries' arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from ...base import TensorBase, checked_tensor
from ...dtypes import DTypeLike, as_dtype
from ...interop.array_likes import SupportsDLPack
from ...interop.dlpack import import_dlpack
from ...interop.numpy_views import Array, from_array
from ...layout import dense
from ...scope import DeviceLike, as_place, check_placement
from ...storage import Buffer, over_buffer
from ...support.arguments import as_int
from ...support.errors import refusal
from .construct import construct_on
from .nested import Data

if TYPE_CHECKING:
    from ...tensor_class import Tensor

if TYPE_CHECKING:
    from typing_extensions import CapsuleType


def tensor(
    data: Data,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A copy of a number, nested sequences, a tensor, or any library's array, which keeps its dtype.

    >>> restride.tensor([[1, 2], [3, 4.5]])
    tensor([[1.0000, 2.0000],
            [3.0000, 4.5000]])
    """
    check_placement(None, requires_grad, pin_memory)
    return construct_on(
        None if device is None else as_place(device),
        TensorBase._plain_class,
        data,
        None if dtype is None else as_dtype(dtype),
        copy=True,
    )


def as_tensor(data: Data, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Tensor:
    """Like `tensor`, but it shares the memory of a tensor or of any library's array where it can."""
    return construct_on(
        None if device is None else as_place(device),
        TensorBase._plain_class,
        data,
        None if dtype is None else as_dtype(dtype),
    )


def from_numpy(ndarray: Array, /) -> Tensor:
    """A tensor over an array's memory. If the array is read-only, so is the tensor."""
    if not isinstance(ndarray, np.ndarray):
        raise refusal(TypeError, f"expected a numpy.ndarray, got {type(ndarray).__name__}")
    return from_array(TensorBase._plain_class, ndarray)


def frombuffer(
    buffer: Buffer,
    *,
    dtype: DTypeLike,
    count: SupportsIndex = -1,
    offset: SupportsIndex = 0,
    requires_grad: bool = False,
) -> Tensor:
    """A flat tensor over `count` items of a Python buffer, from byte `offset` on. It is read-only if the buffer is."""
    check_placement(None, requires_grad)
    dtype = as_dtype(dtype)
    count, offset = as_int("count", count), as_int("offset", offset)
    memory = _bytes_of(buffer)
    if not count or not 0 <= offset < len(memory):
        raise refusal(
            ValueError,
            f"count cannot be 0, and offset must lie inside the buffer of {len(memory)} bytes; "
            f"got count {count} and offset {offset}",
        )
    available = len(memory) - offset
    nbytes = available if count < 0 else count * dtype.itemsize
    if nbytes > available or nbytes % dtype.itemsize:
        items = "a whole number of" if count < 0 else count
        raise refusal(ValueError, f"the {available} bytes from offset {offset} do not hold {items} {dtype} items")
    layout = dense((nbytes // dtype.itemsize,))
    return checked_tensor(TensorBase._plain_class, over_buffer(memory[offset : offset + nbytes]), layout, 0, dtype)


def _bytes_of(buffer: Any) -> Array:
    try:
        memory = memoryview(buffer)
    except TypeError:
        raise refusal(ValueError, f"expected an object with the buffer protocol, got {type(buffer).__name__}") from None
    if not memory.c_contiguous:
        raise refusal(
            ValueError, f"the buffer must be contiguous, got shape {memory.shape} and strides {memory.strides}"
        )
    if "O" in "".join(memory.format.split(":")[::2]):  # the names of a structure's fields stand between colons
        raise refusal(ValueError, "the buffer must hold numbers or bytes, got one of Python objects")
    return np.frombuffer(memory, np.uint8)


def from_dlpack(
    ext_tensor: SupportsDLPack | Array | CapsuleType, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor over the memory of a PyTorch tensor, a NumPy or JAX array, or anything else that speaks DLPack.

    It is read-only unless the producer says that its memory may be written. `copy=True` always copies, and
    `copy=False` raises `BufferError` rather than copy. It stays on its device, unless `device` names another.

    >>> import numpy, restride
    >>> array = numpy.zeros(3)
    >>> restride.from_dlpack(array)[1] = 7
    >>> array
    array([0., 7., 0.])
    """
    return import_dlpack(TensorBase._plain_class, ext_tensor, copy, None if device is None else as_place(device))
