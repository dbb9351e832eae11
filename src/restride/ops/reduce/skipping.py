"""Sums and means that leave out NaN."""

import operator
from functools import reduce

import numpy as np

from ... import dtypes, engine
from ...base import T
from ...dtypes import DTypeLike
from ...kernels.expressions.nodes import Node, from_parts, where
from ...kernels.number_formats import FLOAT64
from ...layout import memoised
from ...support.arguments import Ints
from ...support.errors import refusal
from ..rules import folds
from ..values.numpy_arithmetic import compute_dtype
from .reduction import reduction, run
from .totals import result_dtype, sum


def nansum(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """`sum`, with NaN taken as 0."""
    over = reduction(input, dim, keepdim, axis, keepdims)
    if not input._dtype._format.is_inexact:
        return sum(input, dim, keepdim, dtype=dtype, out=out, axis=axis, keepdims=keepdims)
    return run(over, _summary(input._dtype, result_dtype(input, dtype, out), False), input, out)


def nanmean(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The `mean` of the elements that are not NaN, or NaN if there are none.

    >>> restride.tensor([1.0, restride.nan, 3.0]).nanmean().item()
    2.0
    """
    over = reduction(input, dim, keepdim, axis, keepdims)
    for each in input._dtype, (result := result_dtype(input, dtype, out)):
        if not each._format.is_inexact:
            raise refusal(RuntimeError, f"needs a floating-point or complex dtype, got {each}; cast it first")
    return run(over, _summary(input._dtype, result, True), input, out)


@memoised
def _summary(source: dtypes.dtype, dtype: dtypes.dtype, is_mean: bool) -> engine.Summary:
    given = engine.leaf_for(0, source).to(compute_dtype(source)._format)
    is_nan: Node = reduce(operator.or_, map(np.isnan, given.parts))
    terms = from_parts(*(where(is_nan, 0, part) for part in given.parts)).to(dtype._format).parts
    folded = folds.sums([*terms, *[(~is_nan).to(FLOAT64)] * is_mean], is_compensated=dtype._format.mantissa > 32)
    totals = [total / folded.values[-1] for total in folded.values[:-1]] if is_mean else folded.values
    return folded.giving(source, (from_parts(*totals), dtype))
