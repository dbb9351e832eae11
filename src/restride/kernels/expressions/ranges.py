"""The values that each node can take, once an expression's numbers are known. No value lies outside its range."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ..number_formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, Format
from .nodes import Node, in_order

FLOATS = {FLOAT32: np.float32, FLOAT64: np.float64}
"""Arithmetic in these has a range. NumPy rounds as kernels do, and rounding keeps the order of values."""
HALVES = FLOAT16, BFLOAT16
"""These keep the range of what they hold exactly."""

_ON_INTEGERS: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
    "maximum": max,
    "minimum": min,
}
_ARITHMETIC = {"add", "subtract", "multiply", "negative", "divide"}
_ORDER_KEEPING = {"maximum", "minimum", "rint", "floor", "ceil", "trunc"}
_MODERATE = 2.0**64


class Range(NamedTuple):
    """Apart from any NaN. Each finite value is a multiple of the `grain`, a power of two, unless that is 0."""

    low: float
    high: float
    has_nan: bool = False
    grain: float = 1

    def lies_in(self, format: Format) -> bool:
        return format.lowest <= self.low and self.high <= format.largest

    def is_exact_in(self, format: Format) -> bool:
        if not format.is_inexact:
            return self.lies_in(format)
        has_digits = max(-self.low, self.high) <= self.grain * 2 ** (format.mantissa + 1)
        return self.lies_in(format) and has_digits and self.grain >= format.smallest_normal

    @property
    def is_power_of_two(self) -> bool:
        """Whether it is one number, whose reciprocal is exact."""
        is_single = self.low == self.high and not self.has_nan
        return is_single and abs(self.low) == self.grain and 1 / _MODERATE <= self.grain <= _MODERATE


def ranges_of(roots: Iterable[Node], numbers: Mapping[int, float]) -> dict[Node, Range]:
    """The `numbers` are by input."""
    ranges: dict[Node, Range] = {}
    with np.errstate(all="ignore"):
        for node in in_order(roots):
            if node.name in ("constant", "number"):
                found = _of_number(node.detail if node.name == "constant" else numbers[node.detail], node.format)
            else:
                found = _of_operation(node, [ranges[each] for each in node.arguments]) if node.arguments else None
            ranges[node] = (
                found if found and (node.format in FLOATS or found.lies_in(node.format)) else any_of(node.format)
            )
    return ranges


def any_of(format: Format) -> Range:
    return Range(-math.inf, math.inf, True, 0) if format.is_inexact else Range(format.lowest, format.largest)


def _of_number(value: float, format: Format) -> Range | None:
    if math.isnan(value):
        return None
    numerator, denominator = value.as_integer_ratio() if math.isfinite(value) else (0, 1)
    return _converted(Range(value, value, False, (numerator & -numerator or 1) / denominator), format)


def _of_operation(node: Node, given: Sequence[Range]) -> Range | None:
    """An integer's may lie beyond its format, where the true value wraps."""
    first, last, name, format = given[0], given[-1], node.name, node.format
    if format.kind == "bool":
        return Range(0, 0) if name == "isnan" and not first.has_nan else None
    if name == "cast":
        return _converted(first, format) if not node.detail or first.lies_in(format) else None
    if (format.is_inexact and format not in FLOATS) or node.arguments[-1].format != format:
        return None
    if name == "where":
        return _spanning([*given[1][:2], *last[:2]], given[1:]) if first.high else last
    if name == "absolute":
        return first._replace(low=max(first.low, -first.high, 0), high=max(-first.low, first.high))
    corners = product(*(each[:2] for each in given))
    if not format.is_inexact:
        if name == "bitwise_and" and (masks := [each.high for each in given if each.low >= 0]):
            return Range(0, min(masks))
        return _spanning([_ON_INTEGERS[name](*corner) for corner in corners], given) if name in _ON_INTEGERS else None
    is_finite = all(each.lies_in(format) for each in given) and not (name == "divide" and last.low <= 0 <= last.high)
    if name not in _ORDER_KEEPING and not (name in _ARITHMETIC and is_finite):
        return None
    found = _spanning([float(getattr(np, name)(*map(FLOATS[format], corner))) for corner in corners], given)
    if name == "multiply":
        return found._replace(grain=min(first.grain * last.grain, _MODERATE))
    if name == "divide":
        return found._replace(grain=min(first.grain / last.grain, _MODERATE) if last.is_power_of_two else 0)
    return found._replace(grain=min(found.grain, 1))


def _spanning(values: Sequence[float], given: Sequence[Range]) -> Range:
    return Range(min(values), max(values), any(each.has_nan for each in given), min(each.grain for each in given))


def _converted(source: Range, format: Format) -> Range | None:
    if format in FLOATS:
        low, high = (float(np.array(end).astype(FLOATS[format])) for end in source[:2])
        return source._replace(low=low, high=high)
    if format.is_inexact:
        return source if format in HALVES and source.is_exact_in(format) else None
    if not source.lies_in(format):
        return None
    ends = [int(source.low), int(source.high), *[0] * source.has_nan]
    return Range(min(ends), max(ends), grain=max(source.grain, 1))
