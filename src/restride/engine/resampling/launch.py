"""Memoised plans, and their launch."""

from array import array
from time import perf_counter

from ...base import T, address, blank
from ...dtypes import dtype
from ...kernels.resample.records import Frame
from ...kernels.resample.sweep import sweep
from ...layout import Layout, memoised
from ...tracing import report
from .. import threads
from ..budget import TableBudget
from .plan import Plan
from .windows import Rule, Windows


def resample(source: T, layout: Layout, working: dtype | None, rules: tuple[Rule, ...]) -> T:
    """A new tensor in a dense `layout`, with a rule for each axis after the first two. The last is resized first.

    Sums have the dtype `working`: float32 or float64, as the weights have, or uint8 under int16 weights.
    Windows that all only pick need none, and then any dtype keeps its bits.
    """
    target = blank(type(source), layout, source._dtype)
    if layout.numel:
        plan = _plan(layout, source._layout, source._dtype, working, rules)
        frame = array("q", Frame(address(target), address(source)))
        sweep.compiled()  # compiling is no part of the pass's time
        start = perf_counter()
        threads.run(sweep, plan.program, frame.buffer_info()[0], plan.tasks, plan.nbytes, plan.tables.scratch_bytes)
        report(target.nbytes, start, is_copy=False)
    return target


@memoised
def _plan(target: Layout, source: Layout, dtype: dtype, working: dtype | None, rules: tuple[Rule, ...]) -> Plan:
    plan = Plan(target, source, dtype._format, None if working is None else working._format, [*map(_windows, rules)])
    _budget.spend(plan.tables.nbytes)
    return plan


@memoised
def _windows(rule: Rule) -> Windows:
    return rule.windows()


_budget = TableBudget(_plan, _windows)
