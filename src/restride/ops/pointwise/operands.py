"""What all pointwise operations share: promotion, rounding, and the result's layout. It sees no values or sizes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ... import dtypes
from ...base import TensorBase
from ...interop.numpy_views import Array
from ...kernels.expressions.nodes import Node
from ...layout import Layout, common_shape, dense, dense_like
from ...support.errors import refusal
from ..rules.promotion import Category, category, combine_ranks
from ..rules.result_layout import dense_following
from ..rules.scalars import Number, range_of
from ..values.numpy_arithmetic import compute_dtype

Foreign = Number | np.generic | Array
Operand = TensorBase | Foreign
Formula = Callable[..., Any]
"""A ufunc, or any function that makes a `Node` of `Node`s."""


Arrangement = Callable[[Sequence[Any]], Layout]
"""How a layout follows from those of a call's operands."""


class Given(NamedTuple):
    """An operand, apart from its values and sizes: the dtype that it counts as, and its layout unless it is a number.

    Its `rank` is its say in promotion: 0 for a number, 1 for a 0-d tensor, and else 2.
    """

    dtype: dtypes.dtype
    layout: Arrangement | None
    leaf: Node
    rank: int = 0
    is_single: bool = True


class Outcome(NamedTuple):
    """A result. Unless it `casts`, an `out` must have its dtype."""

    value: Node
    dtype: dtypes.dtype
    layout: Arrangement
    casts: bool


class Call(NamedTuple):
    """One call, with its values, and the dtype in which they meet."""

    rule: "Rule"
    formula: Any
    out: TensorBase | None
    operands: Sequence[Any]
    dtype: dtypes.dtype


class Fit(NamedTuple):
    """The operand at `position` is a number that must fit a dtype, as it surely does within these limits."""

    position: int
    lowest: float
    largest: float
    dtype: dtypes.dtype
    may_overflow: bool


class Span(NamedTuple):
    """The operand at `position` is an integer. If it lies outside these limits, `remedy` answers the call."""

    position: int
    lowest: int
    largest: int
    dtype: dtypes.dtype
    remedy: Callable[[Call], Any]


class Operands:
    """The operands of one kind of call, and the `dtype` in which they meet.

    A rule narrows down what it accepts, then runs a formula: `operands.as_floats().run(np.sqrt)`. What depends on
    values is noted, and checked in each call: numbers that `must_fit`, integers that must not wrap beyond their
    `spans`, and a `divisor` that must not be zero.
    """

    def __init__(self, given: Sequence[Given]) -> None:
        self.given = given
        self.must_fit: list[Fit] = []
        self.spans: list[Span] = []
        self.divisor: int | None = None
        self._dtype: dtypes.dtype | None = None
        self._unrounded: int | None = None

    @property
    def dtype(self) -> dtypes.dtype:
        return self._dtype or self.promoted(self.given)

    @staticmethod
    def promoted(given: Sequence[Given]) -> dtypes.dtype:
        return combine_ranks(*[(operand.rank, operand.dtype) for operand in given])

    def meeting_in(self, dtype: dtypes.dtype) -> Self:
        self._dtype = dtype
        return self

    def refusing(self, *categories: Category, error: type[Exception] = NotImplementedError) -> Self:
        """Raise `error` if the operands meet in a dtype of these categories."""
        if category(self.dtype) in categories:
            given = " and ".join(str(operand.dtype) for operand in self.given)
            raise refusal(error, f"not defined for {category(self.dtype).name.lower()} values, got {given}")
        return self

    def as_floats(self) -> Self:
        """Let bools and integers meet in the default floating-point dtype."""
        return self.meeting_in(dtypes.get_default_dtype()) if category(self.dtype) < Category.FLOAT else self

    def leaving_unrounded(self, position: int) -> Self:
        """Take one operand straight to float32, where the others are first rounded to a narrow float."""
        self._unrounded = position
        return self

    def fitting(self, *positions: int, may_overflow: bool = False) -> Self:
        """Those of these operands that are numbers must fit the dtype, which a number in a sum need not."""
        self.must_fit += [
            Fit(position, *range_of(self.dtype), self.dtype, may_overflow)
            for position in positions
            if self.given[position].layout is None
        ]
        return self

    def unwrapped(self, remedy: Callable[[Call], Any]) -> Self:
        """Leave a call to `remedy` if a Python integer lies beyond the integer dtype of its tensors."""
        if category(self.dtype) is Category.INTEGER and any(operand.layout for operand in self.given):
            limits = dtypes.iinfo(self.dtype)
            self.spans += [
                Span(position, limits.min, limits.max, self.dtype, remedy)
                for position, operand in enumerate(self.given)
                if operand.layout is None
            ]
        return self

    def value(self, position: int) -> Node:
        """One operand, in the dtype that the arithmetic is done in."""
        operand, computed = self.given[position], compute_dtype(self.dtype)._format
        value = operand.leaf.to(computed) if operand.layout is None else operand.leaf
        return value.to(computed) if position == self._unrounded else self.rounded(value)

    def rounded(self, value: Node) -> Node:
        return value.to(self.dtype._format).to(compute_dtype(self.dtype)._format)

    def result_layout(self) -> Arrangement:
        """The broadcast shape, dense in the order of the operands' strides."""
        return self.arranged_by(layout_following, [self.dtype] * len(self.given))

    def arranged_by(self, follow: Callable[[list[Layout]], Layout], cast_to: Sequence[dtypes.dtype]) -> Arrangement:
        """What `follow` makes of the tensors' layouts. PyTorch orders a result by the casts that it makes of them."""
        tensors = [(each.layout, each.dtype is not dtype) for each, dtype in zip(self.given, cast_to) if each.layout]
        return lambda layouts: follow(
            [dense_like(layout(layouts), None) if is_cast else layout(layouts) for layout, is_cast in tensors]
        )

    def run(self, formula: Formula, gives: dtypes.dtype | None = None, *, casts: bool = True) -> Outcome:
        """The result of dtype `gives`, by default `self.dtype`."""
        gives = gives or self.dtype
        value = formula(*map(self.value, range(len(self.given))))
        return Outcome(value.to(gives._format), gives, self.result_layout(), casts)


def layout_following(layouts: Sequence[Layout]) -> Layout:
    if layouts and layouts.count(first := layouts[0]) == len(layouts) and first.is_contiguous:
        return first if first.numel and 1 not in first.shape else dense(first.shape)  # other strides are never followed
    shape = common_shape(*[layout.shape for layout in layouts])
    if all(layout.is_contiguous and layout.shape == shape for layout in layouts):
        return dense(shape)
    return dense_following(shape, *layouts)


def in_row_major_order(arrange: Arrangement) -> Arrangement:
    return lambda layouts: dense(arrange(layouts).shape)


Rule = Callable[[Operands, Any], Outcome]
"""What an operation does with its operands, given its formula. Its answer is memoised, so it must be one object."""


def plainly(operands: Operands, formula: Formula) -> Outcome:
    return operands.run(formula)


def in_floats(operands: Operands, formula: Formula) -> Outcome:
    return operands.as_floats().run(formula)


def of_inexact(operands: Operands, formula: Formula) -> Outcome:
    return operands.refusing(Category.BOOL, Category.INTEGER).run(formula)


def as_truth(operands: Operands, formula: Formula) -> Outcome:
    return operands.run(formula, dtypes.bool)
