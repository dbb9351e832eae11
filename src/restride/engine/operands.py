"""How a pass is told of its inputs before it has any: by their kinds and layouts."""

from collections.abc import Sequence

from ..base import TensorBase
from ..dtypes import check_unpacked, dtype, float4_e2m1fn_x2
from ..kernels.expressions.nodes import Node, in_order
from ..layout import POINT, Layout, memoised
from .deferral import Input

Kind = dtype | type
"""An input apart from its layout and its word: the dtype of a tensor, or the type of a number or a position."""


def kinds_and_layouts(inputs: Sequence[Input]) -> tuple[tuple[Kind, ...], tuple[Layout, ...]]:
    """A number lies as a 0-d tensor does."""
    kinds = [each._dtype if isinstance(each, TensorBase) else type(each) for each in inputs]
    return tuple(kinds), tuple([each._layout if isinstance(each, TensorBase) else POINT for each in inputs])


def codes_of(kinds: Sequence[Kind]) -> str:
    """For `struct`: the type of each input's word."""
    return "".join(["d" if kind is float else "n" for kind in kinds])


@memoised
def check_casts(nodes: tuple[Node, ...]) -> None:
    """An item that packs several numbers reaches arithmetic only through a cast."""
    for node in in_order(nodes):
        if node.name == "cast" and float4_e2m1fn_x2._format in (node.format, node.arguments[0].format):
            check_unpacked(float4_e2m1fn_x2)
