"""Tensors and storages under `pickle` and `copy`.

A pickle must open in every later release. So it names only public paths, and the functions that rebuild may only gain
arguments that have defaults.
"""

import copy
import operator
import pickle
from typing import Any, SupportsIndex, cast

from . import dtypes
from .base import T, TensorBase, assemble, checked_tensor, derive
from .engine import fetched, unexpanded
from .layout import dense, expanded, is_dense, strided
from .ops.movement.copies import clone
from .storage import Buffer, TypedStorage, UntypedStorage, over_buffer
from .support.arguments import as_ints
from .support.errors import refusal

__all__ = ["rebuild_storage", "rebuild_tensor"]

FORMER_PATHS = {
    "ops.reducing.ValuesAndIndices": "return_types.ValuesAndIndices",
    "ops.reduce.reduction.ValuesAndIndices": "return_types.ValuesAndIndices",
    "ops.reduce.extrema.MinAndMax": "return_types.MinAndMax",
    "linalg.Decomposition": "return_types.Decomposition",
    "linalg.LeastSquares": "return_types.LeastSquares",
    "diagnostics.copy_trace.Copy": "return_types.Copy",
    "diagnostics.copy_trace.CopyTrace": "return_types.CopyTrace",
    "diagnostics.pass_trace.Pass": "return_types.Pass",
    "diagnostics.pass_trace.PassTrace": "return_types.PassTrace",
    "diagnostics.placement.Placement": "return_types.Placement",
    "diagnostics.report.Report": "return_types.Report",
    "tracing.Origin": "return_types.Origin",
    "tf.variable._Part": "return_types.VariablePart",
    "tf.variable.Variable": "tf.Variable",
    "storage.over_buffer": "pickling.rebuild_storage",
}
"""The private paths in stored data, each with its public one. They are history: a move changes neither side.

Stored data also names what `base`, `dtypes`, `layout`, `scope`, `storage` and `tensor_types` define, so those stay.
"""


def rebuild_tensor(cls: type[T], dtype: str, shape: tuple[int, ...], strides: tuple[int, ...], data: Buffer) -> T:
    """The tensor whose little-endian items lie in the buffer `data`, from its start, at `strides` counted in items.

    It shares the buffer, except `bytes`, which it copies so that the tensor can be written.
    """
    shape, strides = as_ints("shape", (shape,)), as_ints("strides", (strides,))
    if len(shape) != len(strides):
        raise refusal(RuntimeError, f"each axis needs one stride, got shape {shape} and strides {strides}")
    storage = _duplicate(over_buffer(data)) if isinstance(data, bytes) else over_buffer(data)
    layout = strided(shape, strides)
    return checked_tensor(cls, storage, layout, 0, dtypes.as_dtype(dtype))


def rebuild_storage(data: Buffer) -> UntypedStorage:
    """The storage that shares the buffer `data`."""
    return over_buffer(data)


def reduce_tensor(self: TensorBase, protocol: SupportsIndex, /) -> tuple[Any, ...]:
    """Pickle only the elements that this tensor shows, in their order in memory, and each expanded one once."""
    shown = fetched(unexpanded(self))
    shown = shown if is_dense(shown._layout) else clone(shown)
    layout = expanded(shown._layout, self._layout.shape) if self._layout.is_expanded else shown._layout
    start = shown._offset * shown.itemsize
    memory = shown._storage._bytes()[start : start + shown.nbytes]
    if may_go_out_of_band := operator.index(protocol) >= 5:
        shown._storage._lend()
    data = pickle.PickleBuffer(memory.data) if may_go_out_of_band else memory.tobytes()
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
    """A tensor's Python attributes and a subclass's slots, in the form of `object.__getstate__`."""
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


def _reduce_storage(self: UntypedStorage) -> tuple[Any, ...]:
    return rebuild_storage, (bytearray(self.cpu()._bytes().data),)


def _reduce_typed_storage(self: TypedStorage) -> tuple[Any, ...]:
    return operator.methodcaller("storage"), (self._items,)


UntypedStorage.__reduce__ = _reduce_storage  # type: ignore[assignment, method-assign]
TypedStorage.__reduce__ = _reduce_typed_storage  # type: ignore[assignment, method-assign]
