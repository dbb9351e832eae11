"""How a pass takes its inputs: described by layouts when it is prepared, and as words when it runs."""

from collections.abc import Iterable, Sequence

from ..base import TensorBase
from ..dtypes import check_unpacked, float4_e2m1fn_x2
from ..kernels.expressions.nodes import Node, in_order, leaves
from ..layout import Layout, expanded
from ..storage import deferred
from . import deferral
from .deferral import Input
from .launching import Word, launch, plan_of
from .planning.axes import Axis
from .planning.plan import Task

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


def run(
    task: Task, words: list[Word], inputs: Sequence[Input], nbytes: int, is_copy: bool, in_place: bool = False
) -> None:
    """Run a task whose outputs have these `words`, with any deferred inputs fused in. It writes `nbytes`."""
    if deferred and any(isinstance(input, TensorBase) and deferral.is_deferred(input) for input in inputs):
        with deferral.resolved(task, inputs) as work:
            launch(plan_of(work.task, in_place), words + work.words, nbytes, is_copy, work.steps)
        return
    for input in inputs:
        is_tensor = isinstance(input, TensorBase)
        words.append(input._storage._address + input._offset * input._dtype.itemsize if is_tensor else input)  # type: ignore[union-attr, arg-type]
    launch(plan_of(task, in_place), words, nbytes, is_copy)
