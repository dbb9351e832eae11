"""TensorFlow's functions. Each returns a read-only tensor, and ignores `name`, which labels a graph's node."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from .. import dtypes
from ..base import TensorBase
from ..dtypes import DTypeLike
from ..interop.numpy_views import as_array, as_bits
from ..layout import contiguous_format
from ..ops.creation.nested import Data
from ..ops.creation.ranges import arange
from ..ops.rules.promotion import category
from ..ops.rules.scalars import Scalar
from ..ops.views import shapes
from ..support.arguments import Ints
from ..support.errors import refusal
from .tensor import Tensor
from .values import as_dtype, as_shape, converted, frozen, unchanging


def constant(
    value: Data, dtype: DTypeLike | None = None, shape: Ints | None = None, name: str | None = "Const"
) -> Tensor:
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


def convert_to_tensor(
    value: Data, dtype: DTypeLike | None = None, dtype_hint: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """`value` if it is a constant, else a read-only copy. `dtype_hint` counts only if `value` can take that dtype."""
    if dtype is None and dtype_hint is not None:
        dtype_hint = as_dtype(dtype_hint)
        with suppress(TypeError):
            return unchanging(converted(value, dtype_hint))
    return unchanging(converted(value, dtype))


def range(
    start: Scalar,
    limit: Scalar | None = None,
    delta: Scalar = 1,
    dtype: DTypeLike | None = None,
    name: str | None = "range",
) -> Tensor:
    """The numbers from `start` up to but not including `limit`, `delta` apart. One bound alone is `limit`.

    >>> len(restride.tf.range(0, 2.1, 0.7))
    3
    """
    given = (0, start, delta) if limit is None else (start, limit, delta)
    dtype = None if dtype is None else as_dtype(dtype)
    bounds = [_as_bound(bound, dtype) for bound in given]
    dtype = dtype or max((bound.dtype for bound in bounds), key=lambda of: (category(of), of.itemsize))
    if dtype.is_floating_point:
        return frozen(_float_range(*(bound.to(dtype).reshape(()) for bound in bounds)))
    return frozen(arange(*map(int, bounds), dtype=dtype))


def _as_bound(bound: Any, dtype: dtypes.dtype | None) -> Tensor:
    """A tensor is cast later, a Python float must suit `dtype`, and an integer need not fit it."""
    return converted(bound, dtype if isinstance(bound, float) else None)


def _float_range(start: Tensor, limit: Tensor, delta: Tensor) -> TensorBase:
    """TensorFlow counts and steps in the dtype itself, where PyTorch uses float64."""
    steps = float((limit - start) / delta)
    if not 0 <= steps < math.inf:
        given = f"start {start}, limit {limit} and delta {delta}"
        raise refusal(RuntimeError, f"delta must lead from start to limit in a finite number of steps; got {given}")
    return arange(math.ceil(steps)).to(start.dtype).mul_(delta).add_(start)


def reshape(tensor: Data, shape: Ints, name: str | None = None) -> Tensor:
    """The same values in another shape, of which one size may be -1."""
    return frozen(unchanging(converted(tensor)).reshape(as_shape(shape)))


def transpose(a: Data, perm: Ints | None = None, conjugate: bool = False, name: str | None = "transpose") -> Tensor:
    """The axes in the order of `perm`, or in reverse order."""
    tensor = converted(a)
    if conjugate and tensor.is_complex():
        tensor = converted(np.conjugate(as_array(tensor)))
    tensor = unchanging(tensor)
    return shapes.reverse_axes(tensor) if perm is None else tensor.permute(perm)


def tensor_scatter_nd_update(tensor: Data, indices: Data, updates: Data, name: str | None = None) -> Tensor:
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
