"""A tensor's values as NumPy arrays and Python numbers."""

from time import perf_counter
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ... import dtypes
from ...base import TensorBase
from ...dtypes import Item
from ...engine import fetched
from ...interop.numpy_views import Array, as_array, as_bits, lent_array, reported_if_new
from ...support.errors import refusal
from ...support.tracing import report
from ..movement.copies import cast, contiguous
from ..views.slices import rows


def numpy(self: TensorBase, *, force: bool = False) -> Array:
    """A NumPy array over the same memory. bfloat16 and float8 become ml_dtypes arrays. `force` fetches from a GPU."""
    return lent_array(fetched(self) if force else self)


def array(self: TensorBase, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> Array:
    """NumPy's `__array__` protocol."""
    own, start = lent_array(self), perf_counter()
    return reported_if_new(np.asarray(own, dtype, copy=copy), own, start)


def tolist(self: TensorBase) -> Any:
    """The values as nested lists of Python numbers, or as one number if the tensor is 0-d."""
    self = fetched(self)
    return as_array(cast(self, dtypes.float32) if self._dtype in dtypes.BITS_OF else self).tolist()


def _only_value(tensor: TensorBase, error: type[Exception]) -> Any:
    if tensor._layout.numel != 1:
        raise refusal(error, f"expected a tensor with one element, got shape {tensor._layout.shape}")
    tensor = fetched(tensor)
    if tensor._dtype in dtypes.BITS_OF:
        tensor = cast(tensor, dtypes.float32)
    storage, dtype = tensor._storage, tensor._dtype
    # Not through `as_array`: this array is only read, so whatever `compile` has put off can stay so.
    return np.ndarray(
        (), dtypes.numpy_dtype(dtype), storage._buffer, storage._start + tensor._offset * dtype.itemsize
    ).item()


def _only_real_value(tensor: TensorBase) -> Any:
    if (value := _only_value(tensor, ValueError)).imag:
        raise refusal(RuntimeError, f"expected a real value, got {value}")
    return value.real


def item(self: TensorBase) -> Item:
    """The only element, as a Python number."""
    return _only_value(self, RuntimeError)


def as_bool(self: TensorBase) -> bool:
    return bool(_only_value(self, RuntimeError))


def as_int(self: TensorBase) -> int:
    return int(_only_real_value(self))


def as_float(self: TensorBase) -> float:
    return float(_only_real_value(self))


def as_complex(self: TensorBase) -> complex:
    return complex(_only_value(self, ValueError))


def as_index(self: TensorBase) -> int:
    if self._dtype._format.is_inexact:
        raise refusal(TypeError, f"only an integer tensor can stand for an integer, got {self._dtype}")
    return int(_only_value(self, TypeError))


def as_bytes(self: TensorBase) -> bytes:
    """`bytes(t)` reads an integer or a sequence of them, as in PyTorch. Without this, the buffer would come first."""
    if self._layout.numel == 1 and not self._dtype._format.is_inexact:
        return bytes(as_index(self))
    return bytes(map(as_index, rows(self)))


def tobytes(self: TensorBase, order: Literal["C", "F", "A"] = "C") -> bytes:
    """The bytes of the elements, in row-major order unless `order` names another of NumPy's."""
    bits, start = as_bits(contiguous(self) if order == "C" else self), perf_counter()
    data = bits.tobytes(order)
    report(len(data), start)
    return data
