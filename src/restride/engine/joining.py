"""Joins: of many small or narrow pieces in one call, and of a few large ones that wait."""

from collections.abc import Sequence

from ..base import T, TensorBase, assemble, derive
from ..dtypes import dtype
from ..kernels.concatenate import Joined, concatenator
from ..layout import Layout, dense, strided
from ..scope import CPU
from .cuda.driver import gpus
from .deferral import Call, may_change, new_storage
from .launching import Word, launch
from .mapping import copier, copy
from .planning.plan import Launch, Plan, Tables
from .planning.tiles import SMALLEST_TILE

MOST_WAITING_PIECES = 8  # each is a phase of whatever reads the join


def joined_later(cls: type[T], layout: Layout, dtype: dtype, axis: int, pieces: Sequence[TensorBase]) -> T | None:
    """Pieces of the layout's rank, side by side along an axis, if that can wait."""
    if len(pieces) > MOST_WAITING_PIECES or any(map(may_change, pieces)):
        return None
    calls, offset = [], 0
    for piece in pieces:
        box = strided(piece._layout.shape, layout.strides)
        calls.append(Call(copier(box, dtype, piece._layout, piece._dtype), [piece], offset))
        offset += box.shape[axis] * box.strides[axis] * dtype.itemsize
    return assemble(cls, new_storage(calls, layout.numel * dtype.itemsize, dtype), layout, 0, dtype)


class Join:
    """Lays pieces of these `layouts` side by side. All are contiguous, of one dtype, and read as `rows` rows."""

    __slots__ = ("_itemsize", "_nbytes", "_plan", "_rows")

    def __init__(self, layouts: Sequence[Layout], itemsize: int, rows: int) -> None:
        """They have some elements."""
        counts = [layout.numel for layout in layouts]
        self._itemsize, self._nbytes, self._rows = itemsize, sum(counts) * itemsize, rows
        tables, rows_at_once = Tables(), -(-SMALLEST_TILE * rows // self._nbytes)
        program = tables.keep([*Joined(rows, rows_at_once, self._nbytes // rows, itemsize, len(counts)), *counts])
        only = Launch(tables.keep_kernel(concatenator()), program, -(-rows // rows_at_once), 2 * self._nbytes)
        self._plan = Plan(f"{1 + len(counts)}n", tables, [only])

    def write(self, target: TensorBase, pieces: Sequence[TensorBase]) -> None:
        """The target is contiguous, and overlaps no piece."""
        if gpus and target._storage.device is not CPU:
            self._write_by_copies(target, pieces)
            return
        words: list[Word] = [target._storage._address + target._offset * self._itemsize]
        for piece in pieces:
            words.append(piece._storage._address + piece._offset * self._itemsize if piece._layout.numel else 0)
        launch(self._plan, words, self._nbytes, True)

    def _write_by_copies(self, target: TensorBase, pieces: Sequence[TensorBase]) -> None:
        start, pitch = 0, target._layout.numel // self._rows
        for piece in pieces:
            shape = self._rows, piece._layout.numel // self._rows
            copy(derive(target, strided(shape, (pitch, 1)), start), derive(piece, dense(shape)))
            start += shape[1]
