"""Copies that split, reorder, repeat and merge axes in one pass."""

import math
from collections.abc import Iterable

from ... import engine
from ...base import T, TensorBase, blank, derive
from ...layout import Layout, contiguous_format, dense, memoised, memory_format, strided

Step = tuple[int, int]
"""A size and a stride: an axis of the input, a part of one, or with a stride of 0 a repetition."""

Group = tuple[Step, ...]
"""The steps that merge into one axis of the result, outermost first."""


def steps_of(tensor: TensorBase) -> list[Step]:
    return list(zip(tensor._layout.shape, tensor._layout.strides))


def regroup(operation: str, tensor: T, groups: Iterable[Group], format: memory_format = contiguous_format) -> T:
    """A new tensor with an axis for each group. The steps must lead only to items of `tensor`."""
    layout, walk = _layouts(operation, tuple(groups), format)
    if walk is None:
        return blank(type(tensor), layout, tensor._dtype)
    return derive(engine.materialise(derive(tensor, walk), dense(operation, walk.shape), tensor._dtype), layout)


@memoised
def _layouts(operation: str, groups: tuple[Group, ...], format: memory_format) -> tuple[Layout, Layout | None]:
    """The result's layout, and the view of the input that lists its items, if any, in the order of its memory."""
    layout = dense(operation, tuple(math.prod(size for size, _ in group) for group in groups), format)
    if not layout.numel:
        return layout, None
    outermost_first = sorted(range(len(groups)), key=layout.strides.__getitem__, reverse=True)
    # Without the steps of size 1, fewer than 64 remain, however many axes were split.
    steps = [step for axis in outermost_first for step in groups[axis] if step[0] > 1]
    return layout, strided(operation, [size for size, _ in steps], [stride for _, stride in steps])
