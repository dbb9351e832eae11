"""How often values occur."""

from typing import SupportsIndex

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, blank, expect_tensor, layout_of
from ...interop.numpy_views import as_array
from ...layout import MAX_INDEX, dense
from ...support.arguments import as_int
from ...support.errors import refusal
from ..rules.result_class import result_class
from ..values.numpy_arithmetic import computable, quietly


def bincount(input: T, weights: TensorBase | None = None, minlength: SupportsIndex = 0) -> T:
    """How often each of 0, 1, 2, ... occurs in a vector of integers, or the sum of its `weights`."""
    shape, least = layout_of(input).shape, as_int("minlength", minlength)
    if input._dtype._format.kind not in ("int", "uint"):
        raise refusal(NotImplementedError, f"expected integers, got {input._dtype}")
    if len(shape) != 1 or least < 0:
        raise refusal(RuntimeError, f"expected a vector and minlength >= 0, got shape {shape} and minlength {least}")
    if weights is not None and expect_tensor(weights)._layout.shape != shape:
        raise refusal(RuntimeError, f"weights must have the input's shape {shape}, got {weights._layout.shape}")
    cls: type[T] = result_class(input, weights)
    if not len(bins := computable(input)):
        return blank(cls, dense((least,)), dtypes.int64, zeroed=True)
    lowest, highest = int(bins.min()), int(bins.max())
    if lowest < 0 or highest >= MAX_INDEX:
        raise refusal(RuntimeError, f"values must lie in [0, 2**63 - 2], got values from {lowest} to {highest}")
    dtype = dtypes.int64 if weights is None else dtypes.float32 if weights._dtype is dtypes.float32 else dtypes.float64
    totals = blank(cls, dense((max(highest + 1, least),)), dtype, zeroed=True)
    with quietly():  # not `np.bincount`, which adds float32 weights in float64 and so rounds unlike PyTorch
        np.add.at(as_array(totals), bins, 1 if weights is None else computable(weights, dtype))
    return totals
