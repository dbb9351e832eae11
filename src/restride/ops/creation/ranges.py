"""Evenly spaced numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, SupportsIndex, Unpack

import numpy as np

from ... import dtypes, engine
from ...base import TensorBase
from ...dtypes import DTypeLike
from ...interop.numpy_views import Array, as_array, from_array
from ...kernels.expressions.nodes import operation
from ...layout import MAX_INDEX, dense
from ...support.arguments import as_int
from ...support.errors import refusal
from ..rules.scalars import Number, Scalar, check_fits, default_dtype
from .factories import FactoryKeywords, chosen_dtype, destination, number_of

if TYPE_CHECKING:
    from ...tensor_class import Tensor

Formula = Callable[[Array], Array]
"""The values at an array of positions."""

_BLOCK = 1 << 15  # elements computed at once, so that wide intermediate values need little memory


def arange(
    start: Scalar | None = None,
    end: Scalar | None = None,
    step: Scalar = 1,
    *,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """The numbers from `start` up to but not including `end`, `step` apart. One bound alone is `end`.

    >>> restride.arange(4)
    tensor([0, 1, 2, 3])
    >>> restride.arange(1, 2.5, 0.5)
    tensor([1.0000, 1.5000, 2.0000])
    """
    if end is None:
        start, end = None, start
    bounds: list[Any] = [number_of(bound) for bound in (0 if start is None else start, end, step)]
    default = dtypes.int64 if all(isinstance(bound, int) for bound in bounds) else dtypes.get_default_dtype()
    dtype = chosen_dtype(dtype, default, keywords, out)
    count, (origin, _, spacing) = _count(bounds, dtype), bounds
    if dtype._format.is_inexact:
        return _tabulate(lambda positions: float(origin) + float(spacing) * positions, count, dtype, out, keywords)
    # Arithmetic modulo 2**64 is exact for signed and unsigned results alike.
    first, stride = np.uint64(int(origin) % 2**64), np.uint64(int(spacing) % 2**64)
    return _tabulate(
        lambda positions: (first + stride * positions.view(np.uint64)).view(np.int64), count, dtype, out, keywords
    )


def _count(bounds: list[Any], dtype: dtypes.dtype) -> int:
    """The length of `arange`. As in PyTorch, only int64 truncates the bounds before it counts."""
    start, end, step = bounds
    given = f"got start {start}, end {end} and step {step}"
    if dtype is dtypes.bool:
        raise refusal(NotImplementedError, f"expected a dtype of numbers, got {dtype}")
    if any(isinstance(bound, complex) for bound in (start, end, step)) or not math.isfinite(end - start):
        raise refusal(RuntimeError, f"the bounds must be real and finite; {given}")
    if not (start <= end if step > 0 else step < 0 and start >= end):
        raise refusal(RuntimeError, f"step must be nonzero and lead from start to end; {given}")
    if not dtype._format.is_inexact:
        for bound in (start, end, step):
            check_fits(bound, dtypes.uint64 if dtype is dtypes.uint64 else dtypes.int64)
    if dtype is dtypes.int64:
        start, end, step = int(start), int(end), int(step)
        if not step:
            raise refusal(ValueError, f"step must be nonzero once it is truncated to {dtype}; {given}")
    is_whole = all(isinstance(bound, int) for bound in (start, end, step))
    count: float = -((start - end) // step) if is_whole else (end - start) / step
    if count > MAX_INDEX:
        raise refusal(RuntimeError, f"a tensor has at most 2**63 - 1 elements; {given}")
    return math.ceil(count)


def linspace(
    start: Scalar,
    end: Scalar,
    steps: SupportsIndex,
    *,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`steps` evenly spaced numbers from `start` to `end`, both included.

    >>> restride.linspace(0, 1, 5)
    tensor([0.0000, 0.2500, 0.5000, 0.7500, 1.0000])
    """
    start, end, steps = _end_point(start), _end_point(end), as_int("steps", steps)
    is_complex = isinstance(start, complex) or isinstance(end, complex)
    dtype = chosen_dtype(dtype, default_dtype(0j if is_complex else 0.0), keywords, out)
    if is_complex and not dtype.is_complex:
        raise refusal(RuntimeError, f"{dtype} cannot hold the complex numbers from {start} to {end}")
    if dtype is dtypes.bool and steps > 1:
        raise refusal(NotImplementedError, f"expected a dtype of numbers, got {dtype}")
    for point in (start, end)[:steps]:
        check_fits(point, dtype)
    return _tabulate(_interpolation(start, end, steps, dtype), steps, dtype, out, keywords)


def _end_point(value: Any) -> Number:
    if isinstance(value, TensorBase) and value.ndim:
        raise refusal(RuntimeError, f"start and end must be numbers or 0-d tensors, got shape {value._layout.shape}")
    return number_of(value)


def _interpolation(start: Any, end: Any, steps: int, dtype: dtypes.dtype) -> Formula:
    """PyTorch's arithmetic, rounding for rounding. Each half counts from its own end, so both ends are exact."""
    if steps < 2:
        return lambda positions: np.array([start])
    if not dtype._format.is_inexact:
        start, end = int(start), int(end)
    stored = _precision(dtype, steps)
    with np.errstate(all="ignore"):
        first, last = ends = np.array([start, end]).astype(stored)
        step = (last - first) / stored(steps - 1)
    if np.isfinite(ends).all() and not np.isfinite(step):
        halves = _interpolation(start / 2, end / 2, steps, dtype)
        return lambda positions: halves(positions) * stored(2)

    def formula(positions: Array) -> Array:
        is_early = positions < steps // 2
        distances: Array = np.where(is_early, positions, positions - (steps - 1)).astype(stored)
        nearer = ends[1 - is_early]
        if stored not in (np.float32, np.float64):
            return nearer + step * distances  # type: ignore[no-any-return]
        return _rounded_once(nearer, distances, float(step))

    return formula


def _rounded_once(start: Array, distances: Array, step: float) -> Array:
    """`start + distances * step`, which NumPy would round twice."""
    inputs: list[engine.Input] = [first := from_array(TensorBase, start), from_array(TensorBase, distances), step]
    dtype = first._dtype
    base, distance, scale = (
        engine.leaf_for(0, dtype),
        engine.leaf_for(1, dtype),
        engine.leaf_for(2, float).to(dtype._format),
    )
    total = engine.map_for(operation("multiply_add", distance, scale, base), dense(start.shape), dtype, inputs)
    return as_array(total.new(TensorBase, inputs))


def _precision(dtype: dtypes.dtype, steps: int) -> Any:
    """The type that `linspace` computes in."""
    is_own = dtype.is_complex or dtype is dtypes.float32 or (dtype.is_floating_point and dtype._format.bits == 16)
    return dtypes.numpy_dtype(dtype).type if is_own and steps <= dtype._format.largest else np.float64


def _tabulate(
    formula: Formula, count: int, dtype: dtypes.dtype, out: Tensor | None, keywords: FactoryKeywords
) -> Tensor:
    result = destination(TensorBase._plain_class, dense((count,)), dtype, out, keywords)
    with np.errstate(all="ignore"):
        for start in range(0, count, _BLOCK):
            values = formula(np.arange(start, min(start + _BLOCK, count), dtype=np.int64))
            engine.transfer(result[start : start + _BLOCK], from_array(TensorBase._plain_class, values))
    return result
