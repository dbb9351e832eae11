"""Many small or narrow pieces, joined in one call."""

from array import array
from collections.abc import Sequence
from time import perf_counter

from ..base import TensorBase, address
from ..kernels.concatenate import Rows, concatenate
from ..tracing import report
from . import threads
from .planning.tiles import SMALLEST_TILE

_ROWS_BYTES = 8 * len(Rows._fields)


def join(target: TensorBase, rows: int, pieces: Sequence[TensorBase]) -> None:
    """Lay pieces side by side in a new tensor. All are contiguous, of one dtype, and read as `rows` rows."""
    itemsize = target._dtype.itemsize
    if not (nbytes := target._layout.numel * itemsize):
        return
    rows_at_once = -(-SMALLEST_TILE // (nbytes // rows))
    words = [*Rows(address(target), rows, rows_at_once, nbytes // rows, len(pieces))]
    for piece in pieces:
        width = piece._layout.numel * itemsize // rows
        words += address(piece) if width else 0, width
    table = array("q", words)
    start = table.buffer_info()[0]
    concatenate.compiled()  # compiling is no part of the copy's time
    began = perf_counter()
    threads.run(concatenate, start, start + _ROWS_BYTES, -(-rows // rows_at_once), 2 * nbytes, 0)
    report(nbytes, began)
