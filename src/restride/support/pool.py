"""Large blocks of memory that are kept for reuse, because new pages cost as much as the pass that fills them.

A block is lent as a NumPy array. Every tensor, view and DLPack capsule over it keeps that array's base alive, so the
block comes back only when the last of them has gone. That can happen on any thread and between any two bytecodes, so
there is no lock: taking a block out of the dict is one atomic step.
"""

import os
import tracemalloc
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arguments import as_int
from .errors import refusal
from .janitor import Janitor
from .machine import trim_heap, usable_memory

SMALLEST_BLOCK = 1 << 20  # the C library reuses smaller ones by itself
_KEPT_WHILE_GROWING = 128 << 20  # the most that idle blocks add to the process's peak
_LARGEST_CLEARED = 128 << 20  # more zeros are new pages, which cost nothing until they are touched
_WATCHED_EVERY = 16 << 20  # bytes of smaller blocks
_SIZE_BITS = 4  # sizes are rounded up to so many significant bits, so that like sizes share blocks
_LARGEST_DEFAULT_LIMIT = 1 << 30
_SHARE_OF_MEMORY = 8

Block = NDArray[np.uint8]
_BYTE = np.dtype(np.uint8)


class _Pool:
    def __init__(self) -> None:
        self.limit = min(usable_memory() // _SHARE_OF_MEMORY, _LARGEST_DEFAULT_LIMIT)
        self._idle: dict[int, tuple[Block, float]] = {}  # and since when; longest idle first
        self._janitor, self._has_freed = Janitor(self.release), False
        self.unwatched_bytes = 0

    def take(self, size: int) -> Block | None:
        for key, (block, _) in reversed(self._idle.copy().items()):
            if len(block) == size and self._idle.pop(key, None) is not None:
                return block
        return None

    def give_back(self, block: Block) -> None:
        if len(block) <= self.limit:
            self._idle[id(block)] = block, self._janitor.now()
            self.shrink_to(self.limit)
            self._janitor.remind()

    def shrink_to(self, nbytes: int) -> None:
        idle = self._idle.copy()
        excess = sum([len(block) for block, _ in idle.values()]) - nbytes
        for key, (block, _) in idle.items():
            if excess <= 0:
                break
            self._free(key)
            excess -= len(block)

    def release(self, since: float) -> None:
        """Give the system what has been idle since then."""
        for key in [key for key, (_, idle_since) in self._idle.copy().items() if idle_since <= since]:
            self._free(key)
        if self._has_freed:
            self._has_freed = False
            trim_heap()

    def note_free_heap(self) -> None:
        self._has_freed = True
        self._janitor.remind()

    def _free(self, key: int) -> None:
        self._idle.pop(key, None)
        self._has_freed = True


_pool = _Pool()
if hasattr(os, "register_at_fork"):  # a child would have to copy each page, and has no janitor to free them
    os.register_at_fork(after_in_child=lambda: _pool.shrink_to(0))


class _Loan:
    """The base of the arrays over a block."""

    __slots__ = ("__array_interface__", "_block", "_pool")

    def __init__(self, block: Block) -> None:
        self._block, self._pool = block, _pool
        self.__array_interface__: dict[str, Any] = block.__array_interface__

    def __del__(self) -> None:
        self._pool.give_back(self._block)


def borrow(nbytes: int, zeroed: bool) -> Block:
    """At least so many bytes. Clearing an idle block costs less than touching new pages."""
    if nbytes > _pool.limit or tracemalloc.is_tracing():  # a profiler must see each tensor come and go
        _pool.shrink_to(_KEPT_WHILE_GROWING)
        return (np.zeros if zeroed else np.empty)(nbytes, _BYTE)
    unit = 1 << nbytes.bit_length() - _SIZE_BITS
    size = -(-nbytes // unit) * unit
    if (zeroed and size > _LARGEST_CLEARED) or (block := _pool.take(size)) is None:
        _pool.shrink_to(_KEPT_WHILE_GROWING)
        block = (np.zeros if zeroed else np.empty)(size, _BYTE)
    elif zeroed:
        block[:nbytes] = 0
    return np.asarray(_Loan(block))


def from_heap(nbytes: int, zeroed: bool) -> Block:
    """A block too small to keep. The end of one in many tells the janitor that the C library may be keeping more."""
    block = np.zeros(nbytes, _BYTE) if zeroed else np.empty(nbytes, _BYTE)
    _pool.unwatched_bytes += nbytes
    if _pool.unwatched_bytes > _WATCHED_EVERY:
        _pool.unwatched_bytes = 0
        weakref.finalize(block, _pool.note_free_heap).atexit = False
    return block


def empty_cache() -> None:
    """Give the memory that is kept for reuse back to the system now, and not after some idle seconds."""
    _pool.shrink_to(0)
    trim_heap()


def get_cache_limit() -> int:
    """The most bytes of dead tensors that are kept for reuse. It starts as 1 GiB, at most 1/8 of usable memory."""
    return _pool.limit


def set_cache_limit(nbytes: int, /) -> None:
    """Set the most bytes of dead tensors that are kept for reuse. 0 turns reuse off."""
    if (nbytes := as_int("the limit", nbytes)) < 0:
        raise refusal(ValueError, f"the limit cannot be negative, got {nbytes}")
    _pool.limit = nbytes
    _pool.shrink_to(nbytes)
