"""Results that are not computed yet, so that `compile` can fuse them into whatever reads them.

A deferred storage holds a map task and the words of its inputs, which are always real memory. It is computed when
its address is asked for, when one of its inputs is about to change, and when the compiled function returns.
Its lock is held while a pass relies on its inputs, so a thread that wants to write them waits.
"""

import contextlib
import os
import threading
import weakref
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from ..base import TensorBase, address
from ..dtypes import dtype
from ..kernels.native import generated_count
from ..storage import UntypedStorage, allocate, deferred, deferred_storages
from ..tracing import Origin, listeners, origin
from .launching import Word, best_plan, launch
from .planning.axes import volume
from .planning.fusion import MOST_NODES, Refused, Unrun, fused
from .planning.plan import Task

FEWEST_DEFERRED_ITEMS = 1 << 16  # fewer stay in the cache, and are computed in the time that deferring takes
MOST_DEFERRED = 64  # every write looks at them all
MOST_RECOMPUTATIONS = 3  # of each item, on average, as part of other passes; then it is cheaper to keep the result
MOST_BROADCAST = 8  # a result that is repeated more often than this is small beside its reader, and is kept
MOST_NEW_KERNELS = 48  # in one call; a loop whose chains never repeat then goes on eagerly

Input = TensorBase | Word

scopes: dict[int, int] = {}
"""The threads that are inside a compiled function, each with the `generated_count` at its entry."""


class Source(NamedTuple):
    """An input of a deferred task. Those of equal `identity` are one, which two numbers are not for being equal."""

    word: Word
    identity: Hashable
    storage: UntypedStorage | None


class Tally:
    """How many of a deferred result's items have been computed and thrown away. It may outlive the result."""

    items = 0


class Work(NamedTuple):
    """A task that is ready to run, and the earlier steps that were fused into it."""

    task: Task
    sources: list[Source]
    steps: tuple[Origin, ...]
    tallies: tuple[Tally, ...]  # of the results that were fused into it

    def run(self, outputs: list[Word], nbytes: int, is_copy: bool, in_place: bool = False, cause: str = "") -> None:
        launch(
            best_plan(self.task, in_place),
            outputs + [source.word for source in self.sources],
            nbytes,
            is_copy,
            self.steps,
            cause,
        )
        for tally in self.tallies:
            tally.items += volume(self.task.axes)


class Pending:
    """What a deferred storage will hold. Its `work` is `None` once it does."""

    __slots__ = ("dtype", "is_copy", "lock", "tally", "thread", "work")

    def __init__(self, dtype: dtype) -> None:
        self.work: Work | None = None
        self.dtype, self.is_copy, self.tally = dtype, False, Tally()
        self.lock, self.thread = threading.RLock(), threading.get_ident()


class DeferredStorage(UntypedStorage):
    """It becomes a plain `UntypedStorage` when it is computed."""

    __slots__ = ()
    _pending: Pending

    def __getattr__(self, name: str) -> Any:
        if name not in ("_address", "_buffer", "_start"):
            raise AttributeError(f"'UntypedStorage' object has no attribute {name!r}")
        _compute(self, "it was needed in memory")
        return object.__getattribute__(self, name)

    def _make_way_for(self, start: int, end: int, cause: str) -> bool:
        work = self._pending.work
        inputs = [source.storage for source in work.sources if source.storage is not None] if work else []
        if reads := any(start < input._address + input._nbytes and input._address < end for input in inputs):
            _compute(self, cause)
        return reads


def is_deferred(tensor: TensorBase) -> bool:
    """Whether its storage has not been computed yet."""
    return type(tensor._storage) is DeferredStorage


def may_defer(items: int, inputs: Sequence[Input]) -> bool:
    """A bare `TensorBase` is an array that was passed as an operand, whose owner expects it to be read at once."""
    entry_count = scopes.get(threading.get_ident())
    if entry_count is None or items < FEWEST_DEFERRED_ITEMS or TensorBase in map(type, inputs):
        return False
    return generated_count() - entry_count < MOST_NEW_KERNELS


@contextlib.contextmanager
def deferring() -> Iterator[None]:
    """Defer this thread's large maps. The outermost block computes those that are still alive at its end."""
    thread = threading.get_ident()
    if thread in scopes:
        yield
        return
    try:
        scopes[thread] = generated_count()
        yield
    finally:
        scopes.pop(thread, None)
        for storage in deferred_storages():
            if storage._pending.thread == thread:
                _compute(storage, "the function ended")


def new_storage(task: Task, inputs: Sequence[Input], nbytes: int, dtype: dtype, is_copy: bool) -> UntypedStorage:
    """The storage that a map will fill."""
    if len(deferred) >= MOST_DEFERRED and (oldest := next(deferred_storages(), None)) is not None:
        _compute(oldest, "too many results were waiting")
    storage = DeferredStorage()
    storage._nbytes, storage._writable, storage._pending = nbytes, True, Pending(dtype)
    key = id(storage)
    with resolved(task, inputs) as work:
        _define(storage._pending, work, is_copy)
        deferred[key] = weakref.ref(storage, lambda _: deferred.pop(key, None))
    return storage


def redefined(target: TensorBase, task: Task, inputs: Sequence[Input], is_copy: bool) -> bool:
    """Put off a map that writes all of a deferred `target`, if it can be. Nothing else reads that storage yet."""
    storage = target._storage
    if not (
        is_deferred(target) and may_defer(target._layout.numel, inputs) and target._dtype is storage._pending.dtype
    ):
        return False
    with resolved(task, inputs, also_locking=storage) as work:
        if is_deferred(target):
            _define(storage._pending, work, is_copy)
    return is_deferred(target)


def _define(pending: Pending, work: Work, is_copy: bool) -> None:
    pending.work = work._replace(steps=(*work.steps, origin())) if listeners.get() else work
    pending.is_copy, pending.tally = is_copy, Tally()


def _compute(storage: UntypedStorage, cause: str) -> None:
    pending: Pending = storage._pending
    with pending.lock:
        if (work := pending.work) is None:
            return
        memory = allocate(storage._nbytes)
        work.run([memory._address], storage._nbytes, pending.is_copy, cause=cause)
        if pending.work is not None:  # unless a signal handler has been quicker
            storage._buffer, storage._start, storage._address = memory._buffer, memory._start, memory._address
            storage.__class__, pending.work = UntypedStorage, None
            deferred.pop(id(storage), None)


@contextlib.contextmanager
def resolved(task: Task, inputs: Sequence[Input], also_locking: UntypedStorage | None = None) -> Iterator[Work]:
    """`task`, with its deferred inputs fused in or else computed. Their own inputs stay unchanged during the block."""
    storages = [input._storage for input in inputs if isinstance(input, TensorBase)]
    waiting = {id(storage): storage for storage in (*storages, also_locking) if type(storage) is DeferredStorage}
    with contextlib.ExitStack() as locks:
        for key in sorted(waiting):
            locks.enter_context(waiting[key]._pending.lock)
        for input in inputs:
            if isinstance(input, TensorBase) and is_deferred(input):
                _weigh_reading(input, volume(task.axes))
        yield _fuse(task, inputs)


def _weigh_reading(input: TensorBase, items: int) -> None:
    """Compute an input now, if it cannot be fused or fusing it would cost more."""
    pending, own_items = input._storage._pending, input._storage._nbytes // input._dtype.itemsize
    if input._dtype is not pending.dtype:
        _compute(input._storage, "it was viewed as another dtype")
    elif items > MOST_BROADCAST * own_items:
        _compute(input._storage, "it was broadcast widely")
    elif pending.tally.items >= MOST_RECOMPUTATIONS * own_items:
        _compute(input._storage, "it was read many times")


def _fuse(task: Task, inputs: Sequence[Input]) -> Work:
    offered: list[Source] = []
    unrun: list[Unrun | None] = [None] * len(inputs)
    storages: dict[int, UntypedStorage] = {}
    steps: list[Origin] = []
    tallies: list[Tally] = []
    for index, input in enumerate(inputs):
        if isinstance(input, TensorBase) and is_deferred(input):
            storages[index], pending = input._storage, input._storage._pending
            unrun[index] = Unrun(pending.work.task, input._offset * input._dtype.itemsize)
            offered += pending.work.sources
            steps += pending.work.steps
            tallies += *pending.work.tallies, pending.tally
        else:
            offered.append(_source(input))
    if not storages:
        return Work(task, offered, (), ())
    numbers: dict[Hashable, int] = {}
    outcome = fused(task, tuple(unrun), tuple(numbers.setdefault(each.identity, len(numbers)) for each in offered))
    if isinstance(outcome, Refused):
        _compute(storages[outcome.input], outcome.reason)
        return _fuse(task, inputs)
    sources = [_shifted(offered[pick], shift) for pick, shift in zip(outcome.picks, outcome.shifts)]
    return Work(outcome.task, sources, tuple(dict.fromkeys(steps)), tuple(dict.fromkeys(tallies))[-MOST_NODES:])


def _source(input: Input) -> Source:
    if isinstance(input, TensorBase):
        return Source(address(input), address(input), input._storage)
    return Source(input, object(), None)


def _shifted(source: Source, shift: int) -> Source:
    return Source(source.word + shift, source.word + shift, source.storage) if shift else source


def _forget_other_threads() -> None:
    """A forked child has one thread, and locks that the others held would never be released."""
    for thread in scopes.keys() - {threading.get_ident()}:
        del scopes[thread]
    for storage in deferred_storages():
        storage._pending.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
