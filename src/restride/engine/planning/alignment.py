"""A map, laid along the axes of one of its operands, so that it can be run on any box of that operand."""

import math
from typing import NamedTuple

from ...dtypes import dtype
from ...kernels.expressions.nodes import Node, item
from ...layout import Layout, dense, memoised
from .axes import Axis, coalesce, dense_prefix, face_forward, volume
from .folds import FoldTask
from .maps import MapTask, task_for
from .tasks import Pass


class Aligned(NamedTuple):
    """Its `axes` are outermost first. Their strides, and the `starts`, are the target's and then each input's.

    A reduction whose order does not show can be laid out so too. Then they are for each slot of its `fold`.
    """

    node: Node
    codes: str
    axes: tuple[Axis, ...]
    starts: tuple[int, ...]
    fold: FoldTask | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple([axis.size for axis in self.axes])

    def reshaped(self, shape: tuple[int, ...]) -> "Aligned | None":
        """If every operand has strides for that."""
        left, axes = coalesce(axis for axis in reversed(self.axes) if axis.size > 1), []
        for size in reversed(shape):
            if size == 1:
                axes.append(Axis(1, *[0] * len(self.starts)))
                continue
            if not left or left[0].size % size:
                return None
            axes.append(left[0].resized(size))
            rest = Axis(left[0].size // size, *(size * stride for stride in left[0].strides))
            left[:1] = [rest] * (rest.size > 1)
        return self._replace(axes=tuple(reversed(axes)))


@memoised
def aligned(map_: Pass, slot: int, shape: tuple[int, ...]) -> Aligned | None:
    """If the map visits each item of the operand in this slot once. That operand is contiguous, and has this shape."""
    task = map_.task
    fold = task if isinstance(task, FoldTask) and not task.keeps_axes else None
    if not (fold or isinstance(task, MapTask)):
        return None
    axes, starts = face_forward([axis for axis in map_.axes if axis.size > 1], len(task.units), slot)
    axes.sort(key=lambda axis: axis.strides[slot])
    if volume(axes) != math.prod(shape) or dense_prefix(axes, slot, task.units[slot]) != axes:
        return None
    return Aligned(task.nodes[0], task.codes, tuple(reversed(axes)), tuple(starts), fold).reshaped(shape)


@memoised
def reading(layout: Layout, dtype: dtype) -> Pass:
    """The map that would make a contiguous copy of such a tensor."""
    return Pass(task_for(item(0, dtype._format), "n"), (dense(layout.shape), layout), layout.numel * dtype.itemsize)
