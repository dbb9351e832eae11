"""Tensors from data, and tensors of one value."""

from typing import Any, SupportsIndex, Unpack

import numpy as np

from . import dtypes
from .arguments import Ints, as_int
from .arrays import Array, from_array
from .base import blank, checked_tensor
from .dtypes import as_dtype
from .layout import contiguous_format, dense, memory_format
from .ops.construct import construct
from .ops.factories import Placement, chosen_dtype, destination, filled, number_of, shaped, sized
from .ops.results import deliver
from .ops.scalars import default_dtype
from .scope import check_placement
from .storage import over_buffer
from .tensor_class import Tensor


def tensor(
    data: Any, *, dtype: Any = None, device: Any = None, requires_grad: bool = False, pin_memory: bool = False
) -> Tensor:
    """A copy of a number, nested sequences, an array or a tensor.

    >>> restride.tensor([[1, 2], [3, 4.5]])
    tensor([[1.0000, 2.0000],
            [3.0000, 4.5000]])
    """
    check_placement("tensor", device, requires_grad, pin_memory)
    return construct("tensor", Tensor, data, None if dtype is None else as_dtype("tensor", dtype), copy=True)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """Like `tensor`, but it shares the memory of an array, a tensor or any object with `__dlpack__` where it can."""
    check_placement("as_tensor", device)
    return construct("as_tensor", Tensor, data, None if dtype is None else as_dtype("as_tensor", dtype))


def from_numpy(ndarray: Array, /) -> Tensor:
    """A tensor over an array's memory. If the array is read-only, so is the tensor."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"from_numpy: expected a numpy.ndarray, got {type(ndarray).__name__}")
    return from_array("from_numpy", Tensor, ndarray)


def frombuffer(
    buffer: Any, *, dtype: Any, count: SupportsIndex = -1, offset: SupportsIndex = 0, requires_grad: bool = False
) -> Tensor:
    """A flat tensor over `count` items of a Python buffer, from byte `offset` on. It is read-only if the buffer is."""
    check_placement("frombuffer", None, requires_grad)
    dtype = as_dtype("frombuffer", dtype)
    count, offset = as_int("frombuffer", "count", count), as_int("frombuffer", "offset", offset)
    memory = _bytes_of(buffer)
    if not count or not 0 <= offset < len(memory):
        raise ValueError(
            f"frombuffer: count cannot be 0, and offset must lie inside the buffer of {len(memory)} bytes; "
            f"got count {count} and offset {offset}"
        )
    available = len(memory) - offset
    nbytes = available if count < 0 else count * dtype.itemsize
    if nbytes > available or nbytes % dtype.itemsize:
        items = "a whole number of" if count < 0 else count
        raise ValueError(f"frombuffer: the {available} bytes from offset {offset} do not hold {items} {dtype} items")
    layout = dense("frombuffer", (nbytes // dtype.itemsize,))
    return checked_tensor("frombuffer", Tensor, over_buffer(memory[offset : offset + nbytes]), layout, 0, dtype)


def _bytes_of(buffer: Any) -> Array:
    try:
        memory = memoryview(buffer)
    except TypeError:
        raise ValueError(
            f"frombuffer: expected an object with the buffer protocol, got {type(buffer).__name__}"
        ) from None
    if not memory.c_contiguous:
        raise ValueError(
            f"frombuffer: the buffer must be contiguous, got shape {memory.shape} and strides {memory.strides}"
        )
    if "O" in "".join(memory.format.split(":")[::2]):  # the names of a structure's fields stand between colons
        raise ValueError("frombuffer: the buffer must hold numbers or bytes, got one of Python objects")
    return np.frombuffer(memory, np.uint8)


def empty(
    *sizes: Ints,
    size: Ints | None = None,
    out: Tensor | None = None,
    dtype: Any = None,
    memory_format: memory_format | None = None,
    **placement: Unpack[Placement],
) -> Tensor:
    """Uninitialised memory, aligned to a cache line."""
    dtype = chosen_dtype("empty", dtype, dtypes.float32, placement, out)
    layout = dense("empty", sized("empty", sizes, size).shape, memory_format or contiguous_format)
    return destination("empty", Tensor, layout, dtype, out)


def zeros(
    *sizes: Ints, size: Ints | None = None, out: Tensor | None = None, dtype: Any = None, **placement: Unpack[Placement]
) -> Tensor:
    """A tensor of zeros."""
    layout, dtype = sized("zeros", sizes, size), chosen_dtype("zeros", dtype, dtypes.float32, placement, out)
    if out is None:
        return blank(Tensor, layout, dtype, zeroed=True)
    return filled("zeros", destination("zeros", Tensor, layout, dtype, out), 0)


def ones(
    *sizes: Ints, size: Ints | None = None, out: Tensor | None = None, dtype: Any = None, **placement: Unpack[Placement]
) -> Tensor:
    """A tensor of ones."""
    layout, dtype = sized("ones", sizes, size), chosen_dtype("ones", dtype, dtypes.float32, placement, out)
    return filled("ones", destination("ones", Tensor, layout, dtype, out), 1)


def full(
    size: Ints, fill_value: Any, *, out: Tensor | None = None, dtype: Any = None, **placement: Unpack[Placement]
) -> Tensor:
    """`fill_value` in every element. Its Python type gives the default dtype.

    >>> restride.full((2,), 7)
    tensor([7, 7])
    """
    number = number_of("full", fill_value)
    dtype = chosen_dtype("full", dtype, default_dtype(number), placement, out)
    return filled("full", destination("full", Tensor, shaped("full", size), dtype, out), number)


def eye(
    n: SupportsIndex,
    m: SupportsIndex | None = None,
    *,
    out: Tensor | None = None,
    dtype: Any = None,
    **placement: Unpack[Placement],
) -> Tensor:
    """A matrix of `n` rows and `m` columns, with ones on the diagonal and zeros elsewhere."""
    layout = dense("eye", (as_int("eye", "n", n), as_int("eye", "m", n if m is None else m)))
    dtype = chosen_dtype("eye", dtype, dtypes.float32, placement, out)
    result = blank(Tensor, layout, dtype, zeroed=True)
    filled("eye", result.diagonal(), 1)
    return deliver("eye", result, out)
