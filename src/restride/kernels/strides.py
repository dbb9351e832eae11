"""The rules of strides: contiguity, `view` and `expand`. Strides count items, and the answers are PyTorch's.

A layout comes as its rank and the address of a table, which holds its sizes and then its strides.
"""

from .intrinsics import integers_at
from .jit import kernel

NO_AXIS = -1


@kernel("i8")
def first_gap(rank: int, layout: int, axes: int) -> int:
    """The first in a table of `axes`, innermost first, that does not start where those before it end."""
    shape, strides, order = integers_at(layout), integers_at(layout + 8 * rank), integers_at(axes)
    expected = 1
    for position in range(rank):
        axis: int = order[position]
        if shape[axis] != 1 and strides[axis] != expected:
            return axis
        expected *= shape[axis]
    return NO_AXIS


@kernel("UniTuple(i8, 3)")
def view_strides(rank: int, layout: int, new_rank: int, new_layout: int) -> tuple[int, int, int]:
    """Fill in the new strides, or name two axes that cannot merge and the stride that the outer one would need.

    Neighbouring axes form a block when the outer one steps over exactly the whole inner one. A block is as good
    as one flat axis, so new axes may split it in any way, but none may reach from one block into the next.
    The shapes hold the same number of items, at least one, and the old one has an axis.
    """
    shape, strides = integers_at(layout), integers_at(layout + 8 * rank)
    new_shape, new_strides = integers_at(new_layout), integers_at(new_layout + 8 * new_rank)
    new_axis = new_rank - 1
    inner = rank - 1
    step, items, new_items = strides[inner], 1, 1
    for axis in range(rank - 1, -1, -1):
        items *= shape[axis]
        if shape[axis] != 1:
            inner = axis
        if axis > 0 and (shape[axis - 1] == 1 or strides[axis - 1] == items * step):
            continue
        while new_axis >= 0 and (new_items < items or new_shape[new_axis] == 1):
            new_strides[new_axis] = new_items * step
            new_items *= new_shape[new_axis]
            new_axis -= 1
        if new_items != items:
            return axis - 1, inner, items * step
        if axis > 0:
            step, items, new_items = strides[axis - 1], 1, 1
    return NO_AXIS, NO_AXIS, 0


@kernel("i8")
def expand_strides(rank: int, layout: int, new_rank: int, new_layout: int) -> int:
    """Fill in the new strides and each new size of -1, or name the new axis that cannot have its size."""
    shape, strides = integers_at(layout), integers_at(layout + 8 * rank)
    new_shape, new_strides = integers_at(new_layout), integers_at(new_layout + 8 * new_rank)
    added = new_rank - rank
    outer_stride = 0
    for new_axis in range(new_rank - 1, -1, -1):
        size, stride = 1, outer_stride
        if new_axis >= added:
            size, stride = shape[new_axis - added], strides[new_axis - added]
            if new_shape[new_axis] == -1:
                new_shape[new_axis] = size
        if new_shape[new_axis] != size:
            if size != 1 or new_shape[new_axis] < 0:
                return new_axis
            stride = 0
        new_strides[new_axis] = stride
        outer_stride = new_shape[new_axis] * stride
    return NO_AXIS
