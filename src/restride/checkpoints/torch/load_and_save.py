"""PyTorch's checkpoints (`.pt`, `.pth`, `.bin`), without PyTorch."""

import os
import pickle
from collections.abc import Mapping
from contextlib import nullcontext
from typing import IO, Any

from ...errors import refusal
from ...scope import check_placement
from ..files import FilePath, replacing
from .archive import ArchiveReader, write_archive
from .reader import Rebuilder
from .writer import pickle_checkpoint


def load(
    f: FilePath | IO[bytes],
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str = "utf-8",
) -> Any:
    """Read what `torch.save` or `save` wrote, from a path or a binary file, onto the CPU.

    It rebuilds only tensors and plain Python data, and never runs code from the file, whatever `weights_only` says.
    With `mmap`, the file is mapped copy-on-write and no data is read until it is used; truncating the file while one
    of its tensors lives then kills the process. `encoding` concerns Python 2's strings, which this format never has.
    """
    _check_pickle_module(pickle_module)
    if not (callable(map_location) or isinstance(map_location, Mapping)):
        check_placement(map_location)
    if not isinstance(f, str | os.PathLike):
        _check_file(f, "read", "seek", "tell")
        if mmap:
            raise refusal(ValueError, f"mmap=True needs a path, got {type(f).__name__}")
    with open(f, "rb") if isinstance(f, str | os.PathLike) else nullcontext(f) as file:
        return Rebuilder(ArchiveReader(file, mapped=bool(mmap)), map_location).load()


def save(
    obj: object,
    f: FilePath | IO[bytes],
    pickle_module: Any = pickle,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Write `obj` for `torch.load` or `load`, to a path or a binary file. A failure leaves a path's old file whole.

    As in PyTorch, a view is saved with its whole storage, and views that share one still do after loading.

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
    with replacing(f) if isinstance(f, str | os.PathLike) else nullcontext(f) as file:
        write_archive(file, pickled, storages)


def _check_pickle_module(module: object) -> None:
    if module is not None and module is not pickle:
        raise refusal(RuntimeError, f"pickle_module must be Python's own pickle, got {module!r}")


def _check_file(file: object, *methods: str) -> None:
    if not all(hasattr(file, method) for method in methods):
        raise refusal(
            AttributeError, f"expected a path or a binary file with {', '.join(methods)}; got {type(file).__name__}"
        )
