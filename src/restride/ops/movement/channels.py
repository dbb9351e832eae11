"""Data moved into, out of and within the channel axis."""

from typing import Any, SupportsIndex

import numpy as np

from ... import dtypes
from ...arguments import as_int
from ...base import T, TensorBase, blank, expect_tensor, layout_of
from ...layout import dense
from ...numpy_views import as_array
from ..rules.result_layout import suggested_format
from .regrouping import Group, Step, regroup, steps_of


def pixel_shuffle(input: T, upscale_factor: SupportsIndex) -> T:
    """A copy of shape `(*, C * r * r, H, W)` as `(*, C, H * r, W * r)`: each run of channels becomes a square.

    >>> restride.nn.functional.pixel_shuffle(restride.tensor([[[1]], [[2]], [[3]], [[4]]]), 2).tolist()
    [[[1, 2], [3, 4]]]
    """
    name = "pixel_shuffle"
    factor = _factor(name, input, "upscale_factor", upscale_factor)
    *batch, channels, height, width = steps_of(input)
    channels, square = _split(name, "the number of channels", channels, factor * factor)
    down, across = _split(name, "a square", square, factor)
    return _regrouped(name, input, *zip(batch), (channels,), (height, down), (width, across))


def pixel_unshuffle(input: T, downscale_factor: SupportsIndex) -> T:
    """The reverse of `pixel_shuffle`: a copy of shape `(*, C, H * r, W * r)` as `(*, C * r * r, H, W)`."""
    name = "pixel_unshuffle"
    factor = _factor(name, input, "downscale_factor", downscale_factor)
    *batch, channels, height, width = steps_of(input)
    height, down = _split(name, "the height", height, factor)
    width, across = _split(name, "the width", width, factor)
    return _regrouped(name, input, *zip(batch), (channels, down, across), (height,), (width,))


def channel_shuffle(input: T, groups: SupportsIndex) -> T:
    """A copy of shape `(N, C, *)` whose channels are taken from each of `groups` equal runs in turn.

    >>> restride.nn.functional.channel_shuffle(restride.tensor([[[1], [2], [3], [4]]]), 2).tolist()
    [[[1], [3], [2], [4]]]
    """
    name = "channel_shuffle"
    count = _factor(name, input, "groups", groups)
    batch, channels, *others = steps_of(input)
    (length, _), (_, stride) = _split(name, "the number of channels", channels, count)
    return _regrouped(name, input, (batch,), ((length, stride), (count, length * stride)), *zip(others))


def _factor(operation: str, tensor: TensorBase, name: str, value: Any) -> int:
    shape, factor = layout_of(operation, tensor).shape, as_int(operation, name, value)
    if len(shape) < 3 or factor < 1:
        raise RuntimeError(f"{operation}: expected at least 3 axes and positive {name}, got shape {shape} and {factor}")
    return factor


def _split(operation: str, what: str, step: Step, length: int) -> tuple[Step, Step]:
    """An axis as runs of `length`: the step between runs, and the step within one."""
    size, stride = step
    if size % length:
        raise RuntimeError(f"{operation}: {what} must be a multiple of {length}, got {size}")
    return (size // length, stride * length), (length, stride)


def _regrouped(operation: str, tensor: T, *groups: Group) -> T:
    return regroup(operation, tensor, groups, suggested_format(tensor._layout))


def one_hot(tensor: T, num_classes: SupportsIndex = -1) -> T:
    """For each int64 class, a new last axis that is 1 at that class and else 0. By default the largest is the last.

    >>> restride.nn.functional.one_hot(restride.tensor([2, 0])).tolist()
    [[0, 0, 1], [1, 0, 0]]
    """
    count = as_int("one_hot", "num_classes", num_classes)
    if expect_tensor("one_hot", tensor)._dtype is not dtypes.int64:
        raise RuntimeError(f"one_hot: classes must be {dtypes.int64}, got {tensor._dtype}")
    classes = as_array(tensor).reshape(-1)
    if classes.size:
        lowest, highest = int(classes.min()), int(classes.max())
        count = highest + 1 if count == -1 else count
        if lowest < 0 or highest >= count:
            raise RuntimeError(f"one_hot: classes must lie in [0, {count}), got {lowest if lowest < 0 else highest}")
    elif count < 1:
        raise RuntimeError(f"one_hot: an empty tensor needs a positive num_classes, got {count}")
    result = blank(type(tensor), dense("one_hot", (*tensor._layout.shape, count)), dtypes.int64, zeroed=True)
    as_array(result).reshape(-1, count)[np.arange(classes.size), classes] = 1
    return result
