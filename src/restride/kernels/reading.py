"""Read pieces of a file into memory, on systems that have `pread`."""

from typing import NamedTuple

from numba import types

from .addresses import reader, set_entry
from .jit import kernel


class Request(NamedTuple):
    """The arguments of one `pread`."""

    descriptor: int
    target: int
    nbytes: int
    position: int


_read_request = reader(Request)
_pread = types.ExternalFunction("pread", types.int64(types.int32, types.int64, types.int64, types.int64))


@kernel(nogil=True)
def read_pieces(requests: int, shortfall: int, _scratch: int, first: int, last: int) -> None:
    """Any failure sets the word at `shortfall`."""
    for number in range(first, last):
        request = _read_request(requests, number)
        if _pread(request.descriptor, request.target, request.nbytes, request.position) != request.nbytes:
            set_entry(shortfall, 0, 1)
