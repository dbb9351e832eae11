"""Sharing a range of work between threads, with no lock and no Python in the way.

Every thread claims batches from one counter. The caller's own kernel returns only when all batches are done,
so no signal can end a copy halfway, and a worker that wakes late finds nothing to claim and touches no data.
"""

import sys
from typing import NamedTuple

from numba import types

from .addresses import call, lesser, reader
from .jit import kernel
from .simd import I64, Integer, emitter


class Job(NamedTuple):
    """Calls of `kernel(program, frame, scratch, first, last)` that cover `range(total)`."""

    claimed: int
    done: int
    total: int
    batch: int
    kernel: int
    program: int
    frame: int


_CLAIMED, _DONE = (8 * Job._fields.index(name) for name in ("claimed", "done"))
_read_job = reader(Job)
_yield_processor = types.ExternalFunction("SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32())


@emitter
def _fetch_and_add(counter: Integer, amount: Integer) -> Integer:
    return Integer(counter.builder, counter.builder.atomic_rmw("add", counter.pointer(I64), amount.value, "seq_cst"))


@emitter
def _load_atomically(counter: Integer) -> Integer:
    return Integer(counter.builder, counter.builder.load_atomic(counter.pointer(I64), "acquire", 8))


@kernel(nogil=True)
def take_part(address: int, scratch: int, waits: int) -> None:
    job = _read_job(address, 0)
    first = _fetch_and_add(address + _CLAIMED, job.batch)
    while first < job.total:
        last = lesser(first + job.batch, job.total)
        call(job.kernel, (job.program, job.frame, scratch, first, last))
        _fetch_and_add(address + _DONE, last - first)
        first = _fetch_and_add(address + _CLAIMED, job.batch)
    while waits and _load_atomically(address + _DONE) < job.total:
        _yield_processor()
