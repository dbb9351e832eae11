"""Running a job, alone or shared between threads, with no lock and no Python in the way.

Every thread claims batches from one counter. The caller's own kernel returns only when all batches are done,
so no signal can end a copy halfway, and a worker that wakes late finds nothing to claim and touches no data.
"""

import sys
from typing import NamedTuple

from .flow import Variable, loop_while
from .native import emitted
from .simd import I64, Integer


class Job(NamedTuple):
    """Calls of `kernel(program, frame, scratch, first, last)` that cover `range(total)`. The frame comes next."""

    kernel: int
    program: int
    total: int
    batch: int = 0
    claimed: int = 0
    done: int = 0


STACK_SCRATCH = 16 * 1024
JOB_BYTES = 8 * len(Job._fields)
_CLAIMED, _DONE = (8 * Job._fields.index(name) for name in ("claimed", "done"))
_YIELD = "SwitchToThread" if sys.platform == "win32" else "sched_yield"


@emitted
def work_alone(*, address: Integer) -> None:
    """With `STACK_SCRATCH` bytes of scratch memory."""
    job = address.record(Job)
    job.kernel.call(job.program, address + JOB_BYTES, address.reserve(STACK_SCRATCH), 0, job.total)


@emitted
def take_part(*, address: Integer, scratch: Integer, waits: Integer) -> None:
    job = address.record(Job)
    first = Variable(_fetch_and_add(address + _CLAIMED, job.batch))
    for _ in loop_while(lambda: first.value < job.total, address):
        last = (first.value + job.batch).at_most(job.total)
        job.kernel.call(job.program, address + JOB_BYTES, scratch, first.value, last)
        _fetch_and_add(address + _DONE, last - first.value)
        first.value = _fetch_and_add(address + _CLAIMED, job.batch)
    for _ in loop_while(lambda: waits & (_load_atomically(address + _DONE) < job.total), address):
        address.call_library(_YIELD)


def _fetch_and_add(counter: Integer, amount: Integer) -> Integer:
    return Integer(counter.builder, counter.builder.atomic_rmw("add", counter.pointer(I64), amount.value, "seq_cst"))


def _load_atomically(counter: Integer) -> Integer:
    return Integer(counter.builder, counter.builder.load_atomic(counter.pointer(I64), "acquire", 8))
