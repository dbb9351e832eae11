"""Filling a tensor from a generator."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from ... import dtypes, engine
from ...base import T, TensorBase
from ...interop.numpy_views import Array, from_array
from ...layout import MAX_INDEX
from ...support.arguments import as_int
from ...support.errors import refusal
from .streams import Stream

default = Stream()


def source_of(generator: object) -> Generator:
    if generator is None:
        return default.generator
    if not isinstance(generator, Generator):
        raise refusal(TypeError, f"generator must be a numpy.random.Generator, got {type(generator).__name__}")
    return generator


def write_drawn(target: T, values: Array) -> T:
    engine.transfer(target, from_array(TensorBase, values.reshape(target.shape)))
    return target


def _drawn_type(dtype: dtypes.dtype) -> Any:
    if not dtype._format.is_inexact:
        raise refusal(NotImplementedError, f"expected a floating-point or complex dtype, got {dtype}; use randint")
    return np.float64 if dtype._format.bits == 64 else np.float32


def _write_parts(target: T, parts: Array) -> T:
    return write_drawn(target, parts.view(dtypes.numpy_dtype(target.dtype)) if target.dtype.is_complex else parts)


def draw_uniform(target: T, generator: object) -> T:
    count, format = target._layout.numel * (1 + target.dtype.is_complex), target.dtype._format
    parts = source_of(generator).random(count, _drawn_type(target.dtype))
    if format.bits < 32:
        # Keep only the bits that the dtype holds. The cast would round the largest values up to 1.
        levels = 2.0 ** (format.mantissa + 1)
        parts *= levels
        np.floor(parts, out=parts)
        parts /= levels
    return _write_parts(target, parts)


def draw_normal(target: T, generator: object) -> T:
    count = target._layout.numel * (1 + target.dtype.is_complex)
    parts = source_of(generator).standard_normal(count, _drawn_type(target.dtype))
    if target.dtype.is_complex:
        parts *= math.sqrt(0.5)  # the two parts share the variance of 1
    return _write_parts(target, parts)


def draw_integers(target: T, low: Any, high: Any, generator: object) -> T:
    low, high, dtype = as_int("low", low), as_int("high", high), target.dtype
    format, source = dtype._format, source_of(generator)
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
        return write_drawn(target, source.integers(low, high, target._layout.numel, dtypes.numpy_dtype(dtype)))
    # Large floats are more than 1 apart. Round down here, as the cast could round up to `high`.
    spacing = 1 << max(low.bit_length() - format.mantissa - 1, 0)
    if (first := low + -low % spacing) >= high:
        raise refusal(RuntimeError, f"{dtype} holds no integer from low {low} up to high {high}")
    values = source.integers(first, high, target._layout.numel)
    spacings = np.int64(1) << np.maximum(np.frexp(values)[1] - format.mantissa - 1, 0)
    return write_drawn(target, np.maximum(values - values % spacings, first))
