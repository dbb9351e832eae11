"""The pass that writes one value for each element, behind every copy, cast, fill and pointwise operation."""

from collections.abc import Sequence
from typing import TypeVar

from ..base import T, TensorBase, address, assemble, broadcast, is_alias
from ..dtypes import dtype
from ..kernels.expressions.nodes import Node, item, number
from ..kernels.number_formats import FLOAT64, INT64
from ..layout import POINT, Layout, dense_like, expanded, is_dense, memoised
from ..storage import allocate
from . import deferral
from .cuda import launch as cuda
from .cuda.driver import Gpu, gpus
from .cuda.storage import GpuStorage
from .deferral import Input
from .launching import Word
from .operands import Kind, check_casts, codes_of, kinds_and_layouts
from .overlap import check_writable, overlaps, unexpanded
from .passes import run
from .pending import scopes
from .planning.axes import in_bytes
from .planning.maps import MapTask
from .planning.tasks import Pass, Task

Operand = TypeVar("Operand", bound=Input)


@memoised
def map_task(expression: Node, dtype: dtype, kinds: tuple[Kind, ...], is_copy: bool = False) -> MapTask:
    """An `expression` of inputs of these `kinds`, for a target of this dtype."""
    check_casts(nodes := (expression.to(dtype._format),))
    return MapTask(nodes, (dtype.itemsize,), codes_of(kinds), is_copy)


class Map(Pass):
    """A task for a target of this dtype. The first layout is the target's, and the inputs' must broadcast to it."""

    __slots__ = ("_dtype", "_layout")

    def __init__(self, task: Task, dtype: dtype, layouts: Sequence[Layout]) -> None:
        self._layout, self._dtype = layouts[0], dtype
        Pass.__init__(self, task, layouts, self._layout.numel * dtype.itemsize)

    def new(self, cls: type[T], inputs: Sequence[Input], may_defer: bool = True) -> T:
        """The result as a new tensor, whose layout must be dense."""
        if gpus and (gpu := cuda.gpu_for(None, inputs, self.task.is_copy)):
            result = assemble(cls, GpuStorage(gpu, self.nbytes), self._layout, 0, self._dtype)
            self._write_on(gpu, result, inputs)
            return result
        if scopes and may_defer and (later := self._for_later(inputs)):
            storage = deferral.new_storage([deferral.Call(*later)], self.nbytes, self._dtype)
        else:
            storage = allocate(self.nbytes)
            if self.nbytes:
                run(self, storage._address, inputs)
        return assemble(cls, storage, self._layout, 0, self._dtype)

    def write(self, target: TensorBase, inputs: Sequence[Input], is_fill: bool = False) -> None:
        """Write the result, as if the inputs were read first. With `is_fill`, the target may be expanded."""
        check_writable(target, is_fill)
        if gpus and (gpu := cuda.gpu_for(target, inputs, self.task.is_copy)):
            return self._write_on(gpu, target, inputs)
        if not self.nbytes or (scopes and self._redefines(target, inputs)):
            return None
        in_place = False
        for input in inputs:
            if input is target:
                in_place = True
            elif isinstance(input, TensorBase) and overlaps(target, input):
                if not _is_same_items(target, input):
                    return self._write_apart(target, inputs, input, is_fill)
                in_place = True
        return run(self, target._storage._address + target._offset * self._dtype.itemsize, inputs, in_place)

    def _write_apart(self, target: TensorBase, inputs: Sequence[Input], overlapping: TensorBase, is_fill: bool) -> None:
        apart = _snapshot(overlapping)
        inputs = [apart if each is overlapping else each for each in inputs]
        self._over(inputs).write(target, inputs, is_fill)

    def _over(self, inputs: Sequence[Input]) -> "Map":
        """The same, for inputs that lie otherwise."""
        layouts = [each._layout if isinstance(each, TensorBase) else old for each, old in zip(inputs, self.layouts[1:])]
        return map_over(self.task, self._dtype, (self._layout, *layouts))

    def _write_on(self, gpu: Gpu, target: TensorBase, inputs: Sequence[Input]) -> None:
        """A GPU's blocks run in no order, so nothing can be done in place."""
        if self.nbytes:
            ready = [
                apart_from(target, cuda.brought_to(gpu, each)) if isinstance(each, TensorBase) else each
                for each in inputs
            ]
            cuda.launch(self._over(ready), target, ready)

    def _redefines(self, target: TensorBase, inputs: Sequence[Input]) -> bool:
        covers = self.nbytes == target._storage._nbytes and is_dense(self._layout)
        later = covers and deferral.may_redefine(target) and self._for_later(inputs)
        return deferral.redefined(target, *later) if later else False

    def _for_later(self, inputs: Sequence[Input]) -> tuple[Pass, Sequence[Input]] | None:
        """What to put off, if anything."""
        if not deferral.may_defer(self._layout.numel, inputs) or (steady := steadied(inputs, self.nbytes)) is None:
            return None
        return self if steady is inputs else self._over(steady), steady


def steadied(inputs: Sequence[Operand], result_bytes: int) -> Sequence[Operand] | None:
    """With snapshots of those that may change while a result waits. `None` if computing now moves no more bytes."""
    shared = {id(each): each for each in inputs if isinstance(each, TensorBase) and deferral.may_change(each)}
    if not shared:
        return inputs
    if sum(unexpanded(each).nbytes for each in shared.values()) >= result_bytes:
        return None
    snapshots = {key: _snapshot(each) for key, each in shared.items()}
    return [snapshots.get(id(each), each) for each in inputs]


def _is_same_items(target: TensorBase, input: TensorBase) -> bool:
    """Whether each item of the input is read only for the item of the target at its own address."""
    itemsize, layout = input._dtype.itemsize, expanded(input._layout, target._layout.shape)
    is_alike = itemsize == target._dtype.itemsize and in_bytes(layout, 1) == in_bytes(target._layout, 1)
    return is_alike and address(input) == address(target)


map_over = memoised(Map)


def map_for(expression: Node, layout: Layout, dtype: dtype, inputs: Sequence[Input], is_copy: bool = False) -> Map:
    """The memoised `Map` for inputs like these."""
    kinds, layouts = kinds_and_layouts(inputs)
    return map_over(map_task(expression, dtype, kinds, is_copy), dtype, (layout, *layouts))


@memoised
def leaf_for(input: int, kind: Kind) -> Node:
    """The leaf that reads a tensor of this dtype, or a Python number of this type."""
    return item(input, kind._format) if isinstance(kind, dtype) else number(input, FLOAT64 if kind is float else INT64)


@memoised
def _copy_task(dtype: dtype, source: Kind) -> MapTask:
    return map_task(leaf_for(0, source), dtype, (source,), is_copy=True)


@memoised
def copier(layout: Layout, dtype: dtype, source_layout: Layout, source: Kind) -> Map:
    return Map(_copy_task(dtype, source), dtype, (layout, source_layout))


def materialise(source: T, layout: Layout, dtype: dtype) -> T:
    """A new tensor with `source`'s values, in a dense `layout` of the same shape."""
    return copier(layout, dtype, source._layout, source._dtype).new(type(source), (source,))


def copy(target: TensorBase, source: TensorBase | Word, *, is_fill: bool = False) -> None:
    """`target[...] = source`, broadcast and cast, and as if it were read first. An integer must fit int64."""
    if not isinstance(source, TensorBase):
        copier(target._layout, target._dtype, POINT, type(source)).write(target, (source,), is_fill)
    elif source._layout is target._layout and is_alias(target, source):  # the end of `t[index] += x`
        check_writable(target, is_fill=is_fill)
    else:
        copier(target._layout, target._dtype, source._layout, source._dtype).write(target, (source,), is_fill)


def duplicate(source: T) -> T:
    """A copy in the same order of strides, made at once."""
    layout, dtype = source._layout, source._dtype
    return copier(dense_like(layout, None), dtype, layout, dtype).new(type(source), (source,), may_defer=False)


def apart_from(target: TensorBase, operand: T) -> T:
    """`operand`, or a copy of it if writing to `target` could change it."""
    return _snapshot(operand) if overlaps(target, operand) else operand


def _snapshot(tensor: T) -> T:
    return broadcast(duplicate(unexpanded(tensor)), tensor._layout.shape)
