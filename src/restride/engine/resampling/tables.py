"""The memory that a plan's records point to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...kernels.addresses import address_of
from ...kernels.simd import LINE
from .windows import Positions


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
        return int(address_of.run(id(memory)))

    def keep_records(self, *fields: Positions) -> int:
        return self.keep(np.stack(fields, 1))

    def reserve(self, nbytes: int) -> int:
        """The offset of a new buffer in scratch."""
        start = self.scratch_bytes
        self.scratch_bytes += whole_lines(nbytes)
        return start
