"""Permute, scale and cast a Dask array, block by block."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import dtypes
from .base import TensorBase
from .dtypes import DTypeLike
from .interop.numpy_views import Array, as_array, lent_array
from .ops.creation import conversion
from .ops.creation.construct import construct
from .ops.creation.nested import Data
from .ops.movement.copies import cast
from .ops.views.shapes import permute
from .support.arguments import Ints, as_dims
from .support.errors import refusal
from .support.extras import needs_extra

with needs_extra("dask"):
    import dask.array as da

__all__ = ["convert"]


def convert(
    array: da.Array,
    dtype: DTypeLike | None = None,
    *,
    dims: Ints | None = None,
    scale: Data | None = None,
    shift: Data | None = None,
    saturate: bool = False,
) -> da.Array:
    """`restride.convert(array.permute(dims), ...)` as a lazy Dask array of contiguous NumPy blocks.

    Each block of the result comes from one block of `array`, so nothing is shuffled between workers.
    `scale` and `shift` are real numbers, arrays, tensors or Dask arrays that broadcast to the result, that is,
    after the permutation. A worker of `distributed` refuses to make float8_e5m2, which it could not send.

    >>> import dask.array, restride.dask
    >>> images = dask.array.ones((8, 32, 32, 3), dtype="uint8", chunks=(2, -1, -1, -1))
    >>> planes = restride.dask.convert(images, "float32", dims=(0, 3, 1, 2), scale=1 / 255)
    >>> planes.dtype, planes.chunksize
    (dtype('float32'), (2, 3, 32, 32))
    """
    if not isinstance(array, da.Array):
        raise refusal(TypeError, f"expected a Dask array, got {type(array).__name__}; use dask.array.from_array")
    source_dtype = _dtype_of("array", array)
    dtype = source_dtype if dtype is None else dtypes.as_dtype(dtype)
    axes = tuple(range(array.ndim))
    dims = axes if dims is None else as_dims(dims, array.ndim)
    if len(dims) != array.ndim:
        raise refusal(RuntimeError, f"dims must name each axis of shape {array.shape} once, got {dims}")
    chunks = [array.chunks[dim] for dim in dims]
    operands = [array, axes]
    for name, factor in ("scale", scale), ("shift", shift):
        operands += (None, None) if factor is None else (_as_blocks(name, factor, chunks), dims)
    meta = np.empty((0,) * array.ndim, dtypes.numpy_dtype(dtype))
    task = _BlockConversion(dtype._name, dims, bool(saturate))
    result: da.Array = da.blockwise(  # type: ignore[no-untyped-call]
        task, dims, *operands, token="convert", meta=meta, align_arrays=False
    )
    return result


@dataclass(frozen=True)
class _BlockConversion:
    """What a worker does with one block. Its fields are plain, so that Dask names equal work equally."""

    dtype: str
    dims: tuple[int, ...]
    saturate: bool

    def __call__(self, block: Array, scale: Array | None, shift: Array | None) -> Array:
        if self.dtype == "float8_e5m2" and _is_on_a_cluster():  # its `str`, by which it is sent, is unreadable: "<f1"
            raise TypeError(
                "dask.convert: a cluster cannot carry float8_e5m2; use another dtype, or the threaded scheduler"
            )
        source = permute(construct(TensorBase, block), self.dims)
        return as_array(conversion.convert(source, self.dtype, scale=scale, shift=shift, saturate=self.saturate))


def _is_on_a_cluster() -> bool:
    try:
        sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return False
    return True


def _dtype_of(name: str, array: da.Array) -> dtypes.dtype:
    # A tensor would drop a mask in silence, and cannot lie over a sparse block or one on a GPU.
    if not isinstance(array._meta, np.ndarray) or isinstance(array._meta, np.ma.MaskedArray):
        raise refusal(TypeError, f"the blocks of {name} must be plain NumPy arrays, got {type(array._meta)}")
    return dtypes.as_dtype(array.dtype)


def _as_blocks(name: str, factor: Any, chunks: list[tuple[Any, ...]]) -> da.Array:
    """A factor of the result's rank, cut like the result along each axis that it does not broadcast over."""
    if not isinstance(factor, da.Array):
        # Python numbers stay float64, so that they are rounded once, as `restride.convert` rounds them.
        exact = None if hasattr(factor, "dtype") else dtypes.float64
        tensor = construct(TensorBase, factor, exact)
        values = lent_array(cast(tensor, dtypes.float32) if tensor._dtype in dtypes.BYTE_FLOATS else tensor)
        factor = da.from_array(values, chunks=-1)  # type: ignore[no-untyped-call]
    if _dtype_of(name, factor).is_complex:
        raise refusal(TypeError, f"{name} must be real, got {factor.dtype}")
    shape = tuple(map(sum, chunks))
    if factor.ndim > len(shape) or any(size not in (1, full) for size, full in zip(factor.shape[::-1], shape[::-1])):
        hint = "; call compute_chunk_sizes() first" if any(map(math.isnan, shape + factor.shape)) else ""
        raise refusal(RuntimeError, f"{name} of shape {factor.shape} cannot broadcast to {shape}{hint}")
    factor = factor[(np.newaxis,) * (len(shape) - factor.ndim)]
    blocks: da.Array = factor.rechunk(
        tuple(cuts if size == full else (1,) for size, full, cuts in zip(factor.shape, shape, chunks))
    )
    return blocks
