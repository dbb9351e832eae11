"""The memory that a plan's records point to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...kernels.addresses import address_of
from ...kernels.jit import Kernel
from ...kernels.resample.records import Weighting
from ...kernels.simd import LINE
from .windows import Positions, Windows


def whole_lines(nbytes: int) -> int:
    return -(-nbytes // LINE) * LINE


class Tables:
    """Keeps tables alive, and deals out the scratch memory of a thread."""

    def __init__(self) -> None:
        self._kept: list[NDArray[np.uint8]] = []
        self.nbytes = 0
        self.scratch_bytes = LINE  # so that the offset 0 can mean no buffer

    def keep(self, table: NDArray[Any] | tuple[int, ...]) -> int:
        """The address of a table, or of a record."""
        memory = (np.array(table, np.int64) if isinstance(table, tuple) else table).ravel().view(np.uint8)
        self._kept.append(memory)
        self.nbytes += len(memory)
        return int(address_of.run(memory))

    def keep_records(self, *fields: Positions) -> int:
        return self.keep(np.array(fields, np.int64).T)

    def keep_weighting(self, kernel: Kernel, first: Positions, windows: Windows) -> int:
        weights, pitch = (0, 0) if windows.weights is None else (self.keep(windows.weights), windows.weights[0].nbytes)
        records = self.keep_records(first, windows.taps)
        return self.keep(Weighting(kernel.address, records, weights, pitch, windows.fraction_bits))

    def reserve(self, nbytes: int) -> int:
        """The offset of a new buffer in scratch."""
        start = self.scratch_bytes
        self.scratch_bytes += whole_lines(nbytes)
        return start
