"""The operations that are emitted as vector code, under the names of NumPy's ufuncs. NumPy lends all others."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial

from ..narrow_floats import narrow_tidy, round_tidy
from ..number_formats import BFLOAT16, BOOL, FLOAT32, Format
from ..simd import Integer, Lanes, concatenate
from . import casts, functions
from .nodes import Node, leaves

Primitive = Callable[..., Lanes]


def _extreme(beats: Primitive, a: Lanes, b: Lanes) -> Lanes:
    """`b` on a tie, and NaN if either is. Setting every bit makes a NaN sooner than choosing `a` would."""
    integers = f"i{a.bits}"
    return (b.replace(beats(a, b), a).view(integers) | a.isnan().view("i1").to(integers)).view(a.scalar)


def _is_negative(a: Lanes) -> Lanes:
    return a < 0


def _quotient(rounding: str, a: Lanes, b: Lanes) -> Lanes:
    """Of integers, with LLVM's `rounding`: "trunc" or "floor". It never traps, though a divisor of 0 gives nonsense.

    Floats divide integers that they hold exactly enough, and in vectors.
    """
    negates = b.equals(-1) & _is_negative(b)  # the one divisor with which a quotient can overflow
    b = b.replace(b.equals(0) | negates, 1)
    if a.bits == 64:
        return _wide_quotient(rounding, a, b).replace(negates, -a)
    floats = "f64" if a.bits == 32 else "f32"
    return (a.to(floats) / b.to(floats)).call(rounding).to(f"{a.scalar[0]}32").to(a.scalar).replace(negates, -a)


def _wide_quotient(rounding: str, a: Lanes, b: Lanes) -> Lanes:
    """Beside a large float, an integer of up to 51 bits is the low bits. AVX2 has no other way to convert it."""

    def one_by_one() -> Lanes:
        rest = a - (quotient := a / b) * b
        return quotient - (rest.differs(0) & _is_negative(rest ^ b)).to(a.scalar) if rounding == "floor" else quotient

    large, bias = a.view("f64").like(1.5 * 2**52), 2**50 * (a.scalar[0] == "i")
    dividend, divisor = ((each + large.view(a.scalar)).view("f64") - large for each in (a, b))
    quotient = ((dividend / divisor).call(rounding) + large).view(a.scalar) - large.view(a.scalar)
    return quotient.rarely_replace(((a + bias | b + bias) >> 51).differs(0), one_by_one)


def _shift_left(a: Lanes, count: Lanes) -> Lanes:
    return (a << count).replace(count.view(f"u{a.bits}") >= a.bits, 0)


def _shift_right(a: Lanes, count: Lanes) -> Lanes:
    is_all = count.view(f"u{a.bits}") >= a.bits
    return a.signed_shift(count.replace(is_all, a.bits - 1)) if a.scalar[0] == "i" else (a >> count).replace(is_all, 0)


_COMPARISONS: dict[str, Primitive] = {
    "equal": Lanes.equals,
    "not_equal": Lanes.differs,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
_EXACT: dict[str, Primitive] = _COMPARISONS | {
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
    "isnan": lambda a: a.differs(a),
    "isinf": lambda a: a.differs(a),
    "isfinite": lambda a: a.equals(a),
}
_RING: dict[str, Primitive] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
}
_OF_BOOLS: dict[str, Primitive] = _EXACT | {
    "add": operator.or_,
    "maximum": operator.or_,
    "multiply": operator.and_,
    "minimum": operator.and_,
}
_OF_INTEGERS: dict[str, Primitive] = (
    _EXACT
    | _RING
    | {
        "absolute": lambda a: a.replace(_is_negative(a), -a),
        "maximum": lambda a, b: b.replace(a > b, a),
        "minimum": lambda a, b: b.replace(a < b, a),
        "quotient": partial(_quotient, "trunc"),
        "fmod": lambda a, b: a - _quotient("trunc", a, b) * b,
        "floor_divide": partial(_quotient, "floor"),
        "remainder": lambda a, b: a - _quotient("floor", a, b) * b,
        "left_shift": _shift_left,
        "right_shift": _shift_right,
    }
)
_OF_FLOATS: dict[str, Primitive] = (
    _COMPARISONS
    | _RING
    | {
        "divide": operator.truediv,
        "multiply_add": functions.multiply_add,
        "maximum": partial(_extreme, operator.gt),
        "minimum": partial(_extreme, operator.lt),
        "absolute": lambda a: a.call("fabs"),
        "sqrt": lambda a: a.call("sqrt"),
        "floor": lambda a: a.call("floor"),
        "ceil": lambda a: a.call("ceil"),
        "trunc": lambda a: a.call("trunc"),
        "rint": lambda a: a.call("rint"),
        "erf": lambda a: a.call_library("erf"),
        "erfc": lambda a: a.to("f64").call_library("erfc").to(a.scalar),
        "truncated": lambda a: a.to("i32"),
        "isnan": Lanes.isnan,
        "isinf": lambda a: a.call("fabs").equals(math.inf),
        "isfinite": lambda a: a.call("fabs") < math.inf,
    }
)
_OF_FLOAT32: dict[str, Primitive] = _OF_FLOATS | {
    "as_bfloat16": round_tidy,
    "exp": functions.exp,
    "erf": functions.erf,
    "tanh": functions.tanh,
    "power": functions.power,
    "fmod": functions.fmod,
    "arctan2": functions.angle,
    "hypot": functions.length,
    "sin": partial(functions.sine, is_cosine=False),
    "cos": partial(functions.sine, is_cosine=True),
    "log": partial(functions.logarithm, base=math.e),
    "log2": partial(functions.logarithm, base=2),
    "log10": partial(functions.logarithm, base=10),
}
_OF_COMPLEX: dict[str, Primitive] = {name: _RING[name] for name in ("add", "subtract", "negative")}
_KEEPING_TIDY_NANS = "add", "subtract", "multiply", "divide", "multiply_add", "negative", "absolute"
_BY_KIND = {"bool": _OF_BOOLS, "int": _OF_INTEGERS, "uint": _OF_INTEGERS, "float": _OF_FLOATS, "complex": _OF_COMPLEX}


def _choose(condition: Lanes, chosen: Lanes, other: Lanes) -> Lanes:
    mask, other = casts.as_mask(condition), casts.as_stored(other)
    return other.replace(mask if len(mask) == len(other) else casts.paired(mask, mask), casts.as_stored(chosen))


def _look_up(format: Format, tables: Lanes, indices: Lanes) -> Lanes:
    """Lanes leave their register in pairs, which takes half the steps."""
    table, count = tables.lane(0), len(indices)
    pairs = [indices.repeated(max(count, 2)).view("i64").lane(pair) for pair in range(-(-count // 2))]
    places = [half for pair in pairs for half in (pair & 2**32 - 1, pair >> 32)][:count]
    entries = [casts.load(table + place * format.itemsize, format, 1) for place in places]
    return concatenate(entries)


def has_tidy_nans(node: Node) -> bool:
    """Whether it is one step of arithmetic on bfloat16s and numbers. Its NaN is an operand's, or else the default."""
    is_arithmetic = node.format == FLOAT32 and node.name in _KEEPING_TIDY_NANS
    return is_arithmetic and all(map(_is_tidy, node.arguments))


def _is_tidy(operand: Node) -> bool:
    source = operand.arguments[0].format if operand.name == "cast" else operand.format
    is_number = all(leaf.name == "number" for leaf in leaves([operand]))
    return source == BFLOAT16 or not source.is_inexact or operand.name == "as_bfloat16" or is_number


def constants_in(anchor: Integer, nodes: Sequence[Node]) -> dict[Node, Lanes]:
    """The values of the constants among `nodes`, in the function that `anchor` belongs to."""
    return {
        node: anchor.constants(casts.scalar_of(node.format), [node.detail]) for node in nodes if node.name == "constant"
    }


def number_in(word: Integer, format: Format) -> Lanes:
    """The value of a `number`. A NaN is made the default one, as `has_tidy_nans` needs."""
    value = word.as_lane().view(casts.scalar_of(format))
    return value.replace(value.isnan(), math.nan) if format.is_inexact else value


def invariants(anchor: Integer, nodes: Sequence[Node], word_of: Callable[[Node], Integer]) -> dict[Node, Lanes]:
    """All of the ordered `nodes` that follow from constants and numbers alone."""
    numbers = {node: number_in(word_of(node), node.format) for node in nodes if node.name == "number"}
    return emit(nodes, constants_in(anchor, nodes) | numbers)


def primitive_for(node: Node) -> Primitive | None:
    """What emits a node that has arguments, unless only NumPy has it."""
    source = node.arguments[0].format
    match node.name:
        case "cast" if node.format == BFLOAT16 and not node.detail and has_tidy_nans(node.arguments[0]):
            return narrow_tidy
        case "cast":
            return lambda values: casts.cast(values, source, node.format, node.detail)
        case "view":
            return lambda values: values.view(casts.scalar_of(node.format))
        case "swap":
            return lambda values: values.view(f"u{values.bits}").call("bswap").view(values.scalar)
        case "part":
            return lambda pairs: casts.part(pairs, node.detail)
        case "complex":
            return casts.paired
        case "absolute" if source.kind == "complex" and source.bits == 32:
            return lambda pairs: functions.length(casts.part(pairs, 0), casts.part(pairs, 1))
        case "lookup":
            return partial(_look_up, node.format)
        case "where":
            return _choose
    return (_OF_FLOAT32 if (source.kind, source.bits) == ("float", 32) else _BY_KIND[source.kind]).get(node.name)


def emit(nodes: Sequence[Node], known: dict[Node, Lanes]) -> dict[Node, Lanes]:
    """`known`, and all of the ordered `nodes` that follow from it. A value of one item stands for any number."""
    known = dict(known)
    for node in nodes:
        if node not in known and node.arguments and all(argument in known for argument in node.arguments):
            count = max(len(known[argument]) // casts.lanes_per_item(argument.format) for argument in node.arguments)
            primitive = primitive_for(node)
            assert primitive is not None, "the planner gives NumPy's operations a stage of their own"
            values = [spread(argument, known, count) for argument in node.arguments]
            if node.arguments[0].format == BOOL and node.name != "where":
                values = list(map(casts.as_mask, values))
            known[node] = primitive(*values)
    return known


def spread(node: Node, known: dict[Node, Lanes], count: int) -> Lanes:
    """A known value as `count` items."""
    return known[node].repeated(count * casts.lanes_per_item(node.format))
