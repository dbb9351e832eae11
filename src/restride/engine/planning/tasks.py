"""What a pass computes, and on which layouts."""

import ctypes
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Self

from ...kernels.addresses import BYTES_HEADER, table_of
from ...kernels.expressions.nodes import Node, in_order, leaves
from ...kernels.expressions.primitives import primitive_for
from ...kernels.native import Entry
from ...kernels.outline import MISMATCH, Request, bytes_per_dim, outliner
from ...layout import Layout, expanded, memoised
from .axes import Axis, in_bytes
from .outlines import axes_of
from .plan import Plan

_BYTES_PER_OPERATION = 0.5  # memory moves about so much in the time of one vector operation, for each item
_SLOW_OPERATIONS = frozenset({"exp", "log", "log2", "log10", "tanh", "sin", "cos", "arctan2", "power", "fmod"})
_OPERATIONS_PER_SLOW_ONE = 40

_outline = Entry(outliner, ctypes.PYFUNCTYPE(ctypes.c_ssize_t, *[ctypes.c_char_p] * 3))


@dataclass(frozen=True, eq=False)
class Task:
    """A pass, apart from layouts and addresses. Its operands are its outputs, and then the inputs of its `nodes`."""

    nodes: tuple[Node, ...]
    output_sizes: tuple[int, ...]  # the bytes in an item of each
    codes: str  # for `struct`: the type of each input's word
    is_copy: bool  # a copy, a cast or a gather, as opposed to arithmetic
    _: KW_ONLY
    is_in_block: bool = False  # of a larger pass, whose operands are not cached and which threads share already
    streams: bool = False  # whether that pass's target is too large for the cache

    writes_first = True
    """Whether the first operand is a target."""

    @property
    def keeps_axes(self) -> bool:
        """Whether coalescing two axes, or splitting one, could change the result."""
        return False

    def planned(self, axes: list[Axis], in_place: bool) -> Plan:
        """For the axes of an outline. With `in_place`, an input may be the very items of the target."""
        raise NotImplementedError

    def in_block(self, axes: list[Axis], streams: bool) -> "Task | None":
        """What gives the same bits in a block of a pass that has these axes, if anything does."""
        return self.varied(is_in_block=True, streams=streams)

    @memoised
    def varied(self, **fields: Any) -> Self:
        return replace(self, **fields)

    @cached_property
    def results(self) -> Sequence[int]:
        """The slots of the outputs that its caller provides."""
        return range(self.outputs)

    @cached_property
    def outputs(self) -> int:
        return len(self.output_sizes)

    @cached_property
    def units(self) -> list[int]:
        """How far a stride of 1 moves each operand's word. It is 0 for a number, and for what is not read."""
        units = [0] * len(self.codes)
        for leaf in leaves(self.nodes):
            if leaf.name in ("item", "position"):
                units[leaf.detail] = leaf.format.itemsize if leaf.name == "item" else 1
        return [*self.output_sizes, *units]

    @cached_property
    def numbers(self) -> list[int]:
        """The inputs that are numbers."""
        return [leaf.detail for leaf in leaves(self.nodes) if leaf.name == "number"]

    @cached_property
    def request(self) -> bytes:
        return table_of([*Request(len(self.units), self.writes_first, not self.keeps_axes), *self.units])

    @cached_property
    def bytes_per_dim(self) -> int:
        return bytes_per_dim(len(self.units))

    @property
    def frame_codes(self) -> str:
        return "n" * (1 + self.outputs) + self.codes

    def itemsizes(self, nodes: Iterable[Node]) -> dict[int, int]:
        """By slot, for each input that these nodes read from memory."""
        return {self.outputs + node.detail: node.format.itemsize for node in leaves(nodes) if node.name == "item"}


class Pass:
    """A `task` on operands of these `layouts`, which must broadcast to the first. It writes `nbytes`.

    Its frame starts with `geometry`.
    """

    __slots__ = ("_geometry", "_outline", "geometry", "layouts", "nbytes", "plans", "task")

    def __init__(self, task: Task, layouts: Sequence[Layout], nbytes: int) -> None:
        self.task, self.layouts, self.nbytes = task, layouts, nbytes
        request = task.request
        for layout in layouts:
            request += layout._table
        self._geometry, outline = bytes(size := task.bytes_per_dim * (len(layouts[0].shape) + 1)), bytes(size)
        if (length := _outline.call(request, self._geometry, outline)) == MISMATCH:
            for layout in layouts:
                expanded(layout, layouts[0].shape)  # it says why
        self._outline, self.geometry = outline[:length], id(self._geometry) + BYTES_HEADER
        self.plans: list[Plan | None] = [None, None]

    def plan(self, in_place: bool) -> Plan:
        plan = self.plans[in_place] = self.plans[in_place] or plan_for(self.task, self._outline, in_place)
        return plan

    def task_in_block(self, streams: bool) -> Task | None:
        return _in_block(self.task, self._outline, streams)

    @property
    def axes(self) -> list[Axis]:
        """One for each dim."""
        shape = self.layouts[0].shape
        strides = (in_bytes(expanded(layout, shape), unit) for layout, unit in zip(self.layouts, self.task.units))
        return list(map(Axis, shape, *strides))


@memoised
def plan_for(task: Task, outline: bytes, in_place: bool) -> Plan:
    return task.planned(axes_of(outline, task.units), in_place)


@memoised
def _in_block(task: Task, outline: bytes, streams: bool) -> Task | None:
    return task.in_block(axes_of(outline, task.units), streams)


def is_slow(nodes: tuple[Node, ...]) -> bool:
    """Whether computing them takes much longer than storing and loading their values in the cache."""
    return arithmetic_bytes(nodes) > _OPERATIONS_PER_SLOW_ONE * _BYTES_PER_OPERATION


@memoised
def arithmetic_bytes(nodes: tuple[Node, ...]) -> float:
    """The bytes of memory traffic that take as long as computing one item of these nodes."""
    operations = [node for node in in_order(nodes) if node.arguments]
    slow = sum([node.name in _SLOW_OPERATIONS or not primitive_for(node) for node in operations])
    return (len(operations) + slow * _OPERATIONS_PER_SLOW_ONE) * _BYTES_PER_OPERATION
