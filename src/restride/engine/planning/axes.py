"""A pass as a list of axes, innermost first, and the simplest list that means the same."""

import math
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.program import TARGET
from ...layout import Layout

Table = NDArray[np.int64]
_ORIGIN: Table = np.zeros(1, np.int64)
_size = itemgetter(0)


class Axis(tuple[int, ...]):
    """`Axis(size, *strides)`: a size, and each operand's stride in bytes. The first operand is the target."""

    __slots__ = ()

    def __new__(cls, *size_and_strides: int) -> "Axis":
        return tuple.__new__(cls, size_and_strides)

    @property
    def size(self) -> int:
        return self[0]

    @property
    def target(self) -> int:
        return self[1]

    @property
    def source(self) -> int:
        return self[2]

    @property
    def strides(self) -> tuple[int, ...]:
        """Indexed by slot."""
        return self[1:]

    def resized(self, size: int) -> "Axis":
        return Axis(size, *self[1:])


class Offsets(NamedTuple):
    """A table that is yet to be made: the offset at every position on some `axes`, which have one stride each."""

    axes: tuple[Axis, ...] = ()
    start: int = 0

    @classmethod
    def of(cls, axes: Iterable[Axis], slot: int, start: int = 0) -> "Offsets":
        return cls(tuple([Axis(axis.size, axis[1 + slot]) for axis in axes]), start)


def in_bytes(layout: Layout, itemsize: int) -> list[int]:
    """The strides, with 0 for those that are never followed and so may be of any size."""
    return [stride * itemsize if size > 1 else 0 for size, stride in zip(layout.shape, layout.strides)]


def volume(axes: Iterable[Axis]) -> int:
    return math.prod(map(_size, axes))


def face_forward(axes: Iterable[Axis], operand_count: int = 2, slot: int = TARGET) -> tuple[list[Axis], list[int]]:
    """Reverse the axes on which one operand runs backward. Also returns how far that moves each operand's start."""
    forward, starts = [], [0] * operand_count
    for axis in axes:
        if axis.strides[slot] < 0 and axis.size > 1:
            starts = advanced(starts, axis, axis.size - 1)
            axis = Axis(axis.size, *(-stride for stride in axis.strides))
        forward.append(axis)
    return forward, starts


def advanced(starts: Sequence[int], axis: Axis, positions: int) -> list[int]:
    return [start + positions * stride for start, stride in zip(starts, axis.strides)]


def simplify(axes: Iterable[Axis]) -> list[Axis]:
    """Drop axes along which the target stays, and order and coalesce the rest. Not for a reduction."""
    sizes: dict[tuple[int, ...], int] = {}
    for axis in axes:
        if axis.size > 1 and axis.target:
            # Axes with the same strides, as after `unfold`, act as one. So no two that remain are equal.
            sizes[axis.strides] = sizes.get(axis.strides, 1) - 1 + axis.size
    return coalesce([Axis(sizes[strides], *strides) for strides in sorted(sizes)])


def coalesce(axes: Iterable[Axis]) -> list[Axis]:
    """Make one axis of neighbours that every operand lets coalesce."""
    merged: list[Axis] = []
    for axis in axes:
        if merged and axis.strides == tuple([merged[-1].size * stride for stride in merged[-1].strides]):
            merged[-1] = merged[-1].resized(merged[-1].size * axis.size)
        else:
            merged.append(axis)
    return merged


def source_order(axes: Iterable[Axis]) -> list[Axis]:
    """Innermost in the source first, and broadcast axes last."""
    return sorted(axes, key=lambda axis: abs(axis.source) or math.inf)


def order_of(axes: Sequence[Axis], slot: int) -> list[int]:
    """The numbers of the axes, innermost in this operand first, and those that it is broadcast along last."""
    return sorted(range(len(axes)), key=lambda index: abs(axes[index].strides[slot]) or math.inf)


def steady_step(sizes: Iterable[int], strides: Sequence[int]) -> int | None:
    """The distance from each position on these leading axes to the next, if it is always the same."""
    step, count = strides[0] if strides else 0, 1
    for size, stride in zip(sizes, strides):
        if stride != count * step:
            return None
        count *= size
    return step


def leading(axes: list[Axis], positions: int) -> list[Axis]:
    """The fewest leading axes that hold so many positions, or all."""
    held = 1
    for count, axis in enumerate(axes):
        if held >= positions:
            return axes[:count]
        held *= axis.size
    return axes


def dense_prefix(axes: Sequence[Axis], slot: int, size: int) -> list[Axis]:
    """The leading axes that cover an operand's elements of `size` bytes with no gap, in either direction."""
    for count, axis in enumerate(axes):
        if abs(axis.strides[slot]) != size:
            return list(axes[:count])
        size *= axis.size
    return list(axes)


def offsets(axes: Iterable[Axis], slot: int) -> Table:
    """An operand's offset at every position on `axes`, the first of which varies fastest."""
    table = _ORIGIN
    for axis in axes:
        steps = np.arange(axis.size) * axis.strides[slot]
        table = steps if table is _ORIGIN else np.add.outer(steps, table).ravel()
    return table
