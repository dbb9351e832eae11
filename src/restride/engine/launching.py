"""The one way in which a plan is run."""

from collections.abc import Sequence
from time import perf_counter

from ..support.tracing import Origin, current_listeners, report
from . import threads
from .planning.plan import Plan

Word = int | float
"""What a frame holds for an operand: an address, or a number."""


def launch(
    plan: Plan,
    words: Sequence[Word],
    nbytes: int,
    is_copy: bool,
    steps: tuple[Origin, ...] = (),
    cause: str = "",
    phases: tuple[tuple[Origin, ...], ...] = (),
) -> None:
    """Make the pass. The other arguments are for the listeners."""
    if is_traced := current_listeners():
        threads.take_part.load()  # compiling is no part of the pass's time
        start = perf_counter()
    if run_alone := plan.run_alone:
        run_alone(plan.pack(plan.job, *words))
    else:
        threads.run(plan, words)
    if is_traced:
        report(nbytes, start, is_copy, steps, cause, phases)
