"""Tensors from data."""

from typing import Any

import numpy as np

from .arrays import Array, from_array
from .dtypes import as_dtype
from .ops.construct import construct
from .scope import check_placement
from .tensor_class import Tensor


def tensor(
    data: Any, *, dtype: Any = None, device: Any = None, requires_grad: bool = False, pin_memory: bool = False
) -> Tensor:
    """A copy of a number, nested sequences, an array or a tensor."""
    check_placement("tensor", device, requires_grad, pin_memory)
    return construct("tensor", Tensor, data, None if dtype is None else as_dtype("tensor", dtype), copy=True)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """Like `tensor`, but it shares the memory of an array or a tensor where it can."""
    check_placement("as_tensor", device)
    return construct("as_tensor", Tensor, data, None if dtype is None else as_dtype("as_tensor", dtype))


def from_numpy(ndarray: Array, /) -> Tensor:
    """A tensor over an array's memory. If the array is read-only, so is the tensor."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"from_numpy: expected a numpy.ndarray, got {type(ndarray).__name__}")
    return from_array("from_numpy", Tensor, ndarray)
