"""Safetensors files, through functions shaped like those of `safetensors.torch`."""

import copy
import io
import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar, get_args, overload

from .checkpoints.files import FilePath, replacing
from .checkpoints.load_and_save import load_each_file
from .checkpoints.safetensors.header import Entry
from .checkpoints.safetensors.reader import SafetensorError, read_header, read_tensors
from .checkpoints.safetensors.shards import as_nbytes, write_shards
from .checkpoints.safetensors.writer import Contents, checked_metadata
from .checkpoints.source import Bookmark, Source
from .interop.numpy_views import Array
from .ops.indexing.advanced import Index
from .scope import DeviceLike, check_placement
from .support.errors import refusal
from .tensor_class import Tensor

__all__ = ["SafetensorError", "load", "load_file", "load_shards", "safe_open", "save", "save_file", "save_sharded"]

TensorFramework = Literal["pt", "torch", "pytorch"]
ArrayFramework = Literal["np", "numpy"]
Backend = Literal["pread", "mmap"]
Value = TypeVar("Value", bound=Tensor | Array)

_TENSOR_FRAMEWORKS, _ARRAY_FRAMEWORKS = get_args(TensorFramework), get_args(ArrayFramework)


class safe_open(Generic[Value]):
    """A safetensors file, which gives tensors, or arrays with `framework="np"`. They and its slices outlive `with`.

    A tensor is read when it is asked for, into memory of its own. With `backend="mmap"` it lies in a copy-on-write map
    instead, and truncating the file while it lives kills the process.
    """

    @overload
    def __init__(
        self: "safe_open[Tensor]",
        filename: FilePath,
        framework: TensorFramework = "pt",
        device: DeviceLike = "cpu",
        *,
        backend: Backend = "pread",
    ) -> None: ...
    @overload
    def __init__(
        self: "safe_open[Array]",
        filename: FilePath,
        framework: ArrayFramework,
        device: DeviceLike = "cpu",
        *,
        backend: Backend = "pread",
    ) -> None: ...
    def __init__(
        self, filename: FilePath, framework: str = "pt", device: DeviceLike = "cpu", *, backend: Backend = "pread"
    ) -> None:
        if framework not in (*_TENSOR_FRAMEWORKS, *_ARRAY_FRAMEWORKS):
            raise refusal(SafetensorError, f"the framework must be 'pt' or 'np', got {framework!r}")
        if backend not in ("mmap", "pread"):
            raise refusal(SafetensorError, f"the backend must be 'mmap' or 'pread', got {backend!r}")
        check_placement(device)
        self._gives_arrays, self._is_mapped = framework in _ARRAY_FRAMEWORKS, backend == "mmap"
        source = Source.open(filename, mapped=self._is_mapped)
        close_file = weakref.finalize(source, source.file.close)  # when this object and any read have let go
        try:
            self._name, (self._entries, self._metadata) = source.name, read_header(source)
        except BaseException:
            close_file()  # which the traceback would put off
            raise
        self._source: Source | Bookmark | None = source
        self._slices_source: Source | Bookmark | None = source if self._is_mapped else Bookmark(source, filename)
        if self._is_mapped:
            close_file()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._source = self._slices_source = None

    def keys(self) -> list[str]:
        """The names of the tensors, sorted."""
        return sorted(self._entries)

    def offset_keys(self) -> list[str]:
        """The names of the tensors, in the order of their data."""
        return list(self._entries)

    def metadata(self) -> dict[str, str] | None:
        """The text that was saved with the tensors, if any."""
        return None if self._metadata is None else dict(self._metadata)

    def get_tensor(self, name: str) -> Value:
        """A tensor of the file. If the file is mapped, two calls with one name share memory."""
        return self._in_framework(self._read(name, self._entry(name)))

    def get_tensors(self) -> dict[str, Value]:
        """Every tensor, in the order of their data."""
        return {name: self._in_framework(tensor) for name, tensor in self._read_all(self._entries).items()}

    def get_slice(self, name: str) -> "_Slice[Value]":
        """An object with `get_shape()` and `get_dtype()`, which gives a part of the tensor when indexed."""
        twin = copy.copy(self)  # closing this object leaves the copy open
        twin._source = self._slices_source
        return _Slice(twin, name)

    def _entry(self, name: str) -> Entry:
        if name not in self._entries:
            raise refusal(SafetensorError, f"{self._name} holds no tensor named {name!r}")
        return self._entries[name]

    def _read(self, name: str, entry: Entry) -> Tensor:
        return self._read_all({name: entry})[name]

    def _read_all(self, entries: Mapping[str, Entry]) -> dict[str, Tensor]:
        if self._source is None:
            raise refusal(SafetensorError, f"{self._name} is closed")
        if isinstance(self._source, Source):
            return read_tensors(self._source, entries)
        try:
            with self._source.follow() as source:
                return read_tensors(source, entries)
        except FileNotFoundError:
            raise refusal(SafetensorError, f"{self._name} has changed, moved or gone since it was opened") from None

    def _in_framework(self, tensor: Tensor) -> Value:
        return tensor.numpy() if self._gives_arrays else tensor  # type: ignore[return-value]


class _Slice(Generic[Value]):
    def __init__(self, file: safe_open[Value], name: str) -> None:
        self._file, self._name, self._entry = file, name, file._entry(name)

    def get_shape(self) -> list[int]:
        """The size of each axis."""
        return list(self._entry.shape)

    def get_dtype(self) -> str:
        """The file's name for the dtype, such as `"BF16"`."""
        return self._entry.code

    def __getitem__(self, index: Index) -> Value:
        if self._file._is_mapped:
            return self._file._in_framework(self._file._read(self._name, self._entry)[index])
        rows, index = _needed_rows(self._entry, index)
        part = self._file._read(self._name, rows)[index]
        return self._file._in_framework(part.clone() if part.nbytes < part._storage._nbytes else part)  # frees the rest


def _needed_rows(entry: Entry, index: Any) -> tuple[Entry, Any]:
    """The part of an entry that a leading slice or integer spans, and the index into that part."""
    first, *rest = index if isinstance(index, tuple) and index else (index,)
    if not entry.shape or (entry.code == "F4" and len(entry.shape) == 1):  # whose rows are half bytes
        return entry, index
    rows = range(entry.shape[0])
    if type(first) is int and -len(rows) <= first < len(rows):
        return entry.rows(rows[first], rows[first] + 1), (0, *rest)
    if isinstance(first, slice) and (first.step is None or first.step > 0) and (rows := rows[first]):
        return entry.rows(rows[0], rows[-1] + 1), (slice(None, None, rows.step), *rest)
    return entry, index


def load_file(filename: FilePath, device: DeviceLike = "cpu", *, backend: Backend = "pread") -> dict[str, Tensor]:
    """Every tensor of a file, read into memory of its own, or with `backend="mmap"` mapped copy-on-write."""
    with safe_open(filename, device=device, backend=backend) as file:
        return file.get_tensors()


def load(data: bytes | bytearray | memoryview) -> dict[str, Tensor]:
    """Every tensor in the bytes of a file, copied."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise refusal(TypeError, f"expected bytes, got {type(data).__name__}; load_file takes a path")
    return read_tensors(Source(io.BytesIO(data)))


def load_shards(path: FilePath, *, mmap: bool = False) -> Iterator[tuple[Path, dict[str, Tensor]]]:
    """What `restride.load(path)` gives, a file at a time: its path and its tensors. An index comes first, with none."""
    yield from load_each_file(path, mapped=mmap)


def save_file(
    tensors: Mapping[str, Tensor | Array], filename: FilePath, metadata: Mapping[str, str] | None = None
) -> None:
    """Write tensors or arrays of any layout, in row-major order. A failure leaves an older file of that name whole."""
    contents = Contents(tensors, metadata)
    with replacing(os.fspath(filename)) as file:
        contents.write(file)


def save(tensors: Mapping[str, Tensor | Array], metadata: Mapping[str, str] | None = None) -> bytes:
    """The bytes that `save_file` would write."""
    Contents(tensors, metadata).write(file := io.BytesIO())
    return file.getvalue()


def save_sharded(
    tensors: Mapping[str, Tensor | Array] | Iterable[tuple[str, Tensor | Array]],
    folder: FilePath,
    max_shard_size: int | str = "5GB",
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write a mapping, or a stream of `(name, tensor)` pairs, as Hugging Face's shards and index, one tensor at a time.

    A tensor is let go before the next is asked for. Wherever this stops, the folder holds its older model or the new
    one, whole. Each shard's metadata has `"format": "pt"` unless `metadata` says otherwise.
    """
    if isinstance(tensors, Tensor) or not isinstance(tensors, Iterable):
        raise refusal(ValueError, f"expected a dict of tensors or an iterator of pairs, got {type(tensors).__name__}")
    most_bytes, metadata = as_nbytes(max_shard_size), {"format": "pt"} | (checked_metadata(metadata) or {})
    pairs = ((name, tensors[name]) for name in list(tensors)) if isinstance(tensors, Mapping) else tensors
    write_shards(pairs, Path(folder), most_bytes, metadata)
