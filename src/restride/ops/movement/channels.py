"""Data moved into, out of and within the channel axis."""

from typing import Any, SupportsIndex

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, blank, expect_tensor, layout_of
from ...interop.numpy_views import as_array
from ...layout import dense
from ...support.arguments import as_int
from ...support.errors import refusal
from ..rules.result_layout import suggested_format
from .regrouping import Group, Stretch, regroup, stretches_of


def pixel_shuffle(input: T, upscale_factor: SupportsIndex) -> T:
    """A copy of shape `(*, C * r * r, H, W)` as `(*, C, H * r, W * r)`: each run of channels becomes a square.

    >>> restride.nn.functional.pixel_shuffle(restride.tensor([[[1]], [[2]], [[3]], [[4]]]), 2).tolist()
    [[[1, 2], [3, 4]]]
    """
    factor = _factor(input, "upscale_factor", upscale_factor)
    *batch, channels, height, width = stretches_of(input)
    channels, square = _split("the number of channels", channels, factor * factor)
    down, across = _split("a square", square, factor)
    return _regrouped(input, *zip(batch), (channels,), (height, down), (width, across))


def pixel_unshuffle(input: T, downscale_factor: SupportsIndex) -> T:
    """The reverse of `pixel_shuffle`: a copy of shape `(*, C, H * r, W * r)` as `(*, C * r * r, H, W)`."""
    factor = _factor(input, "downscale_factor", downscale_factor)
    *batch, channels, height, width = stretches_of(input)
    height, down = _split("the height", height, factor)
    width, across = _split("the width", width, factor)
    return _regrouped(input, *zip(batch), (channels, down, across), (height,), (width,))


def channel_shuffle(input: T, groups: SupportsIndex) -> T:
    """A copy of shape `(N, C, *)` whose channels are taken from each of `groups` equal runs in turn.

    >>> restride.nn.functional.channel_shuffle(restride.tensor([[[1], [2], [3], [4]]]), 2).tolist()
    [[[1], [3], [2], [4]]]
    """
    count = _factor(input, "groups", groups)
    batch, channels, *others = stretches_of(input)
    (length, _), (_, stride) = _split("the number of channels", channels, count)
    return _regrouped(input, (batch,), ((length, stride), (count, length * stride)), *zip(others))


def _factor(tensor: TensorBase, name: str, value: Any) -> int:
    shape, factor = layout_of(tensor).shape, as_int(name, value)
    if len(shape) < 3 or factor < 1:
        raise refusal(RuntimeError, f"expected at least 3 axes and positive {name}, got shape {shape} and {factor}")
    return factor


def _split(what: str, stretch: Stretch, length: int) -> tuple[Stretch, Stretch]:
    """An axis as runs of `length`: the stretch between runs, and the stretch within one."""
    size, stride = stretch
    if size % length:
        raise refusal(RuntimeError, f"{what} must be a multiple of {length}, got {size}")
    return (size // length, stride * length), (length, stride)


def _regrouped(tensor: T, *groups: Group) -> T:
    return regroup(tensor, groups, suggested_format(tensor._layout))


def one_hot(tensor: T, num_classes: SupportsIndex = -1) -> T:
    """For each int64 class, a new last axis that is 1 at that class and else 0. By default the largest is the last.

    >>> restride.nn.functional.one_hot(restride.tensor([2, 0])).tolist()
    [[0, 0, 1], [1, 0, 0]]
    """
    count = as_int("num_classes", num_classes)
    if expect_tensor(tensor)._dtype is not dtypes.int64:
        raise refusal(RuntimeError, f"classes must be {dtypes.int64}, got {tensor._dtype}")
    classes = as_array(tensor).reshape(-1)
    if classes.size:
        lowest, highest = int(classes.min()), int(classes.max())
        count = highest + 1 if count == -1 else count
        if lowest < 0 or highest >= count:
            raise refusal(RuntimeError, f"classes must lie in [0, {count}), got {lowest if lowest < 0 else highest}")
    elif count < 1:
        raise refusal(RuntimeError, f"an empty tensor needs a positive num_classes, got {count}")
    result = blank(type(tensor), dense((*tensor._layout.shape, count)), dtypes.int64, zeroed=True)
    as_array(result).reshape(-1, count)[np.arange(classes.size), classes] = 1
    return result
