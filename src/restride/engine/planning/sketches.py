"""Plans that take microseconds to make, for a small pass whose shape may never come again.

A sketch has no tiles, buffers or moves, and needs no kernel for its layout. It takes one axis as the line, steps
through the others, and computes items where they lie: in vectors if the line allows, and else one by one.
The line's width is the last word of the frame, so a pass that is one line has nothing made for its size at all.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...kernels.expressions.nodes import Node, leaves
from ...kernels.program import ALWAYS, SCRATCH, TARGET, Access, Header, Stage
from ...kernels.simd import LINE
from ...kernels.stages import compute
from ...kernels.stages.compute import FOLDED_LANES, MOST_LANES
from ...kernels.walk import walk
from ...layout import memoised
from .axes import steady_step
from .folds import FIRST_RESULT, Fold
from .plan import ONE_LINE, Launch, Plan, arithmetic_bytes
from .route import first_for_numpy, paces_of

# What a sketch wastes beside a plan, in about nanoseconds.
PLANNING = 150_000
_PER_CALL = 1500
_PER_LINE = 40
_PER_SCALAR_ITEM = 1

PlainAxis = tuple[int, ...]
"""An axis as `Axis` has it, but quicker to make: a size, and then the strides."""

Sketch = tuple[Plan, int, float]
"""A plan, the width for its frame, and what each use wastes. When that adds up to `PLANNING`, a true plan is due."""


def sketch_map(node: Node, codes: str, axes: list[PlainAxis]) -> Sketch | None:
    """There is at least one axis, and the target does not overlap itself."""
    line = axes[-1]
    if line[0] < MOST_LANES or not (drawn := _map_line(node, codes, line[1:], True)):
        line = max(axes)
        drawn = _map_line(node, codes, line[1:], False)
    axes.remove(line)
    return drawn and drawn.over(line[0], axes)


def sketch_fold(
    fold: Fold, nodes: tuple[Node, ...], codes: str, reduced: list[PlainAxis], kept: list[PlainAxis], is_dense: bool
) -> Sketch | None:
    """Each result folds one line, which the `reduced` axes must make up, innermost first.

    As in a plan, it is added in lanes if the guide `is_dense` along it, and else in sequence.
    """
    width = reduced[0][0]
    if len(reduced) > 1:
        sizes, *columns = zip(*reduced)
        if None in [steady_step(sizes, strides) for strides in columns]:
            return None
        width = math.prod(sizes)
    drawn = _fold_line(fold, nodes, codes, reduced[0][1:], is_dense and width >= FOLDED_LANES)
    return drawn and drawn.over(width, kept)


class _Line(NamedTuple):
    """A plan for one line of any width."""

    plan: Plan
    header: Header
    waste_per_item: float

    def over(self, width: int, outer: list[PlainAxis]) -> Sketch:
        plan, lines = self.plan, 1
        if outer:
            plan, loops = plan.extended(), []
            for size, *strides in reversed(outer):
                loops += [size, 1, size - 1, plan.keep([*strides, 0])]  # a `Loop`
                lines *= size
            header = self.header[0], len(outer), plan.keep(loops), *self.header[3:]
            plan.launches.append(Launch(walk, plan.keep(header), lines, 0))
        return plan, width, _PER_CALL + lines * (_PER_LINE + width * self.waste_per_item)


class _Drawing:
    """The stages of a line, along which the operands have these `steps`."""

    def __init__(self, codes: str, steps: PlainAxis) -> None:
        self._steps, self._outputs = steps, len(steps) - len(codes)
        self._plan = Plan(self._outputs, codes + "q")
        self._stages: list[Stage] = []

    def operand(self, slot: int) -> Access:
        return Access(slot, ONE_LINE, self._steps[slot])

    def accumulator(self, field: int) -> Access:
        return Access(SCRATCH, self._plan.keep([field * LINE]), 0)

    def inputs(self, nodes: Sequence[Node]) -> list[Access]:
        return [
            self.accumulator(leaf.detail) if leaf.name == "state" else self.operand(self._outputs + leaf.detail)
            for leaf in leaves(nodes)
        ]

    def paces(self, nodes: Sequence[Node], lanes: int) -> tuple[compute.Pace, ...]:
        return paces_of(leaves(nodes), [access.step for access in self.inputs(nodes)], lanes)

    def reads_vectors(self, nodes: Sequence[Node]) -> bool:
        both = zip(leaves(nodes), self.inputs(nodes))
        return all(access.step in (0, leaf.format.itemsize) for leaf, access in both if leaf.name == "item")

    def add(self, kernel: int, targets: Sequence[Access], nodes: Sequence[Node], spans_line: bool) -> None:
        places = self._plan.keep_records([*targets, *self.inputs(nodes)])
        self._stages.append(Stage(kernel, ALWAYS, places, 1, -len(self._steps) if spans_line else 1, 0, 0, 0))

    def finished(self, nodes: tuple[Node, ...], lanes: int) -> _Line:
        plan = self._plan
        header = Header(len(self._steps) + 1, 0, 0, len(self._stages), plan.keep_records(self._stages), False)
        plan.launches.append(Launch(walk, plan.keep(header), 1, 0))
        return _Line(plan, header, 0 if lanes > 1 else _PER_SCALAR_ITEM + arithmetic_bytes(nodes))


@memoised
def _map_line(node: Node, codes: str, steps: PlainAxis, in_vectors: bool) -> _Line | None:
    nodes = (node,)
    if first_for_numpy(node) or (in_vectors and steps[TARGET] != node.format.itemsize):
        return None
    drawing, lanes = _Drawing(codes, steps), compute.lanes_for(nodes) if in_vectors else 1
    if in_vectors and not drawing.reads_vectors(nodes):
        return None
    drawing.add(compute.mapper(nodes, drawing.paces(nodes, lanes), lanes), [drawing.operand(TARGET)], nodes, True)
    return drawing.finished(nodes, lanes)


@memoised
def _fold_line(fold: Fold, nodes: tuple[Node, ...], codes: str, steps: PlainAxis, in_lanes: bool) -> _Line | None:
    terms, results = nodes[: len(fold.start)], nodes[len(fold.start) :]
    drawing, lanes = _Drawing(codes, steps), FOLDED_LANES if in_lanes else 1
    if first_for_numpy(*nodes) or (in_lanes and not drawing.reads_vectors(terms)):
        return None
    totals = list(map(drawing.accumulator, range(len(terms))))
    targets = [drawing.operand(FIRST_RESULT + index) for index in range(len(results))]
    drawing.add(compute.mapper(fold.start, (), 1), totals, (), False)
    drawing.add(compute.folder(terms, fold.start, fold.merged, drawing.paces(terms, lanes), lanes), totals, terms, True)
    drawing.add(compute.mapper(results, drawing.paces(results, 1), 1), targets, results, False)
    return drawing.finished(terms, lanes)
