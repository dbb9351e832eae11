"""Running a task at given addresses, with a memoised plan."""

from time import perf_counter

from ..kernels.addresses import BYTES_HEADER
from ..layout import memoised
from ..storage import allocate
from ..tracing import Origin, listeners, report
from . import threads
from .budget import TableBudget
from .planning import earning
from .planning.axes import volume
from .planning.plan import Plan, Task

Word = int | float
"""What a frame holds for an operand: an address, or a number."""


@memoised
def plan_of(task: Task, in_place: bool) -> Plan:
    plan = task.planned(in_place)
    _budget.spend(plan.table_bytes)
    return plan


_budget = TableBudget(plan_of)


def best_plan(task: Task, in_place: bool) -> Plan:
    """For one use, which counts towards the special kernels that the task wants."""
    plan = plan_of(task, in_place)
    if plan.wanted and earning.credit(plan.wanted, volume(task.axes)):
        plan_of.cache_clear()  # type: ignore[attr-defined]
        return plan_of(task, in_place)
    return plan


def launch(
    plan: Plan, words: list[Word], nbytes: int, is_copy: bool, steps: tuple[Origin, ...] = (), cause: str = ""
) -> None:
    """Make the pass. The other arguments are for the listeners."""
    if plan.partial_bytes:
        partials = {slot: allocate(size) for slot, size in plan.partial_bytes.items()}
        for slot, memory in partials.items():
            words[slot] = memory._address
    if not listeners.get():
        _run(plan, plan.pack(*words))
        return
    for each in plan.launches:
        each.kernel.compiled()  # compiling is no part of the pass's time
    start = perf_counter()
    _run(plan, plan.pack(*words))
    report(nbytes, start, is_copy, steps, cause)


def _run(plan: Plan, frame: bytes) -> None:
    for kernel, program, units, cost in plan.launches:
        threads.run(kernel, program, id(frame) + BYTES_HEADER, units, cost, plan.scratch_bytes)
