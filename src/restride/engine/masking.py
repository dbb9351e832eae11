"""Reading, writing and listing the elements that a mask chooses."""

from array import array
from itertools import accumulate, chain

from .. import dtypes
from ..base import T, TensorBase, address, blank
from ..kernels.addresses import BYTES_HEADER
from ..kernels.masks import WORD, Choice, axis_of, chosen_mover, position_lister, truth_packer
from ..layout import Layout, dense, may_overlap_itself, memoised
from ..storage import allocate
from .cuda.storage import refuse_gpus
from .lines import as_lines, pieces_of, run_units
from .planning.axes import Axis, coalesce

_COST_OF_A_CHOICE = 16  # bytes that could be copied in the time


class Mask:
    """Which elements of a tensor were not zero when it was read, in row-major order, and their `count`."""

    __slots__ = ("_job", "_pieces", "_shape", "_starts", "_words", "count")

    def __init__(self, truths: TensorBase) -> None:
        self._shape, self.count, line = truths._layout.shape, 0, as_lines(truths, None)
        if not (total := line._layout.numel):
            return
        piece, self._pieces = pieces_of(total)
        self._words = allocate(8 * -(-total // WORD))
        counts = bytes(8 * self._pieces)
        job = Choice(total, piece // WORD, self._words._address, id(counts) + BYTES_HEADER, address(line))
        run_units(truth_packer(line._dtype._format), job, self._pieces, total * line._dtype.itemsize)
        self._starts = array("q", accumulate(array("q", counts), initial=0))
        self._job, self.count = (total, piece // WORD, job.words, self._starts.buffer_info()[0]), self._starts[-1]

    def read(self, source: T) -> T:
        """A new vector of the chosen elements of a tensor of the mask's shape."""
        result = blank(type(source), dense((self.count,)), source._dtype)
        self._move(source, result, result._dtype.itemsize, is_reading=True)
        return result

    def write(self, target: TensorBase, values: TensorBase) -> None:
        """The `values` are apart from the target: a 0-d tensor, or a vector of at least `count`."""
        self._move(target, values, sum(values._layout.strides) * values._dtype.itemsize, is_reading=False)

    def positions(self, cls: type[T]) -> T:
        """A row for each axis, and a column for each chosen element."""
        result = blank(cls, dense((rank := len(self._shape), self.count)), dtypes.int64)
        if rank and self.count:
            axes = chain.from_iterable(axis_of(size, 0) for size in reversed(self._shape))
            frame = *Choice(*self._job, 0, address(result), 8 * self.count), *axes
            run_units(
                position_lister(rank), frame, self._pieces, rank * self.count * _COST_OF_A_CHOICE, written=result.nbytes
            )
        return result

    def _move(self, elements: TensorBase, chosen: TensorBase, step: int, is_reading: bool) -> None:
        refuse_gpus((elements, chosen))
        if not self.count:
            return
        layout, itemsize = elements._layout, elements._dtype.itemsize
        rank, axes = _fewest_axes(layout, itemsize)
        kernel = chosen_mover(itemsize, rank, layout.is_contiguous and step == itemsize, is_reading)
        frame = *Choice(*self._job, address(elements), address(chosen), step), *axes
        in_turn = not is_reading and may_overlap_itself(layout)  # the last write to an address must win
        cost = 0 if in_turn else self.count * (_COST_OF_A_CHOICE + itemsize)
        run_units(kernel, frame, self._pieces, cost, written=self.count * itemsize, is_copy=True)


@memoised
def _fewest_axes(layout: Layout, itemsize: int) -> tuple[int, tuple[int, ...]]:
    """How many axes give the same order of elements, and their records."""
    axes = coalesce(Axis(*axis) for axis in zip(layout.shape[::-1], layout.strides[::-1]) if axis[0] > 1)
    records = [axis_of(size, stride * itemsize) for size, stride in axes or [Axis(1, 1)]]
    return len(records), tuple(chain.from_iterable(records))
