"""A layout as the tables of `kernels.cuda`: which tile, how wide its accesses are, and where each thread makes them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...kernels.cuda import THREADS, WIDEST_WORD, Variant, item_leaves
from ...kernels.program import SOURCE, TARGET
from ..planning.axes import Axis, Table, face_forward, offsets, order_of, simplify, volume
from ..planning.tasks import Pass
from ..planning.tiles import grown_to

FEWEST_TUNED_ITEMS = 1 << 20  # fewer take about as long as a launch, so they share a handful of plain kernels
_TILE_ITEMS = {1: 8192, 2: 8192, 4: 4096, 8: 4096, 16: 2048}  # by the size of the widest item
_WARP = 32
_BANK_ROW = 128  # bytes of shared memory that a warp reads at once
_SWIZZLES = 30, *range(7, 14)  # the first changes nothing


class GpuTables(NamedTuple):
    variant: Variant
    loops: Table
    offsets: Table
    tiles: int
    starts: Sequence[int]  # to add to each word of the frame


class _Sweep(NamedTuple):
    """A loop from tile to tile. The last tile is pulled back to end where the axis ends."""

    tiles: int
    extent: int
    last_start: int
    strides: tuple[int, ...]


def tables_for(copy: Pass, addresses: Sequence[int]) -> GpuTables:
    """Only the low bits of the target's and the source's `addresses` matter."""
    (value,), operands = copy.task.nodes, len(copy.layouts)
    axes, starts = face_forward(copy.axes, operands)
    axes, leaves, target_size = simplify(axes), item_leaves(value), value.format.itemsize
    source_size = leaves[0].format.itemsize if leaves else target_size
    extents = _tile_extents(axes, target_size, source_size)
    tile = [axis.resized(extent) for axis, extent in zip(axes, extents)]
    sweeps = [
        _Sweep(-(-axis.size // extent), extent, axis.size - extent, axis.strides)
        for axis, extent in zip(axes, extents)
        if extent < axis.size
    ]
    is_tuned = volume(axes) >= FEWEST_TUNED_ITEMS

    def items_per_access(places: Table, slot: int, itemsize: int) -> int:
        moves = [sweep.strides[slot] * step for sweep in sweeps for step in (sweep.extent, sweep.last_start)]
        return _widest(places + addresses[slot] + starts[slot], math.gcd(*moves), itemsize) if is_tuned else 1

    writes = offsets(tile, TARGET)
    reads, ranks = np.unique(offsets(tile, SOURCE), return_inverse=True)
    per_store = items_per_access(writes, TARGET, target_size)
    per_load = items_per_access(reads, SOURCE, source_size)
    loads, stores = -(-len(reads) // (per_load * THREADS)), -(-len(writes) // (per_store * THREADS))
    if not is_tuned:
        loads = stores = 1 << (stores - 1).bit_length()

    picks = (ranks * source_size).reshape(-1, per_store)
    swizzle = min(_SWIZZLES, key=lambda shift: _bank_passes(_swizzled(picks, shift))) if is_tuned else _SWIZZLES[0]
    puts = _swizzled(np.arange(0, len(reads), per_load) * source_size, swizzle)
    loads *= bool(leaves)
    rows = [_rows(reads[::per_load], loads), _rows(puts, loads), _rows(writes[::per_store], stores, spare=-1)]
    for leaf in leaves:
        places = offsets(tile, 1 + leaf.detail).reshape(-1, per_store) if leaf.detail else _swizzled(picks, swizzle)
        rows.append(np.stack([_rows(column, stores) for column in places.T], 1).reshape(-1, THREADS))
    table = np.concatenate(rows)

    bits = 32 if np.abs(table).max() < 2**31 else 64
    loops = [(sweep.tiles, sweep.extent, sweep.last_start, *sweep.strides) for sweep in sweeps]
    return GpuTables(
        Variant(value, len(copy.task.codes), loads, per_load, stores, per_store, bits),
        np.array(loops or [(1, 0, 0, *[0] * operands)], np.int64),
        table.astype(f"int{bits}"),
        math.prod(sweep.tiles for sweep in sweeps),
        starts,
    )


def _tile_extents(axes: list[Axis], *itemsizes: int) -> list[int]:
    """Double the shorter of the target's and the source's runs, until the tile is full."""
    sizes, extents, runs = [axis.size for axis in axes], [1] * len(axes), [1, 1]
    orders = [[index for index in order_of(axes, slot) if axes[index].strides[slot]] for slot in (TARGET, SOURCE)]
    while extents != sizes:
        side = SOURCE if runs[SOURCE] * itemsizes[SOURCE] < runs[TARGET] * itemsizes[TARGET] else TARGET
        runs[side] *= 2
        if math.prod(grown := grown_to(extents, sizes, orders[side], runs[side])) > _TILE_ITEMS[max(itemsizes)]:
            break
        extents = grown
    # Ends that fall on whole words keep the accesses wide.
    return [
        extent if extent == size or extent < 2 * WIDEST_WORD else extent - extent % WIDEST_WORD
        for extent, size in zip(extents, sizes)
    ]


def _widest(addresses: Table, move: int, itemsize: int) -> int:
    """The most items in each access: dense, and aligned in tiles that lie multiples of `move` apart."""
    count = WIDEST_WORD // itemsize
    while count > 1:
        if not len(addresses) % count and not move % (count * itemsize):
            groups = addresses.reshape(-1, count)
            if (groups == groups[:, :1] // (count * itemsize) * (count * itemsize) + itemsize * np.arange(count)).all():
                break
        count //= 2
    return count


def _swizzled(places: Table, shift: int) -> Table:
    """Shuffle the words within each row of shared memory, so that a column is spread over the banks."""
    return places ^ (places >> shift & _BANK_ROW // WIDEST_WORD - 1) * WIDEST_WORD


def _bank_passes(picks: Table) -> int:
    """How often the first few warps must go over the banks of shared memory, each 4 bytes wide, to read these."""
    warps = picks[: min(len(picks), 4 * _WARP) // _WARP * _WARP].T.reshape(-1, _WARP) // 4
    return sum(int(np.bincount(np.unique(words) % _WARP).max()) for words in warps)


def _rows(column: Table, count: int, spare: int | None = None) -> Table:
    """So many rows with an offset for each thread. Spare threads repeat the last, unless they are given another."""
    rows = np.full(count * THREADS, column[-1] if spare is None else spare)
    rows[: len(column)] = column[: len(rows)]
    return rows.reshape(count, THREADS)
