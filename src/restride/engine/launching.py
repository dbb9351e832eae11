"""The one way in which a plan is run."""

import ctypes
from time import perf_counter

from ..kernels.native import Entry
from ..kernels.team import work_alone
from ..tracing import Origin, listeners, report
from . import threads
from .planning.plan import Plan

Word = int | float
"""What a frame holds for an operand: an address, or a number."""

_alone = Entry(work_alone, ctypes.PYFUNCTYPE(None, ctypes.c_char_p))


def launch(
    plan: Plan, words: list[Word], nbytes: int, is_copy: bool, steps: tuple[Origin, ...] = (), cause: str = ""
) -> None:
    """Make the pass. The other arguments are for the listeners."""
    if is_traced := listeners.get():
        _alone.load()  # compiling is no part of the pass's time
        threads.take_part.load()
        start = perf_counter()
    if plan.brief_job:
        _alone.call(plan.pack(plan.brief_job, *words))
    else:
        threads.run(plan, words)
    if is_traced:
        report(nbytes, start, is_copy, steps, cause)
