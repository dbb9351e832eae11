"""Read a part of a file into memory, on systems that have `pread`."""

from typing import NamedTuple

from numba import types

from .addresses import reader, set_entry
from .jit import kernel


class Request(NamedTuple):
    """Bytes from `position` in a file go to `target`."""

    descriptor: int
    position: int
    target: int


_read_request = reader(Request)
_pread = types.ExternalFunction("pread", types.int64(types.int32, types.int64, types.int64, types.int64))


@kernel(nogil=True)
def read_part(address: int, shortfall: int, _scratch: int, first: int, last: int) -> None:
    """Any failure sets the word at `shortfall`."""
    request = _read_request(address, 0)
    if _pread(request.descriptor, request.target + first, last - first, request.position + first) != last - first:
        set_entry(shortfall, 0, 1)
