"""Tensors under `pickle` and `copy`.

A pickle must open in every later release. So `rebuild_tensor` may only gain arguments that have defaults, and
neither it nor any public class may move without an entry in `other_paths`. `tests/fixtures` holds one of each.
"""

import copy
import operator
import pickle
from typing import Any, SupportsIndex, cast

from . import dtypes
from .arguments import as_ints
from .base import T, TensorBase, assemble, checked_tensor, derive
from .engine import fetched, unexpanded
from .errors import refusal
from .layout import dense, expanded, is_dense, strided
from .ops.movement.copies import clone
from .storage import UntypedStorage, over_buffer


def rebuild_tensor(cls: type[T], dtype: str, shape: tuple[int, ...], strides: tuple[int, ...], data: Any) -> T:
    """The tensor whose little-endian items lie in the buffer `data`, from its start, at `strides` counted in items.

    It shares the buffer, except `bytes`, which it copies so that the tensor can be written.
    """
    shape, strides = as_ints("shape", (shape,)), as_ints("strides", (strides,))
    if len(shape) != len(strides):
        raise refusal(RuntimeError, f"each axis needs one stride, got shape {shape} and strides {strides}")
    storage = _duplicate(over_buffer(data)) if isinstance(data, bytes) else over_buffer(data)
    layout = strided(shape, strides)
    return checked_tensor(cls, storage, layout, 0, dtypes.as_dtype(dtype))


def reduce_tensor(self: TensorBase, protocol: SupportsIndex, /) -> tuple[Any, ...]:
    """Pickle only the elements that this tensor shows, in their order in memory, and each expanded one once."""
    shown = fetched(unexpanded(self))
    shown = shown if is_dense(shown._layout) else clone(shown)
    layout = expanded(shown._layout, self._layout.shape) if self._layout.is_expanded else shown._layout
    start = shown._offset * shown.itemsize
    memory = shown._storage._bytes()[start : start + shown.nbytes]
    data = pickle.PickleBuffer(memory.data) if operator.index(protocol) >= 5 else memory.tobytes()
    arguments = type(self), self._dtype._name, layout.shape, layout.strides, data
    return rebuild_tensor, arguments, self.__getstate__()


def shallow_copy(self: T) -> T:
    """`copy.copy`: another tensor over the same elements."""
    twin, state = derive(self, self._layout), self.__getstate__()
    if state is not None:
        getattr(type(twin), "__setstate__", _restore)(twin, state)
    return twin


def deep_copy(self: T, memo: dict[int, Any]) -> T:
    """`copy.deepcopy`: the same view of a copy of the whole storage. Views that are copied together still share."""
    if (key := id(self._storage)) not in memo:
        memo[key] = _duplicate(self._storage)
    twin = memo[id(self)] = assemble(type(self), memo[key], self._layout, self._offset, self._dtype)
    _restore(twin, copy.deepcopy(own_state(self), memo))  # as in PyTorch, a subclass's `__getstate__` has no say
    return twin


def own_state(self: TensorBase) -> Any:
    """What an instance of a subclass holds besides the tensor, in the form of `object.__getstate__`."""
    attributes, slots = cast(tuple[Any, dict[str, Any]], object.__getstate__(self))
    own_slots = {name: value for name, value in slots.items() if name not in TensorBase.__slots__}
    return (attributes, own_slots) if own_slots else attributes


def _restore(tensor: TensorBase, state: Any) -> None:
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    if attributes:
        vars(tensor).update(attributes)
    for name, value in slots.items():
        setattr(tensor, name, value)


def _duplicate(storage: UntypedStorage) -> UntypedStorage:
    return clone(assemble(TensorBase, storage, dense((storage._nbytes,)), 0, dtypes.uint8))._storage
