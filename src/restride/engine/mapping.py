"""The pass that writes one value for each element, behind every copy, cast, fill and pointwise operation."""

from collections.abc import Sequence

from ..base import T, TensorBase, address, assemble, broadcast, is_alias
from ..dtypes import dtype
from ..kernels.addresses import BYTES_HEADER
from ..kernels.expressions.nodes import Node, item, number
from ..kernels.number_formats import FLOAT64, INT64
from ..layout import Layout, dense_like, expanded, is_dense, may_overlap_itself, memoised
from ..scope import CPU
from ..storage import allocate
from ..tracing import listeners
from . import deferral
from .cuda import launch as cuda
from .cuda.driver import Gpu, gpus
from .cuda.storage import GpuStorage
from .deferral import Input, scopes
from .launching import Word
from .operands import Form, check_casts, codes_of, flat_steps, form_of, in_bytes, input_strides
from .overlap import check_writable, overlaps, unexpanded
from .passes import PreparedPass
from .planning.axes import Axis
from .planning.maps import MapTask
from .planning.plan import Task
from .planning.sketches import PlainAxis, Sketch, sketch_map

_LARGEST_SKETCH = 1 << 19  # bytes of the target; a larger pass gains from prefetching, and soon from threads


class Map(PreparedPass):
    """An `expression` of inputs with these `forms`, for a target of this layout and dtype, to which they broadcast."""

    __slots__ = ("_dtype", "_forms", "_layout", "_nodes")

    def __init__(
        self, expression: Node, layout: Layout, dtype: dtype, forms: Sequence[Form], is_copy: bool = False
    ) -> None:
        self._nodes, self._layout, self._dtype, self._forms = _result(expression, dtype), layout, dtype, forms
        for form in forms:
            if isinstance(form, Layout) and form.shape != layout.shape:
                expanded(form, layout.shape)  # it refuses what does not broadcast
        super().__init__(layout.numel * dtype.itemsize, is_copy)

    def _strides(self) -> list[list[int]]:
        layout = self._layout
        return [in_bytes(layout, self._dtype.itemsize), *input_strides(layout.shape, self._nodes, self._forms)]

    def _make_task(self) -> MapTask:
        return MapTask(self._nodes, tuple(map(Axis, self._layout.shape, *self._strides())), 1, codes_of(self._forms))

    def _make_sketch(self) -> Sketch | None:
        layout = self._layout
        if self._nbytes > _LARGEST_SKETCH or (not layout.is_contiguous and may_overlap_itself(layout)):
            return None
        axes = self._as_one_axis() or [axis for axis in zip(layout.shape, *self._strides()) if axis[0] > 1]
        return sketch_map(self._nodes[0], codes_of(self._forms), axes)

    def _as_one_axis(self) -> list[PlainAxis] | None:
        layout = self._layout
        steps = flat_steps(layout, self._nodes, self._forms) if layout.is_contiguous or is_dense(layout) else None
        return None if steps is None else [(layout.numel, self._dtype.itemsize, *steps)]

    def new(self, cls: type[T], inputs: Sequence[Input], may_defer: bool = True) -> T:
        """The result as a new tensor, whose layout must be dense."""
        if gpus and (gpu := cuda.gpu_for(None, inputs, self._is_copy)):
            result = assemble(cls, GpuStorage(gpu, self._nbytes), self._layout, 0, self._dtype)
            self._write_on(gpu, result, inputs)
            return result
        if scopes and may_defer and (later := self._for_later(inputs)):
            storage = deferral.new_storage(*later, self._nbytes, self._dtype, self._is_copy)
        else:
            storage = allocate(self._nbytes)
            if self._nbytes:
                self._run([storage._address], inputs)
        return assemble(cls, storage, self._layout, 0, self._dtype)

    def write(self, target: TensorBase, inputs: Sequence[Input], is_fill: bool = False) -> None:
        """Write the result, as if the inputs were read first. With `is_fill`, the target may be expanded."""
        check_writable(target, is_fill=is_fill)
        if gpus and (gpu := cuda.gpu_for(target, inputs, self._is_copy)):
            self._write_on(gpu, target, inputs)
            return
        if not self._nbytes or (scopes and self._redefines(target, inputs)):
            return
        words: list[Word] = [address(target)]
        in_place = False
        for index, input in enumerate(inputs):
            if isinstance(input, TensorBase) and (input is target or overlaps(target, input)):
                if input is not target and not _is_same_items(target, input):
                    inputs = [*inputs[:index], apart_from(target, input), *inputs[index + 1 :]]
                    map_for(self._nodes[0], self._layout, self._dtype, inputs, self._is_copy).write(
                        target, inputs, is_fill
                    )
                    return
                in_place = True
        self._run(words, inputs, in_place)

    def _write_on(self, gpu: Gpu, target: TensorBase, inputs: Sequence[Input]) -> None:
        """A GPU's blocks run in no order, so nothing can be done in place."""
        if self._nbytes:
            ready = [
                apart_from(target, cuda.brought_to(gpu, each)) if isinstance(each, TensorBase) else each
                for each in inputs
            ]
            cuda.launch(map_for(self._nodes[0], self._layout, self._dtype, ready, True)._task, target, ready)

    def _redefines(self, target: TensorBase, inputs: Sequence[Input]) -> bool:
        covers = self._nbytes == target._storage._nbytes and is_dense(self._layout)
        later = covers and deferral.may_redefine(target) and self._for_later(inputs)
        return deferral.redefined(target, *later, self._is_copy) if later else False

    def _for_later(self, inputs: Sequence[Input]) -> tuple[Task, Sequence[Input]] | None:
        """What to put off, with snapshots of inputs that may change. `None` if computing now moves no more bytes."""
        if not deferral.may_defer(self._layout.numel):
            return None
        shared = {id(each): each for each in inputs if isinstance(each, TensorBase) and deferral.may_change(each)}
        if not shared:
            return self._task, inputs
        if sum(unexpanded(each).nbytes for each in shared.values()) >= self._nbytes:
            return None
        snapshots = {key: _snapshot(each) for key, each in shared.items()}
        inputs = [snapshots.get(id(each), each) for each in inputs]
        return map_for(self._nodes[0], self._layout, self._dtype, inputs, self._is_copy)._task, inputs


@memoised
def _result(expression: Node, dtype: dtype) -> tuple[Node]:
    check_casts(nodes := (expression.to(dtype._format),))
    return nodes


def _is_same_items(target: TensorBase, input: TensorBase) -> bool:
    """Whether each item of the input is read only for the item of the target at its own address."""
    itemsize, layout = input._dtype.itemsize, expanded(input._layout, target._layout.shape)
    is_alike = itemsize == target._dtype.itemsize and in_bytes(layout, 1) == in_bytes(target._layout, 1)
    return is_alike and address(input) == address(target)


@memoised
def _map(expression: Node, layout: Layout, dtype: dtype, is_copy: bool, *forms: Form) -> Map:
    return Map(expression, layout, dtype, forms, is_copy)


def map_for(expression: Node, layout: Layout, dtype: dtype, inputs: Sequence[Input], is_copy: bool = False) -> Map:
    """The memoised `Map` for inputs like these."""
    return _map(expression, layout, dtype, is_copy, *map(form_of, inputs))


@memoised
def leaf_for(input: int, form: type | dtype) -> Node:
    """The leaf that reads a tensor of this dtype, or a Python number of this type."""
    return item(input, form._format) if isinstance(form, dtype) else number(input, FLOAT64 if form is float else INT64)


@memoised
def _copy(layout: Layout, dtype: dtype, source: Form, source_dtype: type | dtype) -> Map:
    return Map(leaf_for(0, source_dtype), layout, dtype, [source], is_copy=True)


def materialise(source: T, layout: Layout, dtype: dtype) -> T:
    """A new tensor with `source`'s values, in a dense `layout` of the same shape."""
    copier = _copy(layout, dtype, source._layout, source._dtype)
    if scopes or not (direct := copier.direct) or source._storage.device is not CPU or listeners.get():
        return copier.new(type(source), (source,))
    # What `new` would do, without its calls and its loop, which are a fifth of the cost of a small copy.
    (kernel, program, plan), storage = direct, allocate(layout.numel * dtype.itemsize)
    frame = plan.pack(storage._address, source._storage._address + source._offset * source._dtype.itemsize)
    kernel(program, id(frame) + BYTES_HEADER, 0, 0, 1)
    return assemble(type(source), storage, layout, 0, dtype)


def copy(target: TensorBase, source: TensorBase | Word, *, is_fill: bool = False) -> None:
    """`target[...] = source`, broadcast and cast, and as if it were read first. An integer must fit int64."""
    if not isinstance(source, TensorBase):
        _copy(target._layout, target._dtype, type(source), type(source)).write(target, (source,), is_fill)
    elif is_alias(target, source):  # the end of `t[index] += x`
        check_writable(target, is_fill=is_fill)
    else:
        _copy(target._layout, target._dtype, source._layout, source._dtype).write(target, (source,), is_fill)


def duplicate(source: T) -> T:
    """A copy in the same order of strides, made at once."""
    copier = _copy(dense_like(source._layout, None), source._dtype, source._layout, source._dtype)
    return copier.new(type(source), (source,), may_defer=False)


def apart_from(target: TensorBase, operand: T) -> T:
    """`operand`, or a copy of it if writing to `target` could change it."""
    return _snapshot(operand) if overlaps(target, operand) else operand


def _snapshot(tensor: T) -> T:
    return broadcast(duplicate(unexpanded(tensor)), tensor._layout.shape)
