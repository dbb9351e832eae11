"""Replace a file without ever leaving it half written."""

import contextlib
import errno
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl

FilePath = str | os.PathLike[str]

STAGING_FOLDERS = ".model.*.staging"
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


def make_names_durable(folder: FilePath) -> None:
    """So that a power cut keeps the renames so far, if it keeps later ones. Not every system can be asked."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def duplicate(source: FilePath, target: FilePath) -> None:
    """Give a file a second name, or where there are no links, as on FAT, a copy."""
    try:
        # Python follows a link in /proc only if it is given a descriptor, which an absolute path leaves unused.
        os.link(os.path.abspath(source), target, src_dir_fd=0 if sys.platform == "linux" else None)
    except OSError:
        with open(source, "rb") as original, open(target, "xb") as copy:
            inherit_access(target, os.stat(source))
            shutil.copyfileobj(original, copy)
            make_durable(copy)


@contextlib.contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """A folder that only this user can enter, for files that will be moved to `parent`. Savers take turns."""
    with _turn_at(parent) as is_alone:
        if is_alone:  # so any other was left by a process that was killed
            for abandoned in parent.glob(STAGING_FOLDERS):
                shutil.rmtree(abandoned, ignore_errors=True)
        # Not `tempfile`'s mode, 0o700: for that one Windows gives the files owner-only rights, which a move keeps.
        (folder := parent / STAGING_FOLDERS.replace("*", os.urandom(6).hex())).mkdir(0o740)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _turn_at(folder: Path) -> Iterator[bool]:
    """Wait for a folder's lock, and tell whether the system has one."""
    with contextlib.ExitStack() as cleanup:
        is_locked = False
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                cleanup.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                cleanup.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a child forked meanwhile would keep it
                is_locked = True
        yield is_locked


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
        with _creating(temporary) as (file, present_path):
            if old:
                inherit_access(present_path, old)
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
def _creating(path: str) -> Iterator[tuple[IO[bytes], str]]:
    """A new file, and a path to it. On Linux it has no name until it is complete, so that a kill leaves nothing."""
    descriptor = None
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with contextlib.suppress(OSError):  # not every file system can
            descriptor = os.open(os.path.dirname(path), os.O_TMPFILE | os.O_WRONLY, 0o666)
    if descriptor is None:
        with open(path, "xb") as file:
            yield file, path
        return
    with open(descriptor, "wb") as file:
        yield file, (nameless := f"/proc/self/fd/{descriptor}")
        file.flush()
        duplicate(nameless, path)


@contextlib.contextmanager
def _overwriting(path: FilePath) -> Iterator[IO[bytes]]:
    """The old contents stay until the new are complete, since what is being saved may be mapped from them."""
    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        with open(path, "wb") as file:
            shutil.copyfileobj(spool, file)
