"""A storage is a range of bytes, and whatever keeps them alive."""

from __future__ import annotations

import weakref
from array import array
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from . import scope
from .dtypes import Item, dtype
from .kernels.addresses import address_of
from .kernels.simd import CACHE_LINE
from .scope import CPU
from .support.errors import refusal
from .support.pool import SMALLEST_BLOCK, borrow, from_heap

_BYTE = np.dtype(np.uint8)
_LAST_OF_CACHE_LINE = CACHE_LINE - 1
_ZERO = array("B", [0])
_LARGEST_SMALL_BUFFER = 16 * 1024  # so many zeros are made, and their address found, sooner than an empty ndarray


class SupportsBuffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


Buffer = SupportsBuffer | NDArray[Any]  # NumPy declares the method only from Python 3.12 on


class UntypedStorage:
    """The bytes that a tensor and its views share. Equal `data_ptr()`s tell who shares."""

    __slots__ = ("__weakref__", "_address", "_buffer", "_is_shared", "_nbytes", "_pending", "_start", "_writable")

    _buffer: Any  # holds the bytes, from `_start` on: an ndarray, or until it is exposed a small `array`
    _start: int
    _address: int
    _nbytes: int
    _writable: bool
    _is_shared: bool  # whether the memory came from other code, or has ever gone to it
    _pending: Any  # set only under `compile`; see `engine.pending`

    device = CPU

    def element_size(self) -> int:
        """Always 1."""
        return 1

    def data_ptr(self) -> int:
        """The address of the first byte."""
        self._lend()
        return self._address

    @property
    def _pointer(self) -> int:
        """The address on any device, for our own eyes: unlike `data_ptr`, it does not count as lending the memory."""
        return self._address

    def nbytes(self) -> int:
        """The number of bytes."""
        return self._nbytes

    size = __len__ = nbytes

    def cpu(self) -> UntypedStorage:
        """The storage itself, or a copy of one on a GPU."""
        return self

    def tolist(self) -> list[int]:
        """The bytes, as integers."""
        return list(self.cpu()._bytes().data)

    def __getitem__(self, index: int) -> int:
        return self._bytes().data[index]

    def _expose(self) -> None:
        """Call this before the memory is written by anything but a pass."""
        if type(self._buffer) is array:  # a view of it keeps anyone from resizing it
            self._buffer = np.frombuffer(self._buffer, _BYTE)
        if deferred:
            make_way(
                self._address, self._address + self._nbytes, "one of its inputs was handed to NumPy or another library"
            )

    def _lend(self) -> None:
        """Call this before the memory goes to other code. That may keep its address, so it never comes back."""
        self._expose()
        self._is_shared = True

    def _make_way_for(self, start: int, end: int, cause: str) -> bool:
        """Compute this storage if it is deferred and reads these addresses. Returns whether it did."""
        return False

    def _bytes(self) -> NDArray[np.uint8]:
        self._expose()
        return self._buffer[self._start : self._start + self._nbytes]  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<restride.UntypedStorage of {self._nbytes} bytes at {self._address:#x}>"


deferred: dict[int, weakref.ref[UntypedStorage]] = {}
"""The storages that `compile` has not computed yet, oldest first. It is empty outside a compiled function."""


def deferred_storages() -> Iterator[UntypedStorage]:
    """Those of `deferred` that are still alive. Any thread may change it meanwhile."""
    return (storage for reference in deferred.copy().values() if (storage := reference()) is not None)


def make_way(start: int, end: int, cause: str) -> None:
    """Compute every deferred storage that reads these addresses. Meanwhile, other threads may derive more of them."""
    while sum(storage._make_way_for(start, end, cause) for storage in deferred_storages()):
        pass


class TypedStorage:
    """A storage read as items of one dtype, in the order of memory."""

    def __init__(self, untyped: UntypedStorage, dtype: dtype, items: Any) -> None:
        self.dtype = dtype
        self._untyped = untyped
        self._items = items  # a flat tensor over the whole storage

    @property
    def device(self) -> scope.device:
        """Where the memory lies."""
        return self._untyped.device

    def data_ptr(self) -> int:
        """The address of the first item."""
        return self._untyped.data_ptr()

    def nbytes(self) -> int:
        """The number of bytes."""
        return self._untyped.nbytes()

    def size(self) -> int:
        """The number of items."""
        return len(self._items)

    __len__ = size

    def element_size(self) -> int:
        """The bytes in one item."""
        return self.dtype.itemsize

    def cpu(self) -> TypedStorage:
        """The storage itself, or a copy of one on a GPU."""
        items = self._items.cpu()
        return self if items is self._items else TypedStorage(items._storage, self.dtype, items)

    def untyped(self) -> UntypedStorage:
        """The same memory, as bytes."""
        return self._untyped

    def tolist(self) -> list[Item]:
        """The items, as Python numbers."""
        return self._items.tolist()  # type: ignore[no-any-return]

    def __getitem__(self, index: int) -> Item:
        return self._items[index].tolist()

    def __setitem__(self, index: int, value: complex) -> None:
        self._items[index] = value

    def __repr__(self) -> str:
        return f"<restride.TypedStorage of {len(self)} {self.dtype} at {self._untyped._pointer:#x}: {self._items}>"


def allocate(nbytes: int, zeroed: bool = False) -> UntypedStorage:
    """Memory that nothing else uses, and that starts on a cache line."""
    storage = UntypedStorage()
    if nbytes <= _LARGEST_SMALL_BUFFER:
        storage._buffer = buffer = _ZERO * (nbytes + CACHE_LINE)
        address, _ = buffer.buffer_info()
    else:
        try:
            storage._buffer = (borrow if nbytes >= SMALLEST_BLOCK else from_heap)(nbytes + CACHE_LINE, zeroed)
        except (MemoryError, ValueError, OverflowError):
            raise refusal(RuntimeError, f"the system cannot provide {nbytes} bytes of memory") from None
        address = address_of(storage._buffer)
    storage._start = start = -address & _LAST_OF_CACHE_LINE
    storage._address = address + start
    storage._nbytes = nbytes
    storage._writable = True
    storage._is_shared = False
    return storage


def over_buffer(buffer: Any, is_shared: bool = True) -> UntypedStorage:
    """The memory of a contiguous Python buffer, which cannot be resized or closed while the storage lives."""
    storage = UntypedStorage()
    storage._buffer = view = np.frombuffer(buffer, _BYTE)
    storage._start = 0
    storage._address = address_of(view)
    storage._nbytes = len(view)
    storage._writable = view.flags.writeable
    storage._is_shared = is_shared
    return storage


def over_address(owner: object, address: int, nbytes: int, writable: bool) -> UntypedStorage:
    """Memory that stays valid for as long as `owner` lives."""
    interface = {"version": 3, "typestr": "|u1", "shape": (nbytes,), "data": (address, not writable)}
    return over_buffer(np.asarray(SimpleNamespace(owner=owner, __array_interface__=interface)))
