"""Compiled kernels on disk: one checksummed file each, and any fault is a miss.

Numba's own cache misses edits to callees, never hits for closures and never heals a damaged file.
"""

import contextlib
import hashlib
import os
import pickle
import re
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np

KEPT_GENERATIONS = 8
_HARMLESS_SETTINGS = re.compile("CACHE|THREAD|CUDA|DUMP|WARNINGS|COLOR")
_DIGEST_SIZE = hashlib.sha256().digest_size


def attach(dispatcher: Any, name: str) -> None:
    """Make `dispatcher` load and save its code under `name`, if this Numba's private cache API allows."""
    with contextlib.suppress(ImportError, AttributeError, TypeError):
        from numba.core.caching import NullCache

        class KernelCache(NullCache):  # type: ignore[misc]
            def load_overload(self, _signature: Any, context: Any) -> Any:
                with contextlib.suppress(Exception):
                    return _load(name, context)
                return None

            def save_overload(self, _signature: Any, compiled: Any) -> None:
                with contextlib.suppress(Exception):
                    write(compiled.codegen, name, numba.core.serialize.dumps(compiled._reduce()))

        dispatcher._cache = KernelCache()


def _load(name: str, context: Any) -> Any:
    if (payload := read(context.codegen(), name)) is None:
        return None
    # Numba would load all its registries here, which doubles start-up. Compiled code needs only the runtime.
    numba.core.runtime.rtsys.initialize(context)
    return numba.core.compiler.CompileResult._rebuild(context, *pickle.loads(payload))


def read(codegen: Any, name: str) -> bytes | None:
    """What `write` stored under this name, if it is still there and whole."""
    with contextlib.suppress(OSError):
        path = _generation(codegen) / name
        stored = path.read_bytes()
        if stored[:_DIGEST_SIZE] == _checksum(path, stored[_DIGEST_SIZE:]):
            return stored[_DIGEST_SIZE:]
    return None


def write(codegen: Any, name: str, payload: bytes) -> None:
    """Store machine code, if the folder allows."""
    with contextlib.suppress(OSError):
        folder = _generation(codegen)
        if not folder.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _prune(folder.parent)
        # A process that races with this one sees the whole file or none.
        with tempfile.TemporaryDirectory(dir=folder) as drafts:
            draft = Path(drafts, name)
            draft.write_bytes(_checksum(folder / name, payload) + payload)
            draft.replace(folder / name)


def _checksum(path: Path, payload: bytes) -> bytes:
    """Covers the file's place too, so that a sound file of another kernel or CPU is a miss."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + payload).digest()


@cache
def _generation(codegen: Any) -> Path:
    """The folder for these kernel sources, this CPU, these library versions and these settings of Numba."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    if not sources:
        raise FileNotFoundError("the kernel sources are not on disk, so edits to them could not be seen")
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    key = sources, versions, codegen.magic_tuple(), _settings()
    folder = _root() / hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    with contextlib.suppress(OSError):
        os.utime(folder)  # marks it as in use, for _prune
    return folder


def _settings() -> list[tuple[str, object]]:
    """All but those known to leave the code alone, so that a setting of a later Numba counts too."""
    settings = sorted(vars(numba.config).items())
    return [(name, value) for name, value in settings if name.isupper() and not _HARMLESS_SETTINGS.search(name)]


def _root() -> Path:
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR, "restride")
    from numba.misc.appdirs import user_cache_dir

    return Path(user_cache_dir("restride", appauthor=False))


def _prune(root: Path) -> None:
    generations = [path for path in root.iterdir() if re.fullmatch("[0-9a-f]{32}", path.name)]
    for stale in sorted(generations, key=os.path.getmtime)[:-KEPT_GENERATIONS]:
        shutil.rmtree(stale, ignore_errors=True)
