"""The passes that use the next words of a generator. The caller holds its lock."""

import math
from array import array
from collections.abc import Sequence

import numpy as np

from ..base import TensorBase, address
from ..kernels.expressions.nodes import Node, leaves
from ..kernels.random.draws import Drawing, drawer
from ..kernels.random.shuffle import Shuffling, shuffler
from ..kernels.random.variates import Variate
from ..kernels.random.words import TWISTER_BYTES, Skipping, skipper
from ..layout import memoised
from ..storage import allocate
from .launching import Word, launch
from .lines import COST_STEP, pieces_of, plan_of_units, run_units
from .planning.plan import BYTES_PER_THREAD, Plan

_COST_OF_A_BIT = {"word": 0.5, "uniform": 0.25, "exponential": 0.5, "normal": 0.5, "paired normal": 0.5}
"""The bytes that could be copied in the time that a variate takes, for each bit of its word."""
_COST_OF_A_SWAP = 64
_LONGEST_NARROW_SHUFFLE = (2**32 - 1) // 20 - 1  # PyTorch's; beyond it, the remainder of 32 bits is too uneven


class WordSource:
    """A bit generator, and the `spare` normal that its last pair left, or NaN."""

    __slots__ = ("_owner", "address", "is_twister", "lock", "spare", "spare_address")

    def __init__(self, bits: np.random.BitGenerator) -> None:
        self._owner, self.lock, self.spare = bits, bits.lock, array("d", [math.nan])
        self.address, self.spare_address = int(bits.ctypes.bit_generator.value), self.spare.buffer_info()[0]
        self.is_twister = isinstance(bits, np.random.MT19937)


class Draw:
    """A `result` of each variate. Its inputs are those of `kernels.random.draws`."""

    __slots__ = ("_codes", "_cost", "_result", "_size", "_variate")

    def __init__(self, variate: Variate, result: Node) -> None:
        self._variate, self._result, self._size = variate, result, result.format.itemsize
        numbers = sorted((leaf for leaf in leaves([result]) if leaf.name == "number"), key=lambda leaf: leaf.detail)
        self._codes = "n" * len(Drawing._fields) + "".join("d" if leaf.format.is_inexact else "n" for leaf in numbers)
        self._cost = int(variate.bits * _COST_OF_A_BIT[variate.kind])

    def write(self, source: WordSource, target: int, count: int, numbers: Sequence[Word], given: int = 0) -> None:
        """`target` and `given` are the addresses of dense items."""
        if (cost := count * self._cost) >= 2 * BYTES_PER_THREAD and source.is_twister:
            self._write_in_pieces(source, target, count, numbers, given)
        elif count:
            frame = source.address, source.spare_address, target, given, count, count, 1, 0, *numbers  # a `Drawing`
            launch(self._plan(source.is_twister, 1, cost & -COST_STEP), frame, count * self._size, False)

    def _write_in_pieces(
        self, source: WordSource, target: int, count: int, numbers: Sequence[Word], given: int
    ) -> None:
        if self._variate.kind == "paired normal" and not math.isnan(source.spare[0]):  # so that no pair is cut
            self.write(source, target, 1, numbers)
            target, count = target + self._size, count - 1
        (piece, pieces), cost = pieces_of(count), count * self._cost
        copies = allocate(pieces * TWISTER_BYTES)
        run_units(
            skipper(), Skipping(source.address, copies._address, pieces - 1, piece * self._variate.bits // 32), 1, cost
        )
        job = Drawing(source.address, source.spare_address, target, given, count, piece, pieces, copies._address)
        launch(self._plan(True, pieces, cost & -COST_STEP), (*job, *numbers), count * self._size, False)

    @memoised
    def _plan(self, is_twister: bool, pieces: int, cost: int) -> Plan:
        return plan_of_units(drawer(self._variate, self._result, is_twister), self._codes, pieces, cost, 0)


def shuffle(source: WordSource, vector: TensorBase) -> None:
    """In place, as `randperm` does."""
    (count,), (stride,), itemsize = vector._layout.shape, vector._layout.strides, vector._dtype.itemsize
    if count > 1:
        kernel = shuffler(itemsize, 32 if count <= _LONGEST_NARROW_SHUFFLE else 64, source.is_twister)
        job = Shuffling(source.address, address(vector), stride * itemsize, count)
        run_units(kernel, job, 1, count * _COST_OF_A_SWAP, written=count * itemsize)
