"""Many small or narrow pieces, joined in one call."""

from collections.abc import Sequence
from time import perf_counter

from ..base import TensorBase, address, derive
from ..kernels.addresses import BYTES_HEADER, table_of
from ..kernels.concatenate import Rows, concatenate
from ..layout import dense, strided
from ..scope import CPU
from ..tracing import listeners, report
from . import threads
from .mapping import copy
from .planning.tiles import SMALLEST_TILE

_ROWS_BYTES = 8 * len(Rows._fields)


def join(target: TensorBase, rows: int, pieces: Sequence[TensorBase]) -> None:
    """Lay pieces side by side in a new tensor. All are contiguous, of one dtype, and read as `rows` rows."""
    itemsize = target._dtype.itemsize
    if not (nbytes := target._layout.numel * itemsize):
        return
    if target._storage.device is not CPU:
        _join_by_copies(target, rows, pieces)
        return
    rows_at_once = -(-SMALLEST_TILE * rows // nbytes)
    words = [address(target), rows, rows_at_once, nbytes // rows, len(pieces)]  # a `Rows`, and then each `Piece`
    layout, width = None, 0
    for piece in pieces:
        if piece._layout is not layout:
            width = (layout := piece._layout).numel * itemsize // rows
        words.append(piece._storage._address + piece._offset * itemsize if width else 0)
        words.append(width)
    table = table_of(words)
    if is_traced := listeners.get():
        concatenate.compiled()  # compiling is no part of the copy's time
    start, program = perf_counter(), id(table) + BYTES_HEADER
    threads.run(concatenate, program, program + _ROWS_BYTES, -(-rows // rows_at_once), 2 * nbytes, 0)
    if is_traced:
        report(nbytes, start)


def _join_by_copies(target: TensorBase, rows: int, pieces: Sequence[TensorBase]) -> None:
    start, pitch = 0, target._layout.numel // rows
    for piece in pieces:
        shape = rows, piece._layout.numel // rows
        copy(derive(target, strided(shape, (pitch, 1)), start), derive(piece, dense(shape)))
        start += shape[1]
