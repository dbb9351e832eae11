"""The frequency at each position of a spectrum, and the shift that puts them in order."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex, Unpack

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, existing_dim, layout_of
from ...dtypes import DTypeLike
from ...support.arguments import Ints, as_int, as_ints
from ...support.errors import refusal
from ..creation.factories import FactoryKeywords, chosen_dtype, chosen_place
from ..movement.flips import roll
from ..rules.out import deliver
from ..values.numpy_arithmetic import as_result, quietly

if TYPE_CHECKING:
    from ...tensor_class import Tensor


def fftfreq(
    n: SupportsIndex,
    d: float = 1.0,
    *,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """The frequencies of the `fft` of `n` samples that lie `d` apart: 0, the positive ones, then the negative."""
    return _frequencies(n, d, out, dtype, keywords, is_onesided=False)


def rfftfreq(
    n: SupportsIndex,
    d: float = 1.0,
    *,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> Tensor:
    """The frequencies of the `rfft` of `n` samples that lie `d` apart."""
    return _frequencies(n, d, out, dtype, keywords, is_onesided=True)


def _frequencies(
    n: SupportsIndex,
    d: float,
    out: Tensor | None,
    dtype: DTypeLike | None,
    keywords: FactoryKeywords,
    is_onesided: bool,
) -> Tensor:
    count, dtype = as_int("n", n), chosen_dtype(dtype, dtypes.get_default_dtype(), keywords, out)
    if count < 0 or not dtype.is_floating_point:
        kind = NotImplementedError if dtype.is_complex else RuntimeError
        raise refusal(kind, f"expected n >= 0 and a floating-point dtype, got {count} and {dtype}")
    cycles = np.arange(count // 2 + 1 if is_onesided else count, dtype=np.float64)
    if not is_onesided:
        cycles[(count + 1) // 2 :] -= count
    with quietly():
        cycles /= count * float(d)
    return deliver(as_result(TensorBase._plain_class, cycles, dtype).to(chosen_place(keywords, out)), out)


def fftshift(input: T, dim: Ints | None = None) -> T:
    """A copy rolled so that frequency 0 lies in the middle of `dim`, or of every axis."""
    axes = _axes(input, dim)
    return roll(input, [input._layout.shape[axis] // 2 for axis in axes], axes)


def ifftshift(input: T, dim: Ints | None = None) -> T:
    """The inverse of `fftshift`, which differs from it where a size is odd."""
    axes = _axes(input, dim)
    return roll(input, [-(input._layout.shape[axis] // 2) for axis in axes], axes)


def _axes(input: TensorBase, dim: Ints | None) -> list[int]:
    dims = range(len(layout_of(input).shape)) if dim is None else as_ints("dim", (dim,))
    if not dims:
        raise refusal(RuntimeError, f"needs at least one dim, got dim={dim} for shape {layout_of(input).shape}")
    return [existing_dim(input, each) for each in dims]
