"""Who else can reach a storage's memory. Each array or buffer over it keeps its owner alive, by a chain of bases."""

import sys
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..storage import UntypedStorage


def is_shared(storage: UntypedStorage) -> bool:
    """Whether the memory can be written without restride's knowledge."""
    if not storage._is_shared:
        return False
    *views, owner = _chain(storage)  # an unpickled array writes to the `bytes` that it was made from
    return type(owner) is not bytes or any(isinstance(view, np.ndarray) and view.flags.writeable for view in views)


def holders(objects: Sequence[object]) -> list[int]:
    """How many references each object has, apart from its place in this list."""
    return [count - _IN_A_LIST for count in map(sys.getrefcount, objects)]


_IN_A_LIST = max(map(sys.getrefcount, [object()]))


def freed_with(storages: Sequence[UntypedStorage]) -> dict[int, float]:
    """By `id`, each storage's share of the memory that would go if all of them did. A view keeps its whole array."""
    chains = [[id(storage), *map(id, _chain(storage))] for storage in storages]
    links = list({id(link): link for storage in storages for link in _chain(storage)}.values())
    inside = Counter(base for _, base in {pair for chain in chains for pair in pairwise(chain)})
    sizes = {id(link): _size(link) for count, link in zip(holders(links), links) if count == inside[id(link)]}
    owners = Counter(chain[-1] for chain in chains)
    return {
        storage: max(map(sizes.__getitem__, chain)) / owners[chain[-1]]
        for storage, *chain in chains
        if sizes.keys() >= set(chain)
    }


def _size(link: object) -> int:
    return link.nbytes if isinstance(link, np.ndarray) else len(link) if type(link) is bytes else 0


def _chain(storage: UntypedStorage) -> list[Any]:
    """From the storage's buffer to the owner of the memory."""
    chain = [storage._buffer]
    while (base := _base(chain[-1])) is not None:
        chain.append(base)
    return chain


def _base(link: Any) -> Any:
    if isinstance(link, np.ndarray):
        return link.base
    if isinstance(link, memoryview):
        return link.obj
    return getattr(link, "owner", None) if isinstance(link, SimpleNamespace) else None
