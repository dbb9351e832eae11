"""Views that rearrange axes. None moves data, except `reshape` and its kin where no view exists."""

import math
from typing import Any, SupportsIndex

from ... import dtypes, engine
from ...arguments import Ints, as_dim, as_dims, as_int, as_ints, dim_or_axis
from ...base import T, TensorBase, broadcast, checked_tensor, derive, existing_dim, expect_tensor, layout_of
from ...layout import Layout, Obstacle, Size, common_shape, dense, expanded, infer_shape, memoised, strided, viewed
from .reinterpret import view_dtype


def view(self: T, *shape: Ints | dtypes.dtype, size: Ints | None = None, dtype: Any = None) -> T:
    """The same elements under another shape, in which one size may be -1, or the same bytes as another dtype.

    It never copies. Where the strides allow no such view it raises `RuntimeError` and says why.
    """
    if dtype is not None:
        if shape or size is not None:
            raise TypeError(f"view: give a shape or a dtype, not both; got {shape or size} and {dtype}")
        return view_dtype(self, dtypes.as_dtype("view", dtype))
    try:
        requested = as_ints("view", "shape", shape, size)
    except TypeError:
        if size is None and len(shape) == 1 and not isinstance(shape[0], float | int | tuple | list | TensorBase):
            return view_dtype(self, dtypes.as_dtype("view", shape[0]))
        raise
    layout = viewed("view", self._layout, requested)
    if type(layout) is Obstacle:
        raise RuntimeError(_describe("view", self, layout))
    return derive(self, layout)  # type: ignore[arg-type]


def _describe(operation: str, tensor: TensorBase, obstacle: Obstacle) -> str:
    shape, outer, inner, needed = obstacle
    layout = tensor._layout
    return (
        f"{operation}: a tensor of {layout} cannot be viewed as {shape}. Axes {outer} and {inner} would have to merge, "
        f"so axis {outer} would need stride {needed} (size {layout.shape[inner]} x stride {layout.strides[inner]} "
        f"of axis {inner}), but has {layout.strides[outer]}. To copy its {tensor.nbytes} bytes instead, use reshape"
        f"{'' if operation == 'view' else ' without copy=False'}."
    )


def can_view(self: TensorBase, *shape: Ints) -> bool:
    """Whether `view(*shape)` would succeed."""
    requested = as_ints("can_view", "shape", shape)
    try:
        return isinstance(viewed("can_view", self._layout, requested), Layout)
    except RuntimeError:
        return False


def view_as(self: T, other: TensorBase) -> T:
    """`view` with the shape of `other`."""
    return view(self, layout_of("view_as", other).shape)


def reshape(input: T, *sizes: Ints, shape: Ints | None = None, copy: bool | None = None) -> T:
    """A view with this shape if there is one, else a contiguous copy. `copy=True` or `False` insists on either."""
    old = layout_of("reshape", input)
    layout = viewed("reshape", old, as_ints("reshape", "shape", sizes, shape))
    if type(layout) is Layout and not copy:
        return derive(input, layout)
    if copy is False and isinstance(layout, Obstacle):
        raise RuntimeError(_describe("reshape", input, layout))
    result = engine.materialise(input, dense("reshape", old.shape), input._dtype)
    result._layout = dense("reshape", layout.shape)
    return result


def reshape_as(self: T, other: TensorBase) -> T:
    """`reshape` to the shape of `other`."""
    return reshape(self, layout_of("reshape_as", other).shape)


def flatten(input: T, start_dim: SupportsIndex = 0, end_dim: SupportsIndex = -1) -> T:
    """Merge the axes from `start_dim` to `end_dim`, copying only if `reshape` would."""
    shape = layout_of("flatten", input).shape
    start, end = as_dim("flatten", start_dim, len(shape)), as_dim("flatten", end_dim, len(shape))
    if start > end:
        raise RuntimeError(f"flatten: start_dim cannot come after end_dim, got {start_dim} and {end_dim}")
    if shape and start == end:
        return input
    return reshape(input, *shape[:start], math.prod(shape[start : end + 1]), *shape[end + 1 :])


def unflatten(input: T, dim: Any = None, sizes: Any = None, *, axis: Any = None) -> T:
    """Split one axis into several, of which one may have size -1."""
    index = existing_dim("unflatten", input, dim_or_axis("unflatten", dim, axis), RuntimeError)
    shape = input._layout.shape
    if not (parts := as_ints("unflatten", "sizes", (sizes,))):
        raise RuntimeError(f"unflatten: sizes cannot be empty, for dim {index} of shape {shape}")
    return view(input, *shape[:index], *infer_shape("unflatten", parts, shape[index]), *shape[index + 1 :])


def ravel(input: T) -> T:
    """The elements as one contiguous axis: a view if the tensor is contiguous, else a copy."""
    return reshape(input, -1, copy=not layout_of("ravel", input).is_contiguous)


def permute(input: T, *order: Ints, dims: Ints | None = None) -> T:
    """The view whose axis `i` is axis `dims[i]` of the input."""
    return derive(input, _permuted(layout_of("permute", input), as_ints("permute", "dims", order, dims)))


@memoised
def _permuted(layout: Layout, dims: tuple[int, ...]) -> Layout:
    if len(dims) != len(layout.shape):
        raise RuntimeError(f"permute: dims must name each axis of shape {layout.shape} once, got {dims}")
    return _with_axes("permute", layout, as_dims("permute", dims, len(dims)))


def _with_axes(operation: str, layout: Layout, axes: tuple[int, ...] | list[int]) -> Layout:
    return strided(operation, [layout.shape[axis] for axis in axes], [layout.strides[axis] for axis in axes])


def transpose(input: T, dim0: SupportsIndex, dim1: SupportsIndex) -> T:
    """The view with two axes swapped."""
    if type(dim0) is not int or type(dim1) is not int:
        dim0, dim1 = as_int("transpose", "dim0", dim0), as_int("transpose", "dim1", dim1)
    return derive(input, _transposed(layout_of("transpose", input), dim0, dim1))


@memoised
def _transposed(layout: Layout, dim0: int, dim1: int) -> Layout:
    rank = len(layout.shape)
    first, second = as_dim("transpose", dim0, rank), as_dim("transpose", dim1, rank)
    return _with_axes("transpose", layout, [{first: second, second: first}.get(axis, axis) for axis in range(rank)])


def swapaxes(input: T, axis0: SupportsIndex, axis1: SupportsIndex) -> T:
    """NumPy's name for `transpose`."""
    return transpose(input, axis0, axis1)


def t(input: T) -> T:
    """The transpose of a tensor with at most two axes."""
    if len(shape := layout_of("t", input).shape) > 2:
        raise RuntimeError(f"t: expected at most 2 dimensions, got shape {shape}; use transpose or permute")
    return transpose(input, 0, -1)


def reverse_axes(self: T) -> T:
    """The view with all axes in reverse order."""
    return permute(self, range(self.ndim - 1, -1, -1))


def transpose_matrices(self: T) -> T:
    """The view with the last two axes swapped."""
    if self.ndim == 1:
        raise RuntimeError(f"mT: expected a matrix or a batch of them, got shape {self._layout.shape}")
    return transpose(self, -2, -1) if self.ndim else self


def movedim(input: T, source: Ints, destination: Ints) -> T:
    """The view with the axes `source` moved to the places `destination`, and the others in their old order."""
    rank = len(layout_of("movedim", input).shape)
    sources, destinations = as_dims("movedim", source, rank), as_dims("movedim", destination, rank)
    if len(sources) != len(destinations):
        raise RuntimeError(f"movedim: source and destination must be as long, got {source} and {destination}")
    moved, others = dict(zip(destinations, sources)), (axis for axis in range(rank) if axis not in sources)
    return permute(input, [moved[place] if place in moved else next(others) for place in range(rank)])


def squeeze(input: T, *dims: Ints, dim: Ints | None = None, axis: Ints | None = None) -> T:
    """The view without axes of size 1: all of them, or those among `dim`."""
    layout, dim = layout_of("squeeze", input), dim_or_axis("squeeze", dim, axis)
    rank = len(layout.shape)
    chosen = as_dims("squeeze", as_ints("squeeze", "dim", dims, dim), rank) if dims or dim is not None else range(rank)
    kept = [index for index, size in enumerate(layout.shape) if size != 1 or index not in chosen]
    return derive(input, _with_axes("squeeze", layout, kept))


def unsqueeze(input: T, dim: Any = None, *, axis: Any = None) -> T:
    """The view with a new axis of size 1 at `dim`."""
    if type(dim) is not int or axis is not None:
        dim = as_int("unsqueeze", "dim", dim_or_axis("unsqueeze", dim, axis))
    return derive(input, unsqueezed(layout_of("unsqueeze", input), dim))


@memoised
def unsqueezed(layout: Layout, dim: int) -> Layout:
    shape, strides = layout.shape, layout.strides
    at = as_dim("unsqueeze", dim, len(shape) + 1)
    stride = shape[at] * strides[at] if at < len(shape) else 1
    return strided("unsqueeze", (*shape[:at], 1, *shape[at:]), (*strides[:at], stride, *strides[at:]))


def expand(self: T, *sizes: Ints, size: Ints | None = None) -> T:
    """The view that repeats axes of size 1, and new leading axes, by a stride of 0. A size of -1 keeps an axis."""
    return derive(self, expanded("expand", self._layout, as_ints("expand", "size", sizes, size)))


def expand_as(self: T, other: TensorBase) -> T:
    """`expand` to the shape of `other`."""
    return broadcast("expand_as", self, layout_of("expand_as", other).shape)


def broadcast_to(input: T, *sizes: Ints, size: Ints | None = None) -> T:
    """NumPy's name for `expand`."""
    return broadcast("broadcast_to", input, as_ints("broadcast_to", "size", sizes, size))


def broadcast_shapes(*shapes: Ints) -> Size:
    """The shape that all of `shapes` broadcast to."""
    return Size(common_shape("broadcast_shapes", *(as_ints("broadcast_shapes", "a shape", (s,)) for s in shapes)))


def broadcast_tensors(*tensors: T) -> tuple[T, ...]:
    """Views of all the tensors, expanded to their common shape."""
    shape = common_shape("broadcast_tensors", *(layout_of("broadcast_tensors", tensor).shape for tensor in tensors))
    return tuple(expand(tensor, shape) for tensor in tensors)


def as_strided(input: T, size: Ints, stride: Ints, storage_offset: SupportsIndex | None = None) -> T:
    """Any view of the input's storage, given in items. It must stay inside the storage."""
    layout_of("as_strided", input)
    shape, strides = as_ints("as_strided", "size", (size,)), as_ints("as_strided", "stride", (stride,))
    if len(shape) != len(strides):
        raise RuntimeError(f"as_strided: size and stride must be as long, got {shape} and {strides}")
    offset = input._offset if storage_offset is None else as_int("as_strided", "storage_offset", storage_offset)
    layout = strided("as_strided", shape, strides)
    return checked_tensor("as_strided", type(input), input._storage, layout, offset, input._dtype)


def detach(input: T) -> T:
    """A new tensor over the same elements."""
    return derive(input, layout_of("detach", input))


def detach_(input: T) -> T:
    """The tensor itself, which has no gradients to be detached from."""
    return expect_tensor("detach_", input)
