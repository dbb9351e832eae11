"""Random tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex, Unpack

from numpy.random import Generator

from ... import dtypes, engine
from ...base import TensorBase, blank
from ...dtypes import DTypeLike
from ...layout import common_shape, dense, memory_format
from ...support.arguments import Ints, as_int
from ...support.errors import refusal
from ..creation.factories import FactoryKeywords, chosen_dtype, destination, like, shaped, sized
from ..creation.ranges import arange
from ..pointwise.arithmetic import add_, mul_
from ..rules.out import check_out_dtype
from ..rules.result_class import result_class
from ..rules.scalars import Scalar
from .distributions import extremes_of, normal_, real_of
from .filling import fill_integers, fill_normal, fill_uniform
from .streams import words_of

if TYPE_CHECKING:
    from ...tensor_class import Tensor


def rand(
    *sizes: Ints,
    size: Ints | None = None,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """Numbers drawn uniformly from [0, 1). No dtype rounds one up to 1."""
    dtype = chosen_dtype(dtype, dtypes.get_default_dtype(), keywords, out)
    return fill_uniform(
        destination(TensorBase._plain_class, sized(sizes, size), dtype, out, keywords), 0.0, 1.0, generator
    )


def randn(
    *sizes: Ints,
    size: Ints | None = None,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """Numbers drawn from the normal distribution with mean 0 and variance 1."""
    dtype = chosen_dtype(dtype, dtypes.get_default_dtype(), keywords, out)
    return fill_normal(
        destination(TensorBase._plain_class, sized(sizes, size), dtype, out, keywords), 0.0, 1.0, generator
    )


def normal(
    mean: Scalar,
    std: Scalar = 1.0,
    size: Ints | None = None,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """Numbers drawn from normal distributions. `mean` and `std` are tensors that broadcast, or numbers and a `size`."""
    if size is not None:
        dtype = chosen_dtype(dtype, dtypes.get_default_dtype(), keywords, out)
        return normal_(
            destination(TensorBase._plain_class, shaped(size), dtype, out, keywords), mean, std, generator=generator
        )
    tensors = [each for each in (mean, std) if isinstance(each, TensorBase)]
    if not tensors or dtype is not None or keywords:
        raise refusal(
            TypeError, "expected numbers with a size, or else a tensor for mean or std and no dtype or device"
        )
    layout, dtype = (
        dense(common_shape(*[each._layout.shape for each in tensors])),
        (tensors[0] if out is None else out)._dtype,
    )
    if isinstance(std, TensorBase) and (std._dtype.is_complex or not (least := extremes_of(std)[0]) >= 0):
        raise refusal(
            RuntimeError, f"std must be real and not negative, got {std._dtype if std._dtype.is_complex else least}"
        )
    result = destination(result_class(*tensors), layout, dtype, out, {})
    check_out_dtype(dtype, tensors[0]._dtype)
    mean = engine.apart_from(result, mean) if isinstance(mean, TensorBase) else real_of("mean", mean)
    if isinstance(std, TensorBase):
        std = engine.apart_from(result, std)
        return add_(mul_(normal_(result, generator=generator), std), mean)
    return add_(normal_(result, 0, std, generator=generator), mean)


def randint(
    low: SupportsIndex | None = None,
    high: Ints | None = None,
    size: Ints | None = None,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """Integers drawn uniformly from [low, high). The forms are `randint(high, size)` and `randint(low, high, size)`."""
    if size is None:
        low, high, size = None, low, high
    elif high is None:
        low, high = None, low
    dtype = chosen_dtype(dtype, dtypes.int64, keywords, out)
    target = destination(TensorBase._plain_class, shaped(size), dtype, out, keywords)
    return fill_integers(target, 0 if low is None else low, high, generator)


def randperm(
    n: SupportsIndex,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """The integers from 0 to `n - 1` in random order."""
    n, dtype = as_int("n", n), chosen_dtype(dtype, dtypes.int64, keywords, out)
    if dtype.is_complex or dtype is dtypes.bool:
        raise refusal(NotImplementedError, f"expected a dtype of real numbers, got {dtype}")
    largest = 2 << dtype._format.mantissa if dtype._format.is_inexact else dtype._format.largest
    if n - 1 > largest:
        raise refusal(RuntimeError, f"{dtype} holds every integer only up to {largest}, got n = {n}")
    target = destination(TensorBase._plain_class, dense((n,)), dtype, out, keywords)
    words, order = words_of(generator), blank(type(target), dense((n,)), dtype) if target.is_cuda else target
    arange(n, out=order)
    with words.lock:
        engine.shuffle(words, order)
    engine.transfer(target, order)
    return target


def rand_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: DTypeLike | None = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`rand` with the shape, dtype and order of strides of `input`."""
    return fill_uniform(like(input, dtype, memory_format, keywords), 0.0, 1.0, generator)


def randn_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: DTypeLike | None = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`randn` with the shape, dtype and order of strides of `input`."""
    return fill_normal(like(input, dtype, memory_format, keywords), 0.0, 1.0, generator)


def randint_like(
    input: Tensor,
    low: SupportsIndex | None = None,
    high: SupportsIndex | None = None,
    *,
    generator: Generator | None = None,
    dtype: DTypeLike | None = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`randint` with the shape, dtype and order of strides of `input`. One bound alone is `high`."""
    if high is None:
        low, high = None, low
    target = like(input, dtype, memory_format, keywords)
    return fill_integers(target, 0 if low is None else low, high, generator)
