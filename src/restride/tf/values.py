"""How TensorFlow reads its arguments, and how a tensor becomes constant."""

from typing import Any
from weakref import WeakSet

import numpy as np

from .. import dtypes
from ..base import T, TensorBase, assemble
from ..dtypes import DTypeLike
from ..interop.array_likes import is_array
from ..ops.creation.construct import construct
from ..ops.rules.promotion import category
from ..storage import UntypedStorage, over_address
from ..support.arguments import as_ints
from ..support.errors import refusal
from .tensor import Tensor

_DTYPE_NAMES = {"half": dtypes.float16, "float": dtypes.float32, "double": dtypes.float64}

_constant_storages: WeakSet[UntypedStorage] = WeakSet()
"""Those that nothing can write. Being read-only is not enough: other views of the same memory may be writable."""


def frozen(fresh: TensorBase) -> Tensor:
    """A constant over the elements of a tensor that nothing else will write."""
    constant = read_only(Tensor, fresh)
    _constant_storages.add(constant._storage)
    return constant


def read_only(cls: type[T], tensor: TensorBase) -> T:
    storage = over_address(tensor._storage, tensor._storage._address, tensor._storage._nbytes, writable=False)
    return assemble(cls, storage, tensor._layout, tensor._offset, tensor._dtype)


def unchanging(tensor: Tensor) -> Tensor:
    """`tensor` itself if it is a constant already, else a constant copy."""
    return tensor if tensor._storage in _constant_storages else frozen(tensor.clone())


def as_dtype(value: object) -> dtypes.dtype:
    return dtypes.as_dtype(_DTYPE_NAMES.get(value, value) if isinstance(value, str) else value)


def converted(value: Any, dtype: DTypeLike | None = None) -> Tensor:
    """`value` as a tensor, which may share its memory. A tensor is never cast, nor a Python float truncated."""
    dtype = None if dtype is None else as_dtype(dtype)
    if isinstance(value, TensorBase) and dtype not in (None, value._dtype):
        raise refusal(TypeError, f"expected a tensor of {dtype}, got one of {value._dtype}; use tf.cast")
    if is_array(value) or isinstance(value, np.generic):
        return construct(Tensor, value, dtype)
    inferred = _default_dtype(value)
    if dtype and inferred and category(inferred) > category(dtype):
        raise refusal(TypeError, f"cannot convert {value!r:.60} to {dtype}; use tf.cast")
    return construct(Tensor, value, dtype or inferred)


def _default_dtype(value: Any) -> dtypes.dtype | None:
    """Python integers are int32 if they fit, floats are float32, and arrays in a list keep their dtype."""
    first, array = value, np.asarray(value)
    while isinstance(first, list | tuple | range) and first:
        first = first[0]
    if not array.size:
        return None
    if is_array(first) or isinstance(first, np.generic) or array.dtype.kind not in "if":
        return dtypes.from_numpy_dtype(array.dtype)
    if array.dtype.kind == "f":
        return dtypes.float32
    return dtypes.int32 if array.min() >= -(2**31) and array.max() < 2**31 else dtypes.int64


def as_shape(shape: Any) -> tuple[int, ...]:
    return as_ints("shape", (shape,))
