"""Many small or narrow pieces, joined in one call."""

from collections.abc import Sequence

from ..base import TensorBase, derive
from ..kernels.concatenate import Joined, concatenator
from ..layout import Layout, dense, strided
from ..scope import CPU
from .cuda.driver import gpus
from .launching import Word, launch
from .mapping import copy
from .planning.plan import Launch, Plan, Tables
from .planning.tiles import SMALLEST_TILE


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
