"""A lazy, fork-safe pool of threads for kernels, and for calls of NumPy, that release the GIL.

Numba's own threading layers kill a forked child or abort under concurrent callers.
"""

import contextlib
import ctypes
import os
import queue
import struct
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from ..kernels import team
from ..kernels.addresses import table_of
from ..kernels.native import Entry
from ..storage import UntypedStorage, allocate
from ..support.arguments import as_int
from ..support.errors import refusal
from ..support.machine import usable_cpus
from .planning.plan import BYTES_PER_THREAD, Plan

Block = TypeVar("Block")
Errand = Callable[[], object]

_MOST_KEPT_SCRATCH = 8 << 20
_BATCHES_PER_THREAD = 16  # so that a slow core takes fewer

take_part = Entry(team.take_part, ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p))
_pack_job = struct.Struct("n" * len(team.Job._fields)).pack


def _default_count() -> int:
    with contextlib.suppress(ValueError):
        if (requested := int(os.environ.get("OMP_NUM_THREADS", "").split(",")[0])) > 0:
            return requested
    return usable_cpus()


class _Scratch(threading.local):
    memory: UntypedStorage | None = None

    def reserve(self, nbytes: int) -> UntypedStorage:
        """This thread's scratch memory, at least `nbytes` of it.

        Hold the result for the whole call, and keep nothing in it between kernels: a signal handler or a finaliser
        may use or replace it whenever Python runs.
        """
        memory = self.memory
        if memory is None or memory._nbytes < nbytes:
            memory = allocate(nbytes)
            self.memory = memory if nbytes <= _MOST_KEPT_SCRATCH else None
        return memory


class _Pool:
    def __init__(self) -> None:
        self.thread_count = _default_count()
        self.forget_workers()

    def forget_workers(self) -> None:
        self._errands: queue.SimpleQueue[Errand] = queue.SimpleQueue()
        self._workers: dict[int, threading.Thread] = {}

    def offer(self, errand: Errand, helpers: int) -> None:
        if len(self._workers) < helpers:
            self._hire(helpers)
        for _ in range(min(helpers, len(self._workers))):
            self._errands.put(errand)

    def _hire(self, count: int) -> None:
        """It takes no lock, because a signal handler that copies would find it held by the code that it interrupts."""
        for post in range(count):
            worker = threading.Thread(target=self._serve, name="restride", daemon=True)
            if self._workers.setdefault(post, worker) is worker:
                try:
                    worker.start()
                except RuntimeError:  # at interpreter exit or past the system's limit; the others do the work
                    del self._workers[post]
                    return

    def _serve(self) -> None:
        while True:
            self._errands.get()()


def _help_with(job: bytes, scratch_bytes: int) -> None:
    with contextlib.suppress(RuntimeError):  # without memory for scratch, leave the job to the others
        scratch = _scratch.reserve(scratch_bytes)
        take_part.call(job, scratch._address, False)


class _Backlog:
    """The calls of one `run_blocks`. A handler that interrupts it has a backlog of its own, and so meets no lock."""

    def __init__(self, calls: Iterable[Errand]) -> None:
        self.calls = deque(calls)
        self.errors: list[BaseException] = []
        self._shifts: list[threading.Lock] = []

    def work(self) -> None:
        while True:
            try:
                call = self.calls.popleft()
            except IndexError:
                return
            call()

    def help(self) -> None:
        """A worker signs on before it claims a call, so one that the caller does not wait for finds none."""
        with (shift := threading.Lock()):
            self._shifts.append(shift)
            try:
                self.work()
            except BaseException as error:
                self.errors.append(error)
                self.calls.clear()

    def close(self) -> None:
        """Drop the calls that have not begun, and wait for the others."""
        self.calls.clear()
        for shift in self._shifts:
            with shift:
                pass


_pool, _scratch = _Pool(), _Scratch()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.forget_workers)


def get_num_threads() -> int:
    """How many threads a large call uses. It starts as `OMP_NUM_THREADS`, or else the CPUs this process may use."""
    return _pool.thread_count


def set_num_threads(count: int, /) -> None:
    """Set how many threads a large call uses, the calling one included."""
    if (count := as_int("the count", count)) < 1:
        raise refusal(RuntimeError, f"the count must be positive, got {count}")
    _pool.thread_count = count


def run(plan: Plan, words: Sequence[float]) -> None:
    """Make the launches of a plan, with a frame of these words."""
    scratch, frame, partials = _scratch.reserve(plan.tables.scratch_bytes), plan.pack(b"", *words)[team.JOB_BYTES :], []
    for word, nbytes in plan.partial_bytes:
        partials.append(memory := allocate(nbytes))
        frame = frame[: 8 * word] + table_of([memory._address]) + frame[8 * word + 8 :]
    for kernel, program, units, nbytes in plan.launches:
        count = min(_pool.thread_count, nbytes // BYTES_PER_THREAD, units)
        batch = -(-units // (count * _BATCHES_PER_THREAD)) if count > 1 else units
        job, work = _pack_job(kernel, program, units, batch, 0, 0) + frame, take_part.load()
        try:
            if count > 1:
                _pool.offer(partial(_help_with, job, plan.tables.scratch_bytes), count - 1)
        finally:
            work(job, scratch._address, True)  # even after Ctrl-C: no worker may outlast this call


def run_blocks(work: Callable[[Block], object], blocks: Iterable[Block]) -> None:
    """Call `work(block)` for each block, on several threads and in no order. The first exception ends it.

    It pays where a block spends 0.1 ms or more without the GIL. A worker has none of the caller's context, such as
    `np.errstate`, a trace or `compile`, so give it arrays and not tensors.
    """
    backlog = _Backlog([partial(work, block) for block in blocks])
    try:
        _pool.offer(backlog.help, min(_pool.thread_count, len(backlog.calls)) - 1)
        backlog.work()
    finally:
        while True:  # even Ctrl-C must wait: no worker may outlast this call
            try:
                backlog.close()
                break
            except BaseException as error:
                backlog.errors.append(error)
    if backlog.errors:
        raise backlog.errors.pop(0)
