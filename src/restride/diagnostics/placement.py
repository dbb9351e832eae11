"""Where the elements of a tensor or an array lie, whichever library made it. No element is ever read."""

import sys
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ..base import TensorBase
from ..interop.numpy_views import Array
from ..layout import Layout, strided
from ..support.errors import refusal


class AnyTensor(Protocol):
    """Ours, or PyTorch's."""

    def storage_offset(self) -> object: ...


Strided = AnyTensor | Array


@dataclass(frozen=True)
class Placement:
    """Where a `Report`'s tensor lies. It counts bytes, because NumPy's strides and offsets need not be whole items."""

    library: str
    dtype: str
    itemsize: int
    shape: tuple[int, ...]
    byte_strides: tuple[int, ...]
    byte_offset: int
    storage_address: int
    storage_nbytes: int
    device: str = "cpu"

    def __reduce__(self) -> tuple[Any, ...]:
        return Placement, astuple(self)  # without what it has cached

    def in_items(self, nbytes: int) -> float:
        """An `int`, unless the bytes are no whole number of items."""
        items, rest = divmod(nbytes, self.itemsize or 1)
        return nbytes / self.itemsize if rest else items

    @cached_property
    def layout(self) -> Layout:
        """The layout in items, to ask about contiguity. A fractional stride becomes 0, which is never dense either."""
        strides = map(self.in_items, self.byte_strides)
        return strided(self.shape, [stride if isinstance(stride, int) else 0 for stride in strides])

    @cached_property
    def steps(self) -> dict[int, int]:
        """The stride in bytes of each axis along which a step can be taken."""
        if not self.layout.numel:
            return {}
        return {axis: stride for axis, stride in enumerate(self.byte_strides) if self.shape[axis] > 1}

    @cached_property
    def extent(self) -> range:
        """The bytes of the storage from the lowest element to the highest."""
        if not self.layout.numel:
            return range(0)
        in_bytes = strided([self.shape[axis] for axis in self.steps], self.steps.values())
        lowest, past = in_bytes.span
        return range(self.byte_offset + lowest, self.byte_offset + past - 1 + self.itemsize)


def placement_of(value: object) -> Placement:
    if isinstance(value, TensorBase):
        return _of_tensor("restride", value)
    if isinstance(value, np.ndarray):
        return _of_array(value)
    torch = sys.modules.get("torch")  # whoever holds a PyTorch tensor has imported it
    if torch is not None and isinstance(value, torch.Tensor):
        if value.is_nested or value.layout is not torch.strided:
            kind = "nested" if value.is_nested else value.layout
            raise refusal(TypeError, f"expected a tensor with strides, got a {kind} one")
        return _of_tensor("PyTorch", value)
    raise refusal(TypeError, f"expected a restride or PyTorch tensor or a NumPy array, got {type(value).__name__}")


def _of_tensor(library: str, tensor: Any) -> Placement:
    storage, itemsize = tensor.untyped_storage(), tensor.element_size()
    return Placement(
        library=library,
        dtype=str(tensor.dtype).rpartition(".")[2],
        itemsize=itemsize,
        shape=tuple(tensor.shape),
        byte_strides=tuple(stride * itemsize for stride in tensor.stride()),
        byte_offset=tensor.storage_offset() * itemsize,
        storage_address=storage._pointer if isinstance(tensor, TensorBase) else storage.data_ptr(),
        storage_nbytes=storage.nbytes(),
        device=str(tensor.device),
    )


def _of_array(array: Array) -> Placement:
    """An array has no storage, so the outermost of its bases that holds all of it stands for one."""
    start, end = byte_bounds(array)
    for low, high in map(byte_bounds, _bases(array)):
        if low <= start and end <= high:
            start, end = low, high
    return Placement(
        library="NumPy",
        dtype=str(array.dtype),
        itemsize=array.itemsize,
        shape=array.shape,
        byte_strides=array.strides,
        byte_offset=array.__array_interface__["data"][0] - start,
        storage_address=start,
        storage_nbytes=end - start,
    )


def _bases(array: Array) -> Iterator[Array]:
    owner: Any = array.base
    while owner is not None:  # `as_strided` and the buffer protocol put other objects between two arrays
        if isinstance(owner, np.ndarray):
            yield owner
        owner = owner.obj if isinstance(owner, memoryview) else getattr(owner, "base", None)
