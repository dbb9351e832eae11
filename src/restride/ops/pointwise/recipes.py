"""One memoised recipe for each kind of pointwise call, so that a repeated call only allocates and launches."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, expect_tensor
from ...errors import refusal
from ...kernels.expressions.nodes import Node
from ...layout import Layout, memoised
from .. import folds
from ..building.construct import construct
from ..python_values import item
from ..rules.out import check_out_dtype, check_out_shape
from ..rules.result_class import class_among
from ..rules.scalars import Number, as_number, as_word, check_fits, default_dtype, scalar
from .operands import Call, Given, Operands, Outcome, Rule, Span


class _Boxed(TensorBase):
    """A complex number or an integer beyond int64. It travels as a 0-d tensor, but promotes as a number."""

    __slots__ = ()


class _Recipe(NamedTuple):
    map: engine.Map
    result_class: type[Any]
    must_fit: Sequence[tuple[int, dtypes.dtype, bool]]
    spans: Sequence[Span]
    divisor: tuple[int, dtypes.dtype] | None


def apply(rule: Rule, formula: Any, out: T | None, *operands: Any) -> T:
    """Run an operation on tensors, arrays and numbers."""
    key: list[Any] = [rule, formula]
    for operand in operands:
        cls = type(operand)
        if isinstance(operand, TensorBase):
            key += cls, operand._layout, operand._dtype
        elif cls is float or (cls is int and -(2**63) <= operand < 2**63) or cls is bool:
            key.append(cls)
        else:
            return apply(rule, formula, out, *map(_as_operand, operands))
    if out is None:
        map_, cls, must_fit, spans, divisor = _recipe(None, None, *key)
    else:
        map_, cls, must_fit, spans, divisor = _recipe(expect_tensor(out)._layout, out._dtype, *key)
    for position, dtype, may_overflow in must_fit:
        number = operands[position]
        check_fits(item(number) if type(number) is _Boxed else number, dtype, may_overflow=may_overflow)
    for position, lowest, largest, dtype, remedy in spans:
        number = operands[position]
        if not lowest <= (item(number) if type(number) is _Boxed else number) <= largest:
            unboxed = [item(operand) if type(operand) is _Boxed else operand for operand in operands]
            return remedy(Call(rule, formula, out, unboxed, dtype))  # type: ignore[no-any-return]
    if divisor:
        _check_divisor(operands[divisor[0]], divisor[1])
    if out is None:
        return map_.new(cls, operands)  # type: ignore[no-any-return]
    map_.write(out, operands)
    return out


def holds_everywhere(rule: Rule, formula: Any, *operands: Any) -> bool:
    """Whether an operation that gives bools gives only true, without storing them."""
    inputs = list(map(_as_operand, operands))
    key = [
        part
        for input in inputs
        for part in ((type(input), input._layout, input._dtype) if isinstance(input, TensorBase) else (type(input),))
    ]
    (verdict,) = _conjunction(rule, formula, *key).new(TensorBase, inputs)
    return bool(item(verdict))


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
    operands: Operands
    result_class: type[Any]


Kind = tuple[Any, ...]
"""A number's class, or a tensor's class, its dtype, whether it has axes, and whether it has just one element."""


def _forms_and_kinds(key: Sequence[Any]) -> tuple[list[engine.Form], list[Kind]]:
    parts, forms = iter(key), []
    kinds: list[Kind] = []
    for cls in parts:
        if issubclass(cls, TensorBase):
            forms.append(layout := next(parts))
            kinds.append((cls, next(parts), layout.shape != (), layout.numel == 1))
        else:
            forms.append(cls)
            kinds.append((cls,))
    return forms, kinds


def _given(position: int, cls: type[Any], dtype: Any = None, has_axes: bool = False, is_single: bool = True) -> Given:
    if dtype is None:
        return Given(default_dtype(cls()), None, engine.leaf_for(position, cls))
    if cls is _Boxed:
        return Given(default_dtype(0j if dtype.is_complex else 0), None, engine.leaf_for(position, dtype))
    return Given(dtype, itemgetter(position), engine.leaf_for(position, dtype), 1 + has_axes, is_single)


@memoised
def _verdict(rule: Rule, formula: Any, *kinds: Kind) -> _Verdict:
    operands = Operands([_given(position, *kind) for position, kind in enumerate(kinds)])
    if len(kinds) == 1 and operands.given[0].layout is None:
        raise refusal(TypeError, "expected a tensor, got a number")
    classes = [object if cls is _Boxed else cls for cls, *_ in kinds]
    return _Verdict(rule(operands, formula), operands, class_among(*classes))


@memoised
def _recipe(out_layout: Layout | None, out_dtype: dtypes.dtype | None, rule: Rule, formula: Any, *key: Any) -> _Recipe:
    forms, kinds = _forms_and_kinds(key)
    (value, dtype, arrange, casts), operands, cls = _verdict(rule, formula, *kinds)
    layout = arrange(forms)
    if out_layout is not None and out_dtype is not None:
        check_out_shape(out_layout, layout.shape)
        check_out_dtype(out_dtype, dtype, casts=casts)
    divisor = (operands.divisor, operands.dtype) if operands.divisor is not None and layout.numel else None
    map_ = engine.Map(value, out_layout or layout, out_dtype or dtype, forms)
    return _Recipe(map_, cls, operands.must_fit, operands.spans, divisor)


@memoised
def _conjunction(rule: Rule, formula: Any, *key: Any) -> engine.Reducer:
    forms, kinds = _forms_and_kinds(key)
    outcome, operands, _ = _verdict(rule, formula, *kinds)
    layout = outcome.layout(forms)
    return engine.Reducer(_all(outcome.value, operands.given[0].dtype), forms, layout, range(len(layout.shape)), ())


@memoised
def _all(truth: Node, source: dtypes.dtype) -> engine.Summary:
    folded = folds.extreme(truth, is_largest=False)
    return folded.giving(source, (folded.values[0], dtypes.bool))


dtypes.when_default_changes += _verdict.cache_clear, _recipe.cache_clear, _conjunction.cache_clear  # type: ignore[attr-defined]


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
