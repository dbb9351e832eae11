"""The pass that reduces."""

from collections.abc import Sequence

from ..base import T, assemble
from ..dtypes import dtype
from ..kernels.expressions.nodes import Node
from ..layout import POINT, Layout, dense, memoised
from ..storage import allocate
from .cuda.storage import refuse_gpus
from .deferral import Input
from .launching import Word
from .operands import Form, check_casts, codes_of, layouts_of
from .passes import run
from .planning.folds import Fold, FoldTask
from .planning.tasks import Pass


class Summary:
    """A reduction apart from any shape: a `fold` of some `terms`, guided by a tensor whose items have `itemsize` bytes.

    Each of `results` is an expression of `fold.totals`, with its dtype.
    """

    __slots__ = ("dtypes", "fold", "itemsize", "nodes", "result_bytes")

    def __init__(self, fold: Fold, terms: Sequence[Node], results: Sequence[tuple[Node, dtype]], itemsize: int) -> None:
        self.fold, self.itemsize, self.dtypes = fold, itemsize, [dtype for _, dtype in results]
        self.nodes = *terms, *(result.to(dtype._format) for result, dtype in results)
        self.result_bytes = sum(dtype.itemsize for dtype in self.dtypes)
        check_casts(self.nodes)

    @memoised
    def task(self, codes: str) -> FoldTask:
        results = self.nodes[len(self.fold.start) :]
        sizes = self.itemsize, *(node.format.itemsize for node in (*results, *self.fold.start))
        return FoldTask(self.nodes, sizes, codes, False, self.fold)


class Reducer(Pass):
    """A `summary` of inputs with these `forms` over some `axes` of the `guide`, as contiguous tensors of `shape`."""

    __slots__ = ("_dtypes", "_layout", "_no_partials")

    def __init__(
        self, summary: Summary, forms: Sequence[Form], guide: Layout, axes: Sequence[int], shape: tuple[int, ...]
    ) -> None:
        self._dtypes, self._layout, kept = summary.dtypes, dense(shape), POINT
        self._no_partials: list[Word] = [0] * len(summary.fold.start)
        if self._layout.numel > 1:
            kept = dense(tuple([1 if axis in axes else size for axis, size in enumerate(guide.shape)]))
        layouts = [guide, *[kept] * len(summary.nodes), *layouts_of(forms, guide.shape)]
        Pass.__init__(self, summary.task(codes_of(forms)), layouts, self._layout.numel * summary.result_bytes)

    def new(self, cls: type[T], inputs: Sequence[Input]) -> list[T]:
        results, layout = [], self._layout
        words: list[Word] = [self.geometry, 0]
        for result_dtype in self._dtypes:
            storage = allocate(layout.numel * result_dtype.itemsize)
            results.append(assemble(cls, storage, layout, 0, result_dtype))
            words.append(storage._address)
        if self.nbytes:
            run(self, words + self._no_partials, inputs)
        else:
            refuse_gpus(inputs)
        return results
