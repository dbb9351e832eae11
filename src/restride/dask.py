"""Permute, scale and cast a Dask array, block by block."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import dtypes
from .arguments import as_dims
from .base import TensorBase
from .errors import refusal
from .extras import needs_extra
from .numpy_views import Array, as_array
from .ops.building.construct import construct
from .ops.movement.copies import cast
from .ops.pointwise import conversion
from .ops.views.shapes import permute

with needs_extra("dask"):
    import dask.array as da

__all__ = ["convert"]

# Dask knows a dtype by its `str`, which for ml_dtypes' float8 types is ambiguous ("<V1") or unreadable ("<f1").
_CARRIED_AS = dict.fromkeys(dtypes.BYTE_FLOATS, dtypes.uint8)


def convert(
    array: da.Array,
    dtype: Any = None,
    *,
    dims: Any = None,
    scale: Any = None,
    shift: Any = None,
    saturate: bool = False,
) -> da.Array:
    """`restride.convert(array.permute(dims), ...)` as a lazy Dask array of contiguous NumPy blocks.

    Each block of the result comes from one block of `array`, so nothing is shuffled between workers.
    `scale` and `shift` are real numbers, arrays, tensors or Dask arrays that broadcast to the result, that is,
    after the permutation. A float8 result is carried as its bits, in an array of uint8.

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
    meta = np.empty((0,) * array.ndim, dtypes.numpy_dtype(_CARRIED_AS.get(dtype, dtype)))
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
        source = permute(construct(TensorBase, block), self.dims)
        result = conversion.convert(source, self.dtype, scale=scale, shift=shift, saturate=self.saturate)
        return as_array(result, dtypes.numpy_dtype(_CARRIED_AS.get(result._dtype, result._dtype)))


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
        values = as_array(cast(tensor, dtypes.float32) if tensor._dtype in _CARRIED_AS else tensor)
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
