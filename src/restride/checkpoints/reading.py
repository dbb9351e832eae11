"""Read from a file straight into new storages. `EOFError` says that the bytes are not there."""

import itertools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine import threads
from ..engine.planning.plan import BYTES_PER_THREAD, Launch, Plan, Tables
from ..kernels.reading import Read, piece_reader
from ..storage import UntypedStorage, allocate

Span = tuple[int, int]
"""A position in a file, and a number of bytes."""

_READ_BYTES = 16 << 20  # some file objects read into a buffer of their own first
_PIECE_BYTES = 1 << 20  # what one thread reads with one call
_PIECES_AT_ONCE = 512  # Ctrl-C waits for so many


def read_exactly(file: Any, nbytes: int) -> UntypedStorage:
    """From any file's present position."""
    storage = allocate(nbytes)
    unread = storage._bytes().data
    while unread:
        if hasattr(file, "readinto"):
            count = file.readinto(unread[:_READ_BYTES])
        else:
            count = len(data := file.read(min(len(unread), _READ_BYTES)))
            unread[:count] = data
        if not count:
            raise EOFError(f"the last {len(unread)} bytes are missing")
        unread = unread[count:]
    return storage


def read_by_position(descriptor: int, spans: Sequence[Span]) -> list[UntypedStorage]:
    """It leaves the file's own position alone, so that threads and forks can share the file."""
    is_large = sum(nbytes for _, nbytes in spans) >= 2 * BYTES_PER_THREAD
    if is_large and (storages := _read_on_threads(descriptor, spans)):
        return storages
    # This also tells why the threads fell short.
    return [read_exactly(_Cursor(descriptor, position), nbytes) for position, nbytes in spans]


class _Cursor:
    """A position of one's own in a shared file."""

    def __init__(self, descriptor: int, position: int) -> None:
        self._descriptor, self._position = descriptor, position

    def readinto(self, buffer: memoryview) -> int:
        self._position += (count := os.preadv(self._descriptor, [buffer], self._position))
        return count


def _read_on_threads(descriptor: int, spans: Sequence[Span]) -> list[UntypedStorage] | None:
    storages, shortfall = [allocate(nbytes) for _, nbytes in spans], np.zeros(1, np.int64)
    pieces = _pieces(descriptor, storages, spans)
    for first in range(0, len(pieces), _PIECES_AT_ONCE):
        requests, tables = pieces[first : first + _PIECES_AT_ONCE], Tables()
        nbytes = int(Read(*requests.sum(0)).nbytes)
        reading = Launch(tables.keep_kernel(piece_reader()), tables.keep(requests), len(requests), nbytes)
        threads.run(Plan("q", tables, [reading]), [shortfall.ctypes.data])
        if shortfall[0]:
            return None
    return storages


def _pieces(descriptor: int, storages: Sequence[UntypedStorage], spans: Sequence[Span]) -> NDArray[np.int64]:
    """A `Read` in each row."""
    targets = np.array([storage._address for storage in storages], np.int64)
    positions, sizes = np.fromiter(itertools.chain.from_iterable(spans), np.int64).reshape(-1, 2).T
    counts = -(-sizes // _PIECE_BYTES)
    span = np.repeat(np.arange(len(spans)), counts)
    starts = (np.arange(len(span)) - (counts.cumsum() - counts)[span]) * _PIECE_BYTES
    nbytes = np.minimum(sizes[span] - starts, _PIECE_BYTES)
    return np.column_stack([np.full_like(span, descriptor), targets[span] + starts, nbytes, positions[span] + starts])
