"""Other libraries' objects that NumPy reads as arrays: data frames, images, and datasets on disk."""

from typing import Any, Protocol

import numpy as np

from ..base import TensorBase
from .numpy_views import Array

_PROTOCOLS = "__array__", "__array_interface__", "__array_struct__"
_NEVER_FOREIGN = list, tuple, int, float, np.generic, np.ndarray, TensorBase, type


class SupportsArray(Protocol):
    def __array__(self) -> object: ...


class SupportsArrayInterface(Protocol):
    @property
    def __array_interface__(self) -> object: ...


class SupportsDLPack(Protocol):
    def __dlpack__(self, *arguments: Any, **keywords: Any) -> object: ...


ArrayLike = TensorBase | SupportsArray | SupportsArrayInterface | SupportsDLPack | memoryview
"""What passes `is_array`."""


def is_array(value: object) -> bool:
    """Whether `value` is a tensor or any library's array, and so has a dtype and a shape of its own."""
    return isinstance(value, TensorBase | np.ndarray) or speaks_dlpack(value) or is_array_like(value)


def speaks_dlpack(value: object) -> bool:
    return hasattr(type(value), "__dlpack__")


def is_array_like(value: object) -> bool:
    """Whether only NumPy can tell what `value` holds. A flat `memoryview` is a sequence, as a `bytearray` is."""
    if isinstance(value, memoryview):
        return value.ndim != 1
    # The class is asked first, because an image copies all its pixels to answer.
    return not isinstance(value, _NEVER_FOREIGN) and any(
        hasattr(owner, protocol) for owner in (type(value), value) for protocol in _PROTOCOLS
    )


def read_array_like(value: Any) -> Array:
    """The values, over the same memory if there is any. A frame with mixed columns gives objects, which are unboxed."""
    array = np.asarray(value)
    return np.array(array.tolist()) if array.dtype == object else array


def is_masked(value: object) -> bool:
    """Whether `value` is a masked array. Plain arrays are ruled out first, because `np.ma` is imported on first use."""
    return isinstance(value, np.ndarray) and type(value) is not np.ndarray and isinstance(value, np.ma.MaskedArray)
