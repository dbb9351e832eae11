"""One memoised recipe for each kind of pointwise call, so that a repeated call only allocates and launches."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, layout_of
from ...interop.array_likes import is_masked
from ...kernels.expressions.nodes import Node
from ...layout import POINT, Layout, memoised
from ...support.errors import refusal
from ..creation.construct import construct
from ..rules import folds
from ..rules.out import check_out_dtype, check_out_shape
from ..rules.result_class import class_among
from ..rules.scalars import Number, as_number, as_word, check_fits, default_dtype, scalar
from ..values.python_values import item
from .operands import Call, Given, Operand, Operands, Outcome, Rule, Span


class _Boxed(TensorBase):
    """A complex number or an integer beyond int64. It travels as a 0-d tensor, but promotes as a number."""

    __slots__ = ()


_Recipe = tuple[engine.Map, type[Any], Operands | None]
"""With the class of the result, and the conditions on the operands' values if there are any."""

Classes = tuple[type[Any], ...]
Kinds = tuple[engine.Kind, ...]
Singleness = bool | None
"""Whether a tensor has just one element, or `None` if it has no axes."""

_MASKLESS_TYPES = TensorBase, int, float, complex, np.generic


def apply(rule: Rule, formula: Any, out: T | None, *operands: Any) -> T:
    """Run an operation on tensors, arrays and numbers."""
    key: tuple[Any, ...] = rule, formula
    for operand in operands:
        if isinstance(operand, TensorBase):
            key += type(operand), operand._dtype, operand._layout
        elif (cls := type(operand)) is float or (cls is int and -(2**63) <= operand < 2**63) or cls is bool:
            key += cls, cls, POINT
        else:
            return apply(rule, formula, out, *map(_as_operand, operands))
    map_, cls, conditions = _recipe(*key) if out is None else _recipe_into(layout_of(out), out._dtype, key)
    if conditions and (span := _breached_span(conditions, operands, map_)):
        call = Call(rule, formula, out, list(map(_unboxed, operands)), span.dtype)
        return span.remedy(call)  # type: ignore[no-any-return]
    if out is None:
        return map_.new(cls, operands)  # type: ignore[no-any-return]
    map_.write(out, operands)
    return out


def as_operator(rule: Rule, formula: Any) -> Callable[[T, Operand], T]:
    """`apply` as one of Python's operators, which leaves a foreign operand to its own class."""

    def operator(self: T, other: object) -> T:
        if isinstance(other, TensorBase):  # the commonest call of all, whose key needs no loop
            map_, cls, conditions = _recipe(
                rule, formula, type(self), self._dtype, self._layout, type(other), other._dtype, other._layout
            )
            if not conditions:
                return map_.new(cls, (self, other))  # type: ignore[no-any-return]
        return apply(rule, formula, None, self, other) if is_operand(other) else NotImplemented  # type: ignore[no-any-return]

    return operator


def is_operand(value: object) -> bool:
    """A masked array is none, as a tensor could not hold the mask."""
    return isinstance(value, _MASKLESS_TYPES) or (isinstance(value, np.ndarray) and not is_masked(value))


def _breached_span(conditions: Operands, operands: Sequence[Any], map_: engine.Map) -> Span | None:
    """It refuses a number that does not fit, and a divisor of 0."""
    for position, lowest, largest, dtype, may_overflow in conditions.must_fit:
        if type(number := operands[position]) is _Boxed or not lowest <= number <= largest:
            check_fits(_unboxed(number), dtype, may_overflow=may_overflow)
    for span in conditions.spans:
        if not span.lowest <= _unboxed(operands[span.position]) <= span.largest:
            return span
    if conditions.divisor is not None and map_.nbytes:
        _check_divisor(operands[conditions.divisor], conditions.dtype)
    return None


def holds_everywhere(rule: Rule, formula: Any, *operands: Any) -> bool:
    """Whether an operation that gives bools gives only true, without storing them."""
    inputs = list(map(_as_operand, operands))
    reducer = _conjunction(rule, formula, tuple(map(type, inputs)), *engine.kinds_and_layouts(inputs))
    verdict = reducer.new(TensorBase, inputs)
    return bool(item(verdict))


def _unboxed(operand: Any) -> Any:
    return item(operand) if type(operand) is _Boxed else operand


def _as_operand(value: object) -> engine.Input:
    if isinstance(value, TensorBase):
        return value
    if isinstance(value, np.ndarray) and value.ndim:
        return construct(TensorBase, value)
    if not isinstance(value, Number | np.generic | np.ndarray):
        raise refusal(TypeError, f"expected a tensor or a number, got {type(value).__name__} {value!r:.60}")
    if (word := as_word(number := as_number(value))) is not None:
        return word
    return scalar(_Boxed, number, dtypes.complex128 if isinstance(number, complex) else dtypes.uint64)


class _Verdict(NamedTuple):
    """What a rule says of operands, whatever their sizes."""

    outcome: Outcome
    result_class: type[Any]
    conditions: Operands | None
    task: engine.MapTask


def _given(position: int, cls: type[Any], kind: Any, is_single: Singleness) -> Given:
    leaf = engine.leaf_for(position, kind)
    if cls is kind:
        return Given(default_dtype(cls()), None, leaf)
    if cls is _Boxed:
        return Given(default_dtype(0j if kind.is_complex else 0), None, leaf)
    return Given(kind, itemgetter(position), leaf, 1 + (is_single is not None), is_single is not False)


def _verdict_on(rule: Rule, formula: Any, classes: Classes, kinds: Kinds, layouts: Sequence[Layout]) -> _Verdict:
    return _verdict(rule, formula, classes, kinds, *[each.numel == 1 if each.shape else None for each in layouts])


@memoised
def _verdict(rule: Rule, formula: Any, classes: Classes, kinds: Kinds, *are_single: Singleness) -> _Verdict:
    operands = Operands(list(map(_given, range(len(kinds)), classes, kinds, are_single)))
    if len(kinds) == 1 and operands.given[0].layout is None:
        raise refusal(TypeError, "expected a tensor, got a number")
    outcome, cls = rule(operands, formula), class_among(*[object if cls is _Boxed else cls for cls in classes])
    has_conditions = operands.must_fit or operands.spans or operands.divisor is not None
    return _Verdict(
        outcome, cls, operands if has_conditions else None, engine.map_task(outcome.value, outcome.dtype, kinds)
    )


@memoised
def _recipe(rule: Rule, formula: Any, *key: Any) -> _Recipe:
    """The key has each operand's class, kind and layout."""
    layouts = key[2::3]
    (_, dtype, arrange, _), cls, conditions, task = _verdict_on(rule, formula, key[::3], key[1::3], layouts)
    return engine.Map(task, dtype, (arrange(layouts), *layouts)), cls, conditions


@memoised
def _recipe_into(out_layout: Layout, out_dtype: dtypes.dtype, key: tuple[Any, ...]) -> _Recipe:
    rule, formula, classes, kinds, layouts = *key[:2], key[2::3], key[3::3], key[4::3]
    (value, dtype, arrange, casts), cls, conditions, _ = _verdict_on(rule, formula, classes, kinds, layouts)
    check_out_shape(out_layout, arrange(layouts).shape)
    check_out_dtype(out_dtype, dtype, casts=casts)
    return engine.Map(engine.map_task(value, out_dtype, kinds), out_dtype, (out_layout, *layouts)), cls, conditions


@memoised
def _conjunction(rule: Rule, formula: Any, classes: Classes, kinds: Kinds, layouts: Sequence[Layout]) -> engine.Reducer:
    outcome = _verdict_on(rule, formula, classes, kinds, layouts).outcome
    return engine.Reducer(_all(outcome.value, kinds), layouts, outcome.layout(layouts), POINT, POINT)


@memoised
def _all(truth: Node, kinds: Kinds) -> engine.Summary:
    fold, terms, (value,) = folds.extreme(truth, is_largest=False)
    itemsize = max(kind.itemsize for kind in kinds if isinstance(kind, dtypes.dtype))
    return engine.Summary(fold, terms, [(value, dtypes.bool)], itemsize, kinds)


for _memo in _verdict, _recipe, _recipe_into, _conjunction:
    dtypes.when_default_changes.append(_memo.cache_clear)  # type: ignore[union-attr]


def _check_divisor(divisor: Any, dtype: dtypes.dtype) -> None:
    is_sound = (
        holds_everywhere(_nonzero_as, dtype, divisor)
        if isinstance(divisor, TensorBase)
        else divisor % (1 << 8 * dtype.itemsize)
    )
    if not is_sound:
        raise zero_division(dtype)


def zero_division(dtype: dtypes.dtype) -> RuntimeError:
    return refusal(RuntimeError, f"ZeroDivisionError: a divisor is 0 as {dtype}")


def _nonzero_as(operands: Operands, dtype: dtypes.dtype) -> Outcome:
    return operands.meeting_in(dtype).run(lambda divisor: divisor.differs(0), dtypes.bool)


def in_place(function: Callable[..., Any]) -> Callable[[T], T]:
    """The in-place form of a function of one tensor."""

    def overwrite(input: T) -> T:
        return function(input, out=input)  # type: ignore[no-any-return]

    overwrite.__doc__ = f"`{function.__name__}`, in place."
    return overwrite
