"""Tensors laid side by side: as columns, as blocks, or as a padded batch."""

from collections.abc import Iterable, Sequence
from typing import Literal

from ... import engine
from ...base import T, expect_tensor
from ...layout import dense
from ...support.errors import refusal
from ..rules.promotion import common_dtype
from ..rules.result_class import classed_with
from ..views.ranks import with_rank
from ..views.shapes import reshape, transpose
from ..views.slices import sliced
from .copies import copy_, fill_
from .joins import hstack


def column_stack(tensors: Sequence[T], *, out: T | None = None) -> T:
    """Join tensors along axis 1, with each vector or number as one column."""
    pieces = _some(tensors)
    return hstack([piece if piece.ndim > 1 else reshape(piece, piece._layout.numel, 1) for piece in pieces], out=out)


def block_diag(*tensors: T) -> T:
    """The matrix of zeros with these matrices along its diagonal. A vector or a number is one row."""
    blocks = [with_rank(2, tensor) for tensor in _some(tensors)]
    shapes = [block._layout.shape for block in blocks]
    if any(len(shape) > 2 for shape in shapes):
        raise refusal(RuntimeError, f"expected tensors of at most 2 axes, got shapes {shapes}")
    layout = dense(tuple(map(sum, zip(*shapes))))
    matrix = engine.blank_beside(classed_with(blocks[0], *blocks), layout, common_dtype(*tensors), zeroed=True)
    top = left = 0
    for block, (height, width) in zip(blocks, shapes):
        engine.copy(sliced(matrix, (slice(top, top := top + height), slice(left, left := left + width))), block)
    return matrix


def pad_sequence(
    sequences: Iterable[T],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: Literal["left", "right"] = "right",
) -> T:
    """Stack tensors whose first axes differ in length, padded to the longest. The batch is axis 1, or else first.

    >>> restride.nn.utils.rnn.pad_sequence([restride.tensor([1, 2]), restride.tensor([3])], batch_first=True).tolist()
    [[1, 2], [3, 0]]
    """
    pieces = _some(sequences)
    if padding_side not in ("left", "right"):
        raise refusal(RuntimeError, f"padding_side must be 'left' or 'right', got {padding_side!r}")
    if not all(piece.ndim for piece in pieces):
        raise refusal(IndexError, "each sequence needs at least one axis, got a 0-d tensor")
    first, longest = pieces[0], max(map(len, pieces))
    sizes = (len(pieces), longest) if batch_first else (longest, len(pieces))
    batch = fill_(engine.blank_beside(first, dense((*sizes, *first._layout.shape[1:])), first._dtype), padding_value)
    rows = batch if batch_first else transpose(batch, 0, 1)
    for row, piece in enumerate(pieces):
        start = 0 if padding_side == "right" else longest - len(piece)
        copy_(sliced(rows, (row, slice(start, start + len(piece)))), piece)
    return batch


def _some(tensors: Iterable[T]) -> list[T]:
    if not (pieces := [expect_tensor(tensor) for tensor in tensors]):
        raise refusal(RuntimeError, "expected at least one tensor, got none")
    return pieces
