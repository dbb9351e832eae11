"""Write the elements of any view in row-major order, through a bounded scratch."""

from collections.abc import Iterator
from typing import IO

from .. import engine
from ..base import TensorBase, checked_tensor
from ..layout import dense
from ..ops.views.slices import narrow, rows
from ..storage import allocate

SCRATCH_BYTES = 16 << 20


class TensorWriter:
    """One scratch for all the tensors of a file. Contiguous ones go straight from their own memory."""

    def __init__(self) -> None:
        self._scratch = allocate(SCRATCH_BYTES)

    def write(self, file: IO[bytes], tensor: TensorBase) -> None:
        for piece in map(engine.fetched, _pieces(tensor)):
            packed = piece if piece.is_contiguous() else self._pack(piece)
            start = packed._offset * packed.itemsize
            file.write(packed._storage._bytes()[start : start + packed.nbytes].data)

    def _pack(self, piece: TensorBase) -> TensorBase:
        packed = checked_tensor(TensorBase, self._scratch, dense(piece._layout.shape), 0, piece._dtype)
        engine.copy(packed, piece)
        return packed


def _pieces(tensor: TensorBase) -> Iterator[TensorBase]:
    """Consecutive views that cover `tensor`, none empty and each small enough for the scratch."""
    if tensor.nbytes <= SCRATCH_BYTES:
        if tensor.nbytes:
            yield tensor
    elif rows_at_once := SCRATCH_BYTES // (tensor.nbytes // len(tensor)):
        for start in range(0, len(tensor), rows_at_once):
            yield narrow(tensor, 0, start, min(rows_at_once, len(tensor) - start))
    else:
        for row in rows(tensor):
            yield from _pieces(row)
