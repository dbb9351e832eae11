"""Results that are not computed yet, so that `compile` can fuse them into whatever reads them.

A deferred storage holds a `Value`. It is computed when its address is asked for, when memory that the value reads is
about to change, and when the compiled function returns. Its lock is held while a pass relies on that memory, so a
thread that wants to write there waits. Memory that could change unseen (`may_change`) is never read by a value.
"""

import contextlib
import ctypes
import os
import threading
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..base import TensorBase, address
from ..dtypes import dtype
from ..kernels.native import generated_count
from ..storage import UntypedStorage, allocate, deferred, deferred_storages
from ..support.errors import refusal
from ..support.tracing import current_listeners, origin
from . import binding, graphs
from .bound import BoundPass, Source, Value
from .launching import Word
from .planning.blocks import Core
from .planning.tasks import Pass
from .restraint import Restraint
from .sharing import freed_with, holders, is_shared

FEWEST_DEFERRED_ITEMS = 1 << 16  # fewer stay in the cache, and are computed in the time that deferring takes
MOST_DEFERRED = 64  # every write looks at them all
MOST_EXTRA_BYTES = 16 << 20  # by which the inputs that only waiting results keep alive may outweigh those results
MOST_NEW_KERNELS = 48  # in one call; a loop whose chains never repeat then goes on eagerly
LARGE_INPUT = 4 << 20  # bytes; results that read one are worth computing together

Input = TensorBase | Word
_MEMORY = "_address", "_buffer", "_start"


class Call(NamedTuple):
    """A pass on some inputs. With a `core`, it reads that first, and the core reads the `feeds`."""

    pass_: Pass
    inputs: Sequence[Input]
    offset: int = 0  # these two are a `BoundPass`'s
    more: Sequence[int] = ()
    core: Core | None = None
    feeds: Sequence[TensorBase] = ()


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
        _compute(self, "it was needed in memory")
        return object.__getattribute__(self, name)

    def _make_way_for(self, start: int, end: int, cause: str) -> bool:
        sources = value.stored_sources.values() if (value := self._pending.value) else ()
        inputs = [source.storage for source in sources if source.storage is not None]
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


def may_defer(items: int, inputs: Iterable[Input] = ()) -> bool:
    """Whether this thread puts off a pass over so many items. A small one waits if its inputs wait for a reduction."""
    if (scope := scopes.get(threading.get_ident())) is None:
        return False
    if items < FEWEST_DEFERRED_ITEMS and not (items and any(value.is_small for value in _values_of(inputs))):
        return False
    return generated_count() - scope.kernels_at_entry < MOST_NEW_KERNELS


def _values_of(inputs: Iterable[Input]) -> Iterator[Value]:
    for input in inputs:
        if isinstance(input, TensorBase) and is_deferred(input) and (value := input._storage._pending.value):
            yield value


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
            _compute(storage, cause, _waiting_in(scope))
        except Exception as error:
            failure = failure or error
            with storage._pending.lock:
                deferred.pop(id(storage), None)
                storage._pending.value, storage._pending.failure = None, str(error)
                storage.__class__ = LostStorage
    return failure


def new_storage(calls: Sequence[Call], nbytes: int, dtype: dtype) -> UntypedStorage:
    """The storage that these calls will fill."""
    if len(deferred) >= MOST_DEFERRED and (oldest := next(deferred_storages(), None)) is not None:
        _compute(oldest, "too many results were waiting")
    _release_dead_inputs()
    storage = DeferredStorage()
    storage._nbytes, storage._writable, storage._is_shared, storage._pending = nbytes, True, False, Pending(dtype)
    key = id(storage)
    with _locking(_waiting_for(calls)):
        _define(storage, [_bound(call, may_share=not call.pass_.task.writes_first) for call in calls])
        deferred[key] = weakref.ref(storage, lambda _: deferred.pop(key, None))
    return storage


def run_now(call: Call, address: int, in_place: bool = False) -> None:
    """Write at this address, with deferred inputs fused in or else computed."""
    with _locking(_waiting_for([call])):
        bound = _bound(call, in_place)
        graphs.run_pass(bound, address, _wanted() if bound.links else (), in_place=in_place)


def may_redefine(target: TensorBase) -> bool:
    """Whether a map that writes all of `target` can be put off in place of what was to make it."""
    return is_deferred(target) and target._dtype is target._storage._pending.dtype


def redefined(target: TensorBase, pass_: Pass, inputs: Sequence[Input]) -> bool:
    """Put off a map that writes all of `target`, unless that is computed meanwhile. Its readers keep its old value."""
    _release_dead_inputs()
    with _locking([target._storage, *_waiting_for([call := Call(pass_, inputs)])]):
        bound = _bound(call)
        if is_deferred(target):
            _define(target._storage, [bound])
    return is_deferred(target)


def _define(storage: UntypedStorage, pieces: Sequence[BoundPass]) -> None:
    if current_listeners():
        pieces = [piece._replace(steps=(*piece.steps, origin())) for piece in pieces]
    pending = storage._pending
    pending.value, pending.scope = Value(pieces, storage._nbytes, pending.dtype.itemsize), scopes[threading.get_ident()]


def _waiting_for(calls: Sequence[Call]) -> list[UntypedStorage]:
    inputs = [input for call in calls for input in (*call.feeds, *call.inputs)]
    return [input._storage for input in inputs if isinstance(input, TensorBase)]


def _locking(storages: Iterable[UntypedStorage]) -> contextlib.ExitStack:
    """During the block, the memory that those of them which are deferred read stays unchanged."""
    with contextlib.ExitStack() as locks:
        for storage in sorted([each for each in storages if type(each) is DeferredStorage], key=id):
            locks.enter_context(storage._pending.lock)
        return locks.pop_all()


def _bound(call: Call, in_place: bool = False, may_share: bool = False) -> BoundPass:
    while True:
        try:
            bound = BoundPass(call.pass_, list(map(_source, call.inputs)), offset=call.offset, more=call.more)
            if call.core:
                feeds = [binding.Input(each._layout, each._dtype, _source(each)) for each in call.feeds]
                bound = binding.fed(call.core, feeds, bound)
            if may_share:
                binding.share_slow_maps(bound)
            return binding.bind(bound, in_place)
        except binding.Unfit as unfit:
            value, reason = unfit.value, unfit.reason
        waiting = (each for each in _waiting_for([call]) if type(each) is DeferredStorage)
        if (storage := next((each for each in waiting if each._pending.value is value), None)) is not None:
            _compute(storage, reason)
        else:
            graphs.keep(value, _wanted(), reason)


def _source(input: Input) -> Source:
    if not isinstance(input, TensorBase):
        return Source(input, object())
    if is_deferred(input):
        if input._dtype is (pending := input._storage._pending).dtype:
            return Source(offset := input._offset * input._dtype.itemsize, (pending.value, offset), value=pending.value)
        _compute(input._storage, "it was viewed as another dtype")
    return Source(place := address(input), place, input._storage)


def _wanted(but: Sequence[UntypedStorage] = ()) -> set[Value]:
    """The values that waiting results still need."""
    values = (storage._pending.value for storage in deferred_storages() if storage not in but)
    return {each for value in values if value for each in (value, *value.below)}


def _compute(storage: UntypedStorage, cause: str, others: Iterable[UntypedStorage] = ()) -> None:
    """With those of the `others` that read what it reads, where they share their rows."""
    kin = [each for each in others if each is not storage and _are_kin(storage._pending.value, each._pending.value)]
    with _locking([storage, *kin]):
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
        memories, wanted = {each: allocate(each.nbytes) for each in roots}, _wanted(list(roots.values()))
        if phases:
            phases.run({each: memory._address for each, memory in memories.items()}, wanted, cause)
        elif value.kept is None:
            graphs.run_value(value, memories[value]._address, wanted, cause)
        else:
            ctypes.memmove(memories[value]._address, value.kept._address, value.nbytes)
        for each, memory in memories.items():
            if each in wanted and each.is_small and each.kept is None:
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


def _release_dead_inputs() -> None:
    while (hoarder := _hoarder()) is not None:
        _compute(hoarder, "it alone kept large inputs alive")


def _hoarder() -> UntypedStorage | None:
    """The waiting result that keeps most dead inputs alive, if eager code would by now hold much less memory."""
    waiting = [(storage, value) for storage in deferred_storages() if (value := storage._pending.value)]
    sources = {key: source for _, value in waiting for key, source in value.stored_sources.items()}
    inputs = list({id(source.storage): source.storage for source in sources.values()}.values())
    allowed = MOST_EXTRA_BYTES + sum([storage._nbytes for storage, _ in waiting])
    if (
        sum([allowed + 1 if each._is_shared else each._nbytes for each in inputs]) <= allowed
    ):  # a view keeps its whole array
        return None
    readers = Counter(id(source.storage) for source in sources.values())
    if not (dropped := [input for count, input in zip(holders(inputs), inputs) if count == readers[id(input)]]):
        return None
    if sum((dead := freed_with(dropped)).values()) <= allowed:
        return None
    return max(
        waiting, key=lambda each: sum(dead.get(id(source.storage), 0) for source in each[1].stored_sources.values())
    )[0]


def _forget_other_threads() -> None:
    """A forked child has one thread, and locks that the others held would never be released."""
    for thread in scopes.keys() - {threading.get_ident()}:
        del scopes[thread]
    for storage in deferred_storages():
        storage._pending.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
