"""PyTorch's zip container: one folder that holds `data.pkl`, and a record `data/<key>` for each storage."""

import struct
import zipfile
import zlib
from collections.abc import Mapping
from typing import IO, cast

from ...base import TensorBase
from ...storage import UntypedStorage
from ..limits import MAX_EXPANSION, MAX_HEADER_BYTES, allowance
from ..reading import read_exactly
from ..signatures import ZIP_MAGIC
from ..source import Source
from ..streaming import TensorWriter

_LOCAL_HEADER = struct.Struct("<4s22xHH")  # the magic, then the lengths of the name and of the extra field
_EXTRA_HEADER = struct.Struct("<2sH")
_ZIP64_EXTRA_BYTES = 20
_ALIGNMENT = 64
_ENCRYPTED = 1
_ZIP_FAULTS = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError


class ArchiveReader:
    """The pickle and the storages of a checkpoint."""

    def __init__(self, source: Source) -> None:
        self._source, self._start, self._end = source, source.start, source.end
        try:
            self._zip = zipfile.ZipFile(source.file)
        except _ZIP_FAULTS as error:
            raise self._refusal(f"it is truncated or damaged, with no sound zip directory ({error})") from None
        self._records = self._read_directory()
        if "constants.pkl" in self._records:
            raise self._refusal("it is a TorchScript program; save the model's state_dict instead")
        if "byteorder" in self._records and (order := self._read("byteorder")) != b"little":
            raise self._refusal(f"its byte order must be little-endian, got {order[:20]!r}")
        self.pickled = self._read("data.pkl")

    def _read(self, name: str) -> bytes:
        """A record that describes the checkpoint."""
        record = self._record(name)
        if record.file_size > MAX_HEADER_BYTES:
            raise self._refusal(f"{name} takes {record.file_size} bytes, and the limit is {MAX_HEADER_BYTES}")
        return self._checked(record)._bytes().tobytes()

    def storage(self, key: str, nbytes: int) -> UntypedStorage:
        record = self._record(f"data/{key}")
        if record.file_size != nbytes:
            raise self._refusal(f"storage {key!r:.80} needs {nbytes} bytes, and its record has {record.file_size}")
        return self._contents(record) if self._source.is_mapped else self._checked(record)

    def _checked(self, record: zipfile.ZipInfo) -> UntypedStorage:
        """PyTorch can be told to compute no CRC, and then stores 0."""
        contents = self._contents(record)
        if record.CRC and zlib.crc32(contents._bytes().data) != record.CRC:
            raise self._refusal(f"it is damaged: {record.filename!r:.80} fails its checksum")
        return contents

    def _read_directory(self) -> dict[str, zipfile.ZipInfo]:
        listed = self._zip.infolist()
        if min((record.header_offset for record in listed), default=None) != self._start:
            raise self._refusal("it is damaged, or more follows it: the zip directory does not list the first record")
        # Records can also expand by overlapping, so this counts the uncompressed ones too.
        if (total := sum(record.file_size for record in listed)) > allowance(self._end - self._start):
            raise self._refusal(f"it would expand to {total} bytes, and the limit is {MAX_EXPANSION} times its size")
        records = {record.filename.partition("/")[2]: record for record in listed}
        if "data.pkl" not in records:
            raise self._refusal("it is a zip archive without a data.pkl")
        if len(records) != len(listed):
            raise self._refusal("two of its records have one name")
        return records

    def _record(self, name: str) -> zipfile.ZipInfo:
        if (record := self._records.get(name)) is None:
            raise self._refusal(f"it lacks the record {name!r:.80}")
        if record.flag_bits & _ENCRYPTED or record.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._refusal(f"{name!r:.80} is encrypted, or compressed by another method than deflate")
        return record

    def _contents(self, record: zipfile.ZipInfo) -> UntypedStorage:
        try:
            start = self._locate(record)
            if record.compress_type == zipfile.ZIP_DEFLATED:
                with self._zip.open(record) as inflated:
                    return read_exactly(inflated, record.file_size)
            # Not through zipfile, which copies twice and insists on a CRC.
            return self._source.storage(start, record.file_size)
        except _ZIP_FAULTS as error:
            raise self._refusal(f"it is truncated or damaged at {record.filename!r:.80}: {error}") from None

    def _locate(self, record: zipfile.ZipInfo) -> int:
        """Where a record's data starts. Only its local header tells, since the padding is there."""
        header = self._source.read(min(record.header_offset, self._end), _LOCAL_HEADER.size)
        if len(header) < _LOCAL_HEADER.size:
            raise EOFError("the record starts past the end of the file")
        magic, name_length, extra_length = _LOCAL_HEADER.unpack(header)
        if magic != ZIP_MAGIC:
            raise zipfile.BadZipFile("the record is not where the directory says")
        if record.compress_type == zipfile.ZIP_STORED and record.compress_size != record.file_size:
            raise zipfile.BadZipFile("the record's two sizes differ")
        start: int = record.header_offset + _LOCAL_HEADER.size + name_length + extra_length
        if start + record.compress_size > self._end:
            raise EOFError("the record ends past the end of the file")
        return start

    def _refusal(self, reason: str) -> RuntimeError:
        return self._source.refusal("a PyTorch checkpoint", reason)


class _Stream:
    """A file that can only be appended to. So zipfile never seeks, and counts offsets from the archive's start."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def write(self, data: bytes) -> int:
        unwritten = memoryview(data)
        while unwritten:  # an unbuffered file may take only a part; a home-made one may not say
            count: int | None = self._file.write(unwritten)
            unwritten = unwritten[len(unwritten) if count is None else count :]
        self._position += len(data)
        return len(data)

    def tell(self) -> int:
        return self._position

    def flush(self) -> None:
        if hasattr(self._file, "flush"):
            self._file.flush()


def write_archive(file: IO[bytes], pickled: bytes, storages: Mapping[str, TensorBase]) -> None:
    """Write a checkpoint in which each storage holds a tensor's elements in row-major order."""
    stream, writer = _Stream(file), TensorWriter()
    with zipfile.ZipFile(cast(IO[bytes], stream), "w") as archive:

        def open_record(name: str, nbytes: int) -> IO[bytes]:
            record, is_large = zipfile.ZipInfo(f"archive/{name}"), nbytes > 1 << 30
            header_bytes = _LOCAL_HEADER.size + len(record.filename) + _EXTRA_HEADER.size
            padding = -(stream.tell() + header_bytes + is_large * _ZIP64_EXTRA_BYTES) % _ALIGNMENT
            record.extra = _EXTRA_HEADER.pack(b"FB", padding) + bytes(padding)  # the field that PyTorch pads with
            return archive.open(record, "w", force_zip64=is_large)

        for name, data in {"data.pkl": pickled, "byteorder": b"little", "version": b"3\n"}.items():
            with open_record(name, len(data)) as contents:
                contents.write(data)
        for key, tensor in storages.items():
            with open_record(f"data/{key}", tensor.nbytes) as contents:
                writer.write(contents, tensor)
