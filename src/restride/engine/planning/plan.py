"""What every planner returns: calls of kernels, and the tables that they read."""

import ctypes
import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...kernels.addresses import BYTES_HEADER, table_of
from ...kernels.jit import Kernel
from ...kernels.native import Code, Entry
from ...kernels.simd import CACHE_LINE
from ...kernels.team import JOB_BYTES, STACK_SCRATCH, Job, work_alone

BYTES_PER_THREAD = 2 << 20  # less is done before a sleeping thread has woken
_BRIEF = 1 << 18  # bytes; so few take less time than handing over the GIL would

Owner = TypeVar("Owner")

_holding_the_gil = Entry(work_alone, ctypes.PYFUNCTYPE(None, ctypes.c_char_p))
_releasing_the_gil = Entry(work_alone, ctypes.CFUNCTYPE(None, ctypes.c_char_p))


class Launch(NamedTuple):
    """Calls of `kernel(program, frame, scratch, first, last)` that cover `range(units)`, and cost as `nbytes` do."""

    kernel: int
    program: int
    units: int
    nbytes: int


class Tables:
    """Keeps alive what a plan points to, and deals out the scratch memory of a thread."""

    __slots__ = ("_kept", "nbytes", "scratch_bytes")

    def __init__(self) -> None:
        self._kept: list[object] = []
        self.nbytes = self.scratch_bytes = 0

    def keep(self, table: NDArray[Any] | Sequence[int]) -> int:
        """The address of a table, or of a record."""
        self._kept.append(memory := table.tobytes() if isinstance(table, np.ndarray) else table_of(table))
        self.nbytes += len(memory)
        return id(memory) + BYTES_HEADER

    def keep_records(self, records: Iterable[Sequence[int]]) -> int:
        return self.keep([field for record in records for field in record])

    def keep_kernel(self, kernel: Kernel | Code) -> int:
        return self.hold(kernel).address

    def hold(self, owner: Owner) -> Owner:
        self._kept.append(owner)
        return owner

    def reserve(self, nbytes: int) -> int:
        """The offset of a new buffer in scratch memory. A gap follows, or NumPy may take neighbours to overlap."""
        start = self.scratch_bytes
        self.scratch_bytes += (nbytes // CACHE_LINE + 1) * CACHE_LINE
        return start


class Plan:
    """The `launches` that make a pass at any addresses. The words of their frame have these `codes` of `struct`.

    `partial_bytes` is the memory that a reduction needs between its launches, with the word that points to it.
    `pack(job, *words)` joins a job and its frame. If one `job` on one thread is all that it takes, `run_alone` runs it.
    """

    __slots__ = ("job", "launches", "pack", "partial_bytes", "run_alone", "step_names", "tables")

    def __init__(
        self,
        codes: str,
        tables: Tables,
        launches: Sequence[Launch],
        step_names: Sequence[str] = (),
        partial_bytes: Sequence[tuple[int, int]] = (),
    ) -> None:
        self.tables, self.launches, self.step_names, self.partial_bytes = tables, launches, step_names, partial_bytes
        self.pack = struct.Struct(f"{JOB_BYTES}s{codes}").pack
        kernel, program, units, nbytes = launches[0]
        self.job, self.run_alone = table_of(Job(kernel, program, units)), None
        if len(launches) == 1 and nbytes < 2 * BYTES_PER_THREAD and tables.scratch_bytes <= STACK_SCRATCH:
            self.run_alone = (_holding_the_gil if nbytes <= _BRIEF else _releasing_the_gil).load()
