"""The bytes of a checkpoint, by position: read or mapped, from a path or from the caller's file."""

import contextlib
import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Self

from ..storage import UntypedStorage, over_buffer
from ..support.errors import refusal
from .files import FilePath
from .mapping import map_privately
from .reading import Span, read_by_position, read_exactly
from .signatures import SIGNATURE_BYTES


class Source:
    """A checkpoint that starts at a file's present position. `EOFError` says that its bytes are not there."""

    def __init__(self, file: IO[bytes], *, mapped: bool = False, is_own: bool = False) -> None:
        self.file, self.start = file, file.tell()
        self._reads_by_position = is_own and hasattr(os, "preadv")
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
        return self.storages([(position, nbytes)])[0]

    def storages(self, spans: Sequence[Span]) -> list[UntypedStorage]:
        if (missing := max(map(sum, spans), default=0) - self.end) > 0:
            raise EOFError(f"the last {missing} bytes are missing")
        if self._memory is not None:
            mapped = self._memory._bytes()
            return [over_buffer(mapped[position : position + nbytes]) for position, nbytes in spans]
        if self._reads_by_position:
            storages = read_by_position(self.file.fileno(), spans)
        else:
            storages = [self._seek_and_read(*span) for span in spans]
        if self._version and self._version != _version(self.file):  # or tensors could come from two checkpoints
            raise EOFError("its size or its time of modification is new")
        return storages

    def _seek_and_read(self, position: int, nbytes: int) -> UntypedStorage:
        with self._seeking:
            self.file.seek(position)
            return read_exactly(self.file, nbytes)


class Bookmark:
    """The way back to the source of a path. It keeps no file open, since a process may have as few as 256."""

    def __init__(self, source: Source, path: FilePath) -> None:
        self._source, self._path = weakref.ref(source), Path(os.fsdecode(path)).absolute()
        self._status, self._version = os.fstat(source.file.fileno()), source._version

    @contextlib.contextmanager
    def follow(self) -> Iterator[Source]:
        """The source while it lives, and then its file, opened again. `FileNotFoundError` says that it is gone."""
        if source := self._source():
            yield source
            return
        with (source := Source.open(self._path, mapped=False)).file:
            if not os.path.samestat(os.fstat(source.file.fileno()), self._status) or source._version != self._version:
                raise FileNotFoundError(self._path)
            yield source


def _version(file: IO[bytes]) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns
