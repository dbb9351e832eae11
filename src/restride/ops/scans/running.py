"""Running sums and products."""

import math
from typing import Any, SupportsIndex

import numpy as np

from ... import engine
from ...base import T, TensorBase
from ...dtypes import DTypeLike
from ...layout import dense
from ...support.arguments import REQUIRED
from ..reduce.reduction import accumulator, one_axis
from ..reduce.totals import result_dtype
from ..rules.out import deliver_exactly
from ..values.numpy_arithmetic import BLOCK, blocks_of_lines, computable, quietly, write_block
from ..views.shapes import view
from ..views.slices import sliced

_FEWEST_STEPS = 64  # in a block of running sums; NumPy starts anew for each line


def cumsum(
    input: T,
    dim: SupportsIndex = REQUIRED,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The running sums along an axis. Integers and bools sum to int64."""
    return _running(np.add, input, one_axis(input, dim, axis), dtype, out)


def cumprod(
    input: T,
    dim: SupportsIndex = REQUIRED,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The running products along an axis. Integers and bools multiply to int64."""
    return _running(np.multiply, input, one_axis(input, dim, axis), dtype, out)


def _running(combine: np.ufunc, input: T, along: int, requested: Any, out: T | None) -> T:
    dtype = result_dtype(input, requested, out)
    result = engine.blank_beside(input, dense(input._layout.shape), dtype)
    if result._layout.numel:
        shape = input._layout.shape or (1,)
        _accumulate(combine, view(result, shape), view(input, shape), along)
    return deliver_exactly(result, out)


@quietly()
def _accumulate(combine: np.ufunc, target: TensorBase, source: TensorBase, axis: int) -> None:
    shape, wide = source._layout.shape, accumulator(target._dtype)
    length = min(shape[axis], max(BLOCK // math.prod(shape[axis + 1 :]), _FEWEST_STEPS))
    for lines in blocks_of_lines(shape, axis, length):
        carried = None
        for start in range(0, shape[axis], length):
            key = (*lines[:axis], slice(start, start + length), *lines[axis + 1 :])
            sums = computable(sliced(source, key), target._dtype).astype(wide)
            steps = np.moveaxis(sums, axis, 0)
            if carried is not None:
                steps[0] = combine(steps[0], carried)
            carried = combine.accumulate(steps, out=steps)[-1]
            write_block(target, key, sums)


def cumsum_(
    self: T, dim: SupportsIndex = REQUIRED, *, dtype: DTypeLike | None = None, axis: SupportsIndex | None = None
) -> T:
    """`cumsum` in place."""
    return cumsum(self, dim, dtype=dtype, out=self, axis=axis)


def cumprod_(
    self: T, dim: SupportsIndex = REQUIRED, *, dtype: DTypeLike | None = None, axis: SupportsIndex | None = None
) -> T:
    """`cumprod` in place."""
    return cumprod(self, dim, dtype=dtype, out=self, axis=axis)
