"""Groups of equal neighbours. All tensors here are dense matrices with some items."""

import numpy as np

from ...base import T, address, blank, derive
from ...dtypes import int64
from ...kernels.addresses import address_of
from ...kernels.order.repeats import Grouping, Merging, Modes, group_lister, head_marker, mode_finder, row_merger
from ...layout import POINT, dense
from ..lines import pieces_of, run_units
from ..mapping import copy

_ITEM_COST, _MERGE_COST = 8, 64  # as bytes that a copy moves in the same time


def grouped(rows: T, positions: T | None, with_inverse: bool) -> tuple[T, T]:
    """The row at which each group starts, with the number of rows after them; and on request each row's group.

    That is listed at the row's entry of `positions`, where there are some.
    """
    (height, width), cost = rows._layout.shape, rows._layout.numel * _ITEM_COST
    piece, pieces = pieces_of(height)
    heads, counts = np.empty(height, np.uint8), np.empty(pieces, np.int64)
    job = Grouping(address(rows), height, width, piece, address_of(heads), address_of(counts))
    run_units(head_marker(rows._dtype._format, width > 1), job, pieces, cost)
    heads[0] = 1
    counts[0] += 1
    starts = blank(type(rows), dense((int(counts.sum()) + 1,)), int64)
    # A sort of items that another thread changed may have missed some positions.
    inverse = blank(type(rows), dense((height * with_inverse,)), int64, zeroed=positions is not None)
    counts[:] = counts.cumsum() - counts
    job = job._replace(starts=address(starts), inverse=address(inverse) if with_inverse else 0)
    job = job._replace(positions=0 if positions is None else address(positions))
    run_units(group_lister(), job, pieces, height * _ITEM_COST * 2, written=inverse.nbytes)
    copy(derive(starts, POINT, starts._layout.numel - 1), height)
    return starts, inverse


def mode_places(lines: T) -> T:
    """For each sorted line, the last item of its first largest group, counted through all lines."""
    height, length = lines._layout.shape
    ends = blank(type(lines), dense((height,)), int64)
    job = Modes(address(lines), length, address(ends))
    run_units(mode_finder(lines._dtype._format), job, height, height * length * _ITEM_COST)
    return ends


def sort_rows(rows: T, numbers: T) -> T:
    """The `numbers` of all rows, in the order that a dictionary would give the rows. It writes over those given."""
    height, width = rows._layout.shape
    spare = blank(type(numbers), numbers._layout, int64)
    for level in range((height - 1).bit_length()):
        job = Merging(address(rows), height, width, 1 << level, address(numbers), address(spare))
        run_units(row_merger(rows._dtype._format), job, -(-height // (2 << level)), height * _MERGE_COST)
        numbers, spare = spare, numbers
    return numbers
