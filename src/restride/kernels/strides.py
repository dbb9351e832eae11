"""The rules of strides: contiguity, `view` and `expand`. Strides count items, and the answers are PyTorch's."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

Vector = NDArray[np.int64]
NO_AXIS = -1


@kernel("i8(i8[::1], i8[::1], i8[::1])")
def first_gap(shape: Vector, strides: Vector, order: Vector) -> int:
    """The first axis in `order`, innermost first, that does not start where those before it end."""
    expected = 1
    for position in range(len(order)):
        axis: int = order[position]
        if shape[axis] != 1 and strides[axis] != expected:
            return axis
        expected *= shape[axis]
    return NO_AXIS


@kernel("UniTuple(i8, 3)(i8[::1], i8[::1], i8[::1], i8[::1])")
def view_strides(shape: Vector, strides: Vector, new_shape: Vector, new_strides: Vector) -> tuple[int, int, int]:
    """Fill `new_strides`, or name two axes that cannot merge and the stride that the outer one would need.

    Neighbouring axes form a block when the outer one steps over exactly the whole inner one. A block is as good
    as one flat axis, so new axes may split it in any way, but none may reach from one block into the next.
    The shapes hold the same number of items, at least one, and `shape` has an axis.
    """
    new_axis = len(new_shape) - 1
    inner = len(shape) - 1
    step, items, new_items = strides[inner], 1, 1
    for axis in range(len(shape) - 1, -1, -1):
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


@kernel("i8(i8[::1], i8[::1], i8[::1], i8[::1])")
def expand_strides(shape: Vector, strides: Vector, new_shape: Vector, new_strides: Vector) -> int:
    """Fill `new_strides` and each -1 in `new_shape`, or name the new axis that cannot have its size."""
    added = len(new_shape) - len(shape)
    outer_stride = 0
    for new_axis in range(len(new_shape) - 1, -1, -1):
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
