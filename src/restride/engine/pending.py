"""Results that are not computed yet, so that `compile` can fuse them into whatever reads them.

A deferred storage holds a `Value`. It is computed when its address is asked for, when memory that the value reads is
about to change, and when the compiled function returns. Its lock is held while a pass relies on that memory, so a
thread that wants to write there waits.
"""

import contextlib
import ctypes
import os
import threading
from collections.abc import Iterable, Sequence
from typing import Any

from ..base import TensorBase
from ..dtypes import dtype
from ..kernels.native import generated_count
from ..storage import UntypedStorage, allocate, deferred, deferred_storages
from ..support.errors import refusal
from . import graphs
from .bound import Value

LARGE_INPUT = 4 << 20  # bytes; results that read one are worth computing together

_MEMORY = "_address", "_buffer", "_start"


class Scope:
    """A call of a compiled function."""

    __slots__ = ("assumes_unchanged", "kernels_at_entry", "outer")

    def __init__(self, assumes_unchanged: bool, outer: "Scope | None") -> None:
        self.assumes_unchanged, self.outer, self.kernels_at_entry = assumes_unchanged, outer, generated_count()


scopes: dict[int, Scope] = {}
"""The threads that are inside a compiled function."""


class Pending:
    """What a deferred storage will hold. Its `value` is `None` once it does."""

    __slots__ = ("dtype", "failure", "lock", "scope", "value")

    def __init__(self, dtype: dtype) -> None:
        self.value: Value | None = None
        self.dtype, self.failure = dtype, ""
        self.lock, self.scope = threading.RLock(), scopes[threading.get_ident()]


class DeferredStorage(UntypedStorage):
    """It becomes a plain `UntypedStorage` when it is computed."""

    __slots__ = ()
    _pending: Pending

    def __getattr__(self, name: str) -> Any:
        if name not in _MEMORY:
            raise AttributeError(f"'UntypedStorage' object has no attribute {name!r}")
        compute(self, "it was needed in memory")
        return object.__getattribute__(self, name)

    def _make_way_for(self, start: int, end: int, cause: str) -> bool:
        sources = value.stored_sources.values() if (value := self._pending.value) else ()
        inputs = [source.storage for source in sources if source.storage is not None]
        if reads := any(start < input._address + input._nbytes and input._address < end for input in inputs):
            compute(self, cause)
        return reads


class LostStorage(UntypedStorage):
    """One that could not be computed when its function ended. It keeps the reason, and none of its inputs."""

    __slots__ = ()
    _pending: Pending

    def __getattr__(self, name: str) -> Any:
        if name not in _MEMORY:
            raise AttributeError(f"'UntypedStorage' object has no attribute {name!r}")
        reason = self._pending.failure
        raise refusal(RuntimeError, f"this tensor has no values, as the compiled call that made it failed ({reason})")


def is_deferred(tensor: TensorBase) -> bool:
    """Whether its storage has not been computed yet."""
    return type(tensor._storage) is DeferredStorage


def locking(storages: Iterable[UntypedStorage]) -> contextlib.ExitStack:
    """During the block, the memory that those of them which are deferred read stays unchanged."""
    with contextlib.ExitStack() as locks:
        for storage in sorted([each for each in storages if type(each) is DeferredStorage], key=id):
            locks.enter_context(storage._pending.lock)
        return locks.pop_all()


def wanted(but: Sequence[UntypedStorage] = ()) -> set[Value]:
    """The values that waiting results still need."""
    values = (storage._pending.value for storage in deferred_storages() if storage not in but)
    return {each for value in values if value for each in (value, *value.below)}


def compute(storage: UntypedStorage, cause: str, others: Iterable[UntypedStorage] = ()) -> None:
    """With those of the `others` that read what it reads, where they share their rows."""
    kin = [each for each in others if each is not storage and _are_kin(storage._pending.value, each._pending.value)]
    with locking([storage, *kin]):
        if (value := storage._pending.value) is None:
            return
        roots, phases = {value: storage}, None
        for other in kin:
            if (
                (more := other._pending.value)
                and more.kept is None
                and (tried := graphs.Phases([*roots, more])).share_rows
            ):
                roots[more], phases = other, tried
        memories, needed = {each: allocate(each.nbytes) for each in roots}, wanted(list(roots.values()))
        if phases:
            phases.run({each: memory._address for each, memory in memories.items()}, needed, cause)
        elif value.kept is None:
            graphs.run_value(value, memories[value]._address, needed, cause)
        else:
            ctypes.memmove(memories[value]._address, value.kept._address, value.nbytes)
        for each, memory in memories.items():
            if each in needed and each.is_small and each.kept is None:
                ctypes.memmove((kept := allocate(each.nbytes))._address, memory._address, each.nbytes)
                each.kept = kept
            _settle_in(roots[each], memory)


def _settle_in(storage: UntypedStorage, memory: UntypedStorage) -> None:
    if storage._pending.value is not None:  # unless a signal handler has been quicker
        storage._buffer, storage._start, storage._address = memory._buffer, memory._start, memory._address
        storage.__class__, storage._pending.value = UntypedStorage, None
        deferred.pop(id(storage), None)


def _are_kin(a: Value | None, b: Value | None) -> bool:
    """Whether two values have another, or a large input, in common."""
    if a is None or b is None or a.kept is not None:
        return False
    large = {id(each.storage) for each in a.stored_sources.values() if len(each.storage or ()) >= LARGE_INPUT}
    return not {a, *a.below}.isdisjoint((b, *b.below)) or any(
        id(each.storage) in large for each in b.stored_sources.values()
    )


def _forget_other_threads() -> None:
    """A forked child has one thread, and locks that the others held would never be released."""
    for thread in scopes.keys() - {threading.get_ident()}:
        del scopes[thread]
    for storage in deferred_storages():
        storage._pending.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
