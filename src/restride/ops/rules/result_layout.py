"""The order in memory that PyTorch gives to a computed result, so that a later `view` works."""

from ...layout import (
    Layout,
    channels_last,
    channels_last_3d,
    contiguous_format,
    dense_in_order,
    format_order,
    memoised,
    memory_format,
    memory_order,
)


@memoised
def suggested_format(layout: Layout) -> memory_format:
    """A channels-last format if the strides grow in its order, with or without gaps. Ties mean contiguous."""
    shape, strides = layout.shape, [abs(stride) for stride in layout.strides]
    format = channels_last if len(shape) == 4 else channels_last_3d
    order = format_order(format, len(shape))
    if order is None or not layout.numel or not strides[1]:
        return contiguous_format
    extent = 0
    for axis in order:
        if strides[axis] < extent or (axis == 0 and extent == strides[1]):
            return contiguous_format
        extent = strides[axis] * shape[axis]
    return format


@memoised
def dense_following(shape: tuple[int, ...], *operands: Layout) -> Layout:
    """The dense layout whose axes lie in the order of the operands', which broadcast to `shape`."""
    strides = [_broadcast_strides(layout, shape) for layout in operands]
    return dense_in_order(shape, memory_order(shape, *strides))


def _broadcast_strides(layout: Layout, shape: tuple[int, ...]) -> list[int]:
    """Unlike in an expanded view, a new axis has stride 0 even if its size is 1."""
    new_axes = len(shape) - len(layout.shape)
    axes = zip(layout.shape, layout.strides, shape[new_axes:])
    return [0] * new_axes + [stride if size == wanted else 0 for size, stride, wanted in axes]
