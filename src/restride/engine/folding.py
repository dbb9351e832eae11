"""The pass that reduces."""

from collections.abc import Sequence

from ..base import T, assemble
from ..dtypes import dtype
from ..kernels.expressions.nodes import Node
from ..layout import Layout, dense
from ..storage import allocate
from .deferral import Input
from .launching import Word
from .operands import Form, axes_and_codes, in_bytes
from .passes import PreparedPass
from .planning.folds import Fold, FoldTask


class Reducer(PreparedPass):
    """Folds `terms` of inputs with these `forms` over some `axes` of the `guide`, whose items have `itemsize` bytes.

    Each of `results` is an expression of `fold.totals`, and becomes a contiguous tensor of `shape` and of its dtype.
    """

    __slots__ = ("_dtypes", "_layout", "_no_partials")

    def __init__(
        self,
        fold: Fold,
        terms: Sequence[Node],
        results: Sequence[tuple[Node, dtype]],
        forms: Sequence[Form],
        *,
        guide: Layout,
        itemsize: int,
        axes: Sequence[int],
        shape: tuple[int, ...],
    ) -> None:
        self._layout, self._dtypes = dense(shape), [dtype for _, dtype in results]
        nbytes = sum(self._layout.numel * dtype.itemsize for dtype in self._dtypes)
        self._no_partials: list[Word] = [0] * len(terms)
        kept = dense(tuple(1 if axis in axes else size for axis, size in enumerate(guide.shape)))
        outputs = [
            list(map(abs, in_bytes(guide, itemsize))),
            *(in_bytes(kept, dtype.itemsize) for dtype in self._dtypes),
            *[[0] * len(guide.shape)] * len(terms),
        ]
        nodes = *terms, *(result.to(dtype._format) for result, dtype in results)
        task_axes, codes = axes_and_codes(guide.shape, outputs, nodes, forms)
        super().__init__(FoldTask(nodes, task_axes, len(outputs), codes, fold, itemsize), nbytes, is_copy=False)

    def new(self, cls: type[T], inputs: Sequence[Input]) -> list[T]:
        results, layout = [], self._layout
        words: list[Word] = [0]
        for result_dtype in self._dtypes:
            storage = allocate(layout.numel * result_dtype.itemsize)
            results.append(assemble(cls, storage, layout, 0, result_dtype))
            words.append(storage._address)
        if self._nbytes:
            self._run(words + self._no_partials, inputs)
        return results
