"""Copies that split, reorder, repeat and merge axes in one pass."""

import math
from collections.abc import Iterable

from ... import engine
from ...base import T, TensorBase, derive
from ...layout import Layout, contiguous_format, dense, memoised, memory_format, strided

Stretch = tuple[int, int]
"""A size and a stride: an axis of the input, a part of one, or with a stride of 0 a repetition."""

Group = tuple[Stretch, ...]
"""The stretches that merge into one axis of the result, outermost first."""


def stretches_of(tensor: TensorBase) -> list[Stretch]:
    layout = tensor._layout
    return list(zip(layout.shape, layout.strides))


def regroup(tensor: T, groups: Iterable[Group], format: memory_format = contiguous_format) -> T:
    """A new tensor with an axis for each group. The stretches must lead only to items of `tensor`."""
    layout, walk = _layouts(tuple(groups), format)
    if walk is None:
        return engine.blank_beside(tensor, layout, tensor._dtype)
    return derive(engine.materialise(derive(tensor, walk), dense(walk.shape), tensor._dtype), layout)


@memoised
def _layouts(groups: tuple[Group, ...], format: memory_format) -> tuple[Layout, Layout | None]:
    """The result's layout, and the view of the input that lists its items, if any, in the order of its memory."""
    layout = dense(tuple(math.prod(size for size, _ in group) for group in groups), format)
    if not layout.numel:
        return layout, None
    outermost_first = sorted(range(len(groups)), key=layout.strides.__getitem__, reverse=True)
    # Without the stretches of size 1, fewer than 64 remain, however many axes were split.
    stretches = [stretch for axis in outermost_first for stretch in groups[axis] if stretch[0] > 1]
    return layout, strided([size for size, _ in stretches], [stride for _, stride in stretches])
