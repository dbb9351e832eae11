"""The places that checked positions choose, and writing values there."""

from collections.abc import Mapping

from ... import dtypes, engine
from ...base import TensorBase, derive
from ...kernels.expressions.nodes import constant, operation, where
from ...kernels.number_formats import INT64
from ...layout import common_shape, dense, strided


def along(target: TensorBase, axis: int, index: TensorBase, shape: tuple[int, ...]) -> engine.Places:
    """Each element of `shape` stands for its own place, but with the index's value along `axis`."""
    layout = target._layout
    strides = *layout.strides[:axis], 0, *layout.strides[axis + 1 :]
    index = engine.apart_from(target, index)
    return engine.Places(target, shape, strides, index, layout.strides[axis], range(layout.shape[axis]))


def slices_at(target: TensorBase, axis: int, positions: TensorBase) -> engine.Places:
    """The whole slices at a vector of positions."""
    shape, count = target._layout.shape, len(positions)
    after = len(shape) - axis - 1
    index = derive(positions, strided((count, *[1] * after), (*positions._layout.strides, *[0] * after)))
    return along(target, axis, index, (*shape[:axis], count, *shape[axis + 1 :]))


def at_all(
    target: TensorBase, shape: tuple[int, ...], strides: tuple[int, ...], positions: Mapping[int, TensorBase]
) -> engine.Places:
    """The places that `positions` name for some axes, counting from the end if negative."""
    layout = target._layout
    if len(positions) == 1:
        ((axis, index),) = positions.items()
        index = engine.apart_from(target, index)
        return engine.Places(target, shape, strides, index, layout.strides[axis], range(layout.shape[axis]), True)
    offsets = offsets_of([(index, layout.shape[axis], layout.strides[axis]) for axis, index in positions.items()])
    return engine.Places(target, shape, strides, offsets, 1, range(*layout.span))


def offsets_of(axes: list[tuple[TensorBase, int, int]]) -> TensorBase:
    """In items, from an index, a size and a stride for each axis. No index can lead outside its axis."""
    total = constant(0, INT64)
    inputs: list[engine.Input] = []
    for index, size, stride in axes:
        given = engine.leaf_for(len(inputs), index._dtype).to(INT64)
        limit, step = (engine.leaf_for(len(inputs) + which, int) for which in (1, 2))
        position = operation("maximum", where(given < 0, given + limit, given), 0)
        total += operation("minimum", position, limit - 1) * step
        inputs += index, size, stride
    layout = dense(common_shape(*(index._layout.shape for index, _, _ in axes)))
    return engine.map_for(total, layout, dtypes.int64, inputs).new(TensorBase, inputs, may_defer=False)


def put(places: engine.Places, values: TensorBase) -> None:
    """As if the values were read first. Where a place repeats, its last value stays."""
    engine.scatter(places, engine.apart_from(places.target, values), "copy")
