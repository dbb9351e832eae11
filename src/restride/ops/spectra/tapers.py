"""Windows that taper the frames of a signal."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex, Unpack

import numpy as np

from ... import dtypes
from ...base import TensorBase
from ...dtypes import DTypeLike
from ...support.arguments import as_int
from ...support.errors import refusal
from ..creation.factories import FactoryKeywords, chosen_dtype, chosen_place
from ..values.numpy_arithmetic import as_result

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
    length, dtype = as_int("window_length", window_length), chosen_dtype(dtype, dtypes.get_default_dtype(), keywords)
    if length < 0 or not dtype.is_floating_point:
        raise refusal(RuntimeError, f"expected window_length >= 0 and a floating-point dtype, got {length} and {dtype}")
    angles = np.linspace(0, 2 * np.pi, length, endpoint=not periodic)
    window = as_result(TensorBase._plain_class, np.ones(1) if length == 1 else alpha - beta * np.cos(angles), dtype)
    return window.to(chosen_place(keywords))
