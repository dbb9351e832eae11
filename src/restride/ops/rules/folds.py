"""The ways in which terms are reduced: sums, products, extremes, and the first place of an extreme."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...dtypes import dtype
from ...engine import Fold, Kind, Summary, Totals
from ...kernels.expressions.nodes import Node, constant, operation, where
from ...kernels.number_formats import FLOAT32, FLOAT64, INT64, UINT8, Format


class Folded(NamedTuple):
    """A `fold` of some `terms`, and the `values` that its accumulators stand for at the end."""

    fold: Fold
    terms: Sequence[Node]
    values: Sequence[Node]

    def giving(self, source: dtype, *results: tuple[Node, dtype], beside: Sequence[Kind] = ()) -> Summary:
        """These results, from a tensor of the dtype `source` and the inputs `beside` it."""
        return Summary(self.fold, self.terms, results, source.itemsize, (source, *beside))


def _each(combine: Callable[[Node, Node], Node]) -> Callable[[Totals, Totals], Totals]:
    return lambda these, those: tuple(map(combine, these, those))


def _widest(term: Node) -> Node:
    return term.to(FLOAT64 if term.format.is_inexact else INT64)


def _with_one_nan(total: Node) -> Node:
    """Which of two NaNs an addition keeps depends on the order of its operands, and that is LLVM's to choose."""
    return where(np.isnan(total), math.nan, total) if total.format.is_inexact else total


def sums(terms: Sequence[Node], is_compensated: bool) -> Folded:
    """Sums of real terms in 64 bits. Floats that had as many before need their rounding errors summed too."""
    terms = list(map(_widest, terms))
    zeros = tuple(constant(0, term.format) for term in terms)
    if not is_compensated:
        fold = Fold(zeros, _each(operator.add), is_ordered=terms[0].format == FLOAT64)
        return Folded(fold, terms, list(map(_with_one_nan, fold.totals)))
    fold = Fold(zeros * 2, _add_with_errors, is_ordered=True)
    totals, errors = fold.totals[: len(terms)], fold.totals[len(terms) :]
    return Folded(
        fold,
        [*terms, *zeros],
        [where(np.isfinite(total), total + error, _with_one_nan(total)) for total, error in zip(totals, errors)],
    )


def _add_with_errors(these: Totals, those: Totals) -> Totals:
    """Knuth's two-sum, which finds exactly what an addition has lost."""
    count, totals, errors = len(these) // 2, [], []
    for a, b, a_error, b_error in zip(these, those, these[count:], those[count:]):
        total = a + b
        share = total - a
        totals.append(total)
        errors.append(a_error + (b_error + ((a - (total - share)) + (b - share))))
    return *totals, *errors


def product(term: Node) -> Folded:
    term = _widest(term)
    fold = Fold((constant(1, term.format),), _each(operator.mul), is_ordered=term.format == FLOAT64)
    return Folded(fold, [term], list(map(_with_one_nan, fold.totals)))


def extreme(term: Node, is_largest: bool) -> Folded:
    """The largest or the smallest. NaN wins, and 0.0 counts as larger than -0.0, so that the order does not show."""
    term = term.to(FLOAT32) if _lacks_plain_codes(term.format) else term
    key = _wrapping_key(term, is_largest) if term.format.is_inexact else _key(term, is_largest)
    fold = Fold(
        (_worst(key.format, is_largest),),
        _each(partial(operation, "maximum" if is_largest else "minimum")),
        is_ordered=False,
    )
    (best,) = fold.totals
    return Folded(fold, [key], [_value_of(best, term.format, is_largest) if term.format.is_inexact else best])


def _wrapping_key(term: Node, is_largest: bool) -> Node:
    """As `_key`, in fewer steps, but each NaN has a key of its own: those at the losing end wrap to the other."""
    return _flip_negatives(term.view(Format("int", term.format.bits))) - _count_of_nans(term.format, is_largest)


def _value_of(key: Node, format: Format, is_largest: bool) -> Node:
    """Any NaN comes back as the one with all bits but the sign set."""
    bits = _flip_negatives(key + _count_of_nans(format, is_largest))
    return where((bits & bits.format.largest) > format.largest_code + 1, bits.format.largest, bits).view(format)


def _count_of_nans(format: Format, is_largest: bool) -> int:
    """Of one sign. It is negative for the smallest."""
    return ((1 << format.mantissa) - 1) * (1 if is_largest else -1)


def first_extreme(term: Node, place: Node, is_largest: bool, with_value: bool) -> Folded:
    """The lowest `place` at which `term` is largest or smallest, and on request the value there. NaN wins."""
    if term.format.is_inexact:
        term = term.to(FLOAT64 if term.format.bits == 64 else FLOAT32)
    key = _key(term + 0 if term.format.is_inexact else term, is_largest)  # adding 0 makes the two zeros one
    terms = [key, place, term] if with_value and term.format.is_inexact else [key, place]
    start = _worst(key.format, is_largest), _worst(place.format, is_largest=False), constant(0, term.format)

    def merge(these: Totals, those: Totals) -> Totals:
        """Each choice follows one comparison, since masks are slow to combine."""
        best = operation("maximum" if is_largest else "minimum", these[0], those[0])
        first = operation("minimum", *(where(each[0].equals(best), each[1], start[1]) for each in (these, those)))
        return best, first, *(where(first.equals(these[1]), this, that) for this, that in zip(these[2:], those[2:]))

    fold = Fold(start[: len(terms)], merge, is_ordered=False)
    return Folded(fold, terms, [fold.totals[1], fold.totals[2 if len(terms) > 2 else 0]][: 1 + with_value])


def _lacks_plain_codes(format: Format) -> bool:
    """The 8-bit floats differ in which codes are NaN, and whether there is a sign."""
    return format.is_inexact and format.bits == 8


def _key(term: Node, is_largest: bool) -> Node:
    """An integer that orders as `term` does, with NaN beyond all else."""
    if not term.format.is_inexact:
        return term.to(UINT8) if term.format.kind == "bool" else term
    bits = term.view(integers := Format("int", term.format.bits))
    is_nan = (bits & integers.largest) > term.format.largest_code + 1
    return where(is_nan, integers.largest if is_largest else integers.lowest, _flip_negatives(bits))


def _flip_negatives(bits: Node) -> Node:
    """A sign and a magnitude as two's complement, near enough to keep the order, or back."""
    return bits ^ (bits >> bits.format.bits - 1 & bits.format.largest)


def _worst(format: Format, is_largest: bool) -> Node:
    return constant(format.lowest if is_largest else format.largest, format)
