"""Views of a part of a tensor: basic indexing, windows and diagonals."""

import operator
from collections.abc import Iterator
from typing import Any, SupportsIndex

from ...base import T, derive, existing_dim, layout_of
from ...layout import MAX_INDEX, Layout, memoised, strided
from ...support.arguments import REQUIRED, as_dim, as_int, dim_or_axis
from ...support.errors import refusal

WHOLE = slice(None)
_LARGEST_UNUSED_STRIDE = MAX_INDEX >> 8  # leaves room to count it in bytes


def basic_index(tensor: T, index: Any) -> T | None:
    """`tensor[index]`, if the index holds only `int`s, slices, `None` and `...`."""
    key = []
    for entry in index if type(index) is tuple else (index,):
        if type(entry) is slice:
            start, stop, step = entry.start, entry.stop, entry.step
            if not (
                (start is None or type(start) is int)
                and (stop is None or type(stop) is int)
                and (step is None or type(step) is int)
            ):
                start, stop, step = map(_as_bound, (start, stop, step))
            key.append((start, stop, step))
        elif type(entry) is int or entry is None or entry is ...:
            key.append(entry)  # type: ignore[arg-type]
        else:
            return None
    layout, shift = _indexed(tensor._layout, *key)
    return derive(tensor, layout, shift)


def _as_bound(bound: Any) -> int | None:
    try:
        return None if bound is None else int(operator.index(bound))
    except TypeError:
        raise refusal(TypeError, f"a slice's bounds must be integers or None, got {bound!r:.60}") from None


@memoised
def _indexed(layout: Layout, *key: Any) -> tuple[Layout, int]:
    """The layout and the shift of a view. A slice is spelled as a tuple, since slices do not hash."""
    shape, strides = list(layout.shape), list(layout.strides)
    unnamed = len(shape) - len(key) + key.count(None) + key.count(...)
    if unnamed < 0:
        raise refusal(IndexError, f"too many indices for shape {layout.shape}, got {len(shape) - unnamed}")
    axis = dropped = shift = 0
    for entry in key:
        if entry is ...:
            axis, unnamed = axis + unnamed, 0
        elif entry is None:
            strides.insert(axis, shape[axis] * strides[axis] if axis < len(shape) else 1)
            shape.insert(axis, 1)
            axis, dropped = axis + 1, dropped - 1
        elif type(entry) is int:
            shift += _position(entry, shape.pop(axis), axis + dropped) * strides.pop(axis)
            dropped += 1
        else:
            if entry[2] == 0:
                raise refusal(ValueError, f"a slice's step cannot be zero, at dim {axis + dropped}")
            chosen = range(shape[axis])[slice(*entry)]
            shift += chosen.start * strides[axis] if chosen or min(chosen.step, strides[axis]) > 0 else 0
            shape[axis], strides[axis] = len(chosen), _stepped(strides[axis], chosen.step, len(chosen))
            axis += 1
    return strided(shape, strides), shift


def _position(index: int, size: int, dim: int) -> int:
    if not -size <= index < size:
        raise refusal(IndexError, f"index {index} is out of range for dim {dim}, which has size {size}")
    return index % size


def _stepped(stride: int, step: int, size: int) -> int:
    """A huge step leaves at most one position, whose stride is never followed and need not overflow."""
    return stride * step if size > 1 or abs(stride * step) <= _LARGEST_UNUSED_STRIDE else stride


def row(tensor: T, index: int) -> T:
    """`tensor[index]`. Its layout is memoised once for all indices."""
    layout = tensor._layout
    if not layout.shape or not 0 <= index < layout.shape[0]:
        return derive(tensor, *_indexed(layout, index))
    return derive(tensor, _without_axis(layout, 0), index * layout.strides[0])


def some_rows(tensor: T, index: slice) -> T | None:
    """`tensor[index]`, for a plain range with some rows. Its layout is memoised once for wherever it starts."""
    layout, start, stop = tensor._layout, index.start, index.stop
    is_plain = index.step is None and (start is None or type(start) is int) and (stop is None or type(stop) is int)
    if is_plain and layout.shape:
        start, stop, _ = index.indices(layout.shape[0])
        if start < stop:
            return derive(tensor, _with_size(layout, 0, stop - start), start * layout.strides[0])
    return None


def rows(self: T) -> Iterator[T]:
    """The views along the first axis."""
    if not self._layout.shape:
        raise refusal(TypeError, "a 0-d tensor has no axis to iterate over")
    return (row(self, index) for index in range(self._layout.shape[0]))


@memoised
def _without_axis(layout: Layout, axis: int) -> Layout:
    shape, strides = layout.shape, layout.strides
    return strided(shape[:axis] + shape[axis + 1 :], strides[:axis] + strides[axis + 1 :])


@memoised
def _with_size(layout: Layout, axis: int, size: int) -> Layout:
    shape = [*layout.shape]
    shape[axis] = size
    return strided(shape, layout.strides)


def select(
    input: T, dim: SupportsIndex = REQUIRED, index: SupportsIndex = REQUIRED, *, axis: SupportsIndex | None = None
) -> T:
    """The view at one position of an axis, without that axis."""
    at = existing_dim(input, dim_or_axis(dim, axis))
    layout = input._layout
    position = _position(as_int("index", index), layout.shape[at], at)
    return derive(input, _without_axis(layout, at), position * layout.strides[at])


def narrow(
    input: T,
    dim: SupportsIndex = REQUIRED,
    start: SupportsIndex = REQUIRED,
    length: SupportsIndex = REQUIRED,
    *,
    axis: SupportsIndex | None = None,
) -> T:
    """The view of `length` positions of an axis, from `start` on."""
    at = existing_dim(input, dim_or_axis(dim, axis), RuntimeError)
    layout, start, length = input._layout, as_int("start", start), as_int("length", length)
    size = layout.shape[at]
    if length >= 0 and not -size <= start <= size:
        raise refusal(IndexError, f"start must lie in [{-size}, {size}] for dim {at}, got {start}")
    first = start + size if start < 0 else start
    if not 0 <= length <= size - first:
        raise refusal(RuntimeError, f"start {start} and length {length} do not fit dim {at}, which has size {size}")
    return derive(input, _with_size(layout, at, length), first * layout.strides[at])


def diagonal(input: T, offset: SupportsIndex = 0, dim1: SupportsIndex = 0, dim2: SupportsIndex = 1) -> T:
    """The view of a diagonal of two axes, as a new last axis. A positive `offset` lies above the main one."""
    layout, above = layout_of(input), as_int("offset", offset)
    shape, strides = layout.shape, layout.strides
    down, across = as_dim(dim1, len(shape)), as_dim(dim2, len(shape))
    if down == across:
        raise refusal(RuntimeError, f"dim1 and dim2 must differ, got {dim1} and {dim2}")
    top, left = max(-above, 0), max(above, 0)
    length = max(min(shape[down] - top, shape[across] - left), 0)
    others = [axis for axis in range(len(shape)) if axis not in (down, across)]
    result = strided(
        [*(shape[axis] for axis in others), length],
        [*(strides[axis] for axis in others), strides[down] + strides[across]],
    )
    return derive(input, result, top * strides[down] + left * strides[across] if length else 0)


def unfold(self: T, dimension: SupportsIndex, size: SupportsIndex, step: SupportsIndex) -> T:
    """The view of every window of `size` positions, `step` apart, along an axis. A new last axis runs over a window."""
    layout = self._layout
    shape, strides = list(layout.shape), list(layout.strides)
    axis = as_dim(dimension, len(shape))
    size, step = as_int("size", size), as_int("step", step)
    length, stride = (shape[axis], strides[axis]) if shape else (1, 1)
    if not 0 <= size <= length or step < 1:
        raise refusal(RuntimeError, f"size must lie in [0, {length}] and step be positive, got {size} and {step}")
    if shape:
        shape[axis] = (length - size) // step + 1
        strides[axis] = _stepped(stride, step, shape[axis])
    return derive(self, strided((*shape, size), (*strides, stride)))


def sliced(tensor: T, key: tuple[Any, ...]) -> T:
    """`tensor[key]`, for a key known to hold only `int`s, slices, `None` and `...`."""
    return basic_index(tensor, key)  # type: ignore[return-value]
