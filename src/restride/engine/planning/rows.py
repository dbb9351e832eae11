"""Planning several passes as one, a block of rows at a time, with what lies between them in scratch memory.

A row is not an axis of any tensor. It is a digit, in mixed radix, of the offsets into each value that one pass writes
and another reads. If every pass has that digit on one of its axes, and no other step carries into it, then a block
reads only what the same block wrote. In scratch memory, the digit counts only up to the block's extent. No two rows
share a digit in any pass.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...kernels.blocks import NOTHING
from ...kernels.native import KEPT_KERNELS
from ...layout import memoised
from .axes import Axis, volume
from .blocks import BLOCK_BYTES, Box, Place, Schedule, fitted, overheads_in
from .maps import CACHED_BYTES
from .plan import Plan
from .tasks import Pass, arithmetic_bytes

_SHARE_OF_CACHE = 1 / 2  # for a block's part of all operands; the next block's is on its way in


class Phase(NamedTuple):
    """A pass. For each slot: the number of the buffer that lies there, if any, and the offset into a value."""

    pass_: Pass
    buffers: tuple[int | None, ...]
    offsets: tuple[int, ...]

    @property
    def written(self) -> int | None:
        return self.buffers[self.pass_.task.results[0]]

    @property
    def cost(self) -> float:
        """The bytes that could be copied in its time."""
        task = self.pass_.task
        return self.pass_.layouts[0].numel * (task.units[0] + arithmetic_bytes(task.nodes))


class Graph(NamedTuple):
    """Each phase comes after those that it reads. The first buffers are the dense values that phases write."""

    phases: tuple[Phase, ...]
    value_bytes: tuple[int, ...]

    @property
    def read_values(self) -> set[int]:
        inputs = {buffer for phase in self.phases for buffer in phase.buffers[phase.pass_.task.outputs :]}
        return inputs.intersection(range(len(self.value_bytes)))  # type: ignore[return-value]


class _Digit(NamedTuple):
    """Where a row lies in one phase: so many steps along a dim, which move each operand by these strides."""

    dim: int
    step: int
    strides: Sequence[int]


class Row(NamedTuple):
    size: int
    digits: Sequence[_Digit]  # in each phase
    strides: dict[int, int]  # in each buffer


@memoised
def rows_of(graph: Graph) -> Sequence[Row]:
    """Outermost first. There are none if a phase is empty, or if a sum could not keep its order in a block."""
    if not all(phase.pass_.layouts[0].numel and phase.pass_.task_in_block(False) for phase in graph.phases):
        return []
    finder = _Finder(graph)
    rows = [row for dim, axis in enumerate(finder.axes[-1]) for row in finder.rows_within(dim, 1, axis.size)]
    result = graph.phases[-1].pass_.task.results[0]
    kept: list[Row] = []
    for row in sorted(rows, key=lambda row: -abs(row.digits[-1].strides[result])):
        if all(_are_apart(row, other) for other in kept):
            kept.append(row)
    return kept


def _are_apart(a: Row, b: Row) -> bool:
    return all(
        this.dim != that.dim or not this.step % (that.step * b.size) or not that.step % (this.step * a.size)
        for this, that in zip(a.digits, b.digits)
    )


def _holds(low: int, high: int, stride: int, size: int) -> bool:
    """Whether an axis whose steps run from `low` to `high` bytes has the digit of this stride and size."""
    return low > 0 and not stride % low and not high % (stride * size)


class _Finder:
    def __init__(self, graph: Graph) -> None:
        self._phases, self._read = graph.phases, graph.read_values
        self.axes = [phase.pass_.axes for phase in graph.phases]

    def rows_within(self, dim: int, step: int, size: int) -> list[Row]:
        """Follow a digit of the last phase through the buffers to all others. It is split where their axes end."""
        digits: dict[int, _Digit] = {}
        known: dict[int, int] = {}
        number, place = len(self._phases) - 1, (dim, step)
        while size > 1 and (digit := self._noted(number, *place, size, known)):
            digits[number] = digit
            if len(digits) == len(self._phases):
                return [Row(size, [digits[number] for number in range(len(digits))], known)]
            if (reached := min(self._reached(digits, known), default=None)) is None:
                break
            _, number, slot, stride = reached
            spans = [(axis.strides[slot], axis.strides[slot] * axis.size) for axis in self.axes[number]]
            for part, rest in (divmod(end, stride) for span in spans for end in span):
                if not rest and 1 < part < size and not size % part:
                    return self.rows_within(dim, step, part) + self.rows_within(dim, step * part, size // part)
            holders = [at for at, span in enumerate(spans) if _holds(*span, stride, size)]
            if not holders:
                break
            place = holders[0], stride // spans[holders[0]][0]
        return []

    def _reached(self, placed: dict[int, _Digit], known: dict[int, int]) -> Iterator[tuple[bool, int, int, int]]:
        """The slots of other phases whose buffers have a known stride. Those of values, which bind, sort first."""
        for number, phase in enumerate(self._phases):
            for slot, buffer in enumerate(phase.buffers if number not in placed else ()):
                if buffer in known:
                    yield buffer not in self._read, number, slot, known[buffer]

    def _noted(self, number: int, dim: int, step: int, size: int, known: dict[int, int]) -> _Digit | None:
        """The digit in a phase, if it agrees with the strides that are `known`. It adds its own to them."""
        (pass_, buffers, offsets), axes = self._phases[number], self.axes[number]
        strides = [stride * step for stride in axes[dim].strides]
        others = [*axes[:dim], axes[dim].resized(step), *axes[dim + 1 :]]
        for slot, (buffer, stride) in enumerate(zip(buffers, strides)):
            if buffer is not None and stride > 0:
                known.setdefault(buffer, stride)
            if buffer in self._read and (
                known.get(buffer) != stride or _carries(others, slot, offsets[slot], stride, size)
            ):
                return None
        return _Digit(dim, step, strides) if strides[pass_.task.results[0]] else None


def _carries(axes: Sequence[Axis], slot: int, offset: int, stride: int, size: int) -> bool:
    """Whether the offset, or steps along these axes, can change the digit that has this stride and size."""
    span = stride * size
    reaches = [(axis.size - 1) * axis.strides[slot] for axis in axes if axis.strides[slot] % span]
    lowest = offset % span + sum(reach for reach in reaches if reach < 0)
    return lowest < 0 or lowest + sum(map(abs, reaches)) >= stride


@lru_cache(maxsize=KEPT_KERNELS)
def plan_of_rows(graph: Graph, stored: frozenset[int]) -> Plan:
    """The frame has a word for each slot of each phase. Only the `stored` values are written to memory."""
    rows, read = rows_of(graph), graph.read_values
    shape, operands = [row.size for row in rows], _operands_of(graph, rows)
    row_bytes = sum(nbytes for nbytes, _ in operands) / math.prod(shape) / _SHARE_OF_CACHE
    largest = max(nbytes for nbytes, _ in operands)
    overheads = overheads_in([strides for nbytes, strides in operands if 4 * nbytes >= largest])
    extents = fitted(shape, overheads[: len(rows)], lambda each: math.prod(each) * row_bytes)
    schedule, codes = Schedule(shape, extents), ""
    slowest = _slowest_readers(graph) if math.prod(extents) * row_bytes <= 2 * BLOCK_BYTES else {}

    def in_scratch(value: int, offset: int) -> int:
        for stride, size, extent in sorted(zip([row.strides[value] for row in rows], shape, extents), reverse=True):
            outer, inner = divmod(abs(offset), stride * size)
            offset = (outer * stride * extent + inner) * (1 if offset > 0 else -1)
        return offset

    scratch = {value: schedule.buffer(in_scratch(value, graph.value_bytes[value])) for value in sorted(read - stored)}
    for number, (pass_, buffers, offsets) in enumerate(graph.phases):
        digits, boxes = [row.digits[number] for row in rows], []
        axes = _in_block(pass_.axes, digits, shape, extents)
        for slot, buffer in enumerate(buffers):
            strides = [axis.strides[slot] for axis in axes]
            if buffer in scratch:
                place = scratch[buffer].moved(in_scratch(buffer, offsets[slot]))
                strides = [in_scratch(buffer, each) for each in strides]
            else:
                is_given = slot >= pass_.task.outputs or slot in pass_.task.results
                steps = [digit.strides[slot] for digit in digits]
                place = Place(len(codes) + slot if is_given else NOTHING).at(schedule.corner, steps)
            boxes.append(Box(place, strides))
        written = graph.phases[number].written
        streams = written is not None and written not in read and graph.value_bytes[written] > CACHED_BYTES
        leading = [slot for slot, buffer in enumerate(buffers) if buffer in slowest and slowest[buffer] == number]
        schedule.run(pass_.task_in_block(streams) or pass_.task, [axis.size for axis in axes], boxes, leading)
        codes += "n" * pass_.task.outputs + pass_.task.codes
    cost = sum(phase.cost for phase in graph.phases)
    return schedule.plan(codes, int(cost + sum(nbytes for nbytes, _ in operands)))


def _slowest_readers(graph: Graph) -> dict[int | None, int]:
    """For each input, the phase that has most time to wait for its next block."""
    by_cost = sorted(enumerate(graph.phases), key=lambda each: each[1].cost)
    return {buffer: number for number, phase in by_cost for buffer in phase.buffers[phase.pass_.task.outputs :]}


def _operands_of(graph: Graph, rows: Sequence[Row]) -> list[tuple[int, list[int]]]:
    """For each buffer that moves with the rows: the bytes that are used, and its strides, those of the rows first."""
    operands: dict[int, tuple[int, list[int]]] = {}
    for number, (pass_, buffers, _) in enumerate(graph.phases):
        for slot, buffer in enumerate(buffers):
            if buffer is not None and any(strides := [row.digits[number].strides[slot] for row in rows]):
                moving = [axis for axis in pass_.axes if axis.strides[slot]]
                found = volume(moving) * pass_.task.units[slot], [*strides, *(axis.strides[slot] for axis in moving)]
                operands[buffer] = max(found, operands.get(buffer, found))
    return list(operands.values())


def _in_block(
    axes: Sequence[Axis], digits: Sequence[_Digit], sizes: Sequence[int], extents: Sequence[int]
) -> list[Axis]:
    """The axes of a phase in the same order, each split around the rows that lie on it."""
    parts = []
    for dim, axis in enumerate(axes):
        own = sorted(
            (digit.step, size, extent) for digit, size, extent in zip(digits, sizes, extents) if digit.dim == dim
        )
        ends = [1, *(step * size for step, size, _ in own)]
        between = [(end, start // end) for end, start in zip(ends, [*(step for step, _, _ in own), axis.size])]
        for step, size in sorted([*between, *((step, extent) for step, _, extent in own)], reverse=True):
            parts += [Axis(size, *(step * stride for stride in axis.strides))] * (size > 1)
    return parts
