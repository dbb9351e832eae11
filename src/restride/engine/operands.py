"""How a pass is told of its inputs before it has any: by their forms."""

from collections.abc import Iterable, Sequence

from ..base import TensorBase
from ..dtypes import check_unpacked, float4_e2m1fn_x2
from ..kernels.expressions.nodes import Node, in_order, leaves
from ..layout import Layout, expanded
from .deferral import Input
from .planning.axes import Axis

Form = Layout | type
"""An input apart from its word: the layout of a tensor or a position, or the type of a number."""


def form_of(input: Input) -> Form:
    return input._layout if isinstance(input, TensorBase) else type(input)


def axes_and_codes(
    shape: tuple[int, ...], outputs: Iterable[Sequence[int]], nodes: Sequence[Node], forms: Sequence[Form]
) -> tuple[tuple[Axis, ...], str]:
    """A task's axes, from its outputs' strides in bytes and its inputs broadcast to `shape`, and its inputs' codes."""
    _check_casts(nodes)
    units = {
        leaf.detail: leaf.format.itemsize if leaf.name == "item" else 1
        for leaf in leaves(nodes)
        if leaf.name != "state"
    }
    inputs = [
        in_bytes(expanded(form, shape), units.get(index, 0)) if isinstance(form, Layout) else [0] * len(shape)
        for index, form in enumerate(forms)
    ]
    return tuple(map(Axis, shape, *outputs, *inputs)), "".join(["d" if form is float else "q" for form in forms])


def _check_casts(nodes: Sequence[Node]) -> None:
    """An item that packs several numbers reaches arithmetic only through a cast."""
    for node in in_order(nodes):
        if node.name == "cast" and float4_e2m1fn_x2._format in (node.format, node.arguments[0].format):
            check_unpacked(float4_e2m1fn_x2)


def in_bytes(layout: Layout, itemsize: int) -> list[int]:
    """The strides, with 0 for those that are never followed and so may be of any size."""
    return [stride * itemsize if size > 1 else 0 for size, stride in zip(layout.shape, layout.strides)]
