"""Data of any kind as a tensor of a given class."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import dtypes, engine
from ..arrays import Array, as_array, from_array, obstacle_to_sharing
from ..base import T, TensorBase, assemble, blank
from ..layout import MAX_RANK, dense
from .copies import cast
from .extract import tolist
from .promotion import promote_types
from .scalars import Number, check_fits

_OF_PYTHON_TYPE = {bool: dtypes.bool, int: dtypes.int64, float: dtypes.float32, complex: dtypes.complex64}


def construct(operation: str, cls: type[T], data: Any, dtype: dtypes.dtype | None = None, copy: bool = False) -> T:
    """A tensor of `data`. Without `copy` it shares the memory of a tensor or an array where it can."""
    if isinstance(data, TensorBase):
        shared = (
            data if isinstance(data, cls) else assemble(cls, data._storage, data._layout, data._offset, data._dtype)
        )
    elif isinstance(data, np.ndarray | np.generic):
        array = np.asarray(data)
        if isinstance(data, np.generic) or obstacle_to_sharing(array):
            array, copy = array.astype(array.dtype.newbyteorder("=")), False
        shared = from_array(operation, cls, array)
    else:
        return _from_nested(operation, cls, data, dtype)
    return cast(shared, dtype or shared._dtype, copy=copy)


def _is_nested(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    if isinstance(value, TensorBase):
        return value.ndim > 0 and value._layout.numel != 1  # PyTorch reads any one-element tensor as a number
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _flatten(operation: str, data: Any) -> tuple[tuple[int, ...], list[Any]]:
    """The shape of nested sequences, and their leaves. An array that fills the remaining axes is one leaf."""
    shape, first = [], data
    while _is_nested(first):
        if len(shape) == MAX_RANK:
            raise ValueError(f"{operation}: sequences nest at most {MAX_RANK} deep, and cannot contain themselves")
        shape.append(len(first))
        first = first[0] if len(first) else None
    # Ask for the memory first: a few shared lists can describe more elements than could ever be visited.
    blank(TensorBase, dense(operation, tuple(shape)), dtypes.int64)
    level = [data]
    for dim, size in enumerate(shape):
        if dim and all(isinstance(entry, np.ndarray) and entry.shape == tuple(shape[dim:]) for entry in level):
            break
        for entry in level:
            if type(entry) is not list and not _is_nested(entry):
                raise TypeError(f"{operation}: expected a sequence of length {size} at dim {dim}, got {entry!r:.60}")
            if len(entry) != size:
                raise ValueError(f"{operation}: expected a sequence of length {size} at dim {dim}, got {len(entry)}")
        level = [leaf for entry in level for leaf in entry]
    else:
        for leaf in level if not set(map(type, level)) <= _OF_PYTHON_TYPE.keys() else ():
            if _is_nested(leaf):
                raise TypeError(f"{operation}: expected a number at depth {len(shape)}, got a sequence {leaf!r:.60}")
    return tuple(shape), level


def _leaf_dtype(operation: str, leaf: Any, is_nested: bool) -> dtypes.dtype:
    if isinstance(leaf, TensorBase):
        return leaf._dtype
    if isinstance(leaf, np.generic | np.ndarray) and (dtype := dtypes.from_numpy_dtype(leaf.dtype)):
        return dtype
    for kind, dtype in _OF_PYTHON_TYPE.items():
        if isinstance(leaf, kind):
            return dtype
    error = RuntimeError if not isinstance(leaf, str | bytes) else ValueError if is_nested else TypeError
    raise error(f"{operation}: expected numbers, arrays or sequences of them, got {type(leaf).__name__} {leaf!r:.60}")


def _from_nested(operation: str, cls: type[T], data: Any, dtype: dtypes.dtype | None) -> T:
    shape, leaves = _flatten(operation, data)
    types = set(map(type, leaves))
    is_plain = types <= _OF_PYTHON_TYPE.keys()
    found = {_OF_PYTHON_TYPE[kind] for kind in types} if is_plain else {
        _leaf_dtype(operation, leaf, bool(shape)) for leaf in leaves
    }  # fmt: skip
    dtype = dtype or (functools.reduce(promote_types, found) if found else dtypes.float32)
    result = blank(cls, dense(operation, shape), dtype)
    if not result._layout.numel:
        return result
    if len(leaves) < result._layout.numel or (not is_plain and _is_nested(leaves[0])):
        values = np.array(leaves)
    else:
        values = _exactly(operation, leaves if is_plain else list(map(_number, leaves)), dtype)
    if dtypes.from_numpy_dtype(values.dtype) is dtype:
        as_array(result)[...] = values.reshape(shape)
    else:
        engine.copy(operation, result, from_array(operation, cls, values.reshape(shape)))
    return result


def _number(leaf: Any) -> Number:
    if isinstance(leaf, TensorBase):
        leaf = np.array(tolist(leaf))
    return leaf.item() if isinstance(leaf, np.generic | np.ndarray) else leaf  # type: ignore[no-any-return]


def _exactly(operation: str, numbers: list[Any], dtype: dtypes.dtype) -> Array:
    """The numbers in an array from which a cast to `dtype` is right, once they are known to fit."""
    if dtype is dtypes.bool or dtype.is_complex:
        return np.array(numbers, bool if dtype is dtypes.bool else complex)
    types = set(map(type, numbers))
    if complex in types:
        raise TypeError(f"{operation}: {dtype} cannot hold complex numbers")
    if dtype.is_floating_point:
        return np.array(numbers, float)
    for number in numbers if float in types else (min(numbers), max(numbers)):
        if isinstance(number, int) and not -(2**63) <= number <= max(2**63 - 1, dtype._format.largest):
            raise ValueError(f"{operation}: an integer of {number.bit_length()} bits does not fit {dtype}")
        check_fits(operation, number, dtype)
    if dtype is dtypes.uint64:
        return np.array([int(number) % 2**64 for number in numbers], np.uint64)
    return np.array(numbers, np.int64)
