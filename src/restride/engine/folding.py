"""The pass that reduces."""

from collections.abc import Sequence

from ..base import T, assemble
from ..dtypes import dtype
from ..kernels.expressions.nodes import Node
from ..layout import Layout, dense, may_overlap_itself
from ..storage import allocate
from .cuda.storage import refuse_gpus
from .deferral import Input
from .launching import Word
from .operands import Form, check_casts, codes_of, flat_steps, in_bytes, input_strides
from .passes import PreparedPass
from .planning.axes import Axis
from .planning.folds import SMALL_FOLD, Fold, FoldTask
from .planning.sketches import PlainAxis, Sketch, sketch_fold


class Summary:
    """A reduction apart from any shape: a `fold` of some `terms`, guided by a tensor whose items have `itemsize` bytes.

    Each of `results` is an expression of `fold.totals`, with its dtype.
    """

    __slots__ = ("dtypes", "fold", "itemsize", "nodes", "outputs", "result_bytes")

    def __init__(self, fold: Fold, terms: Sequence[Node], results: Sequence[tuple[Node, dtype]], itemsize: int) -> None:
        self.fold, self.itemsize, self.dtypes = fold, itemsize, [dtype for _, dtype in results]
        self.nodes = *terms, *(result.to(dtype._format) for result, dtype in results)
        self.outputs = 1 + len(self.nodes)  # the guide, the results, and partial results for each term
        self.result_bytes = sum(dtype.itemsize for dtype in self.dtypes)
        check_casts(self.nodes)


class Reducer(PreparedPass):
    """A `summary` of inputs with these `forms` over some `axes` of the `guide`, as contiguous tensors of `shape`."""

    __slots__ = ("_axes", "_forms", "_guide", "_layout", "_no_partials", "_summary")

    def __init__(
        self, summary: Summary, forms: Sequence[Form], guide: Layout, axes: Sequence[int], shape: tuple[int, ...]
    ) -> None:
        self._summary, self._forms, self._guide, self._axes, self._layout = summary, forms, guide, axes, dense(shape)
        self._no_partials: list[Word] = [0] * len(summary.fold.start)
        super().__init__(self._layout.numel * summary.result_bytes, is_copy=False)

    def new(self, cls: type[T], inputs: Sequence[Input]) -> list[T]:
        results, layout = [], self._layout
        words: list[Word] = [0]
        for result_dtype in self._summary.dtypes:
            storage = allocate(layout.numel * result_dtype.itemsize)
            results.append(assemble(cls, storage, layout, 0, result_dtype))
            words.append(storage._address)
        if self._nbytes:
            self._run(words + self._no_partials, inputs)
        else:
            refuse_gpus(inputs)
        return results

    def _plain_axes(self) -> list[PlainAxis]:
        summary, shape = self._summary, self._guide.shape
        axes, items, still = [], 1, [0] * len(summary.fold.start)
        guide = in_bytes(self._guide, summary.itemsize)
        inputs = input_strides(shape, summary.nodes, self._forms)
        for axis in range(len(shape) - 1, -1, -1):
            step = 0 if axis in self._axes or shape[axis] == 1 else items
            results = [step * dtype.itemsize for dtype in summary.dtypes]
            axes.append((shape[axis], abs(guide[axis]), *results, *still, *[each[axis] for each in inputs]))
            items *= shape[axis] if step else 1
        return axes[::-1]

    def _make_task(self) -> FoldTask:
        summary, axes = self._summary, tuple([Axis(*axis) for axis in self._plain_axes()])
        return FoldTask(summary.nodes, axes, summary.outputs, codes_of(self._forms), summary.fold, summary.itemsize)

    def _make_sketch(self) -> Sketch | None:
        summary, guide = self._summary, self._guide
        if not 0 < guide.numel <= SMALL_FOLD or (not guide.is_contiguous and may_overlap_itself(guide)):
            return None
        codes = codes_of(self._forms)
        is_flat = guide.is_contiguous and self._layout.numel == 1
        if is_flat and (steps := flat_steps(guide, summary.nodes, self._forms)) is not None:
            line = guide.numel, summary.itemsize, *[0] * len(summary.nodes), *steps
            return sketch_fold(summary.fold, summary.nodes, codes, [line], [], True)
        reduced: list[PlainAxis] = []
        kept: list[PlainAxis] = []
        for index, axis in enumerate(self._plain_axes()):
            if axis[0] > 1:
                (reduced if index in self._axes else kept).append(axis)
        is_dense = bool(reduced) and reduced[-1][1] == summary.itemsize
        if not reduced or (len(reduced) > 1 and not (is_dense or guide.is_contiguous)):  # a plan would sum each line
            return None
        return sketch_fold(summary.fold, summary.nodes, codes, reduced[::-1], kept, is_dense)
