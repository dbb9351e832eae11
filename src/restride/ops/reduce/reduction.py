"""What reductions share: the axes that their arguments name, and the way back to tensors."""

import math
from typing import Any, Generic, NamedTuple

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, layout_of
from ...layout import POINT, Layout, dense, memoised
from ...support.arguments import as_dim, as_dims, as_ints, dim_or_axis
from ...support.errors import refusal
from ..rules.out import deliver_each, deliver_exactly


class ValuesAndIndices(NamedTuple, Generic[T]):
    """Chosen elements, and their positions along the axis that they were chosen from."""

    values: T
    indices: T


class Reduction:
    """Some `axes` of a `layout`, the `count` of elements behind each result, and the result's `shape`."""

    __slots__ = ("axes", "count", "is_total", "layout", "shape")

    def __init__(self, layout: Layout, dims: tuple[int, ...] | None, keep: bool, empty_is_all: bool) -> None:
        self.layout, shape = layout, layout.shape
        self.is_total = dims is None or (empty_is_all and not dims)
        if self.is_total:
            self.axes, self.count, self.shape = tuple(range(len(shape))), layout.numel, (1,) * len(shape) * keep
            return
        self.axes = axes = tuple(sorted(as_dims(dims, len(shape))))[: len(shape)]  # a 0-d tensor accepts a dim
        self.count = math.prod([shape[index] for index in axes])
        self.shape = tuple(
            [1 if index in axes else size for index, size in enumerate(shape) if keep or index not in axes]
        )

    def check_not_empty(self, error: type[Exception]) -> None:
        """For reductions that have no value for zero elements."""
        if not self.count:
            raise refusal(
                error,
                f"needs an element to choose from, but dims {self.axes} of shape {self.layout.shape} hold none",
            )

    @memoised
    def reducer(self, summary: engine.Summary, *others: Layout) -> engine.Reducer:
        """Its first input is the tensor."""
        layout, kept = self.layout, POINT
        if not self.is_total:
            kept = dense(tuple([1 if axis in self.axes else size for axis, size in enumerate(layout.shape)]))
        return engine.Reducer(summary, (layout, *others), layout, kept, dense(self.shape))


_reduction = memoised(Reduction)


def reduction(
    input: TensorBase, dim: Any, keepdim: Any, axis: Any, keepdims: Any, empty_is_all: bool = True
) -> Reduction:
    """What a call's arguments name. No dim means every axis, and with `empty_is_all` so do no dims."""
    if axis is not None:
        dim = dim_or_axis(dim, axis)
    if type(keepdim) is not bool or keepdims is not False:
        keepdim = as_flag("keepdim", keepdim) | as_flag("keepdims", keepdims)
    dims = None if dim is None else (dim,) if type(dim) is int else as_ints("dims", (dim,))
    return _reduction(layout_of(input), dims, keepdim, empty_is_all)


def run(over: Reduction, summary: engine.Summary, input: T, out: T | None = None) -> T:
    """The one result of a summary of one input."""
    result = over.reducer(summary).new(type(input), (input,))
    return result if out is None else deliver_exactly(result, out)


def as_flag(name: str, value: object) -> bool:
    """Only a true bool, so that `x.sum(0, 1)` is not taken for `x.sum(0, keepdim=True)`."""
    if not isinstance(value, bool | np.bool_):
        raise refusal(TypeError, f"{name} must be a bool, got {type(value).__name__} {value!r:.60}")
    return bool(value)


def one_axis(input: TensorBase, dim: Any, axis: Any, default: int | None = None) -> int:
    """The single axis that `dim` or `axis` names."""
    return as_dim(dim_or_axis(dim, axis, default), len(layout_of(input).shape))


def check_ordered(dtype: dtypes.dtype, error: type[Exception] = RuntimeError) -> None:
    if dtype.is_complex:
        raise refusal(error, f"complex numbers have no order, got {dtype}")


def accumulator(of: dtypes.dtype) -> np.dtype[Any]:
    """The dtype in which NumPy adds for us. It adds one by one, so floats need 64 bits."""
    return dtypes.numpy_dtype(dtypes.complex128 if of.is_complex else dtypes.float64 if of.is_floating_point else of)


def deliver_both(values: T, indices: T, out: tuple[T, T] | None) -> ValuesAndIndices[T]:
    """`deliver_exactly` for a pair. It writes neither unless it can write both."""
    if out is None:
        return ValuesAndIndices(values, indices)
    if not isinstance(out, tuple | list) or len(pair := tuple(out)) != 2:
        raise refusal(TypeError, f"out must be a pair of tensors, got {type(out).__name__}")
    return ValuesAndIndices(*deliver_each((values, indices), pair))
