"""Tensors under `pickle` and `copy`.

Every pickle names `restride.pickling.rebuild_tensor` and `restride.Tensor`, and must open in every later release.
So neither may move, and `rebuild_tensor` may only gain arguments that have defaults.
"""

import copy
import operator
import pickle
from typing import Any, SupportsIndex

from . import dtypes
from .arguments import as_ints
from .base import T, TensorBase, assemble, checked_tensor, derive
from .engine import unexpanded
from .layout import dense, expanded, is_dense, strided
from .ops.movement.copies import clone
from .storage import UntypedStorage, over_buffer


def rebuild_tensor(cls: type[T], dtype: str, shape: tuple[int, ...], strides: tuple[int, ...], data: Any) -> T:
    """The tensor whose little-endian items lie in the buffer `data`, from its start, at `strides` counted in items.

    It shares the buffer, except `bytes`, which it copies so that the tensor can be written.
    """
    shape, strides = as_ints("unpickle", "shape", (shape,)), as_ints("unpickle", "strides", (strides,))
    if len(shape) != len(strides):
        raise RuntimeError(f"unpickle: each axis needs one stride, got shape {shape} and strides {strides}")
    storage = _duplicate(over_buffer(data)) if isinstance(data, bytes) else over_buffer(data)
    layout = strided("unpickle", shape, strides)
    return checked_tensor("unpickle", cls, storage, layout, 0, dtypes.as_dtype("unpickle", dtype))


def reduce_tensor(self: TensorBase, protocol: SupportsIndex, /) -> tuple[Any, ...]:
    """Pickle only the elements that this tensor shows, in their order in memory, and each expanded one once."""
    shown = unexpanded(self)
    shown = shown if is_dense(shown._layout) else clone(shown)
    layout = expanded("pickle", shown._layout, self._layout.shape) if self._layout.is_expanded else shown._layout
    start = shown._offset * shown.itemsize
    memory = shown._storage._bytes()[start : start + shown.nbytes]
    data = pickle.PickleBuffer(memory.data) if operator.index(protocol) >= 5 else memory.tobytes()
    arguments = type(self), self._dtype._name, layout.shape, layout.strides, data
    return rebuild_tensor, arguments, _attributes(self) or None


def shallow_copy(self: T) -> T:
    """`copy.copy`: another tensor over the same elements."""
    twin = derive(self, self._layout)
    _attributes(twin).update(_attributes(self))
    return twin


def deep_copy(self: T, memo: dict[int, Any]) -> T:
    """`copy.deepcopy`: the same view of a copy of the whole storage. Views that are copied together still share."""
    if (key := id(self._storage)) not in memo:
        memo[key] = _duplicate(self._storage)
    twin = memo[id(self)] = assemble(type(self), memo[key], self._layout, self._offset, self._dtype)
    if attributes := _attributes(self):
        _attributes(twin).update(copy.deepcopy(attributes, memo))
    return twin


def _attributes(tensor: TensorBase) -> dict[str, Any]:
    """What an instance of a user's subclass holds besides the tensor."""
    return getattr(tensor, "__dict__", {})


def _duplicate(storage: UntypedStorage) -> UntypedStorage:
    return clone(assemble(TensorBase, storage, dense("copy", (storage._nbytes,)), 0, dtypes.uint8))._storage
