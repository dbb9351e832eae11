"""Tensors of one value."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex, Unpack

from ... import dtypes
from ...base import TensorBase
from ...dtypes import DTypeLike
from ...engine import blank_on
from ...layout import contiguous_format, dense, memory_format, strided
from ...support.arguments import Ints, as_int, as_ints
from ...support.errors import refusal
from ..rules.out import deliver
from ..rules.scalars import Scalar, default_dtype
from .factories import FactoryKeywords, chosen_dtype, chosen_place, destination, filled, number_of, shaped, sized

if TYPE_CHECKING:
    from ...tensor_class import Tensor


def empty(
    *sizes: Ints,
    size: Ints | None = None,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """Uninitialised memory, aligned to a cache line."""
    dtype = chosen_dtype(dtype, dtypes.get_default_dtype(), keywords, out)
    layout = dense(sized(sizes, size).shape, memory_format or contiguous_format)
    return destination(TensorBase._plain_class, layout, dtype, out, keywords)


def empty_strided(
    size: Ints, stride: Ints, *, dtype: DTypeLike | None = None, **keywords: Unpack[FactoryKeywords]
) -> Tensor:
    """Uninitialised memory with these strides, counted in items."""
    shape, strides = as_ints("size", (size,)), as_ints("stride", (stride,))
    if len(shape) != len(strides) or min(strides, default=0) < 0:
        raise refusal(RuntimeError, f"each size needs a stride that is not negative, got {shape} and {strides}")
    layout = strided(shape, strides)
    return empty(layout.span[1] if layout.numel else 0, dtype=dtype, **keywords).as_strided(shape, strides)


def zeros(
    *sizes: Ints,
    size: Ints | None = None,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """A tensor of zeros."""
    layout, dtype = sized(sizes, size), chosen_dtype(dtype, dtypes.get_default_dtype(), keywords, out)
    if out is None:
        return blank_on(chosen_place(keywords), TensorBase._plain_class, layout, dtype, zeroed=True)
    return filled(destination(TensorBase._plain_class, layout, dtype, out, keywords), 0)


def ones(
    *sizes: Ints,
    size: Ints | None = None,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """A tensor of ones."""
    layout, dtype = sized(sizes, size), chosen_dtype(dtype, dtypes.get_default_dtype(), keywords, out)
    return filled(destination(TensorBase._plain_class, layout, dtype, out, keywords), 1)


def full(
    size: Ints,
    fill_value: Scalar,
    *,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`fill_value` in every element. Its Python type gives the default dtype.

    >>> restride.full((2,), 7)
    tensor([7, 7])
    """
    number = number_of(fill_value)
    dtype = chosen_dtype(dtype, default_dtype(number), keywords, out)
    return filled(destination(TensorBase._plain_class, shaped(size), dtype, out, keywords), number)


def eye(
    n: SupportsIndex,
    m: SupportsIndex | None = None,
    *,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """A matrix of `n` rows and `m` columns, with ones on the diagonal and zeros elsewhere."""
    layout = dense((as_int("n", n), as_int("m", n if m is None else m)))
    dtype = chosen_dtype(dtype, dtypes.get_default_dtype(), keywords, out)
    result = blank_on(chosen_place(keywords, out), TensorBase._plain_class, layout, dtype, zeroed=True)
    filled(result.diagonal(), 1)
    return deliver(result, out)
