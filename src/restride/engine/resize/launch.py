"""Memoised plans, and their launch. A long axis is resized a part at a time, each with a plan of its own."""

import itertools
import math
from typing import NamedTuple

from ...base import T, TensorBase, address, blank
from ...dtypes import dtype
from ...kernels.expressions.nodes import item
from ...kernels.number_formats import Format
from ...layout import Layout, memoised
from ..cores import through
from ..deferral import may_change, may_defer
from ..launching import launch
from ..planning.blocks import BLOCK_BYTES
from ..planning.plan import Plan
from .budget import MOST_PLANNED_BYTES, TableBudget
from .core import Resizing
from .plan import Formats, Planner
from .signals import resize_signals
from .windows import Rule, Windows, parts_of

FEWEST_BLOCKS = 4  # a smaller result stays in the cache anyway, and threads share its strips better than its blocks


class _Piece(NamedTuple):
    """A box of the result. Offsets count bytes."""

    plan: Plan
    target_offset: int
    source_offset: int


def resized(source: T, layout: Layout, working: dtype | None, rules: tuple[Rule, ...]) -> T:
    """A new tensor in a dense `layout`, with a rule for each axis after the first two. The last is resized first.

    Sums have the dtype `working`: float32 or float64, as the weights have, or uint8 under int16 weights.
    Windows that all only pick need none, and then any dtype keeps its bits.
    """
    dtype, format = source._dtype, None if working is None else working._format
    if may_defer(layout.numel) and _may_wait(source, layout, rules):
        core = Resizing(layout.shape, dtype, layout, (dtype._format, format), rules)
        return through(core, [source], item(0, dtype._format), [], type(source), layout, dtype)
    target = blank(type(source), layout, dtype)
    if not layout.numel:
        return target
    if len(rules) == 1 and (ruler := rules[0].ruler):
        resize_signals(target, source, format, ruler)
    else:
        _sweep(target, source, format, rules)
    return target


def _may_wait(source: TensorBase, layout: Layout, rules: tuple[Rule, ...]) -> bool:
    """Only images and volumes do, whose axes each have one part."""
    if len(rules) < 2 or layout.numel * source._dtype.itemsize < FEWEST_BLOCKS * BLOCK_BYTES:
        return False
    is_plain = not source.is_cuda and source._dtype._format.kind != "packed"
    return is_plain and not may_change(source) and len(_boxes(layout, rules)) == 1


def _sweep(target: TensorBase, source: TensorBase, working: Format | None, rules: tuple[Rule, ...]) -> None:
    formats, layout = (source._dtype._format, working), target._layout
    for box in _boxes(layout, rules):
        plan, to, at = _piece(layout, source._layout, formats, rules, box)
        nbytes = math.prod([*layout.shape[:2], *map(len, box)]) * target._dtype.itemsize
        launch(plan, [address(target) + to, address(source) + at], nbytes, False)
        if plan.tables.nbytes > MOST_PLANNED_BYTES:  # it was memoised after the budget had made room, and is over it
            _budget.spend(plan.tables.nbytes)


@memoised
def _boxes(target: Layout, rules: tuple[Rule, ...]) -> tuple[tuple[range, ...], ...]:
    return tuple(itertools.product(*map(parts_of, rules, target.shape[2:])))


@memoised
def _piece(target: Layout, source: Layout, formats: Formats, rules: tuple[Rule, ...], box: tuple[range, ...]) -> _Piece:
    starts, axes = zip(*map(_windows, rules, box))
    plan = Planner(target, source, formats, list(axes)).plan
    _budget.spend(plan.tables.nbytes)
    to = sum(part.start * stride for part, stride in zip(box, target.strides[2:]))
    at = sum(start * stride for start, stride in zip(starts, source.strides[2:]))
    return _Piece(plan, to * formats[0].itemsize, at * formats[0].itemsize)


@memoised
def _windows(rule: Rule, part: range) -> tuple[int, Windows]:
    """The first position of the source that the part reads, and its windows, counted from there."""
    windows = rule.windows(part)
    start = int(windows.first[0])
    _budget.spend(windows.nbytes)
    return start, windows._replace(first=windows.first - start)


_budget = TableBudget(_piece, _windows)
