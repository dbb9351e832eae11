"""The passes that use the next words of a generator. The caller holds its lock."""

import math
from array import array
from collections.abc import Sequence

import numpy as np

from ..base import TensorBase, address
from ..kernels.expressions.nodes import Node, leaves
from ..kernels.native import Code
from ..kernels.random.draws import Drawing, drawer
from ..kernels.random.shuffle import Shuffling, shuffler
from ..kernels.random.variates import Variate
from ..kernels.random.words import TWISTER_BYTES, Skipping, skipper
from ..storage import allocate
from .launching import Word
from .lines import pieces_of, run_units
from .planning.plan import BYTES_PER_THREAD

_COST_OF_A_BIT = {"word": 0.5, "uniform": 0.25, "exponential": 0.5, "normal": 0.5, "paired normal": 0.5}
"""The bytes that could be copied in the time that a variate takes, for each bit of its word."""
_COST_OF_A_SWAP = 64
_LONGEST_NARROW_SHUFFLE = (2**32 - 1) // 20 - 1  # PyTorch's; beyond it, the remainder of 32 bits is too uneven


class WordSource:
    """A bit generator, and the `spare` normal that its last pair left, or NaN."""

    __slots__ = ("address", "bits", "is_twister", "lock", "spare")

    def __init__(self, bits: np.random.BitGenerator, spare: float = math.nan) -> None:
        self.bits, self.lock, self.spare = bits, bits.lock, array("d", [spare])
        self.address: int = bits.ctypes.bit_generator.value
        self.is_twister = isinstance(bits, np.random.MT19937)


class Draw:
    """A `result` of each variate. Its inputs are those of `kernels.random.draws`, and its numbers all of one type."""

    __slots__ = ("_cost", "_floats", "_kernels", "_result", "_size", "variate")

    def __init__(self, variate: Variate, result: Node) -> None:
        self.variate, self._result, self._size = variate, result, result.format.itemsize
        self._floats = sum(leaf.name == "number" and leaf.format.is_inexact for leaf in leaves([result]))
        self._cost = int(variate.bits * _COST_OF_A_BIT[variate.law])
        self._kernels: list[Code | None] = [None, None]

    def write(self, source: WordSource, target: int, count: int, numbers: Sequence[Word], given: int = 0) -> None:
        """`target` and `given` are the addresses of dense items."""
        if not count:
            return
        if (kernel := self._kernels[source.is_twister]) is None:
            kernel = self._kernels[source.is_twister] = drawer(self.variate, self._result, source.is_twister)
        piece, pieces, copies_at = count, 1, 0
        if (cost := count * self._cost) >= 2 * BYTES_PER_THREAD and source.is_twister:
            if self.variate.law == "paired normal" and not math.isnan(source.spare[0]):  # so that no pair is cut
                self.write(source, target, 1, numbers)
                target, count = target + self._size, count - 1
            piece, pieces = pieces_of(count)
            copies_at = (copies := allocate(pieces * TWISTER_BYTES))._address  # noqa: F841
            run_units(
                skipper(), Skipping(source.address, copies_at, pieces - 1, piece * self.variate.bits // 32), 1, cost
            )
        job = Drawing(source.address, source.spare.buffer_info()[0], target, given, count, piece, pieces, copies_at)
        run_units(kernel, (*job, *numbers), pieces, cost, 0, count * self._size, False, self._floats)


def shuffle(source: WordSource, vector: TensorBase) -> None:
    """In place, as `randperm` does."""
    (count,), (stride,), itemsize = vector._layout.shape, vector._layout.strides, vector._dtype.itemsize
    if count > 1:
        kernel = shuffler(itemsize, 32 if count <= _LONGEST_NARROW_SHUFFLE else 64, source.is_twister)
        job = Shuffling(source.address, address(vector), stride * itemsize, count)
        run_units(kernel, job, 1, count * _COST_OF_A_SWAP, written=count * itemsize)
