"""Expressions: graphs of operations over the inputs of a pass, in which every cast is spelled out.

NumPy's ufuncs build them, so a formula reads like NumPy code: `np.sqrt(x * x + y * y)`. The operands of an operation
have one format, which a Python number beside them takes too. Nodes are interned and compare by identity.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..number_formats import BOOL, INT32, INT64, Format

LEAVES = frozenset({"item", "number", "position", "state"})
COMPARISONS = frozenset({"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"})
_PREDICATES = COMPARISONS | {"isnan", "isinf", "isfinite"}


def _operator(ufunc: np.ufunc, is_reflected: bool = False) -> Callable[[Node, Node | float], Node]:
    return lambda self, other: operation(ufunc.__name__, *((other, self) if is_reflected else (self, other)))


class Node:
    """An operation `name` on `arguments`. The `detail` of a leaf is its input's number, and of a constant its value."""

    __slots__ = ("arguments", "detail", "format", "name")

    def __init__(self, name: str, format: Format, arguments: tuple[Node, ...], detail: Any) -> None:
        self.name, self.format, self.arguments, self.detail = name, format, arguments, detail

    def __array_ufunc__(self, ufunc: np.ufunc, _method: str, *arguments: Node | float) -> Any:
        return operation(ufunc.__name__, *arguments)

    __add__, __sub__, __mul__, __truediv__ = map(_operator, (np.add, np.subtract, np.multiply, np.true_divide))
    __and__, __or__, __xor__ = map(_operator, (np.bitwise_and, np.bitwise_or, np.bitwise_xor))
    __lt__, __le__, __gt__, __ge__ = map(_operator, (np.less, np.less_equal, np.greater, np.greater_equal))
    __rshift__, equals, differs = map(_operator, (np.right_shift, np.equal, np.not_equal))

    def __neg__(self) -> Node:
        return operation("negative", self)

    def __invert__(self) -> Node:
        return operation("invert", self)

    def to(self, format: Format, saturate: bool = False) -> Node:
        """A cast. With `saturate`, what lies beyond the range of `format` becomes its nearest end."""
        return self if format == self.format and not saturate else _node("cast", format, (self,), saturate)

    def view(self, format: Format) -> Node:
        """The same bits, as a real format of the same size."""
        return _node("view", format, (self,), None)

    def swapped(self, is_swapped: bool = True) -> Node:
        """With the bytes of each number, or of each part of a complex one, in reverse order."""
        return _node("swap", self.format, (self,), None) if is_swapped else self

    @property
    def parts(self) -> tuple[Node, ...]:
        """The real and the imaginary part, or a real value alone."""
        if self.format.kind != "complex":
            return (self,)
        return tuple(_node("part", self.format._replace(kind="float"), (self,), part) for part in range(2))


_node = lru_cache(maxsize=1 << 14)(Node)  # an equal node that was interned again after eviction is only not shared


def item(input: int, format: Format) -> Node:
    """The element of an input that lies in memory."""
    return _node("item", format, (), input)


def number(input: int, format: Format) -> Node:
    """An input that is a 64-bit number in the frame. It is an argument, so a new value needs no new kernel."""
    return _node("number", format, (), input)


def position(input: int) -> Node:
    """An input that is a number with strides: it is the address that an item would be read from."""
    return _node("position", INT64, (), input)


def state(field: int, format: Format) -> Node:
    """One of the accumulators of a reduction."""
    return _node("state", format, (), field)


def constant(value: float, format: Format) -> Node:
    return _node("constant", format, (), value) if format.kind != "complex" else constant(value, INT64).to(format)


def operation(name: str, *operands: Node | float) -> Node:
    """An operation that `primitives` defines, or else NumPy's ufunc of this name."""
    format = next(operand.format for operand in operands if isinstance(operand, Node))
    arguments = tuple(operand if isinstance(operand, Node) else constant(operand, format) for operand in operands)
    if name == "absolute" and format.kind == "complex":
        format = format._replace(kind="float")
    return _node(name, BOOL if name in _PREDICATES else format, arguments, None)


def where(condition: Node, chosen: Node | float, other: Node) -> Node:
    chosen = chosen if isinstance(chosen, Node) else constant(chosen, other.format)
    return _node("where", other.format, (condition, chosen, other), None)


def truncated(floats: Node) -> Node:
    """A cast to int32 of values that are known to fit."""
    return _node("truncated", INT32, (floats,), None)


def from_parts(*parts: Node) -> Node:
    """The reverse of `Node.parts`."""
    return parts[0] if len(parts) == 1 else _node("complex", parts[0].format._replace(kind="complex"), parts, None)


def in_order(roots: Iterable[Node]) -> tuple[Node, ...]:
    """Each node once, after its arguments."""
    return _traversal(*roots)[0]


def leaves(roots: Iterable[Node]) -> tuple[Node, ...]:
    return _traversal(*roots)[1]


@lru_cache(maxsize=1024)  # each new shape asks again
def _traversal(*roots: Node) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    ordered: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in ordered:
            for argument in node.arguments:
                visit(argument)
            ordered[node] = None

    for root in roots:
        visit(root)
    return tuple(ordered), tuple(node for node in ordered if node.name in LEAVES)


def renumbered(leaf: Node, input: int) -> Node:
    return _node(leaf.name, leaf.format, (), input)


def with_arguments(node: Node, arguments: Sequence[Node]) -> Node:
    return _node(node.name, node.format, tuple(arguments), node.detail) if arguments else node


def substituted(roots: Iterable[Node], replacements: Mapping[Node, Node]) -> tuple[Node, ...]:
    roots, new = tuple(roots), dict(replacements)
    for node in in_order(roots):
        if node not in new:
            new[node] = with_arguments(node, [new[argument] for argument in node.arguments])
    return tuple([new[root] for root in roots])


def spelled(roots: Iterable[Node]) -> Hashable:
    """Plain data that is equal for graphs that compute the same from their `leaves`, whichever inputs those are."""
    return _spelled(*roots)


@lru_cache(maxsize=1024)  # each new plan asks again
def _spelled(*roots: Node) -> Hashable:
    numbers = {node: index for index, node in enumerate(in_order(roots))}
    steps = (
        (node.name, *node.format, None if node.name in LEAVES else node.detail, *map(numbers.get, node.arguments))
        for node in numbers
    )
    return *steps, *map(numbers.get, roots)


def lookup(table: Node, index: Node, format: Format) -> Node:
    """Entry `index`, an int32, of the dense table at the address `table`, which is the same for every element."""
    return _node("lookup", format, (table, index), None)
