"""How TensorFlow reads its arguments, and how a tensor becomes read-only."""

from typing import Any

import numpy as np

from .. import dtypes
from ..arguments import as_ints
from ..base import T, TensorBase, assemble
from ..errors import refusal
from ..ops.building.construct import construct
from ..ops.rules.promotion import category
from ..storage import over_address
from ..tensor_class import Tensor


class Mutable(Tensor):
    """A tensor whose memory changes although it is read-only."""

    __slots__ = ()
    _wins_from_the_right = False


def frozen(tensor: Tensor) -> Tensor:
    """A read-only tensor over the same elements."""
    return frozen_as(Tensor, tensor)


def frozen_as(cls: type[T], tensor: Tensor) -> T:
    storage = over_address(tensor._storage, tensor._storage._address, tensor._storage._nbytes, writable=False)
    return assemble(cls, storage, tensor._layout, tensor._offset, tensor._dtype)


def unchanging(tensor: Tensor) -> Tensor:
    """`tensor` itself if it is a constant already, else a read-only copy."""
    return frozen(tensor.clone()) if tensor._storage._writable or isinstance(tensor, Mutable) else tensor


def converted(value: Any, dtype: Any = None) -> Tensor:
    """`value` as a tensor, which may share its memory. A tensor is never cast, nor a Python float truncated."""
    dtype = None if dtype is None else dtypes.as_dtype(dtype)
    if isinstance(value, TensorBase) and dtype not in (None, value._dtype):
        raise refusal(TypeError, f"expected a tensor of {dtype}, got one of {value._dtype}; use tf.cast")
    if isinstance(value, TensorBase | np.ndarray | np.generic):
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
    if isinstance(first, TensorBase | np.ndarray | np.generic) or array.dtype.kind not in "if":
        return dtypes.from_numpy_dtype(array.dtype)
    if array.dtype.kind == "f":
        return dtypes.float32
    return dtypes.int32 if array.min() >= -(2**31) and array.max() < 2**31 else dtypes.int64


def as_shape(shape: Any) -> tuple[int, ...]:
    return as_ints("shape", (shape,))
