"""Compiled kernels on disk: one checksummed file each, and any fault is a miss.

A kernel is sought in the package's own folder, which only `restride.warm` fills, and then in the user's.
"""

import contextlib
import hashlib
import os
import re
import shutil
import stat
import sys
from functools import cache
from pathlib import Path

import llvmlite
import numba
import numpy as np
from numba.misc.appdirs import user_cache_dir

from .cpu import cpu_class

KEPT_GENERATIONS = 8
KEPT_FILES = 2048  # in each; most take under 8 KiB
WARMED = Path(__file__).with_name("warmed")
"""Whoever can write here can edit the package too, so it is trusted as the package is."""
WARMING = "RESTRIDE_WARMING"
"""The variable by which `restride.warm` tells its command to write there."""

_HARMLESS_SETTINGS = re.compile("CACHE|THREAD|CUDA|DUMP|WARNINGS|COLOR|^CPU_|AVX")  # the class covers the last two
_DIGEST_SIZE = hashlib.sha256().digest_size


def read(name: str) -> bytes | None:
    """What `write` stored under this name, if it is still there and whole, and no other user can have changed it."""
    with contextlib.suppress(OSError):
        if payload := _checked(name, (WARMED / _generation() / name).read_bytes()):
            return payload
    with contextlib.suppress(OSError):
        if _is_guarded((folder := _folder()).lstat()):
            with (folder / name).open("rb") as file:
                with contextlib.suppress(OSError):
                    os.utime(file.name)  # marks both as in use
                    os.utime(folder)
                return _checked(name, file.read()) if _is_guarded(os.fstat(file.fileno())) else None
    return None


def write(name: str, payload: bytes) -> None:
    """Store machine code, if the folder allows."""
    with contextlib.suppress(OSError):
        if not (folder := _folder()).exists():
            folder.mkdir(mode=0o755, parents=True, exist_ok=True)
            generations = [path for path in folder.parent.iterdir() if re.fullmatch("[0-9a-f]{32}", path.name)]
            for stale in sorted(generations, key=os.path.getmtime)[:-KEPT_GENERATIONS]:
                shutil.rmtree(stale, ignore_errors=True)
        if not _is_guarded(folder.lstat()):
            return
        if len(os.listdir(folder)) >= KEPT_FILES:
            for stale in sorted(folder.iterdir(), key=os.path.getmtime)[: -KEPT_FILES * 3 // 4]:
                stale.unlink(missing_ok=True)
        draft = folder / os.urandom(8).hex()  # a process that races with this one sees the whole file or none
        draft.touch(0o644, exist_ok=False)
        draft.write_bytes(_checksum(name, payload) + payload)
        draft.replace(folder / name)


def _is_guarded(status: os.stat_result) -> bool:
    """Whether only this user and root can write to it. Windows keeps that elsewhere, and guards a user's folders."""
    if sys.platform == "win32":
        return True
    is_open = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH) or stat.S_ISLNK(status.st_mode)
    return status.st_uid in (0, os.geteuid()) and not is_open


def _checked(name: str, stored: bytes) -> bytes | None:
    return stored[_DIGEST_SIZE:] if stored[:_DIGEST_SIZE] == _checksum(name, stored[_DIGEST_SIZE:]) else None


def _checksum(name: str, payload: bytes) -> bytes:
    """Covers the file's place too, so that a sound file of another kernel or CPU is a miss."""
    return hashlib.sha256(f"{_generation()}/{name}".encode() + payload).digest()


def _folder() -> Path:
    if WARMING in os.environ:
        return WARMED / _generation()
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR, "restride", _generation())
    if not (root := Path(user_cache_dir("restride", appauthor=False))).is_absolute():
        raise FileNotFoundError("this user has no home")
    return root / _generation()


@cache
def _generation() -> str:
    """A name for these kernel sources, this class of CPU, these library versions and these settings of Numba.

    Only settings that are known to leave the code alone are left out, so that one of a later Numba counts too.
    """
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    if not sources:
        raise FileNotFoundError("the kernel sources are not on disk, so edits to them could not be seen")
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    names = [name for name in sorted(vars(numba.config)) if name.isupper() and not _HARMLESS_SETTINGS.search(name)]
    key = sources, versions, cpu_class(), [(name, getattr(numba.config, name)) for name in names]
    return hashlib.sha256(repr(key).encode()).hexdigest()[:32]
