"""What a pass computes, and the programs that make it."""

import math
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...kernels.addresses import BYTES_HEADER, table_of
from ...kernels.expressions.nodes import Node, in_order, leaves
from ...kernels.expressions.primitives import primitive_for
from ...kernels.jit import Kernel
from ...kernels.program import SOURCE, TARGET, Header, Loop, Stage
from ...layout import memoised
from .axes import Axis, Table, offsets, volume
from .route import Route, Step
from .tiles import Sweep

PREFETCHED_BYTES = 1 << 20  # a smaller pass is likely in the cache already
_BYTES_PER_OPERATION = 0.5  # memory moves about so much in the time of one vector operation, for each item
_SLOW_OPERATIONS = frozenset({"exp", "log", "log2", "log10", "tanh", "sin", "cos", "power", "fmod"})
_OPERATIONS_PER_SLOW_ONE = 40
_ZERO = bytes(8)
ONE_LINE = id(_ZERO) + BYTES_HEADER  # the commonest table of line offsets


class Launch(NamedTuple):
    """Calls of `kernel(program, frame, scratch, first, last)` that cover `range(units)`, and cost as `nbytes` do."""

    kernel: Kernel
    program: int
    units: int
    nbytes: int


class Plan:
    """The `launches` that make a pass, at any addresses. `pack(*words)` makes their frame."""

    __slots__ = (
        "_operand_count", "_tables", "launches", "pack", "partial_bytes", "scratch_bytes", "step_names", "wanted",
    )  # fmt: skip

    def __init__(self, outputs: int, codes: str) -> None:
        self.pack = frame_packer(outputs, codes)
        self.launches: list[Launch] = []
        self.scratch_bytes = 0
        self.partial_bytes: dict[int, int] = {}  # by slot: memory that a reduction needs between its launches
        self.step_names: list[str] = []
        self.wanted: list[Kernel] = []  # special kernels, for which the plain copy stands in
        self._operand_count = outputs + len(codes)
        self._tables: list[bytes] = []

    def extended(self) -> "Plan":
        """A plan for the same frame that has no launches yet, and may point to this one's tables."""
        plan = Plan(self._operand_count, "")
        plan.pack, plan._tables = self.pack, self._tables.copy()
        return plan

    @property
    def table_bytes(self) -> int:
        return sum(map(len, self._tables))

    def program(self, route: Route, sweeps: Sequence[Sweep], nbytes: int) -> int:
        """Write out a program for `walk`."""
        self.scratch_bytes = max(self.scratch_bytes, route.scratch_end)
        self.step_names += [step.work.name for step in route.steps]
        self.wanted += route.wanted
        loops = [Loop(sweep.tiles, sweep.extent, sweep.last_start, self.keep(sweep.axis.strides)) for sweep in sweeps]
        stages = [self._stage(step) for step in route.steps]
        records = len(loops), self.keep_records(loops), len(stages), self.keep_records(stages)
        return self.keep(Header(self._operand_count, *records, nbytes > PREFETCHED_BYTES))

    def _stage(self, step: Step) -> Stage:
        work, places = step
        accesses = []
        for index, place in enumerate(places):
            start = place.start + (work.source_start if index == SOURCE else 0)
            lines = (
                self.keep(offsets(work.lines, index) + start if work.lines else [start])
                if work.lines or start
                else ONE_LINE
            )
            accesses += [place.slot, lines, work.steps[index] if work.steps else 0]
        cells = self.keep(work.target_cells), self.keep(work.source_cells)
        return Stage(
            work.kernel if isinstance(work.kernel, int) else work.kernel.address,
            places[TARGET].depends_on,
            self.keep(accesses),
            volume(work.lines),
            work.width,
            work.height,
            *cells,
        )

    def keep(self, integers: Table | Sequence[int]) -> int:
        """The address of a table that lives as long as this plan."""
        if not len(integers):
            return 0
        self._tables.append(table := integers.tobytes() if isinstance(integers, np.ndarray) else table_of(integers))
        return id(table) + BYTES_HEADER

    def keep_records(self, records: Iterable[Sequence[int]]) -> int:
        return self.keep([field for record in records for field in record])


@memoised
def frame_packer(outputs: int, codes: str) -> Callable[..., bytes]:
    return struct.Struct("q" * outputs + codes).pack


@dataclass(frozen=True, eq=False)
class Task:
    """A pass, apart from its addresses. Its operands are its `outputs`, and then the inputs of its `nodes`."""

    nodes: tuple[Node, ...]
    axes: tuple[Axis, ...]
    outputs: int
    codes: str  # for `struct`: the type of each input's word

    @property
    def keeps_axes(self) -> bool:
        """Whether splitting an axis in two could change the result."""
        return False

    def planned(self, in_place: bool) -> Plan:
        """With `in_place`, an input may be the very items of the target."""
        raise NotImplementedError

    def itemsizes(self, nodes: Iterable[Node]) -> dict[int, int]:
        """By slot, for each input that these nodes read from memory."""
        return {self.outputs + node.detail: node.format.itemsize for node in leaves(nodes) if node.name == "item"}


@memoised
def arithmetic_bytes(nodes: tuple[Node, ...]) -> float:
    """The bytes of memory traffic that take as long as computing one item of these nodes."""
    operations = [node for node in in_order(nodes) if node.arguments]
    slow = sum([node.name in _SLOW_OPERATIONS or not primitive_for(node) for node in operations])
    return (len(operations) + slow * _OPERATIONS_PER_SLOW_ONE) * _BYTES_PER_OPERATION


def tile_count(sweeps: Iterable[Sweep]) -> int:
    return math.prod([sweep.tiles for sweep in sweeps])
