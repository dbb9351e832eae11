"""Random tensors. The numbers are NumPy's, so a seed repeats them but does not give PyTorch's."""

import math
from typing import Any, SupportsIndex, SupportsInt, Unpack

import numpy as np
from numpy.random import Generator

from .. import dtypes, engine
from ..arguments import Ints, as_int
from ..errors import refusal
from ..layout import MAX_INDEX, dense, memory_format
from ..numpy_views import Array, from_array
from ..ops.building.factories import FactoryKeywords, chosen_dtype, destination, like, shaped, sized
from ..tensor_class import Tensor
from .streams import Stream

_default = Stream()


def manual_seed(seed: SupportsInt) -> Generator:
    """Seed the default generator and return it. Any `numpy.random.Generator` can be passed as `generator=`."""
    if not -(2**63) <= (seed := int(seed)) < 2**64:
        raise refusal(ValueError, f"a seed must fit 64 bits, got {seed}")
    _default.seed(seed % 2**64)
    return _default.generator


def _source(generator: object) -> Generator:
    if generator is None:
        return _default.generator
    if not isinstance(generator, Generator):
        raise refusal(TypeError, f"generator must be a numpy.random.Generator, got {type(generator).__name__}")
    return generator


def _write(target: Tensor, values: Array) -> Tensor:
    engine.copy(target, from_array(Tensor, values.reshape(target.shape)))
    return target


def _drawn_type(dtype: dtypes.dtype) -> Any:
    if not dtype._format.is_inexact:
        raise refusal(NotImplementedError, f"expected a floating-point or complex dtype, got {dtype}; use randint")
    return np.float64 if dtype._format.bits == 64 else np.float32


def _write_parts(target: Tensor, parts: Array) -> Tensor:
    return _write(target, parts.view(dtypes.numpy_dtype(target.dtype)) if target.is_complex() else parts)


def _uniform(target: Tensor, generator: object) -> Tensor:
    count, format = target.numel() * (1 + target.is_complex()), target.dtype._format
    parts = _source(generator).random(count, _drawn_type(target.dtype))
    if format.bits < 32:
        # Keep only the bits that the dtype holds. The cast would round the largest values up to 1.
        levels = 2.0 ** (format.mantissa + 1)
        parts *= levels
        np.floor(parts, out=parts)
        parts /= levels
    return _write_parts(target, parts)


def _normal(target: Tensor, generator: object) -> Tensor:
    count = target.numel() * (1 + target.is_complex())
    parts = _source(generator).standard_normal(count, _drawn_type(target.dtype))
    if target.is_complex():
        parts *= math.sqrt(0.5)  # the two parts share the variance of 1
    return _write_parts(target, parts)


def _integers(target: Tensor, low: Any, high: Any, generator: object) -> Tensor:
    low, high, dtype = as_int("low", low), as_int("high", high), target.dtype
    format, source = dtype._format, _source(generator)
    lowest, largest = max(format.lowest, -(2**63)), min(format.largest, MAX_INDEX if format.is_inexact else math.inf)
    if dtype.is_complex:
        raise refusal(RuntimeError, f"expected a real dtype, got {dtype}")
    if not lowest <= low < high <= largest + 1:
        raise refusal(
            RuntimeError,
            f"low must be less than high, and {dtype} holds integers from {lowest} to {largest}; "
            f"got low {low} and high {high}",
        )
    if not format.is_inexact:
        return _write(target, source.integers(low, high, target.numel(), dtypes.numpy_dtype(dtype)))
    # Large floats are more than 1 apart. Round down here, as the cast could round up to `high`.
    spacing = 1 << max(low.bit_length() - format.mantissa - 1, 0)
    if (first := low + -low % spacing) >= high:
        raise refusal(RuntimeError, f"{dtype} holds no integer from low {low} up to high {high}")
    values = source.integers(first, high, target.numel())
    spacings = np.int64(1) << np.maximum(np.frexp(values)[1] - format.mantissa - 1, 0)
    return _write(target, np.maximum(values - values % spacings, first))


def rand(
    *sizes: Ints,
    size: Ints | None = None,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: Any = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """Numbers drawn uniformly from [0, 1). No dtype rounds one up to 1."""
    dtype = chosen_dtype(dtype, dtypes.float32, keywords, out)
    return _uniform(destination(Tensor, sized(sizes, size), dtype, out), generator)


def randn(
    *sizes: Ints,
    size: Ints | None = None,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: Any = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """Numbers drawn from the normal distribution with mean 0 and variance 1."""
    dtype = chosen_dtype(dtype, dtypes.float32, keywords, out)
    return _normal(destination(Tensor, sized(sizes, size), dtype, out), generator)


def randint(
    low: Any = None,
    high: Any = None,
    size: Ints | None = None,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: Any = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """Integers drawn uniformly from [low, high). The forms are `randint(high, size)` and `randint(low, high, size)`."""
    if size is None:
        low, high, size = None, low, high
    elif high is None:
        low, high = None, low
    dtype = chosen_dtype(dtype, dtypes.int64, keywords, out)
    target = destination(Tensor, shaped(size), dtype, out)
    return _integers(target, 0 if low is None else low, high, generator)


def randperm(
    n: SupportsIndex,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: Any = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """The integers from 0 to `n - 1` in random order."""
    n, dtype = as_int("n", n), chosen_dtype(dtype, dtypes.int64, keywords, out)
    largest = 2 << dtype._format.mantissa if dtype._format.is_inexact else dtype._format.largest
    if n - 1 > largest:
        raise refusal(RuntimeError, f"{dtype} holds every integer only up to {largest}, got n = {n}")
    target = destination(Tensor, dense((n,)), dtype, out)
    return _write(target, _source(generator).permutation(n))


def rand_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: Any = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`rand` with the shape, dtype and order of strides of `input`."""
    return _uniform(like(input, dtype, memory_format, keywords), generator)


def randn_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: Any = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`randn` with the shape, dtype and order of strides of `input`."""
    return _normal(like(input, dtype, memory_format, keywords), generator)


def randint_like(
    input: Tensor,
    low: Any = None,
    high: Any = None,
    *,
    generator: Generator | None = None,
    dtype: Any = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """`randint` with the shape, dtype and order of strides of `input`. One bound alone is `high`."""
    if high is None:
        low, high = None, low
    target = like(input, dtype, memory_format, keywords)
    return _integers(target, 0 if low is None else low, high, generator)
