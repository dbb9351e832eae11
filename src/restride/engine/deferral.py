"""Results that are not computed yet, so that `compile` can fuse them into whatever reads them.

A deferred storage holds a map and the words of its inputs, which are always real memory. It is computed when
its address is asked for, when one of its inputs is about to change, and when the compiled function returns.
Its lock is held while a pass relies on its inputs, so a thread that wants to write them waits. Memory that could
change unseen (`may_change`) is never an input.
"""

import contextlib
import os
import threading
import weakref
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from ..base import TensorBase, address
from ..dtypes import dtype
from ..kernels.native import generated_count
from ..kernels.program import TARGET
from ..storage import UntypedStorage, allocate, deferred, deferred_storages
from ..support.errors import refusal
from ..support.tracing import Origin, current_listeners, origin
from .bound import BoundCore, BoundPass, Fed, Source, Tally
from .launching import Word
from .planning.alignment import Aligned, aligned, reading
from .planning.blocks import Core
from .planning.fusion import MOST_NODES, Refused, Unrun, fused
from .planning.tasks import Pass
from .restraint import Restraint
from .sharing import freed_with, holders, is_shared

FEWEST_DEFERRED_ITEMS = 1 << 16  # fewer stay in the cache, and are computed in the time that deferring takes
MOST_DEFERRED = 64  # every write looks at them all
MOST_EXTRA_BYTES = 16 << 20  # by which the inputs that only waiting results keep alive may outweigh those results
MOST_RECOMPUTATIONS = 3  # of each item, on average, as part of other passes; then it is cheaper to keep the result
MOST_BROADCAST = 8  # a result that is repeated more often than this is small beside its reader, and is kept
MOST_NEW_KERNELS = 48  # in one call; a loop whose chains never repeat then goes on eagerly

Input = TensorBase | Word
_MEMORY = "_address", "_buffer", "_start"
_NO_BLOCKS = "its reader could not take it block by block"


class Scope:
    """A call of a compiled function."""

    __slots__ = ("assumes_unchanged", "kernels_at_entry", "outer")

    def __init__(self, assumes_unchanged: bool, outer: "Scope | None") -> None:
        self.assumes_unchanged, self.outer, self.kernels_at_entry = assumes_unchanged, outer, generated_count()


scopes: dict[int, Scope] = {}
"""The threads that are inside a compiled function."""


class Pending:
    """What a deferred storage will hold. Its `bound` is `None` once it does."""

    __slots__ = ("bound", "dtype", "failure", "lock", "scope", "tally")

    def __init__(self, dtype: dtype) -> None:
        self.bound: BoundPass | None = None
        self.failure = ""
        self.dtype, self.tally = dtype, Tally()
        self.lock, self.scope = threading.RLock(), scopes[threading.get_ident()]


class DeferredStorage(UntypedStorage):
    """It becomes a plain `UntypedStorage` when it is computed."""

    __slots__ = ()
    _pending: Pending

    def __getattr__(self, name: str) -> Any:
        if name not in _MEMORY:
            raise AttributeError(f"'UntypedStorage' object has no attribute {name!r}")
        _compute(self, "it was needed in memory")
        return object.__getattribute__(self, name)

    def _make_way_for(self, start: int, end: int, cause: str) -> bool:
        bound = self._pending.bound
        inputs = [source.storage for source in bound.stored_sources if source.storage is not None] if bound else []
        if reads := any(start < input._address + input._nbytes and input._address < end for input in inputs):
            _compute(self, cause)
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


def may_defer(items: int) -> bool:
    """Whether this thread puts off a map of so many items."""
    scope = scopes.get(threading.get_ident())
    if scope is None or items < FEWEST_DEFERRED_ITEMS:
        return False
    return generated_count() - scope.kernels_at_entry < MOST_NEW_KERNELS


def may_change(input: TensorBase) -> bool:
    """Whether an input could be written unseen while a result waits."""
    return not (scopes[threading.get_ident()].assumes_unchanged or is_deferred(input)) and is_shared(input._storage)


@contextlib.contextmanager
def deferring(assume_unchanged: bool, restraint: Restraint) -> Iterator[None]:
    """Defer this thread's large maps, and at the end compute those that are still alive.

    A block within another is part of it, unless it makes a promise that ends with it.
    """
    thread = threading.get_ident()
    outer = scopes.get(thread)
    if outer.assumes_unchanged >= assume_unchanged if outer else restraint.is_resting:
        yield
        return
    scope = Scope(assume_unchanged, outer)
    try:
        scopes[thread] = scope
        yield
    finally:
        _enter(thread, outer)
        failure = _settle(scope, "the function ended")
        restraint.note_call(generated_count() - scope.kernels_at_entry)
    if failure:  # the function's own exception comes first
        raise failure


@contextlib.contextmanager
def eagerly() -> Iterator[None]:
    """Compute what this thread has put off, and put nothing off during the block."""
    thread = threading.get_ident()
    scope = innermost = scopes.get(thread)
    try:
        _enter(thread, None)
        while scope:
            for storage in _waiting_in(scope):
                _compute(storage, "a function with compiling disabled was called")
            scope = scope.outer
        yield
    finally:
        _enter(thread, innermost)


def _enter(thread: int, scope: Scope | None) -> None:
    if scope:
        scopes[thread] = scope
    else:
        scopes.pop(thread, None)


def _waiting_in(scope: Scope) -> Iterator[UntypedStorage]:
    return (storage for storage in deferred_storages() if storage._pending.scope is scope)


def _settle(scope: Scope, cause: str) -> Exception | None:
    """Leave nothing of the scope waiting. Returns the first failure."""
    failure = None
    for storage in _waiting_in(scope):
        try:
            _compute(storage, cause)
        except Exception as error:
            failure = failure or error
            with storage._pending.lock:
                deferred.pop(id(storage), None)
                storage._pending.bound, storage._pending.failure = None, str(error)
                storage.__class__ = LostStorage
    return failure


def new_storage(pass_: Pass, inputs: Sequence[Input | Fed], dtype: dtype) -> UntypedStorage:
    """The storage that a map will fill."""
    if len(deferred) >= MOST_DEFERRED and (oldest := next(deferred_storages(), None)) is not None:
        _compute(oldest, "too many results were waiting")
    _release_dead_inputs()
    storage = DeferredStorage()
    storage._nbytes, storage._writable, storage._is_shared, storage._pending = pass_.nbytes, True, False, Pending(dtype)
    key = id(storage)
    with resolved(pass_, inputs) as bound:
        _define(storage._pending, bound)
        deferred[key] = weakref.ref(storage, lambda _: deferred.pop(key, None))
    return storage


def _release_dead_inputs() -> None:
    while (hoarder := _hoarder()) is not None:
        _compute(hoarder, "it alone kept large inputs alive")


def _hoarder() -> UntypedStorage | None:
    """The waiting result that keeps most dead inputs alive, if eager code would by now hold much less memory."""
    waiting = [(storage, bound) for storage in deferred_storages() if (bound := storage._pending.bound) is not None]
    sources = {id(source): source for _, bound in waiting for source in bound.stored_sources}
    readers = Counter(id(source.storage) for source in sources.values())
    inputs = list({id(source.storage): source.storage for source in sources.values()}.values())
    if not (dropped := [input for count, input in zip(holders(inputs), inputs) if count == readers[id(input)]]):
        return None
    dead = freed_with(dropped)
    if sum(dead.values()) <= MOST_EXTRA_BYTES + sum(storage._nbytes for storage, _ in waiting):
        return None
    return max(waiting, key=lambda each: sum(dead.get(id(source.storage), 0) for source in each[1].stored_sources))[0]


def may_redefine(target: TensorBase) -> bool:
    """Whether a map that writes all of `target` can be put off in place of the one that was to make it."""
    return is_deferred(target) and target._dtype is target._storage._pending.dtype


def redefined(target: TensorBase, pass_: Pass, inputs: Sequence[Input]) -> bool:
    """Put off a map that writes all of `target`, unless that is computed meanwhile. Nothing else reads it yet."""
    storage = target._storage
    _release_dead_inputs()
    with resolved(pass_, inputs, also_locking=storage) as bound:
        if is_deferred(target):
            _define(storage._pending, bound)
    return is_deferred(target)


def _define(pending: Pending, bound: BoundPass) -> None:
    pending.bound = bound._replace(steps=(*bound.steps, origin())) if current_listeners() else bound
    pending.tally, pending.scope = Tally(), scopes[threading.get_ident()]


def _compute(storage: UntypedStorage, cause: str) -> None:
    pending: Pending = storage._pending
    with pending.lock:
        if (bound := pending.bound) is None:
            return
        memory = allocate(storage._nbytes)
        bound.run([memory._address], cause=cause)
        if pending.bound is not None:  # unless a signal handler has been quicker
            storage._buffer, storage._start, storage._address = memory._buffer, memory._start, memory._address
            storage.__class__, pending.bound = UntypedStorage, None
            deferred.pop(id(storage), None)


@contextlib.contextmanager
def resolved(
    pass_: Pass, inputs: Sequence[Input | Fed], also_locking: UntypedStorage | None = None, in_place: bool = False
) -> Iterator[BoundPass]:
    """The pass, with deferred inputs fused in or else computed. Their own inputs stay unchanged during the block."""
    every = [each for input in inputs for each in (input.tensors if isinstance(input, Fed) else [input])]
    tensors = [each for each in every if isinstance(each, TensorBase) and is_deferred(each)]
    waiting = {
        id(each): each for each in (*(each._storage for each in tensors), also_locking) if type(each) is DeferredStorage
    }
    with contextlib.ExitStack() as locks:
        for key in sorted(waiting):
            locks.enter_context(waiting[key]._pending.lock)
        for tensor in filter(is_deferred, tensors):
            _weigh_reading(tensor, pass_.layouts[0].numel, in_place)
        yield _fuse(pass_, inputs)


def _weigh_reading(input: TensorBase, items: int, in_place: bool) -> None:
    """Compute an input now, if it cannot be fused or fusing it would cost more."""
    pending, own_items = input._storage._pending, input._storage._nbytes // input._dtype.itemsize
    has_core = bool(pending.bound.cores)
    if input._dtype is not pending.dtype:
        _compute(input._storage, "it was viewed as another dtype")
    elif items > MOST_BROADCAST * own_items:
        _compute(input._storage, "it was broadcast widely")
    elif pending.tally.items >= (1 if has_core else MOST_RECOMPUTATIONS) * own_items:
        _compute(input._storage, "it was read many times")
    elif has_core and in_place:  # blocks overlap
        _compute(input._storage, "it was read by work in place")


def _fuse(pass_: Pass, inputs: Sequence[Input | Fed]) -> BoundPass:
    parts = [_fed(input) if isinstance(input, Fed) else _part_for(input) for input in inputs]
    offered = [source for part in parts for source in part.sources]
    steps = tuple(dict.fromkeys(step for part in parts for step in part.steps))
    tallies = tuple(dict.fromkeys(tally for part in parts for tally in part.tallies))[-MOST_NODES:]
    if not any(unrun := tuple(part.unrun for part in parts)):
        return BoundPass(pass_, offered, steps, tallies)
    numbers: dict[Hashable, int] = {}
    outcome = fused(pass_, unrun, tuple(numbers.setdefault(each.identity, len(numbers)) for each in offered))
    if not isinstance(outcome, Refused):
        sources = [_shifted(offered[pick], shift) for pick, shift in zip(outcome.picks, outcome.shifts)]
        if (bound := BoundPass(outcome.merged, sources, steps, tallies)).can_run:
            return bound
        with_cores = [
            index for index, part in enumerate(parts) if part.unrun and any(each.core for each in part.sources)
        ]
        outcome = Refused(with_cores[0] if with_cores else unrun.index(next(filter(None, unrun))), _NO_BLOCKS)
    _compute(inputs[outcome.input]._storage, outcome.reason)  # type: ignore[union-attr]
    return _fuse(pass_, inputs)


class _Part(NamedTuple):
    """What one input brings to a pass."""

    sources: list[Source]
    unrun: Unrun | None = None
    steps: tuple[Origin, ...] = ()
    tallies: tuple[Tally, ...] = ()


def _part_for(input: Input) -> _Part:
    if not isinstance(input, TensorBase):
        return _Part([Source(input, object(), None)])
    if not is_deferred(input):
        return _Part([Source(address(input), address(input), input._storage)])
    pending = input._storage._pending
    pass_, sources, steps, tallies = pending.bound
    return _Part(sources, Unrun(pass_, input._offset * input._dtype.itemsize), steps, (*tallies, pending.tally))


def _fed(fed: Fed) -> _Part:
    """A core takes over the maps that its tensors wait for, where it can."""
    core, feeds, passes = fed.core, [], []
    for number, tensor in enumerate(fed.tensors):
        core, feed, bound = _feed(core, number, tensor)
        feeds.append(feed)
        passes.append(bound)
    sources = [source for each in passes for source in each.sources]
    steps, tallies = sum((each.steps for each in passes), ()), sum((each.tallies for each in passes), ())
    return _Part([Source(0, object(), None, BoundCore(core, tuple(feeds), sources))], None, steps, tallies)


def _feed(core: Core, number: int, tensor: TensorBase) -> tuple[Core, Aligned, BoundPass]:
    bound = _fuse(reading(layout := tensor._layout, tensor._dtype), [tensor])
    if feed := aligned(bound.pass_, TARGET, layout.shape):
        if not bound.cores and core.takes(number, feed):
            return core, feed, bound
        if (inner := bound.sources[0].core) and (both := core.absorbing(number, feed, inner.core, inner.feeds)):
            return *both, bound._replace(sources=inner.sources)
    assert is_deferred(tensor), "a core takes any tensor that lies in memory"
    _compute(tensor._storage, _NO_BLOCKS)
    return _feed(core, number, tensor)


def _shifted(source: Source, shift: int) -> Source:
    if source.core:  # its place follows from the strides
        return source
    return Source(source.word + shift, source.word + shift, source.storage) if shift else source


def _forget_other_threads() -> None:
    """A forked child has one thread, and locks that the others held would never be released."""
    for thread in scopes.keys() - {threading.get_ident()}:
        del scopes[thread]
    for storage in deferred_storages():
        storage._pending.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
