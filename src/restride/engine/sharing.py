"""Who else can reach a storage's memory, as told by reference counts.

Every NumPy array and buffer over some memory keeps its owner alive through a chain of bases. If each link of a
storage's chain is held by the link before it alone, nobody else has a way in.
"""

import sys
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..pool import Loan
from ..storage import UntypedStorage


def holders(objects: Sequence[object]) -> list[int]:
    """How many references each object has, apart from its place in this list."""
    return [count - _IN_A_LIST for count in map(sys.getrefcount, objects)]


_IN_A_LIST = max(map(sys.getrefcount, [object()]))


def is_shared(storage: UntypedStorage) -> bool:
    """Whether the memory can be written without restride's knowledge."""
    chain = _chain(storage)
    is_alone, owner = _is_alone(chain), chain[-1]
    if isinstance(owner, UntypedStorage):
        return is_shared(owner) or not is_alone
    if type(owner) is bytes:  # an unpickled array writes to the `bytes` that it was made from
        return not is_alone and any(isinstance(link, np.ndarray) and link.flags.writeable for link in chain)
    if isinstance(owner, np.ndarray):
        return not (is_alone and owner.flags.owndata)
    # A foreign owner may have other ways in, as a mapped file has. A buffer that is its own owner came from `allocate`.
    return not (is_alone and (type(owner) is Loan or len(chain) == 1))


def bytes_kept_alive(storage: UntypedStorage) -> int:
    """What would be freed with the storage. For a view of an array, that is the whole array."""
    chain = _chain(storage)
    sizes = (link.nbytes if isinstance(link, np.ndarray) else len(link) if type(link) is bytes else 0 for link in chain)
    return max(sizes) if _is_alone(chain) else 0


def _is_alone(chain: list[Any]) -> bool:
    return max(holders(chain[:-1] if isinstance(chain[-1], UntypedStorage) else chain)) == 1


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
