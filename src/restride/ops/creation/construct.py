"""Data of any kind as a tensor of a given class."""

import functools
import math
import operator
import struct
from itertools import chain
from typing import Any, SupportsFloat, SupportsIndex

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, assemble, blank
from ...interop.array_likes import is_array_like, read_array_like, speaks_dlpack
from ...interop.dlpack import import_dlpack
from ...interop.numpy_views import Array, adopt, as_array, as_if_native, from_array, is_swapped, obstacle_to_sharing
from ...layout import Layout, dense, dense_like, memoised
from ...scope import CPU, device
from ...support.errors import refusal
from ..movement.copies import cast, placed
from ..rules.promotion import promote_types
from ..rules.scalars import check_fits, default_dtype
from ..values.python_values import item
from ..views.shapes import as_subclass, view
from ..views.slices import rows
from .nested import PYTHON_NUMBERS, flatten, is_block

_LARGE_BLOCK = 8192  # elements; NumPy gathers smaller arrays sooner than the engine copies them one by one
_SHORT_LIST = 256
_STRUCT_CODES = {dtypes.float32: "f", dtypes.float64: "d", dtypes.int64: "q", dtypes.int32: "i", dtypes.uint8: "B"}


def construct(cls: type[T], data: Any, dtype: dtypes.dtype | None = None, copy: bool = False) -> T:
    """A tensor of `data`. Without `copy` it shares the memory of a tensor or an array where it can."""
    if type(data) is list and (small := _from_short_lists(cls, data, dtype)) is not None:
        return small
    if isinstance(data, cls):
        shared = data
    elif isinstance(data, TensorBase):
        shared = assemble(cls, data._storage, data._layout, data._offset, data._dtype)
    elif is_swapped(data):
        return _from_swapped(cls, from_array(TensorBase, as_if_native(data)), dtype)
    elif isinstance(data, np.ndarray):
        shared = adopt(cls, np.asarray(data))
        copy = copy and not obstacle_to_sharing(data)
    elif speaks_dlpack(data):
        shared = import_dlpack(cls, data)
    elif is_array_like(data):
        array = read_array_like(data)  # pandas and Pillow hand out read-only arrays of data that is not
        return construct(cls, array, dtype, copy or not array.flags.writeable)
    else:
        return _from_nested(cls, data, dtype)
    return cast(shared, dtype or shared._dtype, copy=copy)


def construct_on(
    place: device | None, cls: type[T], data: Any, dtype: dtypes.dtype | None = None, copy: bool = False
) -> T:
    """`construct` on a device, or for `None` wherever the data lies. Only `data` itself comes back as a subclass."""
    is_of_subclass = isinstance(data, cls) and type(data) is not cls
    if is_of_subclass and (copy or dtype not in (None, data._dtype) or place not in (None, data.device)):
        data = as_subclass(data, cls)
    if place is None:
        return construct(cls, data, dtype, copy)
    if not (isinstance(data, TensorBase) or speaks_dlpack(data)) or (place is CPU and isinstance(data, np.ndarray)):
        made = construct(cls, data, dtype, copy and place is CPU)
        return placed(made, place, made._dtype)
    shared = construct(cls, data)
    return placed(shared, place, dtype or shared._dtype, copy=copy)


def _from_swapped(cls: type[T], stored: TensorBase, dtype: dtypes.dtype | None) -> T:
    """Swap the bytes and cast in one pass, as for a NIfTI or FITS volume."""
    dtypes.warn_if_discarding(stored._dtype, dtype or stored._dtype)
    value, layout = engine.leaf_for(0, stored._dtype).swapped(), dense_like(stored._layout, None)
    return engine.map_for(value, layout, dtype or stored._dtype, [stored], is_copy=True).new(cls, [stored])


def _from_short_lists(cls: type[T], data: list[Any], dtype: dtypes.dtype | None) -> T | None:
    """A quick way for a short vector or a small matrix of plain numbers. Whatever is odd gives `None`."""
    numbers = data[: _SHORT_LIST + 1]
    shape: tuple[int, ...] = (len(numbers),)
    kinds = frozenset(map(type, numbers))
    if kinds == {list} and len(lengths := set(map(len, numbers))) == 1 and max(lengths) <= _SHORT_LIST:
        shape, numbers = (*shape, *lengths), [*chain.from_iterable(numbers)]
        kinds = frozenset(map(type, numbers))
    if shape[0] > _SHORT_LIST or (packing := _packing(shape, kinds, dtype)) is None:
        return None
    result = blank(cls, *packing[1:])
    try:
        packing[0].pack_into(result._storage._buffer, result._storage._start, *numbers)
    except (struct.error, OverflowError):
        return None
    return result


@memoised
def _packing(
    shape: tuple[int, ...], kinds: frozenset[type], dtype: dtypes.dtype | None
) -> tuple[struct.Struct, Layout, dtypes.dtype] | None:
    dtype = dtype or (dtypes.get_default_dtype() if float in kinds else dtypes.int64)
    if not kinds or not kinds <= {int, float} or dtype not in _STRUCT_CODES:
        return None
    return struct.Struct(f"={math.prod(shape)}{_STRUCT_CODES[dtype]}"), dense(shape), dtype


dtypes.when_default_changes.append(_packing.cache_clear)  # type: ignore[attr-defined]


def _from_nested(cls: type[T], data: Any, dtype: dtypes.dtype | None) -> T:
    shape, leaves = flatten(data)
    types = set(map(type, leaves))
    if not types.isdisjoint((str, bytes)):
        # PyTorch reads a string in a sequence as a sequence without end.
        error = ValueError if shape and isinstance(leaves[0], str) else TypeError
        text = next(leaf for leaf in leaves if isinstance(leaf, str | bytes))
        raise refusal(error, f"expected numbers, arrays or sequences of them, got text {text!r:.60}")
    is_plain = types.issubset(PYTHON_NUMBERS)
    if dtype is None:
        found = {default_dtype(t()) for t in types} if is_plain else {_leaf_dtype(leaf) for leaf in leaves}
        dtype = functools.reduce(promote_types, found) if leaves else dtypes.get_default_dtype()
    result = blank(cls, dense(shape), dtype)
    if not result._layout.numel:
        return result
    if is_block(leaves[0]):
        _write_blocks(result, leaves)
    else:
        numbers = leaves if is_plain else [_number(leaf) for leaf in leaves]
        _write(result, _exactly(numbers, dtype))
    return result


def _leaf_dtype(leaf: Any) -> dtypes.dtype:
    if isinstance(leaf, TensorBase):
        return leaf._dtype
    if isinstance(leaf, np.generic | np.ndarray):
        if dtype := dtypes.from_numpy_dtype(leaf.dtype):
            return dtype
        raise refusal(TypeError, f"an array's dtype must be one of {', '.join(dtypes.BY_NAME)}; got {leaf.dtype}")
    for kind in PYTHON_NUMBERS:
        if isinstance(leaf, kind):
            return default_dtype(kind())
    raise refusal(RuntimeError, f"cannot infer a dtype from {type(leaf).__name__} {leaf!r:.60}")


def _write(target: TensorBase, values: Array) -> None:
    values = values.reshape(target._layout.shape)
    if dtypes.from_numpy_dtype(values.dtype) is target._dtype:
        as_array(target)[...] = values
    else:
        engine.copy(target, construct(TensorBase, values))


def _write_blocks(target: TensorBase, blocks: list[Any]) -> None:
    """Lay arrays and tensors of one shape one after another."""
    is_uniform = all(isinstance(block, np.ndarray) and block.dtype == blocks[0].dtype for block in blocks)
    if is_uniform and blocks[0].size < _LARGE_BLOCK:
        blocks = [np.array(blocks)]
    for row, block in zip(rows(view(target, len(blocks), -1)), blocks):
        source = construct(TensorBase, block)
        _check_block_fits(source, target._dtype)
        engine.copy(view(row, source._layout.shape), source)


def _check_block_fits(block: TensorBase, dtype: dtypes.dtype) -> None:
    """The numbers of an array in a sequence must fit like any others there. Its extremes speak for the rest."""
    if block._dtype is not dtype:
        values = as_array(block)
        _exactly([values.min().item(), values.max().item()], dtype)


def _number(leaf: Any) -> Any:
    """A leaf as a `bool`, `int`, `float` or `complex`, and no subclass of one."""
    if isinstance(leaf, TensorBase):
        return item(leaf)
    if isinstance(leaf, np.generic | np.ndarray) and dtypes.from_numpy_dtype(leaf.dtype):
        return leaf.item()
    if isinstance(leaf, complex):
        return complex(leaf)
    if isinstance(leaf, SupportsFloat | SupportsIndex) and not isinstance(leaf, np.flexible | np.ndarray):
        return operator.index(leaf) if isinstance(leaf, SupportsIndex) else float(leaf)
    raise refusal(TypeError, f"expected a number, got {type(leaf).__name__} {leaf!r:.60}")


def _exactly(numbers: list[Any], dtype: dtypes.dtype) -> Array:
    """The numbers in an array from which a cast to `dtype` is right, once they are known to fit."""
    if dtype is dtypes.bool or dtype.is_complex:
        return np.array(numbers, bool if dtype is dtypes.bool else complex)
    types = set(map(type, numbers))
    if complex in types:
        raise refusal(TypeError, f"{dtype} cannot hold complex numbers")
    if dtype.is_floating_point:
        return np.array(numbers, float)
    for number in numbers if float in types else (min(numbers), max(numbers)):
        if isinstance(number, int) and not -(2**63) <= number <= max(2**63 - 1, dtype._format.largest):
            raise refusal(ValueError, f"an integer of {number.bit_length()} bits does not fit {dtype}")
        check_fits(number, dtype)
    if dtype is dtypes.uint64:
        return np.array([int(number) % 2**64 for number in numbers], np.uint64)
    return np.array(numbers, np.int64)
