"""Nests of lists, tuples and dicts, taken apart into their leaves and put together again."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ..layout import Size

Split = Callable[[Any], tuple[Iterable[Any], Any]]  # a node to its children, and a context
Join = Callable[[list[Any], Any], Any]


class Shape(NamedTuple):
    """A node without its leaves. A leaf's shape is `None`."""

    join: Join
    context: Any
    children: "list[Shape | None]"


def flatten_mapping(node: Mapping[Any, Any]) -> tuple[list[Any], list[Any]]:
    return list(node.values()), list(node)


def unflatten_mapping(values: Iterable[Any], keys: list[Any]) -> dict[Any, Any]:
    return dict(zip(keys, values))


_NAMED_TUPLE: tuple[Split, Join] = (lambda node: (node, type(node)), lambda values, kind: kind(*values))
_NODES: dict[type, tuple[Split, Join]] = {
    list: (lambda node: (node, None), lambda values, _: values),
    tuple: (lambda node: (node, None), lambda values, _: tuple(values)),
    Size: (lambda node: (node, None), lambda values, _: tuple(values)),
    deque: (lambda node: (node, node.maxlen), deque),
    dict: (flatten_mapping, unflatten_mapping),
    OrderedDict: (flatten_mapping, lambda values, keys: OrderedDict(zip(keys, values))),
    defaultdict: (
        lambda node: (node.values(), (node.default_factory, list(node))),
        lambda values, context: defaultdict(context[0], zip(context[1], values)),
    ),
}


def register(cls: type, flatten_fn: Split, unflatten_fn: Join, **_for_serialising: object) -> None:
    _NODES[cls] = flatten_fn, unflatten_fn


def flatten(tree: Any) -> tuple[list[Any], Shape | None]:
    leaves: list[Any] = []
    return leaves, _shape_of(tree, leaves)


def _shape_of(tree: Any, leaves: list[Any]) -> Shape | None:
    is_named_tuple = isinstance(tree, tuple) and hasattr(tree, "_fields")
    if not (node := _NODES.get(type(tree), _NAMED_TUPLE if is_named_tuple else None)):
        leaves.append(tree)
        return None
    split, join = node
    children, context = split(tree)
    return Shape(join, context, [_shape_of(child, leaves) for child in children])


def unflatten(leaves: Iterable[Any], treespec: Shape | None) -> Any:
    return _grown(treespec, iter(leaves))


def _grown(shape: Shape | None, leaves: Iterator[Any]) -> Any:
    if shape is None:
        return next(leaves)
    return shape.join([_grown(child, leaves) for child in shape.children], shape.context)
