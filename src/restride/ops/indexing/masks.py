"""Elements chosen by a mask."""

from collections.abc import Sequence
from typing import Any, Literal, overload

from ... import dtypes, engine
from ...base import T, TensorBase, broadcast, expect_tensor, layout_of
from ...kernels.expressions import nodes
from ...layout import Layout, common_shape, contiguous_format, may_overlap_itself
from ...support.errors import refusal
from ..movement.copies import clone
from ..pointwise.operands import Operand, Operands, Outcome, in_row_major_order
from ..pointwise.recipes import apply
from ..rules.out import deliver_exactly
from ..rules.result_class import classed_with
from ..rules.result_layout import dense_following
from ..rules.scalars import Scalar, as_number
from ..views.shapes import reshape, t, view
from ..views.slices import rows
from .picking import check_same_dtype, checked_scalar, true_positions


def _check_mask(dtype: dtypes.dtype) -> None:
    if dtype is not dtypes.bool:
        raise refusal(RuntimeError, f"the mask must be {dtypes.bool}, got {dtype}; use .bool()")


def _with_mask(input: T, mask: TensorBase) -> tuple[T, TensorBase]:
    """Both, broadcast to their common shape."""
    _check_mask(expect_tensor(mask)._dtype)
    shape = common_shape(layout_of(input).shape, mask._layout.shape)
    return broadcast(classed_with(input, mask), shape), broadcast(mask, shape)


@overload
def where(condition: T) -> tuple[T, ...]: ...
@overload
def where(condition: T, input: Operand, other: Operand, *, out: T | None = None) -> T: ...
def where(
    condition: T, input: Operand | None = None, other: Operand | None = None, *, out: T | None = None
) -> T | tuple[T, ...]:
    """`input` where `condition` holds and `other` elsewhere. Alone, `condition` gives its `nonzero` as a tuple.

    >>> restride.where(restride.tensor([True, False]), restride.tensor([1, 2]), 0.5).tolist()
    [1.0, 0.5]
    """
    if input is None and other is None and out is None:
        return nonzero(condition, as_tuple=True)
    return apply(_choice, None, out, expect_tensor(condition), input, other)


def _choice(operands: Operands, _formula: None) -> Outcome:
    """It moves bits, so a value is cast straight to the common dtype."""
    condition, *values = operands.given
    _check_mask(dtypes.bool if condition.dtype is dtypes.uint8 else condition.dtype)
    dtype = operands.meeting_in(operands.promoted(values)).fitting(1, 2, may_overflow=True).dtype
    cast_to = dtypes.bool, dtype, dtype
    value = nodes.where(*(operand.leaf.to(wanted._format) for operand, wanted in zip(operands.given, cast_to)))
    return Outcome(value, dtype, operands.arranged_by(_in_their_order, cast_to), casts=False)


def _in_their_order(layouts: Sequence[Layout]) -> Layout:
    return dense_following(common_shape(*(layout.shape for layout in layouts)), *layouts)


def where_method(self: T, condition: TensorBase, other: Operand) -> T:
    """This tensor where `condition` holds, and `other` elsewhere."""
    return where(condition, self, other)  # type: ignore[return-value]


def masked_fill(input: T, mask: TensorBase, value: Scalar) -> T:
    """A copy with `value` where `mask` holds.

    >>> restride.tensor([1, 2, 3]).masked_fill(restride.tensor([True, False, True]), 0).tolist()
    [0, 2, 0]
    """
    return apply(
        _filling, None, None, classed_with(expect_tensor(input), value), expect_tensor(mask), _filler(value, input)
    )


def masked_fill_(self: T, mask: TensorBase, value: Scalar) -> T:
    """Write `value` where `mask` holds."""
    _check_mask(expect_tensor(mask)._dtype)
    engine.check_writable(self)
    fill_where(self, broadcast(mask, self._layout.shape), _filler(value, self))
    return self


def _filler(value: Any, like: TensorBase) -> Any:
    return checked_scalar(value, like) if isinstance(value, TensorBase) else as_number(value)


def _filling(operands: Operands, _formula: None) -> Outcome:
    input, mask, filler = operands.given
    _check_mask(mask.dtype)
    layout = operands.meeting_in(input.dtype).fitting(2).result_layout()
    value = nodes.where(mask.leaf, filler.leaf.to(input.dtype._format), input.leaf)
    return Outcome(value, input.dtype, in_row_major_order(layout), casts=False)


def fill_where(target: TensorBase, mask: TensorBase, filler: Any) -> None:
    """Write a number, or a new 0-d tensor of the target's dtype, where a mask that broadcasts to it holds."""
    if may_overlap_itself(target._layout):  # rewriting the other elements could undo the fill
        engine.Mask(broadcast(mask, target._layout.shape)).write(target, checked_scalar(filler, target))
    else:
        apply(_filling, None, target, target, mask, filler)


def masked_select(input: T, mask: TensorBase, *, out: T | None = None) -> T:
    """The elements where `mask` holds, as a new vector. The two broadcast together."""
    return deliver_exactly(selected(*_with_mask(input, mask)), out)


def selected(input: T, mask: TensorBase) -> T:
    """`masked_select` with a mask of the input's shape."""
    return engine.Mask(mask).read(input)


def masked_scatter(input: T, mask: TensorBase, source: TensorBase) -> T:
    """A copy with the first elements of `source`, in order, where `mask` holds."""
    input, mask = _with_mask(classed_with(input, source), mask)
    return _scatter_where(clone(input, memory_format=contiguous_format), mask, source)


def masked_scatter_(self: T, mask: TensorBase, source: TensorBase) -> T:
    """Write the first elements of `source`, in order, where `mask` holds."""
    _check_mask(expect_tensor(mask)._dtype)
    return _scatter_where(self, broadcast(mask, self._layout.shape), source)


def _scatter_where(target: T, mask: TensorBase, source: TensorBase) -> T:
    engine.check_writable(target)
    check_same_dtype(target, expect_tensor(source))
    if (chosen := engine.Mask(mask)).count > source._layout.numel:
        raise refusal(RuntimeError, f"the mask chooses {chosen.count} elements, but source has {source._layout.numel}")
    chosen.write(target, reshape(engine.apart_from(target, source), -1))
    return target


@overload
def nonzero(input: T, *, as_tuple: Literal[False] = False, out: T | None = None) -> T: ...
@overload
def nonzero(input: T, *, as_tuple: Literal[True]) -> tuple[T, ...]: ...
@overload
def nonzero(input: T, *, as_tuple: bool) -> T | tuple[T, ...]: ...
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


def argwhere(input: T) -> T:
    """NumPy's name for `nonzero`."""
    return nonzero(input)
