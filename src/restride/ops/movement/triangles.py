"""The diagonals and the triangles of matrices."""

from typing import SupportsIndex

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ... import engine
from ...base import T, expect_tensor, layout_of
from ...interop.numpy_views import as_bits
from ...layout import contiguous_format, dense
from ...support.arguments import as_int
from ...support.errors import refusal
from ..rules.out import deliver_exactly
from ..views import slices
from .copies import clone


def diag(input: T, diagonal: SupportsIndex = 0, *, out: T | None = None) -> T:
    """A copy of a diagonal of a matrix, or the square matrix of zeros with a vector on that diagonal."""
    shape, above = layout_of(input).shape, as_int("diagonal", diagonal)
    if len(shape) == 2:
        return deliver_exactly(clone(slices.diagonal(input, above), memory_format=contiguous_format), out)
    if len(shape) != 1:
        raise refusal(RuntimeError, f"expected a vector or a matrix, got shape {shape}")
    matrix = engine.blank_beside(input, dense((shape[0] + abs(above),) * 2), input._dtype, zeroed=True)
    engine.copy(slices.diagonal(matrix, above), input)
    return deliver_exactly(matrix, out)


def tril(input: T, diagonal: SupportsIndex = 0, *, out: T | None = None) -> T:
    """A copy with zeros above a diagonal of the last two axes. A positive `diagonal` lies above the main one.

    >>> restride.tensor([[1, 2], [3, 4]]).tril().tolist()
    [[1, 0], [3, 4]]
    """
    copy = clone(expect_tensor(input), memory_format=contiguous_format)
    return deliver_exactly(_clear(copy, np.greater, diagonal), out)


def triu(input: T, diagonal: SupportsIndex = 0, *, out: T | None = None) -> T:
    """A copy with zeros below a diagonal of the last two axes. A positive `diagonal` lies above the main one."""
    copy = clone(expect_tensor(input), memory_format=contiguous_format)
    return deliver_exactly(_clear(copy, np.less, diagonal), out)


def tril_(self: T, diagonal: SupportsIndex = 0) -> T:
    """Write zeros above a diagonal of the last two axes."""
    return _clear(self, np.greater, diagonal)


def triu_(self: T, diagonal: SupportsIndex = 0) -> T:
    """Write zeros below a diagonal of the last two axes."""
    return _clear(self, np.less, diagonal)


def _clear(target: T, is_beyond: np.ufunc, diagonal: SupportsIndex) -> T:
    shape, last_kept = target._layout.shape, as_int("diagonal", diagonal)
    if len(shape) < 2:
        raise refusal(RuntimeError, f"expected a matrix or a batch of them, got shape {shape}")
    engine.check_writable(target)
    if target._layout.numel:
        height, width = shape[-2:]
        # One flag for each diagonal is the whole mask: each row sees them one further to the right.
        flags = is_beyond(np.arange(1 - height, width), last_kept)
        np.copyto(as_bits(target), 0, where=sliding_window_view(flags, width)[::-1])
    return target
