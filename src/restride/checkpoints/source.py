"""The bytes of a checkpoint, by position: read or mapped, from a path or from the caller's file."""

import os
import threading
from typing import IO, Any, Self

import numpy as np

from ..engine import threads
from ..errors import refusal
from ..kernels.reading import Request, read_part
from ..storage import UntypedStorage, allocate, over_buffer
from .files import FilePath
from .mapping import map_privately
from .signatures import SIGNATURE_BYTES

_READ_BYTES = 16 << 20  # some file objects read into a buffer of their own first
_MOST_IN_ONE_CALL = 1 << 30  # Linux cuts a read of 2 GiB short, and macOS refuses it


class Source:
    """A checkpoint that starts at a file's present position. `EOFError` says that its bytes are not there."""

    def __init__(self, file: IO[bytes], *, mapped: bool = False, is_own: bool = False) -> None:
        self.file, self.start = file, file.tell()
        self._reads_by_position = is_own and hasattr(os, "preadv")  # so that threads and forks can share the file
        self._seeking = threading.Lock()
        self._version = _version(file) if is_own else None
        file.seek(0, os.SEEK_END)
        self.end = file.tell()
        self.signature = self.read(self.start, SIGNATURE_BYTES)
        self._memory = map_privately(file, self.end) if mapped and self.end else None

    @classmethod
    def open(cls, path: FilePath, *, mapped: bool) -> Self:
        """The caller closes `file`. Mapped storages can still be had after that."""
        file = open(os.fspath(path), "rb")  # noqa: SIM115
        try:
            return cls(file, mapped=mapped, is_own=True)
        except BaseException:
            file.close()
            raise

    @property
    def name(self) -> str:
        """What errors call the file."""
        name = getattr(self.file, "name", None)
        return repr(name) if isinstance(name, str) else "this file"

    @property
    def is_mapped(self) -> bool:
        return self._memory is not None

    def refusal(self, format: str, reason: str, kind: type[RuntimeError] = RuntimeError) -> RuntimeError:
        return refusal(kind, f"cannot read {self.name} as {format}: {reason}")

    def read(self, position: int, most: int) -> bytes:
        """So many bytes, or all that are left."""
        self.file.seek(position)
        data, wanted = b"", min(most, self.end - position)
        while len(data) < wanted and (more := self.file.read(wanted - len(data))):
            data += more
        return data

    def storage(self, position: int, nbytes: int) -> UntypedStorage:
        if position + nbytes > self.end:
            raise EOFError(f"the last {position + nbytes - self.end} bytes are missing")
        if self._memory is not None:
            return over_buffer(self._memory._bytes()[position : position + nbytes])
        if self._reads_by_position:
            storage = _read_at(self.file.fileno(), position, nbytes)
        else:
            with self._seeking:
                self.file.seek(position)
                storage = read_exactly(self.file, nbytes)
        if self._version and self._version != _version(self.file):  # or tensors could come from two checkpoints
            raise EOFError("something has written to it")
        return storage


def _version(file: IO[bytes]) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns


def _read_at(descriptor: int, position: int, nbytes: int) -> UntypedStorage:
    storage, done = allocate(nbytes), 0
    while done < nbytes:
        count = min(nbytes - done, _MOST_IN_ONE_CALL)
        is_large = count >= 2 * threads.BYTES_PER_THREAD
        if not (is_large and _read_on_threads(Request(descriptor, position + done, storage._address + done), count)):
            count = os.preadv(descriptor, [storage._bytes()[done : done + count].data], position + done)  # or raises
        if not count:
            raise EOFError(f"the last {nbytes - done} bytes are missing")
        done += count
    return storage


def _read_on_threads(request: Request, nbytes: int) -> bool:
    """Whether all the bytes came."""
    words, shortfall = np.array(request, np.int64), np.zeros(1, np.int64)
    threads.run(read_part, words.ctypes.data, shortfall.ctypes.data, nbytes, nbytes, 0)
    return not shortfall[0]


def read_exactly(file: Any, nbytes: int) -> UntypedStorage:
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
