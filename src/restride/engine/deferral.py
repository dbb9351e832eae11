"""Putting a pass off, and running one whose inputs were. Memory that could change unseen (`may_change`) is never read
by a pass that waits.
"""

import contextlib
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..base import TensorBase, address, assemble
from ..dtypes import OF_FORMAT, dtype
from ..kernels.expressions.nodes import Node, leaves
from ..kernels.native import generated_count
from ..kernels.program import SOURCE, TARGET
from ..layout import strided
from ..storage import UntypedStorage, deferred, deferred_storages
from ..support.tracing import current_listeners, origin
from . import binding, graphs
from .bound import BoundPass, Source, Value
from .hoarding import release_dead_inputs
from .launching import Word
from .pending import DeferredStorage, Pending, compute, is_deferred, locking, scopes, wanted
from .planning.alignment import Aligned, aligned, reading
from .planning.blocks import Core
from .planning.tasks import Pass
from .sharing import is_shared

FEWEST_DEFERRED_ITEMS = 1 << 16  # fewer stay in the cache, and are computed in the time that deferring takes
COST_OF_A_PHASE = 8  # times that of deferring a map
MOST_DEFERRED = 64  # every write looks at them all
MOST_NEW_KERNELS = 48  # in one call; a loop whose chains never repeat then goes on eagerly

Input = TensorBase | Word


class Call(NamedTuple):
    """A pass on some inputs. With a `core`, it reads that first, and the core reads the `feeds`."""

    pass_: Pass
    inputs: Sequence[Input]
    offset: int = 0  # these two are a `BoundPass`'s
    more: Sequence[int] = ()
    core: Core | None = None
    feeds: Sequence[TensorBase] = ()


def may_defer(items: int, inputs: Iterable[Input] = ()) -> bool:
    """Whether this thread puts off a pass over so many items. A small one waits if its inputs wait for a reduction."""
    if not scopes or (scope := scopes.get(threading.get_ident())) is None:
        return False
    if items < FEWEST_DEFERRED_ITEMS and not (items and any(value.is_small for value in _values_of(inputs))):
        return False
    return generated_count() - scope.kernels_at_entry < MOST_NEW_KERNELS


def may_link(items: int, inputs: Iterable[Input] = ()) -> bool:
    """`may_defer`, for a pass that no other can take over. As a phase, it takes longer to set up."""
    return may_defer(-(-items // COST_OF_A_PHASE), inputs)


def _values_of(inputs: Iterable[Input]) -> Iterator[Value]:
    for input in inputs:
        if isinstance(input, TensorBase) and is_deferred(input) and (value := input._storage._pending.value):
            yield value


def may_change(input: TensorBase) -> bool:
    """Whether an input could be written unseen while a result waits."""
    return not (scopes[threading.get_ident()].assumes_unchanged or is_deferred(input)) and is_shared(input._storage)


def new_storage(calls: Sequence[Call], nbytes: int, dtype: dtype) -> UntypedStorage:
    """The storage that these calls will fill."""
    if len(deferred) >= MOST_DEFERRED and (oldest := next(deferred_storages(), None)) is not None:
        compute(oldest, "too many results were waiting")
    release_dead_inputs()
    storage = DeferredStorage()
    storage._nbytes, storage._writable, storage._is_shared, storage._pending = nbytes, True, False, Pending(dtype)
    key = id(storage)
    with locking(_waiting_for(calls)):
        _define(storage, [_bound(call, may_share=not call.pass_.task.writes_first) for call in calls])
        deferred[key] = weakref.ref(storage, lambda _: deferred.pop(key, None))
    return storage


def run_now(call: Call, address: int, in_place: bool = False) -> None:
    """Write at this address, with deferred inputs fused in or else computed."""
    with locking(_waiting_for([call])):
        bound = _bound(call, in_place)
        graphs.run_pass(bound, address, wanted() if bound.links else (), in_place=in_place)


def may_redefine(target: TensorBase) -> bool:
    """Whether a map that writes all of `target` can be put off in place of what was to make it."""
    return is_deferred(target) and target._dtype is target._storage._pending.dtype


def redefined(target: TensorBase, pass_: Pass, inputs: Sequence[Input]) -> bool:
    """Put off a map that writes all of `target`, unless that is computed meanwhile. Its readers keep its old value."""
    release_dead_inputs()
    with locking([target._storage, *_waiting_for([call := Call(pass_, inputs)])]):
        bound = _bound(call)
        if is_deferred(target):
            _define(target._storage, [bound])
    return is_deferred(target)


@contextlib.contextmanager
def taken_apart(tensor: TensorBase) -> Iterator[tuple[Node, list[Input]] | None]:
    """If it waits for a plain map: the expression, and the inputs in its shape, which no thread writes meanwhile."""
    with locking([tensor._storage]):
        value = next(_values_of([tensor]), None)
        if not value or not value.is_map or value.pieces[0].links or value.pieces[0].cores:
            yield None
            return
        bound = _bound(Call(reading(tensor._layout, tensor._dtype), [tensor]))
        map_ = aligned(bound.pass_, TARGET, tensor._layout.shape)
        read = sorted(leaves(bound.pass_.task.nodes), key=attrgetter("detail"))
        if not map_ or bound.links or any(leaf.name == "position" for leaf in read):
            yield None
        else:
            yield map_.node, [_input(map_, leaf, source) for leaf, source in zip(read, bound.sources, strict=True)]


def _input(map_: Aligned, leaf: Node, source: Source) -> Input:
    if (storage := source.storage) is None:
        return source.word
    slot, size = SOURCE + leaf.detail, leaf.format.itemsize
    layout = strided(map_.shape, [axis.strides[slot] // size for axis in map_.axes])
    offset = (int(source.word) + map_.starts[slot] - storage._address) // size
    return assemble(TensorBase, storage, layout, offset, OF_FORMAT[leaf.format])


def _define(storage: UntypedStorage, pieces: Sequence[BoundPass]) -> None:
    if current_listeners():
        pieces = [piece._replace(steps=(*piece.steps, origin())) for piece in pieces]
    pending = storage._pending
    pending.value, pending.scope = Value(pieces, storage._nbytes, pending.dtype.itemsize), scopes[threading.get_ident()]


def _waiting_for(calls: Sequence[Call]) -> list[UntypedStorage]:
    inputs = [input for call in calls for input in (*call.feeds, *call.inputs)]
    return [input._storage for input in inputs if isinstance(input, TensorBase)]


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
            compute(storage, reason)
        else:
            graphs.keep(value, wanted(), reason)


def _source(input: Input) -> Source:
    if not isinstance(input, TensorBase):
        return Source(input, object())
    if is_deferred(input):
        if input._dtype is (pending := input._storage._pending).dtype:
            return Source(offset := input._offset * input._dtype.itemsize, (pending.value, offset), value=pending.value)
        compute(input._storage, "it was viewed as another dtype")
    return Source(place := address(input), place, input._storage)
