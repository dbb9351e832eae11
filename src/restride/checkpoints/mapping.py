"""Map a file copy-on-write, without keeping a descriptor."""

import ctypes
import mmap
import os
import platform
import sys
import weakref
from functools import cache
from typing import IO

from ..storage import UntypedStorage, over_address, over_buffer

# Without this flag Linux refuses a private map larger than its memory. Python names it from 3.13 on.
_IS_COMMON_LINUX = sys.platform == "linux" and platform.machine() in ("x86_64", "aarch64")
_NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000 if _IS_COMMON_LINUX else 0)
_FAILED = ctypes.c_void_p(-1).value


def map_privately(file: IO[bytes], nbytes: int) -> UntypedStorage:
    """The start of a file. The map outlives `file`, and ends with the last view of it."""
    if sys.platform == "win32":
        return over_buffer(mmap.mmap(file.fileno(), nbytes, access=mmap.ACCESS_COPY))
    region = _Region(file, nbytes)
    return over_address(region, region.address, nbytes, writable=True)


class _Region:
    """Before Python 3.13 an `mmap` holds a descriptor for life, and a process may have as few as 256."""

    def __init__(self, file: IO[bytes], nbytes: int) -> None:
        protection, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | _NO_RESERVE
        self.address: int = _libc().mmap(None, nbytes, protection, flags, file.fileno(), 0)
        if self.address == _FAILED:
            raise OSError(code := ctypes.get_errno(), os.strerror(code), file.name)
        # Not at exit, when other handlers and threads may still use tensors.
        weakref.finalize(self, _libc().munmap, self.address, nbytes).atexit = False


@cache
def _libc() -> ctypes.CDLL:
    libc = ctypes.CDLL(None, use_errno=True)
    libc.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long
    libc.mmap.restype = ctypes.c_void_p
    libc.munmap.argtypes = ctypes.c_void_p, ctypes.c_size_t
    return libc
