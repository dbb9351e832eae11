"""The protocols through which NumPy, its ufuncs and other libraries take a tensor."""

from typing import Any

import numpy as np

from .. import dtypes
from ..base import TensorBase
from ..support.errors import refusal
from .numpy_views import Array, adopt, lent_array

PRIORITY = 0
"""NumPy's `__array_priority__`. Above a scalar's, it makes `scalar * tensor` the tensor's operator, as in PyTorch.

It equals an array's. With more, `array += tensor` would leave the array unchanged; with less, ufuncs would give arrays.
There is no `__array_ufunc__`, to which `scalar * tensor` and `np.multiply(scalar, tensor)` would be the same call.
"""


def array_interface(self: TensorBase) -> dict[str, Any]:
    """NumPy's array interface. It always gives strides, or Pillow would ask for a buffer, which needs Python 3.12."""
    array = _in_numpy_dtype(self, AttributeError)
    self._storage._lend()
    return array.__array_interface__ | {"strides": array.strides}


def buffer(self: TensorBase, flags: int, /) -> memoryview:
    """The buffer protocol, from Python 3.12 on. Python checks `flags` against the result."""
    return _in_numpy_dtype(self, BufferError).data


def _in_numpy_dtype(tensor: TensorBase, error: type[Exception]) -> Array:
    """These protocols outrank `__array__`, and would turn the dtypes of ml_dtypes into bytes without a meaning."""
    if tensor._dtype in dtypes.BITS_OF:
        raise refusal(error, f"this protocol cannot describe {tensor._dtype}; use numpy(), or cast the tensor")
    return lent_array(tensor)


def array_wrap(self: TensorBase, array: Any, context: object = None, return_scalar: bool = False) -> Any:
    """NumPy's `__array_wrap__` protocol: what it computes from a tensor is a tensor, if a tensor can hold it."""
    is_plain = type(array) is np.ndarray or isinstance(array, np.generic)
    return adopt(type(self), np.asarray(array)) if is_plain and dtypes.from_numpy_dtype(array.dtype) else array
