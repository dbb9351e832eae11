"""The bytes of a checkpoint, by position: read or mapped, from a path or from the caller's file."""

import os
from typing import IO, Any, Self

from ..errors import refusal
from ..storage import UntypedStorage, allocate, over_buffer
from .files import FilePath
from .mapping import map_privately
from .signatures import SIGNATURE_BYTES

_READ_BYTES = 16 << 20  # some file objects read into a buffer of their own first


class Source:
    """A checkpoint that starts at a file's present position. To reach past the file's end raises `EOFError`."""

    def __init__(self, file: IO[bytes], *, mapped: bool = False, is_own: bool = False) -> None:
        self.file, self.start = file, file.tell()
        self._reads_by_position = is_own and hasattr(os, "preadv")  # so that threads and forks can share the file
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
            return read_exactly(_Cursor(self.file, position), nbytes)
        self.file.seek(position)
        return read_exactly(self.file, nbytes)


class _Cursor:
    """A position of one's own in a shared file."""

    def __init__(self, file: IO[bytes], position: int) -> None:
        self._file, self._position = file, position

    def readinto(self, buffer: memoryview) -> int:
        count = os.preadv(self._file.fileno(), [buffer], self._position)
        self._position += count
        return count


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
