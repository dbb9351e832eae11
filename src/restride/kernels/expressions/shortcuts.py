"""Cheaper expressions that give the same bits, as far as the ranges of their nodes show.

Numbers stay inputs. Their values only decide which shortcuts hold, so most new values need no new kernel.
"""

from collections.abc import Mapping, Sequence

from ..number_formats import BFLOAT16, FLOAT32, FLOAT64, INT32, Format
from .nodes import COMPARISONS, Node, constant, in_order, leaves, operation, truncated, where, with_arguments
from .primitives import has_tidy_nans
from .ranges import FLOATS, HALVES, Range, any_of, ranges_of

_NARROW_INTEGERS = Format("int", 16), INT32
_EXACT = COMPARISONS | {"add", "subtract", "multiply", "divide", "negative", "absolute", "maximum", "minimum", "where"}
"""These give the true result in any format that holds it."""


def shortened(roots: tuple[Node, ...], numbers: Mapping[int, float]) -> tuple[Node, ...]:
    """They read the same inputs."""
    ranges = ranges_of(roots, numbers)
    new: dict[Node, Node] = {}
    for node in in_order(roots):
        rebuilt = with_arguments(node, [new[argument] for argument in node.arguments])
        given = [ranges[argument] for argument in node.arguments]
        new[node] = _cheapest(rebuilt, given, ranges[node]) if given else node
    result = tuple([new[root] for root in roots])
    return result if set(leaves(result)) == set(leaves(roots)) else roots


def _cheapest(node: Node, given: Sequence[Range], own: Range) -> Node:
    first, last, name = node.arguments[0], node.arguments[-1], node.name
    if name == "where" and not given[0].high:
        return last
    if name == "cast" and not node.detail:
        return _cast(first, given[0], node.format)
    if name in _EXACT and (narrow := _narrower(last.format, [*given, own])):
        arguments = [
            _cast(each, held, narrow) if each.format == last.format else each
            for each, held in zip(node.arguments, given)
        ]
        return _cheapest(where(*arguments) if name == "where" else operation(name, *arguments), given, own).to(
            node.format
        )
    if last.format in FLOATS and name == "divide" and given[1].is_power_of_two:
        return first * operation("divide", 1, last)
    if last.format == FLOAT32 and name == "divide" and _is_whole(first) and _is_small_count(given[1]):
        return _by_reciprocal(first, last)
    if last.format in FLOATS and name in ("maximum", "minimum") and not given[0].has_nan:
        return where(first > last if name == "maximum" else first < last, first, last)
    return node


def _is_integer(format: Format) -> bool:
    return format.kind in ("int", "uint")


def _is_whole(floats: Node) -> bool:
    """Such a value is never -0.0."""
    return floats.name == "cast" and _is_integer(source := floats.arguments[0].format) and source.bits <= 16


def _is_small_count(divisor: Range) -> bool:
    return 0 < divisor.low == divisor.high <= 2**16 and divisor.grain >= 1 and not divisor.has_nan


def _by_reciprocal(dividend: Node, divisor: Node) -> Node:
    """Such a quotient lies 2**-17 ulps or more from any tie, and a reciprocal in two parts errs by about 2**-23."""
    reciprocal = operation("divide", 1, divisor.to(FLOAT64))
    high = reciprocal.to(FLOAT32)
    return operation("multiply_add", dividend, high, dividend * (reciprocal - high.to(FLOAT64)).to(FLOAT32))


def _narrower(format: Format, ranges: Sequence[Range]) -> Format | None:
    """One of which more lanes fit a register."""
    choices = _NARROW_INTEGERS if _is_integer(format) else [FLOAT32] if format in FLOATS else []
    fitting = (each for each in choices if each.bits < format.bits and all(one.is_exact_in(each) for one in ranges))
    return next(fitting, None)


def _cast(source: Node, values: Range, format: Format) -> Node:
    if source.name == "cast" and _is_widening(source) and (_is_integer(format) or format in FLOATS):
        source = source.arguments[0]
    if source.name == "cast" and source.format in HALVES and format == FLOAT32 and not source.detail:
        (unrounded,) = source.arguments
        if values.is_exact_in(source.format):
            return unrounded.to(format)
        if source.format == BFLOAT16 and has_tidy_nans(unrounded):
            return operation("as_bfloat16", unrounded)
    if source.format in FLOATS and _is_integer(format) and values.lies_in(INT32):
        if format.bits < 32 and values.has_nan:  # one step makes it the lowest int32, whose low bits are the 0 it needs
            source = where(source > (lowest := constant(INT32.lowest, source.format)), source, lowest)
        if format.bits < 32 or (values.lies_in(format) and not values.has_nan):
            source = truncated(source)
    return source.to(format)


def _is_widening(cast: Node) -> bool:
    """Whether it loses nothing, and keeps integers and floats apart."""
    old, new = cast.arguments[0].format, cast.format
    if _is_integer(old) and _is_integer(new):
        return any_of(old).lies_in(new)
    return old == FLOAT32 and new in FLOATS and not cast.detail
