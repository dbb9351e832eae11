"""The transposed convolution, as an ordinary one for each remainder of the result's positions."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, blank, derive
from ...engine import Taps
from ...layout import Layout, dense, memoised, strided
from ..movement.copies import cast
from ..pointwise.arithmetic import add, add_
from ..values.numpy_arithmetic import computable
from ..views.shapes import permute, reshape, view
from .filtering import Convolution, convolved, working_dtype
from .patches import Slide, meeting


class _Comb(NamedTuple):
    """Along one axis, the taps `first + kind + tooth * period`.

    Those of one kind reach the same remainder of the result's positions, where they act as the ordinary convolution
    `teeth`. The `slide` says where its sums fall: a window for each sum, and in it a tap for each kind.
    """

    first: int
    period: int
    teeth: Taps
    padding: int
    slide: Slide


def spread(
    input: T, weight: TensorBase, bias: TensorBase | None, how: Convolution, dtype: dtypes.dtype, layout: Layout
) -> T:
    """`convolved`, transposed. Its padding is what is cropped before the result, and is not computed."""
    lengths, working = input._layout.shape[2:], working_dtype(input._dtype)
    # The teeth of a comb multiply padding too, which would make NaN of an infinite weight.
    by_taps = working.is_floating_point and not np.isfinite(computable(weight)).all()
    axes = list(zip(how.taps, lengths, how.padding, how.sizes))
    total = blank(type(input), layout, working, zeroed=by_taps or any(_has_gaps(*axis) for axis in axes))
    for combs in itertools.product(*(_combs(*axis, bool(by_taps)) for axis in axes)):
        for place, part in meeting(total, _sums_of(combs, input, weight, how.groups), [comb.slide for comb in combs]):
            (add_ if by_taps else engine.copy)(place, part)
    if bias is None:
        return cast(total, dtype)
    result = total if dtype is working else blank(type(input), layout, dtype)
    return add(total, view(cast(bias, working), -1, *[1] * len(lengths)), out=result)


def _has_gaps(taps: Taps, length: int, crop: int, size: int) -> bool:
    return crop + size > taps.reach(length) or (taps.stride > 1 and (taps.dilation > 1 or taps.size < taps.stride))


@memoised
def _combs(taps: Taps, length: int, crop: int, size: int, by_taps: bool) -> list[_Comb]:
    """Those that reach the `size` positions after `crop`, each with only the sums that do."""
    combs, period = [], taps.size if by_taps else taps.stride // math.gcd(taps.stride, taps.dilation)
    for kinds in _kinds(taps.size, period, 1 if by_taps else -(-size // taps.dilation)):
        count = len(range(kinds[0], taps.size, period))
        teeth = Taps(count, 1, taps.dilation * period // taps.stride).giving(length)
        nearest, farthest = (kind * taps.dilation - crop for kind in (kinds[0], kinds[-1]))
        start = max(-(farthest // taps.stride), 0)
        if (stop := min((size - 1 - nearest) // taps.stride + 1, teeth.reach(length))) > start:
            slide = Slide(len(kinds), taps.stride, -nearest - start * taps.stride, taps.dilation, stop - start, 0)
            combs.append(_Comb(kinds[0], period if count > 1 else 1, teeth, teeth.reach(1) - 1 - start, slide))
    return combs


def _kinds(taps: int, period: int, most: int) -> Iterator[range]:
    """Runs of at most so many kinds, which have equally many teeth. Those of a longer run would share few sums."""
    for alike in range(taps % period), range(taps % period, min(period, taps)):
        yield from (alike[start : start + most] for start in range(0, len(alike), most))


def _sums_of(combs: Sequence[_Comb], input: T, weight: TensorBase, groups: int) -> T:
    """Of shape (batch, outputs, *sums, *kinds)."""
    (channels, outputs, *_), (channel_step, output_step, *steps) = weight._layout.shape, weight._layout.strides
    channels //= groups
    kinds, teeth = [comb.slide.size for comb in combs], [comb.teeth.size for comb in combs]
    backward = [-comb.period * step for comb, step in zip(combs, steps)]
    layout = strided(
        (groups, outputs, *kinds, channels, *teeth),
        (channels * channel_step, output_step, *steps, channel_step, *backward),
    )
    last_teeth = sum((comb.first + (comb.teeth.size - 1) * comb.period) * step for comb, step in zip(combs, steps))
    kernels = reshape(derive(weight, layout, last_teeth), -1, channels, *teeth)

    how = Convolution(groups, *zip(*((comb.teeth, comb.padding, comb.slide.count) for comb in combs)))
    shape, rank = (len(input), len(kernels), *how.sizes), len(combs)
    sums = convolved(input, kernels, None, how, working_dtype(input._dtype), dense(shape))
    return permute(view(sums, len(input), -1, *kinds, *how.sizes), 0, 1, *range(-rank, 0), *range(2, 2 + rank))
