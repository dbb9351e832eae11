"""PyTorch's format from before version 1.6: five pickles in a row, and then the storages.

The pickles are a magic number, a version, a description of the machine, the object, and the keys of the storages in
their order. A storage is its number of items, in eight bytes, and then the items. Only the object tells how large an
item is, so it is read twice: here to find the storages, with nothing rebuilt, and then in earnest.
"""

import io
import pickletools
from typing import Any

from ...storage import UntypedStorage
from ..limits import MAX_HEADER_BYTES
from ..signatures import LEGACY_MAGIC
from ..source import Source
from .storages import StorageReference, parse_reference
from .unpickler import Unpickler
from .vocabulary import Budget, Vocabulary, as_text

_VERSION = 1001
_COUNT_BYTES = 8
_FIRST_WINDOW = 1 << 12  # bytes in which to look for the end of a pickle
_WINDOW_GROWTH = 16


class LegacyReader:
    """The pickle and the storages of a checkpoint, and its `end`. The data is little-endian from every machine."""

    def __init__(self, source: Source) -> None:
        self._source, self.end = source, source.start
        self._references: dict[str, StorageReference] = {}
        self._starts: dict[str, int] = {}
        magic, version, _machine = (self._survey(self._next_pickle()) for _ in range(3))
        if (magic, version) != (LEGACY_MAGIC, _VERSION):
            raise self._refusal(f"it must start with the magic number and the version {_VERSION}")
        self.pickled = self._next_pickle()
        self._survey(self.pickled)
        keys = self._survey(self._next_pickle())
        if not (isinstance(keys, list) and all(isinstance(key, str | bytes) for key in keys)):
            raise self._refusal("it is damaged: the keys of its storages must be a list of strings")
        for key in keys:
            self._locate(as_text(key))

    def storage(self, key: str, nbytes: int) -> UntypedStorage:
        if key not in self._starts:
            raise self._refusal(f"it lacks the storage {key!r:.80}")
        if (size := self._references[key].nbytes) != nbytes:
            raise self._refusal(f"storage {key!r:.80} needs {nbytes} bytes, and it has {size}")
        try:
            return self._source.storage(self._starts[key], nbytes)
        except EOFError as error:
            raise self._refusal(f"it may have been overwritten or truncated while open: {error}") from None

    def _next_pickle(self) -> bytes:
        """Nothing gives a pickle's length, so look for its last instruction in ever larger windows."""
        size = _FIRST_WINDOW
        while True:
            window = io.BytesIO(data := self._source.read(self.end, size))
            try:
                for _ in pickletools.genops(window):
                    pass
            except ValueError as error:
                if window.tell() < size:
                    raise self._refusal(f"it is truncated or damaged after byte {self.end}: {error!s:.200}") from None
                if size == MAX_HEADER_BYTES:
                    raise self._refusal(f"a pickle takes more bytes than the limit of {MAX_HEADER_BYTES}") from None
                size = min(size * _WINDOW_GROWTH, MAX_HEADER_BYTES)
            else:
                self.end += window.tell()
                return data[: window.tell()]

    def _survey(self, pickled: bytes) -> Any:
        unpickler = Unpickler(Vocabulary(), Budget(pickled), self._note, allows_placeholders=True, encoding="latin1")
        return unpickler.run(pickled)

    def _note(self, reference: object) -> object:
        if isinstance(parsed := parse_reference(reference), StorageReference):
            self._references.setdefault(parsed.key, parsed)
            return None
        return parsed

    def _locate(self, key: str) -> None:
        if (reference := self._references.get(key)) is None or key in self._starts:
            raise self._refusal(f"it is damaged: the storage {key!r:.80} is listed twice, or never used")
        self._starts[key] = start = self.end + _COUNT_BYTES
        if start + reference.nbytes > self._source.end:
            raise self._refusal(f"it is truncated: the storage {key!r:.80} ends at byte {start + reference.nbytes}")
        size = int.from_bytes(self._source.read(self.end, _COUNT_BYTES), "little") * reference.dtype.itemsize
        if size != reference.nbytes:
            raise self._refusal(f"storage {key!r:.80} needs {reference.nbytes} bytes, and it has {size}")
        self.end = start + size

    def _refusal(self, reason: str) -> RuntimeError:
        return self._source.refusal("a PyTorch checkpoint", reason)
