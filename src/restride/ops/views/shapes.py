"""Views that rearrange axes. None moves data, except `reshape` and its kin where no view exists."""

import math
from typing import SupportsIndex

from ... import dtypes, engine
from ...base import T, TensorBase, assemble, broadcast, checked_tensor, derive, existing_dim, expect_tensor, layout_of
from ...dtypes import DTypeLike
from ...layout import Layout, Obstacle, Size, common_shape, dense, expanded, infer_shape, memoised, strided, viewed
from ...support.arguments import REQUIRED, Ints, as_dim, as_dims, as_int, as_ints, dim_or_axis
from ...support.errors import refusal
from ..rules.result_class import classed_with
from .reinterpret import view_dtype


def view(self: T, *shape: Ints | DTypeLike, size: Ints | None = None, dtype: DTypeLike | None = None) -> T:
    """The same elements under another shape, in which one size may be -1, or the same bytes as another dtype.

    It never copies. Where the strides allow no such view it raises `RuntimeError` and says why.
    """
    if dtype is not None:
        if shape or size is not None:
            raise refusal(TypeError, f"give a shape or a dtype, not both; got {shape or size} and {dtype}")
        return view_dtype(self, dtypes.as_dtype(dtype))
    if len(shape) == 1 and type(shape[0]) is dtypes.dtype and size is None:
        return view_dtype(self, shape[0])
    try:
        requested = as_ints("shape", shape, size)
    except TypeError:
        if size is None and len(shape) == 1 and not isinstance(shape[0], float | int | tuple | list | TensorBase):
            return view_dtype(self, dtypes.as_dtype(shape[0]))
        raise
    layout = viewed(self._layout, requested)
    if type(layout) is Obstacle:
        raise _no_view(self, layout, "use reshape")
    return derive(self, layout)  # type: ignore[arg-type]


def _no_view(tensor: TensorBase, obstacle: Obstacle, remedy: str) -> RuntimeError:
    shape, outer, inner, needed = obstacle
    layout = tensor._layout
    return refusal(
        RuntimeError,
        f"a tensor of {layout} cannot be viewed as {shape}. Axes {outer} and {inner} would have to merge, "
        f"so axis {outer} would need stride {needed} (size {layout.shape[inner]} x stride {layout.strides[inner]} "
        f"of axis {inner}), but has {layout.strides[outer]}. To copy its {tensor.nbytes} bytes instead, {remedy}.",
    )


def can_view(self: TensorBase, *shape: Ints) -> bool:
    """Whether `view(*shape)` would succeed."""
    requested = as_ints("shape", shape)
    try:
        return isinstance(viewed(self._layout, requested), Layout)
    except RuntimeError:
        return False


def view_as(self: T, other: TensorBase) -> T:
    """`view` with the shape of `other`."""
    return view(classed_with(self, other), layout_of(other).shape)


def reshape(input: T, *sizes: Ints, shape: Ints | None = None, copy: bool | None = None) -> T:
    """A view with this shape if there is one, else a contiguous copy. `copy=True` or `False` insists on either."""
    old = layout_of(input)
    layout = viewed(old, as_ints("shape", sizes, shape))
    if type(layout) is Layout and not copy:
        return derive(input, layout)
    if copy is False and isinstance(layout, Obstacle):
        raise _no_view(input, layout, "use reshape without copy=False")
    result = engine.materialise(input, dense(old.shape), input._dtype)
    result._layout = dense(layout.shape)
    return result


def reshape_as(self: T, other: TensorBase) -> T:
    """`reshape` to the shape of `other`."""
    return reshape(classed_with(self, other), layout_of(other).shape)


def flatten(input: T, start_dim: SupportsIndex = 0, end_dim: SupportsIndex = -1) -> T:
    """Merge the axes from `start_dim` to `end_dim`, copying only if `reshape` would."""
    shape = layout_of(input).shape
    start, end = as_dim(start_dim, len(shape)), as_dim(end_dim, len(shape))
    if start > end:
        raise refusal(RuntimeError, f"start_dim cannot come after end_dim, got {start_dim} and {end_dim}")
    if shape and start == end:
        return input
    return reshape(input, *shape[:start], math.prod(shape[start : end + 1]), *shape[end + 1 :])


def unflatten(
    input: T, dim: SupportsIndex = REQUIRED, sizes: Ints = REQUIRED, *, axis: SupportsIndex | None = None
) -> T:
    """Split one axis into several, of which one may have size -1."""
    index = existing_dim(input, dim_or_axis(dim, axis), RuntimeError)
    shape = input._layout.shape
    if not (parts := as_ints("sizes", (sizes,))):
        raise refusal(RuntimeError, f"sizes cannot be empty, for dim {index} of shape {shape}")
    return view(input, *shape[:index], *infer_shape(parts, shape[index]), *shape[index + 1 :])


def ravel(input: T) -> T:
    """The elements as one contiguous axis: a view if the tensor is contiguous, else a copy."""
    return reshape(input, -1, copy=not layout_of(input).is_contiguous)


def permute(input: T, *order: Ints, dims: Ints | None = None) -> T:
    """The view whose axis `i` is axis `dims[i]` of the input."""
    return derive(input, _permuted(layout_of(input), as_ints("dims", order, dims)))


@memoised
def _permuted(layout: Layout, dims: tuple[int, ...]) -> Layout:
    if len(dims) != len(layout.shape):
        raise refusal(RuntimeError, f"dims must name each axis of shape {layout.shape} once, got {dims}")
    return _with_axes(layout, as_dims(dims, len(dims)))


def _with_axes(layout: Layout, axes: tuple[int, ...] | list[int]) -> Layout:
    return strided([layout.shape[axis] for axis in axes], [layout.strides[axis] for axis in axes])


def transpose(input: T, dim0: SupportsIndex, dim1: SupportsIndex) -> T:
    """The view with two axes swapped."""
    if type(dim0) is not int or type(dim1) is not int:
        dim0, dim1 = as_int("dim0", dim0), as_int("dim1", dim1)
    return derive(input, _transposed(layout_of(input), dim0, dim1))


@memoised
def _transposed(layout: Layout, dim0: int, dim1: int) -> Layout:
    shape, strides = list(layout.shape), list(layout.strides)
    a, b = as_dim(dim0, len(shape)), as_dim(dim1, len(shape))
    if a != b:
        shape[a], shape[b], strides[a], strides[b] = shape[b], shape[a], strides[b], strides[a]
    return strided(shape, strides)


def swapaxes(input: T, axis0: SupportsIndex, axis1: SupportsIndex) -> T:
    """NumPy's name for `transpose`."""
    return transpose(input, axis0, axis1)


def t(input: T) -> T:
    """The transpose of a tensor with at most two axes."""
    if len(shape := (layout := layout_of(input)).shape) > 2:
        raise refusal(RuntimeError, f"expected at most 2 dimensions, got shape {shape}; use transpose or permute")
    return derive(input, _reversed(layout))


def reverse_axes(self: T) -> T:
    """The view with all axes in reverse order."""
    return derive(self, _reversed(self._layout))


@memoised
def _reversed(layout: Layout) -> Layout:
    return strided(layout.shape[::-1], layout.strides[::-1])


def transpose_matrices(self: T) -> T:
    """The view with the last two axes swapped."""
    if self.ndim == 1:
        raise refusal(RuntimeError, f"expected a matrix or a batch of them, got shape {self._layout.shape}")
    return transpose(self, -2, -1) if self.ndim else self


def movedim(input: T, source: Ints, destination: Ints) -> T:
    """The view with the axes `source` moved to the places `destination`, and the others in their old order."""
    rank = len(layout_of(input).shape)
    sources, destinations = as_dims(source, rank), as_dims(destination, rank)
    if len(sources) != len(destinations):
        raise refusal(RuntimeError, f"source and destination must be as long, got {source} and {destination}")
    moved, others = dict(zip(destinations, sources)), (axis for axis in range(rank) if axis not in sources)
    return permute(input, [moved[place] if place in moved else next(others) for place in range(rank)])


def squeeze(input: T, *dims: Ints, dim: Ints | None = None, axis: Ints | None = None) -> T:
    """The view without axes of size 1: all of them, or those among `dim`."""
    layout, dim = layout_of(input), dim_or_axis(dim, axis)
    rank = len(layout.shape)
    chosen = as_dims(as_ints("dim", dims, dim), rank) if dims or dim is not None else range(rank)
    kept = [index for index, size in enumerate(layout.shape) if size != 1 or index not in chosen]
    return derive(input, _with_axes(layout, kept))


def unsqueeze(input: T, dim: SupportsIndex = REQUIRED, *, axis: SupportsIndex | None = None) -> T:
    """The view with a new axis of size 1 at `dim`."""
    if type(dim) is not int or axis is not None:
        dim = as_int("dim", dim_or_axis(dim, axis))
    return derive(input, unsqueezed(layout_of(input), dim))


@memoised
def unsqueezed(layout: Layout, dim: int) -> Layout:
    shape, strides = layout.shape, layout.strides
    at = as_dim(dim, len(shape) + 1)
    stride = shape[at] * strides[at] if at < len(shape) else 1
    return strided((*shape[:at], 1, *shape[at:]), (*strides[:at], stride, *strides[at:]))


def expand(self: T, *sizes: Ints, size: Ints | None = None) -> T:
    """The view that repeats axes of size 1, and new leading axes, by a stride of 0. A size of -1 keeps an axis."""
    return derive(self, expanded(self._layout, as_ints("size", sizes, size)))


def expand_as(self: T, other: TensorBase) -> T:
    """`expand` to the shape of `other`."""
    return broadcast(classed_with(self, other), layout_of(other).shape)


def broadcast_to(input: T, *sizes: Ints, size: Ints | None = None) -> T:
    """NumPy's name for `expand`."""
    return broadcast(input, as_ints("size", sizes, size))


def broadcast_shapes(*shapes: Ints) -> Size:
    """The shape that all of `shapes` broadcast to."""
    given = [as_ints("a shape", (shape,)) for shape in shapes]
    if negative := [shape for shape in given if min(shape, default=0) < 0]:
        raise refusal(ValueError, f"a size cannot be negative, got shape {negative[0]}")
    return Size(common_shape(*given))


def broadcast_tensors(*tensors: T) -> tuple[T, ...]:
    """Views of all the tensors, expanded to their common shape."""
    shape = common_shape(*(layout_of(tensor).shape for tensor in tensors))
    return tuple(expand(classed_with(tensor, *tensors), shape) for tensor in tensors)


def as_strided(input: T, size: Ints, stride: Ints, storage_offset: SupportsIndex | None = None) -> T:
    """Any view of the input's storage, given in items. It must stay inside the storage."""
    layout_of(input)
    shape, strides = as_ints("size", (size,)), as_ints("stride", (stride,))
    if len(shape) != len(strides):
        raise refusal(RuntimeError, f"size and stride must be as long, got {shape} and {strides}")
    offset = input._offset if storage_offset is None else as_int("storage_offset", storage_offset)
    layout = strided(shape, strides)
    return checked_tensor(type(input), input._storage, layout, offset, input._dtype)


def detach(input: T) -> T:
    """A new tensor over the same elements."""
    return derive(input, layout_of(input))


def detach_(input: T) -> T:
    """The tensor itself, which has no gradients to be detached from."""
    return expect_tensor(input)


def as_subclass(self: TensorBase, cls: type[T]) -> T:
    """The same elements as an instance of `cls`, which is `Tensor` or a subclass of it."""
    if not (isinstance(cls, type) and issubclass(cls, TensorBase)):
        raise refusal(TypeError, f"cls must be Tensor or a subclass of it, got {cls!r:.60}")
    return assemble(cls, self._storage, self._layout, self._offset, self._dtype)


moveaxis, swapdims = movedim, transpose
