"""How a pass is told of its inputs before it has any: by their forms."""

from collections.abc import Sequence

from ..base import TensorBase
from ..dtypes import check_unpacked, float4_e2m1fn_x2
from ..kernels.expressions.nodes import Node, in_order, leaves
from ..layout import Layout, expanded, memoised
from .deferral import Input

Form = Layout | type
"""An input apart from its word: the layout of a tensor or a position, or the type of a number."""


def form_of(input: Input) -> Form:
    return input._layout if isinstance(input, TensorBase) else type(input)


def codes_of(forms: Sequence[Form]) -> str:
    """For `struct`: the type of each input's word."""
    return "".join(["d" if form is float else "q" for form in forms]) if float in forms else "q" * len(forms)


def input_strides(shape: tuple[int, ...], nodes: tuple[Node, ...], forms: Sequence[Form]) -> list[list[int]]:
    """Each input's strides in bytes, broadcast to `shape`."""
    return [
        in_bytes(form if form.shape == shape else expanded(form, shape), unit) if unit else [0] * len(shape)  # type: ignore[arg-type, union-attr]
        for form, unit in zip(forms, _units(nodes, len(forms)))
    ]


def flat_steps(layout: Layout, nodes: tuple[Node, ...], forms: Sequence[Form]) -> list[int] | None:
    """Each input's step from one item of a dense `layout` to the next, if each lies as it does or is one item."""
    steps = _units(nodes, len(forms)).copy()
    for index, form in enumerate(forms):
        if not isinstance(form, Layout) or form.numel == 1:
            steps[index] = 0
        elif form is not layout and not (form.is_contiguous and layout.is_contiguous and form.numel == layout.numel):
            return None
    return steps


@memoised
def _units(nodes: tuple[Node, ...], count: int) -> list[int]:
    """How far a stride of 1 moves the word of each of so many inputs. It is 0 for a number, and if it is not read."""
    units = [0] * count
    for leaf in leaves(nodes):
        if leaf.name in ("item", "position"):
            units[leaf.detail] = leaf.format.itemsize if leaf.name == "item" else 1
    return units


@memoised
def check_casts(nodes: tuple[Node, ...]) -> None:
    """An item that packs several numbers reaches arithmetic only through a cast."""
    for node in in_order(nodes):
        if node.name == "cast" and float4_e2m1fn_x2._format in (node.format, node.arguments[0].format):
            check_unpacked(float4_e2m1fn_x2)


def in_bytes(layout: Layout, itemsize: int) -> list[int]:
    """The strides, with 0 for those that are never followed and so may be of any size."""
    return [stride * itemsize if size > 1 else 0 for size, stride in zip(layout.shape, layout.strides)]
