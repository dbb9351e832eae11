"""Positions, drawn in proportion to weights. Rows are taken a block at a time."""

import math
from typing import SupportsIndex

from numpy.random import Generator

from ... import dtypes, engine
from ...base import T, TensorBase, blank, pinned
from ...kernels.scans import Scan
from ...layout import dense, dense_like
from ...support.arguments import as_int
from ...support.errors import refusal
from ..movement.copies import cast
from ..order.searching import searchsorted
from ..order.sorting import topk
from ..pointwise.arithmetic import div, div_
from ..reduce.extrema import amax, argmax
from ..rules.out import check_out, check_out_dtype
from ..values.numpy_arithmetic import blocks_of, compute_dtype
from ..views.shapes import unsqueeze
from ..views.slices import WHOLE, sliced
from . import laws
from .distributions import extremes_of
from .filling import fill, fill_uniform


def multinomial(
    input: T,
    num_samples: SupportsIndex,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
    out: T | None = None,
) -> T:
    """Positions in a vector, or in each row of a matrix, drawn in proportion to the weights there."""
    input, count = pinned(input), as_int("num_samples", num_samples)
    if not input._dtype.is_floating_point:
        raise refusal(RuntimeError, f"expected floating-point weights, got {input._dtype}")
    shape = input._layout.shape
    if len(shape) not in (1, 2) or not shape[-1]:
        raise refusal(RuntimeError, f"expected a vector of weights or rows of them, got shape {shape}")
    if count < 1 or (count > shape[-1] and not replacement):
        rule = "positive" if replacement else f"from 1 to {shape[-1]} without replacement"
        raise refusal(RuntimeError, f"num_samples must be {rule}, got {count}")
    if out is None:
        out = blank(type(input), dense((*shape[:-1], count)), dtypes.int64)
    check_out(out, (*shape[:-1], count))
    check_out_dtype(out._dtype, dtypes.int64, casts=False)
    weights, drawn = (each if len(shape) == 2 else unsqueeze(each, 0) for each in (engine.apart_from(out, input), out))
    if len(weights):
        _check_weights(weights)
        (_search if replacement and count > 1 else _race)(weights, drawn, generator)
    return out


def _check_weights(weights: TensorBase) -> None:
    least, greatest = extremes_of(weights)
    if not 0 <= least <= greatest < math.inf:
        raise refusal(RuntimeError, f"weights must be finite and not negative, got some from {least} to {greatest}")
    if not least and not extremes_of(amax(weights, 1))[0]:
        raise refusal(RuntimeError, "each row needs a positive weight, got one of only zeros")


def _race(weights: TensorBase, drawn: TensorBase, generator: Generator | None) -> None:
    """Each position has an exponential clock as fast as its weight, and the first to ring are drawn."""
    (height, width), count = weights._layout.shape, drawn._layout.shape[1]
    is_row_by_row = dense_like(weights._layout, None).is_contiguous  # or else the stream runs down the columns
    for rows in blocks_of((height,), width) if is_row_by_row else [()]:
        part = sliced(weights, rows)
        speeds = blank(TensorBase, dense_like(part._layout, None), compute_dtype(part._dtype))
        fill(speeds, laws.race(part._dtype), (), generator, part)
        engine.copy(sliced(drawn, rows), argmax(speeds, 1, True) if count == 1 else topk(speeds, count).indices)


def _search(weights: TensorBase, drawn: TensorBase, generator: Generator | None) -> None:
    """Find uniform numbers among each row's running shares."""
    (height, width), count = weights._layout.shape, drawn._layout.shape[1]
    for rows in blocks_of((height,), max(width, count)):
        shares = _running_shares(sliced(weights, rows))
        for columns in blocks_of((count,), 1):
            places = sliced(drawn, (*rows, *columns))
            sought = fill_uniform(blank(TensorBase, dense(places._layout.shape), dtypes.float64), 0.0, 1.0, generator)
            engine.copy(places, searchsorted(shares, sought))


def _running_shares(weights: TensorBase) -> TensorBase:
    """They are summed in their own precision, as PyTorch's are, so that a number near an edge falls on its side."""
    dtype = compute_dtype(weights._dtype)
    (totals,) = engine.scanned(Scan("sum", weights._dtype._format, dtype._format, widens=False), weights, 1, dtype)
    if extremes_of(whole := sliced(totals, (WHOLE, slice(-1, None))))[1] == math.inf:
        return _running_shares(div(cast(weights, dtype), amax(weights, 1, True)))
    return div_(totals, whole)
