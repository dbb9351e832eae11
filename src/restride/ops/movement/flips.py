"""Copies with the positions of some axes reversed or rotated."""

import itertools
from typing import SupportsIndex

from ... import engine
from ...base import T, derive, existing_dim, layout_of
from ...layout import Layout, contiguous_format, dense, dense_like, memoised, strided
from ...support.arguments import Ints, as_dims, as_int, as_ints
from ...support.errors import refusal
from ..rules.result_layout import suggested_format
from ..views.shapes import reshape, transpose, view
from ..views.slices import sliced
from .copies import clone

_AXES_PER_PASS = 4  # rolling n axes at once takes 2**n copies of a block each


def flip(input: T, *axes: Ints, dims: Ints | None = None) -> T:
    """A copy with the axes `dims` reversed. For a view, slice with a step of -1.

    >>> restride.tensor([[1, 2], [3, 4]]).flip(-1).tolist()
    [[2, 1], [4, 3]]
    """
    layout = layout_of(input)
    source = derive(input, *_reversed(layout, as_ints("dims", axes, dims)))
    return engine.materialise(source, dense_like(layout, None), input._dtype)


def fliplr(input: T) -> T:
    """A copy with axis 1 reversed."""
    return _flip_existing(input, 1)


def flipud(input: T) -> T:
    """A copy with axis 0 reversed."""
    return _flip_existing(input, 0)


def _flip_existing(tensor: T, axis: int) -> T:
    if len(shape := layout_of(tensor).shape) <= axis:
        raise refusal(RuntimeError, f"expected at least {axis + 1} dimensions, got shape {shape}")
    return flip(tensor, axis)


@memoised
def _reversed(layout: Layout, dims: tuple[int, ...]) -> tuple[Layout, int]:
    """The layout and the shift of the view that runs backwards along `dims`."""
    axes = as_dims(dims, len(layout.shape))
    if layout.numel <= 1:
        return layout, 0
    strides = [-stride if axis in axes else stride for axis, stride in enumerate(layout.strides)]
    return strided(layout.shape, strides), sum((layout.shape[axis] - 1) * layout.strides[axis] for axis in axes)


def rot90(input: T, k: SupportsIndex = 1, dims: Ints = (0, 1)) -> T:
    """A copy turned by `k` quarter turns, from the first axis of `dims` towards the second.

    >>> restride.tensor([[1, 2], [3, 4]]).rot90().tolist()
    [[2, 4], [1, 3]]
    """
    shape, turns = layout_of(input).shape, as_int("k", k) % 4
    plane = as_ints("dims", (dims,))
    if len(plane) != 2 or len(shape) < 2:
        raise refusal(RuntimeError, f"dims must name two axes of shape {shape}, got {plane}")
    first, second = as_dims(plane, len(shape))
    if turns % 2:
        return transpose(flip(input, second if turns == 1 else first), first, second)
    return flip(input, first, second) if turns else clone(input, memory_format=contiguous_format)


def roll(input: T, shifts: Ints, dims: Ints | None = ()) -> T:
    """A copy shifted along `dims`, or as if flat without them. What leaves at one end enters at the other.

    >>> restride.tensor([1, 2, 3, 4]).roll(1).tolist()
    [4, 1, 2, 3]
    """
    layout, amounts = layout_of(input), as_ints("shifts", (shifts,))
    named = () if dims is None else as_ints("dims", (dims,))
    if len(amounts) != (len(named) or 1):
        raise refusal(RuntimeError, f"expected one shift for each of dims {named}, or one without dims; got {amounts}")
    if not layout.numel:
        return clone(input)
    if not named:
        return view(roll(reshape(input, -1), amounts, 0), layout.shape)
    totals: dict[int, int] = {}
    for dim, amount in zip(named, amounts):
        axis = existing_dim(input, dim)
        totals[axis] = (totals.get(axis, 0) + amount) % layout.shape[axis]
    # PyTorch joins the two parts of each axis, and an empty part makes that join contiguous.
    target = dense(layout.shape, suggested_format(layout) if all(totals.values()) else contiguous_format)
    moves = [(axis, amount) for axis, amount in totals.items() if amount]
    for start in range(0, len(moves) or 1, _AXES_PER_PASS):
        input = _rolled(input, target, dict(moves[start : start + _AXES_PER_PASS]))
    return input


def _rolled(tensor: T, layout: Layout, amounts: dict[int, int]) -> T:
    result = engine.blank_beside(tensor, layout, tensor._dtype)
    parts = [_swapped_parts(amounts.get(axis, 0)) for axis in range(tensor.ndim)]
    for block in itertools.product(*parts):
        target, source = zip(*block)
        engine.copy(sliced(result, target), sliced(tensor, source))
    return result


def _swapped_parts(amount: int) -> list[tuple[slice, slice]]:
    """Where each part of an axis goes, and where it comes from."""
    if not amount:
        return [(slice(None), slice(None))]
    return [(slice(amount, None), slice(-amount)), (slice(amount), slice(-amount, None))]


def reversed_rows(self: T) -> T:
    """`reversed(t)`: a copy with the first axis reversed."""
    return flip(self, 0) if self.ndim else self
