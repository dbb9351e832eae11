"""The pass that reads a tensor at the positions which other tensors list."""

from array import array
from collections.abc import Sequence
from functools import reduce
from operator import and_

from ..base import T, TensorBase, address, assemble
from ..dtypes import dtype
from ..kernels.expressions.nodes import item, number, position, where
from ..kernels.number_formats import INT64, UINT64
from ..layout import POINT, Layout, memoised, strided
from ..storage import allocate
from .cuda.storage import refuse_gpus
from .deferral import Call, Input, may_change, may_link, new_storage
from .operands import check_casts
from .passes import run
from .planning.fetches import FetchTask
from .planning.tasks import Pass

SHORTEST_ROW = 16  # items for each position; then checking the positions apart costs little beside the gather
_UNREAD_FAULT = array("q", (0,))


class Gather(Pass):
    """For a target of this dense `layout` and `dtype`. The source lies as `rest` does, with a stride of 0 where an
    index decides. Each of the `indexed` axes is a size and a stride, and each of `indices` a layout and a dtype.
    With `from_end`, a negative index counts from the end.
    """

    __slots__ = ("_dtype", "_extents", "layout")

    def __init__(
        self,
        layout: Layout,
        dtype: dtype,
        rest: Sequence[int],
        indexed: Sequence[tuple[int, int]],
        indices: Sequence[tuple[Layout, dtype]],
        from_end: bool,
    ) -> None:
        self.layout, self._dtype = layout, dtype
        self._extents = [
            word for size, stride in indexed for word in (size, stride * dtype.itemsize if size > 1 else 0)
        ]
        source = strided(
            layout.shape, [stride * dtype.itemsize if size > 1 else 0 for size, stride in zip(layout.shape, rest)]
        )
        inputs = source, *(index for index, _ in indices), *[POINT] * len(self._extents)
        task = _task(dtype.itemsize, from_end, *(index_dtype for _, index_dtype in indices))
        super().__init__(task, [layout, POINT, *inputs], layout.numel * dtype.itemsize)

    def new(self, source: T, indices: Sequence[TensorBase]) -> T | None:
        """The elements, or `None` if an index that is used lies outside its axis."""
        storage, fault = allocate(self.nbytes), array("q", (0,))
        if self.nbytes:
            inputs: list[Input] = [address(source), *indices, *self._extents]
            run(self, storage._address, inputs, more=[fault.buffer_info()[0]])
        else:
            refuse_gpus((source, *indices))
        return None if fault[0] else assemble(type(source), storage, self.layout, 0, self._dtype)

    def may_wait(self, source: TensorBase, indices: Sequence[TensorBase]) -> bool:
        """Whether it can be put off, with copies of these indices."""
        if not may_link(self.layout.numel) or source.is_cuda or may_change(source):
            return False
        most = self.layout.numel // SHORTEST_ROW
        return all(not each.is_cuda and each._layout.numel <= most and each._layout.is_contiguous for each in indices)

    def later(self, source: T, indices: Sequence[TensorBase]) -> T:
        """The elements at indices that have been checked."""
        address(source)  # it is read by its address, so it cannot wait itself
        call = Call(self, [source, *indices, *self._extents], more=[_UNREAD_FAULT.buffer_info()[0]])
        return assemble(type(source), new_storage([call], self.nbytes, self._dtype), self.layout, 0, self._dtype)


@memoised
def _task(itemsize: int, from_end: bool, *index_dtypes: dtype) -> FetchTask:
    """Its inputs are the source, each index, and then the size and the stride of each indexed axis."""
    found, checks, count = position(0), [], len(index_dtypes)
    for which, index_dtype in enumerate(index_dtypes):
        size, stride = (number(1 + count + 2 * which + field, INT64) for field in range(2))
        index = item(1 + which, index_dtype._format).to(INT64)
        index = where(index < 0, index + size, index) if from_end else index
        checks.append(index.view(UINT64) < size.view(UINT64))
        found += index * stride
    check_casts(nodes := (where(~reduce(and_, checks), 0, found),))
    return FetchTask(nodes, (itemsize, 0), "n" * (1 + 3 * count), is_copy=True)
