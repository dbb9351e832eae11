"""Windows that taper the frames of a signal."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, SupportsIndex, Unpack

import numpy as np

from ... import dtypes
from ...base import TensorBase
from ...dtypes import DTypeLike
from ...interop.numpy_views import Array
from ...support.arguments import as_int
from ...support.errors import refusal
from ..creation.factories import FactoryKeywords, chosen_dtype, chosen_place
from ..values.numpy_arithmetic import as_result, quietly

if TYPE_CHECKING:
    from ...tensor_class import Tensor


def hann_window(
    window_length: SupportsIndex,
    periodic: bool = True,
    *,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """One period of a raised cosine, from 0 up to 1 and back. A `periodic` one leaves out the last 0, for `stft`."""
    return hamming_window(window_length, periodic, 0.5, 0.5, dtype=dtype, **keywords)


def hamming_window(
    window_length: SupportsIndex,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """One period of `alpha - beta * cos`. A `periodic` one leaves out the last point, for `stft`."""
    return _taper(lambda at: alpha + beta * np.cos(np.pi * at), window_length, periodic, dtype, keywords)


def blackman_window(
    window_length: SupportsIndex,
    periodic: bool = True,
    *,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """A sum of two cosines, with lower side lobes than `hann_window`. A `periodic` one leaves out the last 0."""
    return _taper(
        lambda at: 0.42 + 0.5 * np.cos(np.pi * at) + 0.08 * np.cos(2 * np.pi * at),
        window_length,
        periodic,
        dtype,
        keywords,
    )


def bartlett_window(
    window_length: SupportsIndex,
    periodic: bool = True,
    *,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """A triangle, from 0 up to 1 and back. A `periodic` one leaves out the last 0."""
    return _taper(lambda at: 1 - np.abs(at), window_length, periodic, dtype, keywords)


def kaiser_window(
    window_length: SupportsIndex,
    periodic: bool = True,
    beta: float = 12.0,
    *,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """A Bessel function's bell, which a larger `beta` narrows. A `periodic` one leaves out the last point."""
    return _taper(lambda at: np.i0(beta * np.sqrt(1 - at * at)) / np.i0(beta), window_length, periodic, dtype, keywords)


def _taper(
    height: Callable[[Array], Array],
    window_length: SupportsIndex,
    periodic: bool,
    dtype: DTypeLike | None,
    keywords: FactoryKeywords,
) -> Tensor:
    """The `height` at even steps from -1 to 1."""
    length, dtype = as_int("window_length", window_length), chosen_dtype(dtype, dtypes.get_default_dtype(), keywords)
    if length < 0 or not dtype.is_floating_point:
        raise refusal(RuntimeError, f"expected window_length >= 0 and a floating-point dtype, got {length} and {dtype}")
    with quietly():
        heights = np.ones(1) if length == 1 else height(np.linspace(-1, 1, length, endpoint=not periodic))
    return as_result(TensorBase._plain_class, heights, dtype).to(chosen_place(keywords))
