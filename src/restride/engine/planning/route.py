"""The way of one tile from source to target: move into order, convert, store, with a buffer between each two."""

from collections.abc import Sequence
from typing import NamedTuple

from ...kernels.program import SCALE, SCRATCH, SHIFT, SOURCE, TARGET
from ...kernels.simd import LINE
from ...kernels.stages.convert import Conversion, converter
from .axes import Axis, dense_prefix, simplify, volume
from .moves import SHORTEST_STREAMED_RUN, Work, choose_move, fold_run, rows_to_pack

SHORTEST_CONVERTED_RUN = 32  # items; the lanes of the widest conversion
_SHORTEST_PADDED_ROW = 4 * LINE  # padding a shorter row would waste over a quarter of the buffer


class Place(NamedTuple):
    """Where a tile lies, in an operand or in a buffer."""

    slot: int
    start: int
    strides: Sequence[int]
    depends_on: int  # a bit for each operand whose position decides what lies here


class Step(NamedTuple):
    work: Work
    places: Sequence[Place]  # target and source, then any scale and shift


class Route:
    """Chooses the `steps` for a tile, and counts the `scratch_bytes` that their buffers take."""

    def __init__(self, tile: list[Axis], starts: Sequence[int], conversion: Conversion, streams: bool) -> None:
        self.steps: list[Step] = []
        self.scratch_bytes = 0
        self._tile = tile
        target, source, scale, shift = (
            Place(slot, starts[slot], [axis.strides[slot] for axis in tile], 1 << slot)
            for slot in (TARGET, SOURCE, SCALE, SHIFT)
        )
        itemsize = conversion.target.itemsize
        self._target_run = volume(dense_prefix(tile, TARGET, itemsize))
        self._streams = streams and self._target_run * itemsize >= SHORTEST_STREAMED_RUN
        if not conversion.keeps_bits:
            source = self._convert(conversion, target, source, scale, shift)
        elif self._streams and fold_run(self._axes(target, source), itemsize)[1] < SHORTEST_STREAMED_RUN:
            source = self._gather(source, itemsize)
        if source is not target:
            self._move(target, source, itemsize, self._streams)

    def _convert(self, conversion: Conversion, target: Place, source: Place, scale: Place, shift: Place) -> Place:
        factor_size = conversion.arithmetic.itemsize
        if not self._has_long_run(source, conversion.source.itemsize):
            source = self._gather(source, conversion.source.itemsize)
        scale, shift = (
            factor
            if self._has_long_run(factor, 0) or self._has_long_run(factor, factor_size)
            else self._gather(factor, factor_size)
            for factor in (scale, shift)
        )
        if self._streams or not self._has_long_run(target, conversion.target.itemsize):
            target = self._staging(conversion.target.itemsize, source.depends_on | scale.depends_on | shift.depends_on)
        run, *lines = self._axes(target, source, scale, shift) or [Axis(1, 0, 0)]
        kernel = converter(conversion, 1 if run.scale else 0, 1 if run.shift else 0)
        self.steps.append(Step(Work("convert", kernel, lines, run.size), (target, source, scale, shift)))
        return target

    def _has_long_run(self, place: Place, step: int) -> bool:
        """Whether enough items in the target's order lie `step` bytes apart here to fill vectors."""
        run = 1
        for axis, stride in zip(self._tile, place.strides):
            if run >= SHORTEST_CONVERTED_RUN:
                break
            if stride != run * step:
                return False
            run *= axis.size
        return True

    def _gather(self, source: Place, itemsize: int) -> Place:
        buffer = self._staging(itemsize, source.depends_on)
        self._move(buffer, source, itemsize, streams=False)
        return buffer

    def _move(self, target: Place, source: Place, itemsize: int, streams: bool) -> None:
        work = choose_move(self._axes(target, source), itemsize, streams)
        if source.slot == SOURCE and (rows := rows_to_pack(self._tile, itemsize, work)):
            order = [*rows, *(axis for axis in self._tile if axis not in rows)]
            packed = self._buffer(itemsize, source.depends_on, list(map(self._tile.index, order)), volume(rows))
            self.steps.append(Step(choose_move(self._axes(packed, source), itemsize, False), (packed, source)))
            source, work = packed, choose_move(self._axes(target, packed), itemsize, streams)
        self.steps.append(Step(work, (target, source)))

    def _staging(self, itemsize: int, depends_on: int) -> Place:
        """Room for the tile in the target's order."""
        return self._buffer(itemsize, depends_on, range(len(self._tile)), self._target_run)

    def _buffer(self, itemsize: int, depends_on: int, order: Sequence[int], row: int) -> Place:
        """Room for the tile with its axes in `order`, padded after every `row` items."""
        strides, items, nbytes = [0] * len(order), 1, itemsize
        for index in order:
            if items == row and items >= SHORTEST_CONVERTED_RUN and nbytes >= _SHORTEST_PADDED_ROW:
                nbytes = (-(-nbytes // LINE) | 1) * LINE  # an odd number of lines, so rows do not share cache sets
            strides[index] = nbytes
            items, nbytes = items * self._tile[index].size, nbytes * self._tile[index].size
        start = self.scratch_bytes
        self.scratch_bytes += -(-nbytes // LINE) * LINE
        return Place(SCRATCH, start, strides, depends_on)

    def _axes(self, *places: Place) -> list[Axis]:
        sizes = [axis.size for axis in self._tile]
        return simplify(map(Axis, sizes, *(place.strides for place in places)))
