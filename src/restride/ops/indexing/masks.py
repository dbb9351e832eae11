"""Elements chosen by a mask."""

from typing import Any, Literal, overload

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, blank, broadcast, expect_tensor, layout_of
from ...errors import refusal
from ...layout import Layout, common_shape, contiguous_format, dense
from ...numpy_views import as_bits
from ..movement.copies import cast, clone
from ..numpy_arithmetic import computable
from ..rules.out import deliver_exactly
from ..rules.promotion import common_dtype
from ..rules.result_class import classed_with
from ..rules.result_layout import dense_following
from ..rules.scalars import as_number, check_fits, scalar
from ..views.shapes import t, view
from ..views.slices import rows
from .picking import check_same_dtype, checked_scalar, from_bits, needing_memory, true_positions


def _check_mask(mask: TensorBase) -> None:
    if expect_tensor(mask)._dtype is not dtypes.bool:
        raise refusal(RuntimeError, f"the mask must be {dtypes.bool}, got {mask._dtype}; use .bool()")


def _with_mask(input: T, mask: T) -> tuple[T, T]:
    """Both, broadcast to their common shape."""
    _check_mask(mask)
    shape = common_shape(layout_of(input).shape, mask._layout.shape)
    return broadcast(classed_with(input, mask), shape), broadcast(mask, shape)


def _choose(mask: T, chosen: T, other: T, layout: Layout) -> T:
    if not layout.numel:
        return blank(type(other), layout, other._dtype)
    with needing_memory(layout):
        bits = np.where(computable(mask), as_bits(chosen), as_bits(other))
    return from_bits(other, bits, layout)


@overload
def where(condition: T) -> tuple[T, ...]: ...
@overload
def where(condition: T, input: T | complex, other: T | complex, *, out: T | None = None) -> T: ...
def where(condition: T, input: Any = None, other: Any = None, *, out: T | None = None) -> T | tuple[T, ...]:
    """`input` where `condition` holds and `other` elsewhere. Alone, `condition` gives its `nonzero` as a tuple.

    >>> restride.where(restride.tensor([True, False]), restride.tensor([1, 2]), 0.5).tolist()
    [1.0, 0.5]
    """
    if input is None and other is None and out is None:
        return nonzero(condition, as_tuple=True)
    if expect_tensor(condition)._dtype is dtypes.uint8:
        condition = cast(condition, dtypes.bool)
    dtype = common_dtype(input, other)
    _check_mask(condition)
    operands = condition, _operand(type(condition), input, dtype), _operand(type(condition), other, dtype)
    layouts = [operand._layout for operand in operands]
    layout = dense_following(common_shape(*(layout.shape for layout in layouts)), *layouts)
    return deliver_exactly(classed_with(_choose(*operands, layout), condition, input, other), out)


def _operand(cls: type[T], value: T | complex, dtype: dtypes.dtype) -> T:
    if isinstance(value, TensorBase):
        return cast(value, dtype)
    check_fits(number := as_number(value), dtype, may_overflow=True)
    return scalar(cls, number, dtype)


def where_method(self: T, condition: T, other: T | complex) -> T:
    """This tensor where `condition` holds, and `other` elsewhere."""
    return where(condition, self, other)


def masked_fill(input: T, mask: T, value: T | complex) -> T:
    """A copy with `value` where `mask` holds.

    >>> restride.tensor([1, 2, 3]).masked_fill(restride.tensor([True, False, True]), 0).tolist()
    [0, 2, 0]
    """
    input, mask = _with_mask(classed_with(input, value), mask)
    filler = checked_scalar(value, input)
    return _choose(mask, filler, input, dense(input._layout.shape))


def masked_fill_(self: T, mask: T, value: T | complex) -> T:
    """Write `value` where `mask` holds."""
    _check_mask(mask)
    engine.check_writable(self)
    fill_where(self, broadcast(mask, self._layout.shape), checked_scalar(value, self))
    return self


def fill_where(target: TensorBase, mask: TensorBase, filler: TensorBase) -> None:
    """Write a 0-d tensor of the target's dtype, and apart from it, where a mask that broadcasts to it holds."""
    np.copyto(as_bits(target), as_bits(filler), where=computable(engine.apart_from(target, mask)))


def masked_select(input: T, mask: T, *, out: T | None = None) -> T:
    """The elements where `mask` holds, as a new vector. The two broadcast together."""
    input, mask = _with_mask(input, mask)
    return deliver_exactly(from_bits(input, as_bits(input)[computable(mask)]), out)


def masked_scatter(input: T, mask: T, source: T) -> T:
    """A copy with the first elements of `source`, in order, where `mask` holds."""
    input, mask = _with_mask(classed_with(input, source), mask)
    return _scatter_where(clone(input, memory_format=contiguous_format), mask, source)


def masked_scatter_(self: T, mask: T, source: T) -> T:
    """Write the first elements of `source`, in order, where `mask` holds."""
    _check_mask(mask)
    return _scatter_where(self, broadcast(mask, self._layout.shape), source)


def _scatter_where(target: T, mask: T, source: T) -> T:
    engine.check_writable(target)
    check_same_dtype(target, expect_tensor(source))
    chosen = computable(engine.apart_from(target, mask))
    if (count := np.count_nonzero(chosen)) > source._layout.numel:
        raise refusal(RuntimeError, f"the mask chooses {count} elements, but source has {source._layout.numel}")
    as_bits(target)[chosen] = as_bits(engine.apart_from(target, source)).reshape(-1)[:count]
    return target


@overload
def nonzero(input: T, *, as_tuple: Literal[False] = False, out: T | None = None) -> T: ...
@overload
def nonzero(input: T, *, as_tuple: Literal[True]) -> tuple[T, ...]: ...
def nonzero(input: T, *, as_tuple: bool = False, out: T | None = None) -> T | tuple[T, ...]:
    """The positions of the elements that are not zero: a row for each, or with `as_tuple` a vector for each axis.

    >>> restride.tensor([[0, 5], [7, 0]]).nonzero().tolist()
    [[0, 1], [1, 0]]
    """
    expect_tensor(input)
    if not as_tuple:
        return deliver_exactly(t(true_positions(input)), out)
    if out is not None:
        raise refusal(TypeError, "give as_tuple=True or out, not both")
    return tuple(rows(true_positions(input if input.ndim else view(input, 1))))
