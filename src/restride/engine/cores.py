"""The pass around a core."""

from collections.abc import Sequence

from ..base import T, TensorBase, assemble
from ..dtypes import check_unpacked, dtype
from ..kernels.expressions.nodes import Node
from ..layout import Layout, dense
from ..storage import allocate
from . import deferral
from .cuda.storage import refuse_gpus
from .mapping import map_over, map_task, steadied
from .planning.blocks import Core

_MOST_DEFERRED_COST = 256  # a result that waits may be computed twice, which must cost little beside storing it


def through(
    core: Core,
    feeds: Sequence[TensorBase],
    ending: Node,
    inputs: Sequence[TensorBase],
    cls: type[T],
    layout: Layout,
    dtype: dtype,
) -> T:
    """A new tensor in a dense layout of the core's shape. The `ending` reads the core as input 0, and then `inputs`.

    No tensor is empty.
    """
    refuse_gpus(tensors := [*feeds, *inputs])
    for tensor in tensors:
        check_unpacked(tensor._dtype)
    may_wait = core.cost <= _MOST_DEFERRED_COST and deferral.may_defer(layout.numel)
    steady = steadied(tensors, layout.numel * dtype.itemsize) if may_wait else None
    feeds, inputs = (steady or tensors)[: len(feeds)], (steady or tensors)[len(feeds) :]
    task = map_task(ending, dtype, (core.dtype, *(each._dtype for each in inputs)))
    pass_ = map_over(task, dtype, (layout, dense(core.shape), *(each._layout for each in inputs)))
    call = deferral.Call(pass_, inputs, core=core, feeds=feeds)
    if steady:
        return assemble(cls, deferral.new_storage([call], pass_.nbytes, dtype), layout, 0, dtype)
    deferral.run_now(call, (storage := allocate(pass_.nbytes))._address)
    return assemble(cls, storage, layout, 0, dtype)
