"""Random tensors. The numbers are NumPy's, so a seed repeats them but does not give PyTorch's."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex, SupportsInt, Unpack

from numpy.random import Generator

from ... import dtypes
from ...base import TensorBase
from ...dtypes import DTypeLike
from ...layout import dense, memory_format
from ...support.arguments import Ints, as_int
from ...support.errors import refusal
from ..creation.factories import FactoryKeywords, chosen_dtype, destination, like, shaped, sized
from . import generator as generators
from .draws import default, draw_integers, draw_normal, draw_uniform, source_of, write_drawn

if TYPE_CHECKING:
    from ...tensor_class import Tensor


def manual_seed(seed: SupportsInt) -> generators.Generator:
    """Seed the default generator and return it. Any `numpy.random.Generator` can be passed as `generator=`."""
    return default.generator.manual_seed(seed)


def initial_seed() -> int:
    """The last seed of the default generator."""
    return default.generator.initial_seed()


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
    return draw_uniform(destination(TensorBase._plain_class, sized(sizes, size), dtype, out, keywords), generator)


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
    return draw_normal(destination(TensorBase._plain_class, sized(sizes, size), dtype, out, keywords), generator)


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
    return draw_integers(target, 0 if low is None else low, high, generator)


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
    largest = 2 << dtype._format.mantissa if dtype._format.is_inexact else dtype._format.largest
    if n - 1 > largest:
        raise refusal(RuntimeError, f"{dtype} holds every integer only up to {largest}, got n = {n}")
    target = destination(TensorBase._plain_class, dense((n,)), dtype, out, keywords)
    return write_drawn(target, source_of(generator).permutation(n))


def rand_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: DTypeLike | None = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`rand` with the shape, dtype and order of strides of `input`."""
    return draw_uniform(like(input, dtype, memory_format, keywords), generator)


def randn_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: DTypeLike | None = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`randn` with the shape, dtype and order of strides of `input`."""
    return draw_normal(like(input, dtype, memory_format, keywords), generator)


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
    return draw_integers(target, 0 if low is None else low, high, generator)
