"""One memoised recipe for each kind of pointwise call, so that a repeated call only allocates and launches."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, expect_tensor
from ...errors import refusal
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


def _described(key: Sequence[Any]) -> Iterator[tuple[type[Any], engine.Form, Given]]:
    """Each operand of a key: its class, its form for the engine, and what a rule may know of it."""
    parts = iter(key)
    for position, cls in enumerate(parts):
        if not issubclass(cls, TensorBase):
            yield cls, cls, Given(default_dtype(cls()), None, engine.leaf_for(position, cls))
            continue
        layout, dtype = next(parts), next(parts)
        leaf = engine.leaf_for(position, dtype)
        if cls is _Boxed:
            yield object, layout, Given(default_dtype(0j if dtype.is_complex else 0), None, leaf)
        else:
            yield cls, layout, Given(dtype, layout, leaf)


@memoised
def _recipe(out_layout: Layout | None, out_dtype: dtypes.dtype | None, rule: Rule, formula: Any, *key: Any) -> _Recipe:
    classes, forms, given = zip(*_described(key))
    if len(given) == 1 and given[0].layout is None:
        raise refusal(TypeError, "expected a tensor, got a number")
    value, dtype, layout, casts = rule(operands := Operands(given), formula)
    if out_layout is not None and out_dtype is not None:
        check_out_shape(out_layout, layout.shape)
        check_out_dtype(out_dtype, dtype, casts=casts)
    divisor = (operands.divisor, operands.dtype) if operands.divisor is not None and layout.numel else None
    return _Recipe(
        engine.Map(value, out_layout or layout, out_dtype or dtype, forms),
        class_among(*classes),
        operands.must_fit,
        operands.spans,
        divisor,
    )


@memoised
def _conjunction(rule: Rule, formula: Any, *key: Any) -> engine.Reducer:
    _, forms, given = zip(*_described(key))
    value, _, layout, _ = rule(Operands(given), formula)
    fold, terms, (least,) = folds.extreme(value, is_largest=False)
    axes = range(len(layout.shape))
    return engine.Reducer(
        fold, terms, [(least, dtypes.bool)], forms, guide=layout, itemsize=given[0].dtype.itemsize, axes=axes, shape=()
    )


dtypes.when_default_changes += _recipe.cache_clear, _conjunction.cache_clear  # type: ignore[attr-defined]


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
