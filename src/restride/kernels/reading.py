"""Read pieces of a file into memory, on systems that have `pread`."""

from typing import NamedTuple

from .flow import loop, when
from .native import emitted
from .simd import Integer


class Read(NamedTuple):
    """The arguments of one `pread`."""

    descriptor: int
    target: int
    nbytes: int
    position: int


@emitted
def piece_reader(*, requests: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer) -> None:
    """Any failure sets the word whose address is in the frame."""
    for number in loop(last, start=first):
        request = requests.record(Read, number)
        with when(requests.call_library("pread", *request).differs(request.nbytes)):
            frame.entry(0).set_entry(0, 1)
