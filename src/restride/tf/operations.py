"""TensorFlow's functions. Each returns a read-only tensor, and ignores `name`, which labels a graph's node."""

import math
from typing import Any

import numpy as np

from .. import dtypes
from ..creation.ranges import arange
from ..errors import refusal
from ..layout import contiguous_format
from ..numpy_views import as_array, as_bits
from ..ops.rules.promotion import category
from ..ops.views import shapes
from ..tensor_class import Tensor
from .values import as_shape, converted, frozen, unchanging


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const") -> Tensor:
    """A read-only copy of `value`. With `shape` it is reshaped, and a single number fills the shape.

    >>> restride.tf.constant([1, 2]).dtype, restride.tf.constant(1.5).dtype
    (restride.int32, restride.float32)
    """
    tensor = converted(value, dtype)
    if shape is not None:
        shape = as_shape(shape)
        if min(shape, default=0) < 0 or tensor.numel() not in (1, math.prod(shape)):
            raise refusal(TypeError, f"{tensor.numel()} elements cannot fill shape {shape}")
        tensor = tensor.reshape(()).expand(shape) if tensor.numel() == 1 else tensor.reshape(shape)
    return frozen(tensor.clone(memory_format=contiguous_format))


def range(start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range") -> Tensor:
    """The numbers from `start` up to but not including `limit`, `delta` apart. One bound alone is `limit`."""
    given = (0, start, delta) if limit is None else (start, limit, delta)
    if dtype is None:
        found = [converted(bound).dtype for bound in given]
        dtype = max(found, key=lambda of: (category(of), of.itemsize))
    start, limit, delta = given
    return frozen(arange(start, limit, delta, dtype=dtype))


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The same values in another shape, of which one size may be -1."""
    return frozen(unchanging(converted(tensor)).reshape(as_shape(shape)))


def transpose(a: Any, perm: Any = None, conjugate: bool = False, name: str | None = "transpose") -> Tensor:
    """The axes in the order of `perm`, or in reverse order."""
    tensor = converted(a)
    if conjugate and tensor.is_complex():
        tensor = converted(np.conjugate(as_array(tensor)))
    tensor = unchanging(tensor)
    return shapes.reverse_axes(tensor) if perm is None else tensor.permute(perm)


def tensor_scatter_nd_update(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """A copy of `tensor` with `updates` at `indices`, whose last axis holds the leading coordinates of each.

    Of several updates to one place, the last wins.

    >>> restride.tf.tensor_scatter_nd_update([0, 0, 0, 0], [[3], [1]], [7, 8]).tolist()
    [0, 8, 0, 7]
    """
    result = converted(tensor).clone(memory_format=contiguous_format)
    indices, updates = converted(indices), converted(updates, result.dtype)
    if indices.dtype._format.kind not in ("int", "uint"):
        raise refusal(TypeError, f"indices must be integers such as {dtypes.int32}, got {indices.dtype}")
    shape, index_shape = tuple(result.shape), tuple(indices.shape)
    if not index_shape or not 1 <= (depth := index_shape[-1]) <= len(shape):
        raise refusal(ValueError, f"indices of shape {index_shape} hold no coordinates within shape {shape}")
    if updates.shape != (expected := index_shape[:-1] + shape[depth:]):
        raise refusal(ValueError, f"updates must have shape {expected}, got {tuple(updates.shape)}")
    places = as_array(indices).reshape(-1, depth)
    if (outside := ((places < 0) | (places >= shape[:depth])).any(axis=1)).any():
        raise refusal(IndexError, f"index {places[outside][0].tolist()} is out of bounds for shape {shape}")
    as_bits(result)[tuple(places.T)] = as_bits(updates).reshape(len(places), *shape[depth:])
    return frozen(result)
