"""Replace a file without ever leaving it half written."""

import contextlib
import errno
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import IO

FilePath = str | os.PathLike[str]

_DESCRIPTOR_FOLDER = re.compile(r"/dev/fd|/proc/.+/fd")


def replacing(path: FilePath) -> AbstractContextManager[IO[bytes]]:
    """A file whose contents `path` gets if the block ends well."""
    if not os.path.exists(path):
        return _renaming(path, None)
    old = os.stat(path)
    if not stat.S_ISREG(old.st_mode):  # a rename would destroy a pipe or a device
        return open(path, "wb")
    check_replaceable(path)
    if _names_a_descriptor(os.fspath(path)):  # which would keep the old file after a rename
        return _overwriting(path) if old.st_size else open(path, "wb")
    return _renaming(path, old)


def check_replaceable(path: FilePath) -> None:
    """Refuse what `open` would. A rename does not ask whether a file may be written."""
    if os.path.isdir(path) or not os.access(path, os.W_OK):
        code = errno.EISDIR if os.path.isdir(path) else errno.EACCES
        raise OSError(code, os.strerror(code), os.fspath(path))


def inherit_access(path: FilePath, old: os.stat_result) -> None:
    """Give a new file the group, the owner and the permissions of an old one, as far as this user may."""
    if hasattr(os, "chown"):
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):
            with contextlib.suppress(OSError):
                os.chown(path, owner, group)
    os.chmod(path, stat.S_IMODE(old.st_mode))  # last, since a new owner clears the set-ID bits


def make_durable(file: IO[bytes]) -> None:
    """Worth its time only where there is an old file for a power cut to lose."""
    file.flush()
    os.fsync(file.fileno())


def _names_a_descriptor(path: str) -> bool:
    """Such as `/dev/fd/3`, or a link that leads there, as `/dev/stdout` does."""
    folder = os.path.realpath(os.path.dirname(path))
    if _DESCRIPTOR_FOLDER.fullmatch(folder):
        return True
    return os.path.islink(path) and _names_a_descriptor(os.path.join(folder, os.readlink(path)))


@contextlib.contextmanager
def _renaming(path: FilePath, old: os.stat_result | None) -> Iterator[IO[bytes]]:
    """Maps of the old file stay valid."""
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    temporary = os.path.join(folder, f".{name[:48]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if old:
                inherit_access(temporary, old)
            yield file
            if old:
                make_durable(file)
        os.replace(temporary, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.filename == temporary:
            error.filename = os.fspath(path)
        raise


@contextlib.contextmanager
def _overwriting(path: FilePath) -> Iterator[IO[bytes]]:
    """The old contents stay until the new are complete, since what is being saved may be mapped from them."""
    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        with open(path, "wb") as file:
            shutil.copyfileobj(spool, file)
