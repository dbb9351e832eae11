"""`load`, which opens any checkpoint by its content, and `save`, which writes PyTorch's zip format."""

import os
import pickle
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import IO, Any, Protocol, cast

from ..scope import DeviceLike, check_placement
from ..storage import UntypedStorage
from ..support.errors import refusal
from .files import FilePath, replacing
from .model_folders import Index, find_weights
from .safetensors.reader import read_tensors
from .signatures import FileKind, identify, kind_of
from .source import Source
from .torch.archive import ArchiveReader, write_archive
from .torch.legacy import LegacyReader
from .torch.reader import Rebuilder
from .torch.writer import pickle_checkpoint

MapLocation = DeviceLike | Mapping[str, DeviceLike] | Callable[[UntypedStorage, str], UntypedStorage | None]


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, whence: int = ..., /) -> object: ...
    def tell(self) -> int: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


def load(
    f: FilePath | Readable,
    map_location: MapLocation | None = None,
    pickle_module: ModuleType | None = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str = "utf-8",
) -> Any:
    """Read a checkpoint onto the CPU: either PyTorch format, safetensors, an index of shards, or a model's folder.

    It rebuilds tensors, NumPy arrays and plain Python data, and never runs code from the file. Any other object is an
    error, or with `weights_only=False` a `Placeholder`. With `mmap`, files are mapped copy-on-write and no data is
    read until it is used; truncating a file while one of its tensors lives then kills the process. `encoding` is that
    of Python 2's strings, or `"bytes"`.
    """
    _check_pickle_module(pickle_module)
    if not (callable(map_location) or isinstance(map_location, Mapping)):
        check_placement(map_location)
    loader = _Loader(map_location, weights_only is not None and not weights_only, bool(mmap), encoding)
    if isinstance(f, str | os.PathLike):
        return loader.load_path(find_weights(f) if os.path.isdir(f) else f, may_be_index=True)
    _check_file(f, "read", "seek", "tell")
    if mmap:
        raise refusal(ValueError, f"mmap=True needs a path, got {type(f).__name__}")
    return loader.load_source(Source(cast(IO[bytes], f)))


def load_each_file(path: FilePath, *, mapped: bool) -> Iterator[tuple[Path, Any]]:
    """Each file that `load` would read, with what it gives. An index gives no tensors."""
    path, loader = find_weights(path) if os.path.isdir(path) else path, _Loader(None, False, mapped, "utf-8")
    with (source := Source.open(path, mapped=False)).file:
        if kind_of(source.signature) is FileKind.INDEX:
            index = Index(source, path)
            yield Path(path), {}
            yield from index.load_each(loader.load_path)
            return
    yield Path(path), loader.load_path(path)


@dataclass(frozen=True)
class _Loader:
    map_location: Any
    allows_placeholders: bool
    mapped: bool
    encoding: str

    def load_path(self, path: FilePath, *, may_be_index: bool = False) -> Any:
        source = Source.open(path, mapped=self.mapped)
        with source.file:
            if may_be_index and kind_of(source.signature) is FileKind.INDEX:
                return Index(source, path).load(self.load_path)
            return self.load_source(source)

    def load_source(self, source: Source) -> Any:
        match kind_of(source.signature):
            case FileKind.SAFETENSORS:
                return read_tensors(source, place=lambda storage: self._place(storage, "cpu"))
            case FileKind.ARCHIVE:
                return self._rebuild(ArchiveReader(source))
            case FileKind.LEGACY:
                loaded = self._rebuild(stream := LegacyReader(source))
                source.file.seek(stream.end)  # another checkpoint may follow
                return loaded
        raise source.refusal("a checkpoint", identify(source.signature))

    def _rebuild(self, container: ArchiveReader | LegacyReader) -> Any:
        rebuilder = Rebuilder(lambda key, nbytes, location: self._place(container.storage(key, nbytes), location))
        return rebuilder.load(container.pickled, allows_placeholders=self.allows_placeholders, encoding=self.encoding)

    def _place(self, storage: UntypedStorage, location: str) -> UntypedStorage:
        if isinstance(self.map_location, Mapping):
            check_placement(self.map_location.get(location))
        elif callable(self.map_location) and (placed := self.map_location(storage, location)) is not None:
            if not isinstance(placed, UntypedStorage):
                raise refusal(RuntimeError, f"map_location must return a storage or None, got {type(placed).__name__}")
            return placed
        return storage


def save(
    obj: object,
    f: FilePath | Writable,
    pickle_module: ModuleType = pickle,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Write `obj` for `torch.load` or `load`, to a path or a binary file. A failure leaves a path's old file whole.

    As in PyTorch, a view is saved with its whole storage, and views that share one still do after loading. Any
    object that pickles is written, unless it passes one of the limits of `load`.

    >>> import io, restride
    >>> restride.save({"step": 7, "weight": restride.tensor([[1, 2], [3, 4]]).T}, file := io.BytesIO())
    >>> restride.load(io.BytesIO(file.getvalue()))["weight"].tolist()
    [[1, 3], [2, 4]]
    """
    _check_pickle_module(pickle_module)
    if not _use_new_zipfile_serialization:
        raise refusal(RuntimeError, "restride writes PyTorch's zip format only, not the legacy one")
    if pickle_protocol in (0, 1):
        raise refusal(ValueError, f"pickle_protocol must be at least 2, got {pickle_protocol}")
    if not isinstance(f, str | os.PathLike):
        _check_file(f, "write")
    pickled, storages = pickle_checkpoint(obj, pickle_protocol)
    with replacing(f) if isinstance(f, str | os.PathLike) else nullcontext(cast(IO[bytes], f)) as file:
        write_archive(file, pickled, storages)


def _check_pickle_module(module: object) -> None:
    if module is not None and module is not pickle:
        raise refusal(RuntimeError, f"pickle_module must be Python's own pickle, got {module!r}")


def _check_file(file: object, *methods: str) -> None:
    if not all(hasattr(file, method) for method in methods):
        raise refusal(
            AttributeError, f"expected a path or a binary file with {', '.join(methods)}; got {type(file).__name__}"
        )
