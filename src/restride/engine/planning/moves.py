"""Which kernel moves a tile from one layout to another: runs, a weave or a transpose."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ...kernels.cpu import vector_bytes
from ...kernels.jit import Kernel
from ...kernels.native import Code
from ...kernels.program import SOURCE, TARGET
from ...kernels.simd import CACHE_LINE
from ...kernels.stages import runs
from ...kernels.stages.transpose import padded_size, transposer
from ...kernels.stages.weave import Pattern, Pick, weaver
from .axes import Axis, Offsets, dense_prefix, face_forward, leading, offsets, source_order, volume
from .measures import are_exact, most

SHORTEST_STREAMED_RUN = (
    4 * CACHE_LINE
)  # the ragged ends of a run cannot be streamed, and would be most of a shorter one
FEWEST_SHUFFLED_ITEMS = 256  # fewer do not repay compiling a kernel for their pattern
LARGEST_SHUFFLED_ELEMENT = 16  # bytes; a larger element fills a vector by itself, so a plain move is as fast
WIDEST_LANE = 8  # bytes; a complex128 is shuffled as two halves
NARROWEST_STORE = 16  # bytes in a row of a transposed block
MOST_VECTORS = 16  # in a weave, so that it stays in registers
MOST_CHANNELS = MOST_VECTORS // 2  # each takes a register going in and another going out
FEWEST_WOVEN_PIXELS = 4  # in one shuffle; fewer move as fast one by one
FEWEST_WOVEN_ITEMS = 16  # in one shuffle, when the "pixels" are so few that they are more likely channels
PACKING_GAIN = 4  # how much longer the rows of a transpose must get, to repay a pass that packs them
MOST_PACKED_ROWS = 256
FEWEST_RUNS = 8  # in a line of a copy, to hide the cost of starting it


class Work(NamedTuple):
    """A kernel, and what it does on each line of a tile. The kernel's module explains the other fields."""

    name: str
    kernel: Kernel | Code
    lines: Sequence[Axis]
    width: int
    height: int = 0
    target_cells: Offsets = Offsets()
    source_cells: Offsets = Offsets()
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
        return Work("stream", runs.streamer(), outer, element)
    if _may_shuffle(element) and volume(axes) >= FEWEST_SHUFFLED_ITEMS:
        unit = min(itemsize, WIDEST_LANE)
        parts = [Axis(itemsize // unit, unit, unit)] if unit < itemsize else []
        if shuffle := _weave([*parts, *axes], unit) or _transpose(outer, element):
            return shuffle
    piece, has_rest = piece_for(element)
    row = outer[0] if outer and outer[0].size >= FEWEST_RUNS else max(outer, default=Axis(1, 0, 0))
    kernel, lines = runs.short_copier(piece, has_rest) if piece and outer else runs.copy_runs, _without(outer, [row])
    return Work("copy", kernel, lines, element, row.size, steps=row.strides)


def piece_for(nbytes: int) -> tuple[int, bool]:
    """The bytes in the one move that copies a short run, and whether it takes a second. For other runs it is 0."""
    piece = _floor_power_of_two(nbytes)
    return (piece, piece != nbytes) if piece < CACHE_LINE and most(nbytes) <= 2 * piece else (0, False)


def rows_to_pack(tile: list[Axis], itemsize: int, work: Work) -> list[Axis]:
    """Axes that would give a transpose much longer rows than `work` has, if a buffer held them densely."""
    outer, element = fold_run(tile, itemsize)
    rows_now = work.height if work.name == "transpose" else 1
    is_good = work.name == "weave" or rows_now * element >= LARGEST_SHUFFLED_ELEMENT
    if is_good or not _may_shuffle(element) or volume(tile) < FEWEST_SHUFFLED_ITEMS:
        return []
    columns = leading(outer, 2 * LARGEST_SHUFFLED_ELEMENT // element)  # at least two, or nothing is transposed
    ordered = [axis for axis in source_order(outer) if axis.source]
    rows = [axis for axis in ordered if axis not in columns]
    if not columns or ordered[:1] != rows[:1] or volume(rows) < PACKING_GAIN * rows_now:
        return []
    return [*tile[: len(tile) - len(outer)], *leading(rows, MOST_PACKED_ROWS)]


def _may_shuffle(element: int) -> bool:
    return are_exact(element) and element <= LARGEST_SHUFFLED_ELEMENT


def _weave(axes: list[Axis], itemsize: int) -> Work | None:
    """Look for an axis of pixels, along which both sides step by only a few items."""
    packed_in_target = dense_prefix(axes, TARGET, itemsize)
    weaves = [
        _weave_along(pixel, axes[:index], axes[index + 1 :], itemsize)
        for index, pixel in enumerate(packed_in_target)
        if are_exact(*pixel.strides)
        and pixel.target <= MOST_CHANNELS * itemsize
        and abs(pixel.source) <= MOST_VECTORS * itemsize
    ]
    return max(filter(None, weaves), key=lambda weave: weave.width, default=None)


def _weave_along(pixel: Axis, inner: list[Axis], outer: list[Axis], itemsize: int) -> Work | None:
    def is_packed_in_source(axis: Axis) -> bool:
        return are_exact(axis.source) and abs(axis.source) < abs(pixel.source)

    target_planes = [axis for axis in outer if axis.source and is_packed_in_source(axis)]
    source_planes = [axis for axis in inner if axis.source and not is_packed_in_source(axis)]
    channels = [*inner, *target_planes]
    footprint = max(volume(channels), volume(source_planes) * abs(pixel.source) // itemsize)
    if not are_exact(volume(channels)) or footprint > MOST_VECTORS or volume(target_planes) > MOST_CHANNELS:
        return None
    pixels = _floor_power_of_two(min(pixel.size, vector_bytes() // itemsize))
    if pixels < FEWEST_WOVEN_PIXELS or (pixel.size <= MOST_CHANNELS and pixels * volume(channels) < FEWEST_WOVEN_ITEMS):
        return None
    # In place of strides: how a step along each axis changes the source's plane, and the item within its pixel.
    steps = [
        Axis(axis.size, volume(_until(source_planes, [axis])), 0)
        if axis in source_planes
        else Axis(axis.size, 0, axis.source // itemsize)
        for axis in channels
    ]
    items = map(Pick, offsets(steps, 0).tolist(), offsets(steps, 1).tolist())
    picks = tuple(tuple(itertools.islice(items, volume(inner))) for _ in range(volume(target_planes)))
    kernel = weaver(Pattern(itemsize, pixels, pixel.source // itemsize, picks))
    cells = Offsets.of(target_planes, TARGET), Offsets.of(source_planes, SOURCE)
    return Work("weave", kernel, _without(outer, target_planes), pixel.size, 0, *cells)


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
    ascending, starts = face_forward(rows, slot=SOURCE)
    kernel, lines = transposer(element, block_columns, block_rows), _without(axes, [*columns, *rows])
    cells = Offsets.of(ascending, TARGET, starts[TARGET]), Offsets.of(columns, SOURCE, starts[SOURCE])
    return Work("transpose", kernel, lines, volume(columns), volume(rows), *cells)


def _without(axes: list[Axis], taken: list[Axis]) -> list[Axis]:
    return [axis for axis in axes if axis not in taken]


def _until(axes: list[Axis], taken: list[Axis]) -> list[Axis]:
    return list(itertools.takewhile(lambda axis: axis not in taken, axes))


def _floor_power_of_two(number: int) -> int:
    return 1 << number.bit_length() - 1
