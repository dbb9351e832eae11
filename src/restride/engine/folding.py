"""The pass that reduces."""

from collections.abc import Sequence

from ..base import T, TensorBase, address, assemble, blank, derive
from ..dtypes import dtype
from ..kernels.expressions.nodes import Node
from ..layout import Layout
from ..storage import allocate
from .cuda.storage import refuse_gpus
from .deferral import Call, Input, may_change, may_link, new_storage
from .graphs import fewest_rows
from .mapping import map_over
from .operands import Kind, check_casts, codes_of
from .passes import run
from .pending import scopes
from .planning.folds import Fold, FoldTask
from .planning.tasks import Pass
from .planning.unrolling import Slice, unrolled


class Summary:
    """A reduction apart from any shape: a `fold` of some `terms`, guided by a tensor whose items have `itemsize` bytes.

    Each of `results` is an expression of `fold.totals`, with its dtype. The inputs are of these `kinds`.
    """

    __slots__ = ("dtypes", "result_bytes", "task")

    def __init__(
        self,
        fold: Fold,
        terms: Sequence[Node],
        results: Sequence[tuple[Node, dtype]],
        itemsize: int,
        kinds: Sequence[Kind],
    ) -> None:
        values = [result.to(dtype._format) for result, dtype in results]
        check_casts(nodes := (*terms, *values))
        sizes = itemsize, *(node.format.itemsize for node in (*values, *fold.start))
        self.task, self.dtypes = FoldTask(nodes, sizes, codes_of(kinds), False, fold), [dtype for _, dtype in results]
        self.result_bytes = sum(dtype.itemsize for dtype in self.dtypes)


class Reducer(Pass):
    """A `summary` of inputs with these `layouts`, over the axes of the `guide` along which `kept` is broadcast.

    That is a contiguous layout, and the results have another with as many items.
    """

    __slots__ = ("_layout", "_summary", "_unrolled")

    def __init__(
        self, summary: Summary, layouts: Sequence[Layout], guide: Layout, kept: Layout, result: Layout
    ) -> None:
        self._summary, self._layout, task = summary, result, summary.task
        Pass.__init__(self, task, [guide, *[kept] * len(task.nodes), *layouts], result.numel * summary.result_bytes)
        self._unrolled = None
        if found := unrolled(self, task):
            merging, slices = found
            self._unrolled = map_over(merging, summary.dtypes[0], (kept, *(each.layout for each in slices))), slices

    def new(self, cls: type[T], inputs: Sequence[Input]) -> T:
        """The one result."""
        if self._unrolled:
            refuse_gpus(inputs)
            map_, slices = self._unrolled
            return derive(map_.new(cls, [_sliced(inputs[each.input], each) for each in slices]), self._layout)
        if scopes and self._may_wait(inputs):
            (dtype,), call = self._summary.dtypes, Call(self, inputs)
            return assemble(cls, new_storage([call], self.nbytes, dtype), self._layout, 0, dtype)
        storage = allocate(self.nbytes)
        if self.nbytes:
            run(self, storage._address, inputs)
        else:
            refuse_gpus(inputs)
        return assemble(cls, storage, self._layout, 0, self._summary.dtypes[0])

    def _may_wait(self, inputs: Sequence[Input]) -> bool:
        """Only a result for each of many rows can be used while its row is in the cache."""
        if self._layout.numel < fewest_rows() or not may_link(self.layouts[0].numel, inputs):
            return False
        return not any(isinstance(each, TensorBase) and (each.is_cuda or may_change(each)) for each in inputs)

    def all_new(self, cls: type[T], inputs: Sequence[Input]) -> list[T]:
        """Each result."""
        results = [blank(cls, self._layout, dtype) for dtype in self._summary.dtypes]
        if self.nbytes:
            first, *more = map(address, results)
            run(self, first, inputs, more=more)
        else:
            refuse_gpus(inputs)
        return results


def _sliced(input: Input, part: Slice) -> Input:
    return derive(input, part.layout, part.offset) if isinstance(input, TensorBase) else input
