"""Map a file to read it, and replace one without ever leaving it half written."""

import contextlib
import errno
import mmap
import os
import platform
import stat
import sys
from collections.abc import Iterator
from typing import IO

FilePath = str | os.PathLike[str]

# Without this flag Linux refuses a private map larger than its memory. Python names it from 3.13 on.
_IS_COMMON_LINUX = sys.platform == "linux" and platform.machine() in ("x86_64", "aarch64")
_NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000 if _IS_COMMON_LINUX else 0)


def map_privately(file: IO[bytes]) -> memoryview:
    """A whole file, copy-on-write. The map outlives `file`, and ends with the last view of it."""
    if sys.platform == "win32":
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    return memoryview(mmap.mmap(file.fileno(), 0, flags=mmap.MAP_PRIVATE | _NO_RESERVE))


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` if the block ends well. Maps of the old file stay valid."""
    old = os.stat(path) if os.path.exists(path) else None
    if old and not stat.S_ISREG(old.st_mode):  # a rename would destroy a pipe or a device
        with open(path, "wb") as file:
            yield file
        return
    if old and not os.access(path, os.W_OK):  # a rename would not ask
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    temporary = os.path.join(folder, f".{name[:48]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if old:
                os.chmod(temporary, stat.S_IMODE(old.st_mode))
            yield file
            if old:  # only then is there something for a power cut to lose
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.filename == temporary:
            error.filename = os.fspath(path)
        raise
