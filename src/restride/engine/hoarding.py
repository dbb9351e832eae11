"""A waiting result keeps its inputs alive, where eager code would have let them go."""

from collections import Counter

from ..storage import UntypedStorage, deferred_storages
from .pending import compute
from .sharing import freed_with, holders

MOST_EXTRA_BYTES = 16 << 20  # by which the inputs that only waiting results keep alive may outweigh those results


def release_dead_inputs() -> None:
    while (hoarder := _hoarder()) is not None:
        compute(hoarder, "it alone kept large inputs alive")


def _hoarder() -> UntypedStorage | None:
    """The waiting result that keeps most dead inputs alive, if eager code would by now hold much less memory."""
    waiting = [(storage, value) for storage in deferred_storages() if (value := storage._pending.value)]
    sources = {key: source for _, value in waiting for key, source in value.stored_sources.items()}
    inputs = list({id(source.storage): source.storage for source in sources.values()}.values())
    allowed = MOST_EXTRA_BYTES + sum([storage._nbytes for storage, _ in waiting])
    could_be_views = any(each._is_shared for each in inputs)  # a view keeps its whole array
    if not could_be_views and sum([each._nbytes for each in inputs]) <= allowed:
        return None
    readers = Counter(id(source.storage) for source in sources.values())
    if not (dropped := [input for count, input in zip(holders(inputs), inputs) if count == readers[id(input)]]):
        return None
    if sum((dead := freed_with(dropped)).values()) <= allowed:
        return None
    return max(
        waiting, key=lambda each: sum(dead.get(id(source.storage), 0) for source in each[1].stored_sources.values())
    )[0]
