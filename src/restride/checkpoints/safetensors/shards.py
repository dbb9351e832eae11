"""Write a stream of tensors as a sharded model.

A shard's header precedes its data, and its name holds the number of shards. A stream tells neither in advance. So
each tensor goes to a spool, a full spool is copied behind its header, and all files get their names at the end.
"""

import itertools
import operator
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from ...base import TensorBase
from ...support.errors import refusal
from ..files import make_durable, staging_folder
from ..model_folders import encode_index
from ..streaming import TensorWriter
from .header import Entry, encode_header, entry_for, in_file_order
from .publishing import old_files, publish
from .writer import savable

_UNITS = {"B": 1} | {
    f"{prefix}{infix}B": base**power
    for power, prefix in enumerate("KMGT", 1)
    for infix, base in (("", 1000), ("I", 1024))
}
_COPY_BYTES = 1 << 20  # little enough to stay in the cache between the read and the write


def as_nbytes(size: Any) -> int:
    """A positive number of bytes, given as an integer or as text such as "5GB" or "1.5GiB"."""
    if isinstance(size, str):
        match = re.fullmatch(rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(_UNITS)})?\s*", size.upper())
        nbytes = int(Decimal(match[1]) * _UNITS[match[2] or "B"]) if match else 0
    elif hasattr(size, "__index__") and not isinstance(size, bool):
        nbytes = operator.index(size)
    else:
        raise refusal(TypeError, f"max_shard_size must be an integer or a string, got {size!r:.80}")
    if nbytes <= 0:
        raise refusal(ValueError, f"max_shard_size must be a positive size such as '5GB' or '512MiB', got {size!r:.80}")
    return nbytes


def write_shards(pairs: Iterable[Any], folder: Path, most_bytes: int, metadata: Mapping[str, str]) -> None:
    pairs = iter(pairs)
    if not (first := list(itertools.islice(pairs, 1))):
        raise refusal(ValueError, "expected at least one tensor, got none; an iterator is empty once it has been used")
    folder.mkdir(parents=True, exist_ok=True)
    with staging_folder(folder) as staging:
        is_durable = bool(old_files(folder))
        with tempfile.TemporaryFile(dir=staging) as spool:
            shards = _Shards(staging, spool, most_bytes, metadata, is_durable=is_durable)
            shards.add(*_checked_pair(first.pop()))
            for pair in pairs:
                shards.add(*_checked_pair(pair))
                del pair  # before the stream makes the next tensor
            shards.close_shard()
        publish(shards.files, shards.stage_index, folder)


def _checked_pair(pair: Any) -> tuple[str, TensorBase]:
    if not (isinstance(pair, tuple | list) and len(pair) == 2):
        raise refusal(ValueError, f"expected pairs of a name and a tensor, got {pair!r:.80}")
    name, tensor = pair
    return name, savable(name, tensor)


class _Shards:
    """The files of a model, in a staging folder."""

    def __init__(
        self, staging: Path, spool: IO[bytes], most_bytes: int, metadata: Mapping[str, str], *, is_durable: bool
    ) -> None:
        self._staging, self._spool, self._writer = staging, spool, TensorWriter()
        self._most_bytes, self._metadata, self._is_durable = most_bytes, metadata, is_durable
        self._spooled: dict[str, Entry] = {}
        self._shard_of: dict[str, int] = {}
        self.files: list[Path] = []
        self._total_bytes = 0

    def add(self, name: str, tensor: TensorBase) -> None:
        if name in self._shard_of:
            raise refusal(ValueError, f"the name {name!r} appears twice")
        if self._spooled and self._spool.tell() + tensor.nbytes > self._most_bytes:
            self.close_shard()
        self._shard_of[name], self._spooled[name] = len(self.files), entry_for(tensor, self._spool.tell())
        self._total_bytes += tensor.nbytes
        self._writer.write(self._spool, tensor)

    def stage_index(self, names: Sequence[str]) -> Path:
        shard_of = {tensor: names[number] for tensor, number in self._shard_of.items()}
        return self._write_file(f"{names[0]}.json", encode_index(shard_of, self._total_bytes), ())

    def close_shard(self) -> None:
        entries, self._spooled = in_file_order(self._spooled), {}
        header = encode_header(entries, self._metadata)
        self.files.append(self._write_file(str(len(self.files)), header, entries.values()))
        self._spool.seek(0)

    def _write_file(self, name: str, head: bytes, spooled: Iterable[Entry]) -> Path:
        with (path := self._staging / name).open("xb") as file:
            file.write(head)
            for entry in spooled:
                self._spool.seek(entry.start)
                for start in range(entry.start, entry.end, _COPY_BYTES):
                    file.write(self._spool.read(min(_COPY_BYTES, entry.end - start)))
            if self._is_durable:
                make_durable(file)
        return path
