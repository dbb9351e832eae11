"""How a pass is told of its inputs before it has any: by their forms."""

from collections.abc import Sequence

from ..base import TensorBase
from ..dtypes import check_unpacked, float4_e2m1fn_x2
from ..kernels.expressions.nodes import Node, in_order
from ..layout import POINT, Layout, expanded, memoised
from .deferral import Input

Form = Layout | type
"""An input apart from its word: the layout of a tensor or a position, or the type of a number."""


def form_of(input: Input) -> Form:
    return input._layout if isinstance(input, TensorBase) else type(input)


def codes_of(forms: Sequence[Form]) -> str:
    """For `struct`: the type of each input's word."""
    return "".join(["d" if form is float else "q" for form in forms]) if float in forms else "q" * len(forms)


def layouts_of(forms: Sequence[Form], shape: tuple[int, ...]) -> list[Layout]:
    """It refuses those that do not broadcast to `shape`."""
    layouts = []
    for form in forms:
        layouts.append(layout := form if type(form) is Layout else POINT)
        if layout.shape != shape and layout.shape:
            expanded(layout, shape)
    return layouts


@memoised
def check_casts(nodes: tuple[Node, ...]) -> None:
    """An item that packs several numbers reaches arithmetic only through a cast."""
    for node in in_order(nodes):
        if node.name == "cast" and float4_e2m1fn_x2._format in (node.format, node.arguments[0].format):
            check_unpacked(float4_e2m1fn_x2)
