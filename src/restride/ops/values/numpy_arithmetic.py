"""The way to NumPy's arithmetic and back: tensors as arrays that it can compute on, and its results as tensors."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, assemble, broadcast, derive
from ...interop.numpy_views import Array, as_array, as_bits, from_array
from ...layout import Layout, dense
from ..movement.copies import cast
from ..views.slices import sliced

NARROW_FLOATS = dtypes.BYTE_FLOATS | {dtypes.float16, dtypes.bfloat16}
BLOCK = 1 << 18  # elements; what stays on NumPy widens only about so many at a time


def compute_dtype(of: dtypes.dtype) -> dtypes.dtype:
    """The dtype in which arithmetic on `of` is done: float32 for narrow floats, else `of` itself."""
    return dtypes.float32 if of in NARROW_FLOATS else of


def quietly() -> np.errstate:
    """A context manager, or a decorator, in which NumPy is as silent about overflow and NaN as PyTorch."""
    return np.errstate(all="ignore")


def computable(tensor: TensorBase, dtype: dtypes.dtype | None = None) -> Array:
    """The tensor's values, cast to `dtype` if given, in an array of their `compute_dtype`.

    Only read the array: it is the tensor's own memory unless something had to change.
    """
    dtype = dtype or tensor._dtype
    compact = engine.unexpanded(tensor)
    ready = cast(cast(compact, dtype), compute_dtype(dtype))
    if dtype is dtypes.bool and as_bits(ready).max(initial=0) > 1:  # NumPy's loops trust a bool to be 0 or 1
        ready = cast(assemble(TensorBase, ready._storage, ready._layout, ready._offset, dtypes.uint8), dtypes.bool)
    if ready is compact:
        return as_array(tensor)
    return as_array(broadcast(ready, tensor._layout.shape))


def as_result(cls: type[T], values: Any, dtype: dtypes.dtype, layout: Layout | None = None) -> T:
    """An array or scalar that NumPy has just made, as a tensor of `dtype`: contiguous, or in a dense `layout`.

    The tensor takes over the array's memory where it can, so `values` must not be a view of an operand.
    """
    result = from_array(cls, np.asarray(values))
    layout = layout or dense(result._layout.shape)
    if result._dtype is dtype and result._storage._writable and _lies_as(result._layout, layout):
        result._storage._is_shared = False
        return derive(result, layout)
    return engine.materialise(result, layout, dtype)


def blocks_of(shape: tuple[int, ...], weight: int, size: int = BLOCK) -> Iterator[tuple[slice, ...]]:
    """Keys that cover `shape` in blocks of about `size` elements, where each position counts as `weight` of them."""
    room, cuts = max(size // max(weight, 1), 1), []
    for length in reversed(shape):
        cuts.append([slice(start, start + room) for start in range(0, length, room)])
        room = max(room // max(length, 1), 1)
    return itertools.product(*reversed(cuts))


def write_block(target: TensorBase, key: tuple[slice, ...], values: Array) -> None:
    """`target[key] = values`, cast by our rules. It is part of an arithmetic operation, and no copy to a trace."""
    part, source = sliced(target, key), from_array(TensorBase, np.asarray(values))
    engine.map_for(engine.leaf_for(0, source._dtype), part._layout, part._dtype, [source]).write(part, [source])


def _lies_as(a: Layout, b: Layout) -> bool:
    """Whether two layouts of one shape differ only in strides that are never followed."""
    return all(size == 1 or ours == theirs for size, ours, theirs in zip(a.shape, a.strides, b.strides))
