"""Groups of equal neighbours. All tensors here are dense matrices with some items."""

from itertools import accumulate

import numpy as np

from ...base import T, address, blank
from ...dtypes import int64
from ...kernels.addresses import address_of
from ...kernels.order.repeats import Grouping, Merging, Modes, group_counter, group_lister, mode_finder, row_merger
from ...layout import dense
from ..lines import pieces_of, run_units

_ITEM_COST, _MERGE_COST = 8, 64  # as bytes that a copy moves in the same time


def grouped(rows: T, positions: T | None, with_inverse: bool, with_starts: bool) -> tuple[T, T | None, T | None]:
    """The first row of each group; on request each row's group; and on request the row at which each group starts.

    `positions` are those of a sort, which rows of one item have been through. The number of rows follows the starts.
    """
    cls, (height, width), cost = type(rows), rows._layout.shape, rows._layout.numel * _ITEM_COST
    order, number_size = (0, 0) if positions is None else (address(positions), positions._dtype.itemsize)
    (piece, pieces), variant = pieces_of(height), (rows._dtype._format, width > 1, number_size)
    counts = np.empty(pieces, np.int64)
    job = Grouping(address(rows), height, width, piece, order, address_of(counts))
    run_units(group_counter(*variant), job, pieces, cost)
    *counts[:], groups = accumulate(counts.tolist(), initial=0)
    firsts = blank(cls, dense((groups, width)), rows._dtype)
    # A sort of items that another thread changed may have missed some positions.
    inverse = blank(cls, dense((height,)), int64, zeroed=positions is not None) if with_inverse else None
    starts = blank(cls, dense((groups + 1,)), int64) if with_starts else None
    addresses = [0 if each is None else address(each) for each in (firsts, starts, inverse)]
    written = firsts.nbytes + 8 * height * with_inverse
    run_units(group_lister(*variant), Grouping(*job[:6], groups, *addresses), pieces, 2 * cost, written=written)
    return firsts, inverse, starts


def find_modes(indices: T, values: T, lines: T, sorted_lines: T) -> None:
    """Write the least of the most frequent values of each line, and where it last occurs."""
    height, length = lines._layout.shape
    job = Modes(address(lines), address(sorted_lines), length, address(indices), address(values))
    cost, written = height * length * _ITEM_COST, indices.nbytes + values.nbytes
    run_units(mode_finder(lines._dtype._format), job, height, cost, written=written)


def sort_rows(rows: T, numbers: T) -> T:
    """The `numbers` of all rows, in the order that a dictionary would give the rows. It writes over those given."""
    height, width = rows._layout.shape
    spare = blank(type(numbers), numbers._layout, numbers._dtype)
    kernel = row_merger(rows._dtype._format, numbers._dtype.itemsize)
    for level in range((height - 1).bit_length()):
        job = Merging(address(rows), height, width, 1 << level, address(numbers), address(spare))
        run_units(kernel, job, -(-height // (2 << level)), height * _MERGE_COST)
        numbers, spare = spare, numbers
    return numbers
