"""Looking values up among others."""

from typing import Any, Literal

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, blank, layout_of, pinned
from ...layout import dense
from ...support.errors import refusal
from ..indexing.gathers import gather
from ..movement.copies import cast
from ..reduce.extrema import aminmax
from ..reduce.reduction import check_ordered
from ..rules.out import deliver_exactly
from ..rules.promotion import common_dtype
from ..rules.result_class import result_class
from ..rules.scalars import Scalar, as_number, scalar
from ..values.numpy_arithmetic import computable
from .sorting import sorted_values

_LARGEST_TABLE = 1 << 18  # entries; a larger one would not stay cached
_FREE_TABLE = 256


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
    sorted_sequence = pinned(sorted_sequence)
    shape = sorted_sequence._layout.shape
    if sorter is not None and layout_of(sorter).shape != shape:
        raise refusal(RuntimeError, f"sorter must have the sequence's shape {shape}, got {sorter._layout.shape}")
    check_ordered(dtype := common_dtype(sorted_sequence, input), NotImplementedError)
    values, beyond = _as_tensor(input, dtype)
    layout = dense(values._layout.shape)
    if len(shape) != 1 and (not shape or shape[:-1] != layout.shape[:-1]):
        raise refusal(RuntimeError, f"expected a vector, or a row for each row of {layout.shape}; got shape {shape}")
    if out_int32 and shape[-1] >= 2**31:
        raise refusal(RuntimeError, f"int32 cannot hold the places in a sequence of {shape[-1]}")
    sequence = sorted_sequence if sorter is None else gather(sorted_sequence, -1, sorter)
    lines = engine.as_lines(_to_search(sequence, values, dtype), len(shape) - 1)
    items = engine.as_lines(values, None if len(shape) == 1 else len(shape) - 1)
    cls: type[T] = result_class(sorted_sequence, input)
    places = blank(cls, layout, dtypes.int32 if out_int32 else dtypes.int64)
    if beyond or not shape[-1]:
        engine.copy(places, shape[-1] if beyond > 0 else 0)
    elif layout.numel:
        engine.search(places, lines, items, dtype, "right" if right or side == "right" else "left")
    return deliver_exactly(places, out)


def bucketize(input: Scalar, boundaries: T, *, out_int32: bool = False, right: bool = False, out: T | None = None) -> T:
    """The bucket of each value among a sorted vector of `boundaries`: `searchsorted`, with the arguments swapped.

    >>> restride.bucketize(restride.tensor([0.5, 2.0, 7.0]), restride.tensor([1.0, 2.0, 3.0])).tolist()
    [0, 1, 3]
    """
    if len(shape := layout_of(boundaries).shape) != 1:
        raise refusal(RuntimeError, f"boundaries must be a vector, got shape {shape}")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right, out=out)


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
    check_ordered(dtype := common_dtype(elements, test_elements))
    (values, is_beyond), (tests, is_test_beyond) = _as_tensor(elements, dtype), _as_tensor(test_elements, dtype)
    items, line = engine.as_lines(values, None), engine.as_lines(_to_search(tests, values, dtype), None)
    cls: type[T] = result_class(elements, test_elements)
    found, length = blank(cls, dense(values._layout.shape), dtypes.bool), line._layout.numel
    if is_beyond or is_test_beyond or not length * items._layout.numel:
        engine.copy(found, bool(invert))
    elif not dtype._format.is_inexact and (span := small_span(line, items._layout.numel + length)):
        table = np.append(engine.tally(line, span) > 0, False) ^ bool(invert)
        engine.translate(found, items, dtype, span.start, table)
    else:
        engine.search(found, sorted_values(line), items, dtype, "not among" if invert else "among")
    return deliver_exactly(found, out)


def _to_search(sequence: TensorBase, items: TensorBase, dtype: dtypes.dtype) -> TensorBase:
    """As `dtype`, unless that would widen more entries than there are items. Then the search casts those it visits."""
    is_costly = dtype.itemsize > sequence._dtype.itemsize and sequence._layout.numel > items._layout.numel
    return sequence if is_costly else cast(sequence, dtype)


def small_span(integers: TensorBase, affordable: int) -> range | None:
    """From the least of them to the greatest, if a table of so many entries is affordable. Floats have none."""
    if integers._dtype._format.is_inexact or not integers._layout.numel:
        return None
    least, greatest = (int(computable(end)) for end in aminmax(integers))
    return range(least, greatest + 1) if greatest - least < min(max(affordable, _FREE_TABLE), _LARGEST_TABLE) else None


def _as_tensor(operand: Any, dtype: dtypes.dtype) -> tuple[TensorBase, int]:
    """With 1 or -1 for an integer above or below all of `dtype`, which would wrap it, and else with 0."""
    if isinstance(operand, TensorBase):
        return pinned(operand), 0
    number: Any = as_number(operand)
    format = dtype._format
    beyond = 0 if format.is_inexact else (number > format.largest) - (number < format.lowest)
    return scalar(TensorBase, number, dtype), beyond
