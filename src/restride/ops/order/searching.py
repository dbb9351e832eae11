"""Looking values up among others."""

from typing import Any, Literal

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, layout_of
from ...interop.numpy_views import Array
from ...support.errors import refusal
from ..indexing.gathers import gather
from ..rules.out import deliver_exactly
from ..rules.promotion import common_dtype
from ..rules.result_class import result_class
from ..rules.scalars import Scalar, as_number, scalar
from ..values.numpy_arithmetic import as_result, computable, quietly


def searchsorted(
    sorted_sequence: T,
    input: Scalar,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: Literal["left", "right"] | None = None,
    out: T | None = None,
    sorter: TensorBase | None = None,
) -> T:
    """Where to insert each value to keep the last axis sorted: before its equals, or with `right` after them.

    >>> restride.searchsorted(restride.tensor([1, 3, 5]), restride.tensor([3, 4])).tolist()
    [1, 2]
    """
    if side not in (None, "left", "right") or (right and side == "left"):
        raise refusal(RuntimeError, f"side must be 'left' or 'right' and agree with right={right}, got {side!r}")
    shape = layout_of(sorted_sequence).shape
    if sorter is not None and layout_of(sorter).shape != shape:
        raise refusal(RuntimeError, f"sorter must have the sequence's shape {shape}, got {sorter._layout.shape}")
    if (dtype := common_dtype(sorted_sequence, input)).is_complex:
        raise refusal(NotImplementedError, f"complex numbers have no order, got {dtype}")
    lines = computable(sorted_sequence if sorter is None else gather(sorted_sequence, -1, sorter), dtype)
    values = _as_values(input, dtype)
    if len(shape) != 1 and (not shape or shape[:-1] != values.shape[:-1]):
        raise refusal(RuntimeError, f"expected a vector, or a row for each row of {values.shape}; got shape {shape}")
    places = np.empty(values.shape, np.int64)
    for row in np.ndindex(shape[:-1]):
        places[row] = np.searchsorted(lines[row], values[row], "right" if right or side == "right" else "left")
    cls: type[T] = result_class(sorted_sequence, input)
    return deliver_exactly(as_result(cls, places, dtypes.int32 if out_int32 else dtypes.int64), out)


def isin(
    elements: T | float,
    test_elements: T | float,
    *,
    assume_unique: bool = False,
    invert: bool = False,
    out: T | None = None,
) -> T:
    """Whether each of `elements` is among `test_elements`. Either may be a number."""
    if not isinstance(elements, TensorBase) and not isinstance(test_elements, TensorBase):
        raise refusal(TypeError, f"expected at least one tensor, got {elements!r:.60} and {test_elements!r:.60}")
    dtype = common_dtype(elements, test_elements)
    with quietly():
        found = np.isin(_as_values(elements, dtype), _as_values(test_elements, dtype), invert=invert)
    cls: type[T] = result_class(elements, test_elements)
    return deliver_exactly(as_result(cls, found, dtypes.bool), out)


def _as_values(operand: Any, dtype: dtypes.dtype) -> Array:
    """An integer keeps its own value, which `dtype` might wrap."""
    if isinstance(operand, TensorBase):
        return computable(operand, dtype)
    number = as_number(operand)
    return computable(scalar(TensorBase, number, dtype)) if dtype._format.is_inexact else np.array(number)
