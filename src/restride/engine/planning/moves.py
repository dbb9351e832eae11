"""Which kernel moves a tile from one layout to another: runs, a weave or a transpose."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...kernels.jit import Kernel, vector_bytes
from ...kernels.program import SOURCE, TARGET
from ...kernels.simd import LINE
from ...kernels.stages import runs
from ...kernels.stages.transpose import padded_size, transposer
from ...kernels.stages.weave import Pattern, Pick, weaver
from .axes import Axis, Table, dense_prefix, leading, offsets, source_order, volume

SHORTEST_STREAMED_RUN = 4 * LINE  # the ragged ends of a run cannot be streamed, and would be most of a shorter one
FEWEST_SHUFFLED_ITEMS = 256  # fewer do not repay compiling a kernel for their pattern
LARGEST_SHUFFLED_ELEMENT = 16  # bytes; a larger element fills a vector by itself, so a plain move is as fast
WIDEST_LANE = 8  # bytes; a complex128 is shuffled as two halves
NARROWEST_STORE = 16  # bytes in a row of a transposed block
MOST_VECTORS = 16  # in a weave, so that it stays in registers
MOST_CHANNELS = MOST_VECTORS // 2  # each takes a register going in and another going out
FEWEST_WOVEN_PIXELS = 4  # in one shuffle; fewer move as fast one by one
FEWEST_WOVEN_ITEMS = 16  # in one shuffle, when the "pixels" are so few that they are more likely channels
PACKING_GAIN = 4  # how much longer the rows of a transpose must get, to repay a pass that packs them
RUNS_PER_LINE = 256  # enough to hide the cost of starting a line, and few enough to keep the cell tables cached

_NO_CELLS = np.zeros(0, np.int64)


class Work(NamedTuple):
    """A kernel, and what it does on each line of a tile. The kernel's module explains the other fields."""

    name: str
    kernel: Kernel | int  # a generated stage is just its address
    lines: Sequence[Axis]
    width: int
    height: int = 0
    target_cells: Table | Sequence[int] = _NO_CELLS
    source_cells: Table = _NO_CELLS
    source_start: int = 0
    steps: Sequence[int] = ()  # for each place, if the kernel asks


def fold_run(axes: list[Axis], itemsize: int) -> tuple[list[Axis], int]:
    """Treat what is dense on both sides as one element. Returns the other axes and the element's bytes."""
    if axes and axes[0].target == axes[0].source == itemsize:
        return axes[1:], axes[0].size * itemsize
    return axes, itemsize


def choose_move(axes: list[Axis], itemsize: int, streams: bool) -> Work:
    """The fastest kernel for these simplified axes."""
    outer, element = fold_run(axes, itemsize)
    if streams and element >= SHORTEST_STREAMED_RUN:
        return _copy_runs("stream", runs.stream_runs, outer, element)
    if element <= LARGEST_SHUFFLED_ELEMENT and volume(axes) >= FEWEST_SHUFFLED_ITEMS:
        unit = min(itemsize, WIDEST_LANE)
        parts = [Axis(itemsize // unit, unit, unit)] if unit < itemsize else []
        if shuffle := _weave([*parts, *axes], unit) or _transpose(outer, element):
            return shuffle
    return _copy_runs("copy", runs.copier(element), outer, element)


def plain_move(axes: list[Axis], itemsize: int) -> Work:
    """With the one kernel that moves anything."""
    return _copy_runs("copy", runs.copy_runs, *fold_run(axes, itemsize))


def rows_to_pack(tile: list[Axis], itemsize: int, work: Work) -> list[Axis]:
    """Axes that would give a transpose much longer rows than `work` has, if a buffer held them densely."""
    outer, element = fold_run(tile, itemsize)
    rows_now = work.height if work.name == "transpose" else 1
    if work.name == "weave" or rows_now * element >= LARGEST_SHUFFLED_ELEMENT or volume(tile) < FEWEST_SHUFFLED_ITEMS:
        return []
    columns = leading(outer, 2 * LARGEST_SHUFFLED_ELEMENT // element)  # at least two, or nothing is transposed
    ordered = [axis for axis in source_order(outer) if axis.source]
    rows = [axis for axis in ordered if axis not in columns]
    if not columns or ordered[:1] != rows[:1] or volume(rows) < PACKING_GAIN * rows_now:
        return []
    return [*tile[: len(tile) - len(outer)], *leading(rows, RUNS_PER_LINE)]


def _copy_runs(name: str, kernel: Kernel, axes: list[Axis], width: int) -> Work:
    cells = leading(axes, RUNS_PER_LINE)
    return Work(name, kernel, axes[len(cells) :], width, volume(cells), offsets(cells, TARGET), offsets(cells, SOURCE))


def _weave(axes: list[Axis], itemsize: int) -> Work | None:
    """Look for an axis of pixels, along which both sides step by only a few items."""
    packed_in_target = dense_prefix(axes, TARGET, itemsize)
    weaves = [
        _weave_along(pixel, axes[:index], axes[index + 1 :], itemsize)
        for index, pixel in enumerate(packed_in_target)
        if pixel.target <= MOST_CHANNELS * itemsize and abs(pixel.source) <= MOST_VECTORS * itemsize
    ]
    return max(filter(None, weaves), key=lambda weave: weave.width, default=None)


def _weave_along(pixel: Axis, inner: list[Axis], outer: list[Axis], itemsize: int) -> Work | None:
    def is_packed_in_source(axis: Axis) -> bool:
        return abs(axis.source) < abs(pixel.source)

    target_planes = [axis for axis in outer if axis.source and is_packed_in_source(axis)]
    source_planes = [axis for axis in inner if axis.source and not is_packed_in_source(axis)]
    channels = [*inner, *target_planes]
    footprint = max(volume(channels), volume(source_planes) * abs(pixel.source) // itemsize)
    if footprint > MOST_VECTORS or volume(target_planes) > MOST_CHANNELS:
        return None
    pixels = _floor_power_of_two(min(pixel.size, vector_bytes() // itemsize))
    if pixels < FEWEST_WOVEN_PIXELS or (pixel.size <= MOST_CHANNELS and pixels * volume(channels) < FEWEST_WOVEN_ITEMS):
        return None
    planes = offsets([axis if axis in source_planes else Axis(axis.size, axis.target, 0) for axis in channels], SOURCE)
    within = (offsets(channels, SOURCE) - planes) // itemsize
    source_cells, plane_numbers = np.unique(planes, return_inverse=True)
    items = map(Pick, plane_numbers.tolist(), within.tolist())
    picks = tuple(tuple(itertools.islice(items, volume(inner))) for _ in range(volume(target_planes)))
    kernel = weaver(Pattern(itemsize, pixels, pixel.source // itemsize, picks))
    lines = [axis for axis in outer if axis not in target_planes]
    return Work("weave", kernel, lines, pixel.size, 0, offsets(target_planes, TARGET), source_cells)


def _transpose(axes: list[Axis], element: int) -> Work | None:
    """Split the axes into columns that are dense in the target and rows that are dense in the source."""
    across, down = dense_prefix(axes, TARGET, element), dense_prefix(source_order(axes), SOURCE, element)
    splits = [(across[:count], _until(down, across[:count])) for count in range(1, len(across) + 1)]
    columns, rows = max(splits, key=lambda split: min(map(volume, split)), default=([], []))
    block_rows = _floor_power_of_two(min(volume(rows), vector_bytes() // padded_size(element)))
    most_columns = max(vector_bytes() // 4, NARROWEST_STORE // element)  # more may all want one set of the cache
    block_columns = _floor_power_of_two(min(volume(columns), block_rows, most_columns))
    if block_columns < 2:  # a block of one column is no transposition
        return None
    row_starts = offsets(rows, SOURCE)  # not ascending, if an axis is reversed
    return Work(
        "transpose",
        transposer(element, block_columns, block_rows),
        [axis for axis in axes if axis not in columns and axis not in rows],
        volume(columns),
        volume(rows),
        offsets(rows, TARGET)[row_starts.argsort()],
        offsets(columns, SOURCE),
        int(row_starts.min()),
    )


def _until(axes: list[Axis], taken: list[Axis]) -> list[Axis]:
    return list(itertools.takewhile(lambda axis: axis not in taken, axes))


def _floor_power_of_two(number: int) -> int:
    return 1 << number.bit_length() - 1
