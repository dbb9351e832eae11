"""Evenly spaced numbers."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, Unpack

from ... import dtypes, engine
from ...base import TensorBase
from ...dtypes import DTypeLike
from ...kernels.expressions.nodes import Node, from_parts, operation, position, where
from ...kernels.number_formats import INT32
from ...layout import MAX_INDEX, POINT, dense, memoised
from ...scope import CPU
from ...support.arguments import as_int
from ...support.errors import refusal
from ..rules.scalars import Number, Scalar, as_int64, check_fits, default_dtype, scalar
from ..values.numpy_arithmetic import compute_dtype, quietly
from ..values.python_values import item
from .factories import FactoryKeywords, chosen_dtype, chosen_place, destination, filled, number_of

if TYPE_CHECKING:
    from ...tensor_class import Tensor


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
        return _tabulate(_steps, [float(origin), float(spacing)], count, dtype, out, keywords)
    # Arithmetic modulo 2**64 is exact for signed and unsigned results alike.
    words = [as_int64(int(bound)) for bound in (origin, spacing)]
    return _tabulate(_steps, words, count, dtype, out, keywords)


def _steps(_stored: None, index: Node, origin: Node, spacing: Node) -> Node:
    return origin + spacing * index.to(origin.format)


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
    start, end, steps, dtype = _spaced(start, end, steps, dtype, out, keywords)
    if steps < 2:
        return filled(
            destination(TensorBase._plain_class, dense((steps,)), dtype, out, keywords), start if steps else 0
        )
    stored = _precision(dtype, steps)
    ends = (start, end) if dtype._format.is_inexact else (int(start.real), int(end.real))
    numbers = [steps // 2, steps - 1, *_ends_and_step(*ends, steps, stored)]
    return _tabulate(_interpolation, numbers, steps, dtype, out, keywords, stored)


def logspace(
    start: Scalar,
    end: Scalar,
    steps: SupportsIndex,
    base: float = 10.0,
    *,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`base` to the power of `linspace(start, end, steps)`.

    >>> restride.logspace(0, 2, 3).tolist()
    [1.0, 10.0, 100.0]
    """
    start, end, steps, dtype = _spaced(start, end, steps, dtype, out, keywords)
    ends = [start, start] if steps < 2 else [item(scalar(TensorBase, point, dtype)) for point in (start, end)]
    numbers = [complex(number) for number in (number_of(base), *ends, (ends[1] - ends[0]) / max(steps - 1, 1))]
    parts = [part for number in numbers for part in (number.real, number.imag)[: 1 + dtype.is_complex]]
    return _tabulate(_powers, [steps, *parts], steps, dtype, out, keywords, dtype)


def _powers(stored: dtypes.dtype, index: Node, steps: Node, *parts: Node) -> Node:
    """In double precision, and each half from its own end."""
    base, start, end, step = map(from_parts, parts[::2], parts[1::2]) if stored.is_complex else parts
    is_early = (index := index.to(steps.format)) < steps >> 1
    distance = where(is_early, index, index - steps + 1).to(step.format)
    return operation("power", base, where(is_early, start, end) + step * distance)


def _spaced(
    start: Scalar, end: Scalar, steps: SupportsIndex, dtype: Any, out: Tensor | None, keywords: FactoryKeywords
) -> tuple[Number, Number, int, dtypes.dtype]:
    """The arguments of `linspace` or `logspace`, checked."""
    start, end, steps = _end_point(start), _end_point(end), as_int("steps", steps)
    is_complex = isinstance(start, complex) or isinstance(end, complex)
    dtype = chosen_dtype(dtype, default_dtype(0j if is_complex else 0.0), keywords, out)
    if is_complex and not dtype.is_complex:
        raise refusal(RuntimeError, f"{dtype} cannot hold the complex numbers from {start} to {end}")
    if dtype is dtypes.bool and steps > 1:
        raise refusal(NotImplementedError, f"expected a dtype of numbers, got {dtype}")
    for point in (start, end)[:steps]:
        check_fits(point, dtype)
    return start, end, steps, dtype


def _end_point(value: Any) -> Number:
    if isinstance(value, TensorBase) and value.ndim:
        raise refusal(RuntimeError, f"start and end must be numbers or 0-d tensors, got shape {value._layout.shape}")
    return number_of(value)


def _precision(dtype: dtypes.dtype, steps: int) -> dtypes.dtype:
    """The dtype that `linspace` computes in."""
    is_own = dtype.is_complex or dtype is dtypes.float32 or (dtype.is_floating_point and dtype._format.bits == 16)
    return dtype if is_own and steps <= dtype._format.largest else dtypes.float64


@quietly()
def _ends_and_step(start: Any, end: Any, steps: int, stored: dtypes.dtype, scale: float = 1.0) -> list[float]:
    """A factor for the results, and then those three for each part. It is 2 if the ends are too far apart."""
    kind = dtypes.numpy_dtype(stored).type
    step = (kind(end) - kind(start)) / kind(steps - 1)
    three = [complex(kind(start)), complex(kind(end)), complex(step)]
    if list(map(cmath.isfinite, three)) == [True, True, False]:
        return _ends_and_step(start / 2, end / 2, steps, stored, 2 * scale)
    return [scale, *(each.real for each in three), *(each.imag for each in three if stored.is_complex)]


def _interpolation(stored: dtypes.dtype, index: Node, half: Node, last: Node, scale: Node, *numbers: Node) -> Node:
    """PyTorch's arithmetic, rounding for rounding. Each half counts from its own end, so both ends are exact."""
    own = dtypes.REAL_OF.get(stored, stored)
    working, is_early = compute_dtype(own)._format, index < half.to(index.format)

    def rounded(value: Node) -> Node:
        return value.to(own._format).to(working)

    def part(start: Node, end: Node, step: Node) -> Node:
        distance = rounded(where(is_early, index, index - last.to(index.format)))
        nearer = where(is_early, start, end)
        if stored in (dtypes.float32, dtypes.float64):
            return operation("multiply_add", distance, step, nearer) * scale.to(working)
        return rounded(nearer + rounded(step * distance)) * scale.to(working)

    given = [number.to(working) for number in numbers]
    return from_parts(*(part(*given[first : first + 3]) for first in range(0, len(given), 3)))


def _tabulate(
    formula: Callable[..., Node],
    numbers: Sequence[float],
    count: int,
    dtype: dtypes.dtype,
    out: Tensor | None,
    keywords: FactoryKeywords,
    stored: dtypes.dtype | None = None,
) -> Tensor:
    """`formula(stored, index, *numbers)` at each index."""
    layout, cls = dense((count,)), TensorBase._plain_class
    task = _task(formula, dtype, stored, count <= INT32.largest, *map(type, numbers))
    values = engine.map_over(task, dtype, (layout, layout, *[POINT] * len(numbers)))
    if out is None and chosen_place(keywords) is CPU:
        return values.new(cls, [0, *numbers])
    if (result := destination(cls, layout, dtype, out, keywords)).is_cuda:
        engine.transfer(result, values.new(cls, [0, *numbers]))
    else:
        engine.map_over(task, dtype, (result._layout, *values.layouts[1:])).write(result, [0, *numbers])
    return result


@memoised
def _task(
    formula: Callable[..., Node], dtype: dtypes.dtype, stored: dtypes.dtype | None, is_short: bool, *kinds: type
) -> engine.MapTask:
    index = position(0).to(INT32) if is_short else position(0)  # narrower lanes are faster
    numbers = [engine.leaf_for(input, kind) for input, kind in enumerate(kinds, 1)]
    return engine.map_task(formula(stored, index, *numbers), dtype, (int, *kinds))
