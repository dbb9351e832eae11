"""The pass that reads a tensor at the positions which other tensors list."""

from array import array
from collections.abc import Sequence
from functools import reduce
from operator import and_

from ..base import T, TensorBase, address, assemble
from ..dtypes import dtype
from ..kernels.expressions.nodes import item, number, position, where
from ..kernels.number_formats import INT64, UINT64
from ..layout import Layout, strided
from ..storage import allocate
from .cuda.storage import refuse_gpus
from .deferral import Input
from .operands import Form, check_casts, codes_of, in_bytes, input_strides
from .passes import PreparedPass
from .planning.axes import Axis
from .planning.fetches import FetchTask


class Gather(PreparedPass):
    """For a target of this dense `layout` and `dtype`. The source lies as `rest` does, with a stride of 0 where an
    index decides. Each of the `indexed` axes is a size and a stride, and each of `indices` a layout and a dtype.
    With `from_end`, a negative index counts from the end.
    """

    __slots__ = ("_dtype", "_extents", "_fetch", "layout")

    def __init__(
        self,
        layout: Layout,
        dtype: dtype,
        rest: Sequence[int],
        indexed: Sequence[tuple[int, int]],
        indices: Sequence[tuple[Layout, dtype]],
        from_end: bool,
    ) -> None:
        self.layout, self._dtype, count = layout, dtype, len(indices)
        self._extents = [
            word for size, stride in indexed for word in (size, stride * dtype.itemsize if size > 1 else 0)
        ]
        found, checks = position(0), []
        for which, (_, index_dtype) in enumerate(indices):
            size, stride = (number(1 + count + 2 * which + field, INT64) for field in range(2))
            index = item(1 + which, index_dtype._format).to(INT64)
            index = where(index < 0, index + size, index) if from_end else index
            checks.append(index.view(UINT64) < size.view(UINT64))
            found += index * stride
        nodes = (where(~reduce(and_, checks), 0, found),)
        source = strided(
            layout.shape, [stride * dtype.itemsize if size > 1 else 0 for size, stride in zip(layout.shape, rest)]
        )
        forms: list[Form] = [source, *(index for index, _ in indices), *[int] * (2 * count)]
        outputs = in_bytes(layout, dtype.itemsize), [0] * len(layout.shape)
        check_casts(nodes)
        axes = tuple(map(Axis, layout.shape, *outputs, *input_strides(layout.shape, nodes, forms)))
        self._fetch = FetchTask(nodes, axes, len(outputs), codes_of(forms), dtype.itemsize)
        super().__init__(layout.numel * dtype.itemsize, is_copy=True)

    def _make_task(self) -> FetchTask:
        return self._fetch

    def new(self, source: T, indices: Sequence[TensorBase]) -> T | None:
        """The elements, or `None` if an index that is used lies outside its axis."""
        storage, fault = allocate(self._nbytes), array("q", (0,))
        if self._nbytes:
            inputs: list[Input] = [address(source), *indices, *self._extents]
            self._run([storage._address, fault.buffer_info()[0]], inputs)
        else:
            refuse_gpus((source, *indices))
        return None if fault[0] else assemble(type(source), storage, self.layout, 0, self._dtype)
