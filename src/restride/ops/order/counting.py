"""How often values occur."""

import builtins
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, SupportsIndex

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, assemble, blank, expect_tensor, layout_of
from ...interop.numpy_views import as_array
from ...kernels.expressions.nodes import operation, where
from ...kernels.number_formats import INT32
from ...layout import MAX_INDEX, dense
from ...support.arguments import as_int
from ...support.errors import refusal
from ..creation.ranges import linspace
from ..indexing.masks import masked_fill_
from ..movement.copies import cast
from ..pointwise.arithmetic import div
from ..pointwise.comparisons import eq
from ..reduce.extrema import aminmax
from ..reduce.reduction import as_flag, deliver_both
from ..reduce.totals import sum
from ..rules.out import deliver_exactly
from ..rules.result_class import result_class
from ..rules.scalars import as_number, scalar
from ..scans.differences import diff
from ..values.numpy_arithmetic import BLOCK, compute_dtype
from ..values.python_values import item
from ..views.shapes import reshape
from ..views.slices import row, sliced
from .searching import searchsorted

_MOST_BINS = 2**31 - 3  # so that a bin's number fits int32
_BLOCKS = 8  # of items whose bins are found together, so that those take less memory than the narrowest items
_SHRINKING = 2.0**-33  # keeps the widest range finite when it is multiplied by the most bins

Part = tuple[TensorBase, TensorBase | None]  # a vector of bins, and their weights


class Histogram(NamedTuple, Generic[T]):
    """What each bin holds, and the edges of the bins."""

    hist: T
    bin_edges: T


def bincount(input: T, weights: TensorBase | None = None, minlength: SupportsIndex = 0) -> T:
    """How often each of 0, 1, 2, ... occurs in a vector of integers, or the sum of its `weights`."""
    shape, least = layout_of(input).shape, as_int("minlength", minlength)
    if input._dtype._format.kind not in ("int", "uint"):
        raise refusal(NotImplementedError, f"expected integers, got {input._dtype}")
    if len(shape) != 1 or least < 0:
        raise refusal(RuntimeError, f"expected a vector and minlength >= 0, got shape {shape} and minlength {least}")
    if weights is not None and expect_tensor(weights)._layout.shape != shape:
        raise refusal(RuntimeError, f"weights must have the input's shape {shape}, got {weights._layout.shape}")
    if weights is not None:
        dtypes.check_unpacked(weights._dtype)
    cls: type[T] = result_class(input, weights)
    if not engine.as_lines(input, None)._layout.numel:
        return blank(cls, dense((least,)), dtypes.int64, zeroed=True)
    lowest, highest = _extremes(input)
    if lowest < 0 or highest >= MAX_INDEX:
        raise refusal(RuntimeError, f"values must lie in [0, 2**63 - 2], got values from {lowest} to {highest}")
    dtype = dtypes.int64 if weights is None else dtypes.float32 if weights._dtype is dtypes.float32 else dtypes.float64
    return _totals(cls, [(input, weights)], max(highest + 1, least), weights is not None, dtype)


def _extremes(input: TensorBase) -> list[Any]:
    return [item(end) for end in aminmax(input)]


def _totals(cls: type[T], parts: Iterable[Part], count: int, is_weighted: bool, dtype: dtypes.dtype) -> T:
    """Bins outside `range(count)` are left out. Weights add in their own order."""
    totals = blank(cls, dense((count,)), compute_dtype(dtype) if is_weighted else dtypes.int64, zeroed=True)
    for bins, weights in parts:
        if weights is None and count <= len(bins):
            as_array(totals)[:] += engine.tally(engine.as_lines(bins, None), range(count))
        else:
            places = engine.Places(totals, bins._layout.shape, (0,), bins, 1, range(count))
            engine.scatter(places, scalar(TensorBase, 1, dtypes.int64) if weights is None else weights, "add")
    return cast(totals, dtype)


def _binned(
    values: TensorBase, weights: TensorBase | None, bins_of: Callable[[TensorBase], TensorBase]
) -> Iterator[Part]:
    step = max(-(-len(values) // _BLOCKS), BLOCK)
    for start in range(0, len(values), step):
        key = (slice(start, start + step),)
        yield bins_of(sliced(values, key)), None if weights is None else sliced(weights, key)


def histc(input: T, bins: SupportsIndex = 100, min: float = 0, max: float = 0, *, out: T | None = None) -> T:
    """How many floats fall in each of `bins` equal parts of `[min, max]`, or of their own range if those are equal.

    >>> restride.tensor([1.0, 2.0, 1.0]).histc(4, 0, 3).tolist()
    [0.0, 2.0, 1.0, 0.0]
    """
    values, count = _floats(input), _bin_count(bins)
    wide = compute_dtype(input._dtype)._format
    limits = np.finfo(f"float{wide.bits}")
    start, end = _outer_edges(values, None if min == max else (min, max), margin=0)
    if start == end:  # 1 may be too little to change a large number
        below, above = np.nextafter(limits.dtype.type(start), [limits.min, limits.max]).tolist()
        start, end = builtins.min(start - 1, below), builtins.max(end + 1, above)
    numbers = float(count), start, end, _SHRINKING if (end - start) * count > float(limits.max) / 2 else 1.0
    x, parts, low, high, scale = (engine.leaf_for(at, float if at else input._dtype).to(wide) for at in range(5))
    last = engine.leaf_for(1, float).to(INT32) - 1
    place = operation("minimum", ((x * scale - low * scale) * parts / (high * scale - low * scale)).to(INT32), last)
    formula = where(~((x >= low) & (x <= high)), -1, place)

    def bins_of(block: TensorBase) -> TensorBase:
        inputs = block, *numbers
        return engine.map_for(formula, dense((len(block),)), dtypes.int32, inputs).new(TensorBase, inputs)

    return deliver_exactly(_totals(type(input), _binned(values, None, bins_of), count, False, input._dtype), out)


def histogram(
    input: T,
    bins: SupportsIndex | TensorBase = 100,
    *,
    range: Sequence[float] | None = None,
    weight: TensorBase | None = None,
    density: bool = False,
    out: tuple[T, T] | None = None,
) -> Histogram[T]:
    """The count or the `weight` of the floats in each bin. `bins` is the edges, or a number of equal parts of `range`.

    A bin includes its left edge, and the last one its right edge too. With `density`, the histogram's area is 1.
    """
    values, dtype = _floats(input), input._dtype
    if weight is not None and (expect_tensor(weight)._dtype, weight._layout.shape) != (dtype, input._layout.shape):
        wanted, given = (f"{each._dtype} of shape {each._layout.shape}" for each in (input, weight))
        raise refusal(RuntimeError, f"weight must be {wanted} as the input is, got {given}")
    if not isinstance(bins, TensorBase):
        ends = _outer_edges(values, (0, 1) if range is None and not len(values) else range, margin=0.5)
        edges = _spaced(input, *ends, _bin_count(bins) + 1)
    elif range is not None:
        raise refusal(TypeError, "give the edges of the bins or a range, not both")
    elif bins._dtype is not dtype or bins.ndim != 1:
        raise refusal(
            RuntimeError, f"bins must be a vector of {dtype}, got {bins._dtype} of shape {bins._layout.shape}"
        )
    else:
        engine.copy(edges := blank(type(input), dense((_bin_count(len(bins) - 1) + 1,)), dtype), bins)
    count = len(edges) - 1

    def edges_passed(block: TensorBase) -> TensorBase:
        passed = searchsorted(edges, block, right=True, out_int32=True)
        return masked_fill_(passed, eq(block, row(edges, -1)), count)

    parts = _binned(values, None if weight is None else reshape(weight, -1), edges_passed)
    totals = _totals(type(input), parts, count + 1, weight is not None, compute_dtype(dtype))
    hist = sliced(totals, (slice(1, None),))
    if as_flag("density", density):
        hist = div(div(hist, sum(hist)), diff(edges))
    return Histogram(*deliver_both(engine.materialise(hist, dense((count,)), dtype), edges, out))


def _spaced(like: T, start: float, end: float, steps: int) -> T:
    points = linspace(start, end, steps, dtype=like._dtype, device="cpu")
    return assemble(type(like), points._storage, points._layout, 0, like._dtype)


def _floats(input: T) -> T:
    if not expect_tensor(input)._dtype.is_floating_point:
        raise refusal(NotImplementedError, f"expected a floating-point dtype, got {input._dtype}; use .float()")
    return reshape(engine.as_lines(input, None), -1)


def _bin_count(bins: SupportsIndex) -> int:
    if not 0 < (count := as_int("bins", bins)) <= _MOST_BINS:
        raise refusal(RuntimeError, f"the number of bins must lie in [1, {_MOST_BINS}], got {count}")
    return count


def _outer_edges(values: TensorBase, given: Sequence[float] | None, margin: float) -> tuple[float, float]:
    """A range without width gets a `margin` on either side."""
    if given is None:
        given = _extremes(values) if len(values) else (0, 0)
    ends = [as_number(item(end) if isinstance(end, TensorBase) else end) for end in given]
    if len(ends) != 2 or not all(isinstance(end, int | float) and math.isfinite(end) for end in ends):
        raise refusal(RuntimeError, f"the range must be two finite numbers, got {ends}")
    low, high = (float(end.real) for end in ends)
    if low > high:
        raise refusal(RuntimeError, f"the range cannot end before it starts, got {ends}")
    return (low, high) if low < high else (low - margin, high + margin)
