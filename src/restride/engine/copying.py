"""The one strided copy, behind every change of layout or dtype."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np

from ..base import T, TensorBase, address, assemble, broadcast, is_alias
from ..dtypes import check_unpacked, dtype
from ..kernels.addresses import address_of
from ..kernels.concatenate import Rows, concatenate
from ..kernels.jit import Kernel
from ..kernels.stages.convert import Conversion
from ..kernels.walk import walk
from ..layout import Layout, dense_like, expanded, memoised
from ..storage import allocate
from . import threads
from .overlap import check_writable, overlaps, unexpanded
from .planning.axes import Axis
from .planning.plan import Plan
from .planning.tiles import SMALLEST_TILE
from .tracing import listeners

_MOST_PLANNED_BYTES = 32 << 20
_planned_bytes = 0


def apart_from(target: TensorBase, operand: T) -> T:
    """`operand`, or a copy of it if writing to `target` could change it."""
    if not overlaps(target, operand):
        return operand
    return broadcast(duplicate(unexpanded(operand)), operand._layout.shape)


def duplicate(source: T) -> T:
    """A copy in the same order of strides."""
    return materialise(source, dense_like(source._layout, None), source._dtype)


def materialise(source: T, layout: Layout, dtype: dtype) -> T:
    """A new tensor with `source`'s values, in a dense `layout` of the same shape."""
    target = assemble(type(source), allocate(layout.numel * dtype.itemsize), layout, 0, dtype)
    if layout.numel:
        plan = _plan(layout, dtype, source._layout, source._dtype)
        if plan.tile_count == 1 and not plan.scratch_bytes and not listeners.get():
            walk.run(plan.program, target._storage._address, address(source), 0, 0, 0, 0, 1)  # spares two calls
        else:
            operands = plan.program, target._storage._address, address(source), 0, 0
            _launch(walk, operands, plan.tile_count, plan.nbytes, plan.scratch_bytes, target)
    return target


def copy(
    target: TensorBase,
    source: TensorBase,
    *,
    is_fill: bool = False,
    scale: TensorBase | None = None,
    shift: TensorBase | None = None,
    saturate: bool = False,
) -> None:
    """`target[...] = source * scale + shift`, with the inputs broadcast, and as if they were read first.

    `scale` and `shift` have the dtype of `Conversion.arithmetic`. With `is_fill`, the target may be expanded.
    """
    check_writable(target, is_fill=is_fill)
    if scale is None and shift is None and not saturate and is_alias(target, source):
        return  # the end of `t[index] += x`
    source_layout, source = _readable(source, target)
    scale_layout, scale = (None, None) if scale is None else _readable(scale, target)
    shift_layout, shift = (None, None) if shift is None else _readable(shift, target)
    if target._layout.numel:
        plan = _plan(target._layout, target._dtype, source_layout, source._dtype, saturate, scale_layout, shift_layout)
        factors = 0 if scale is None else address(scale), 0 if shift is None else address(shift)
        operands = plan.program, address(target), address(source), *factors
        _launch(walk, operands, plan.tile_count, plan.nbytes, plan.scratch_bytes, target)


def join(target: TensorBase, rows: int, pieces: Sequence[TensorBase]) -> None:
    """Lay pieces side by side in a new tensor. All are contiguous, of one dtype, and read as `rows` rows."""
    if not target._layout.numel:
        return
    itemsize, pitch = target._dtype.itemsize, target.nbytes // rows
    joined = Rows(rows, -(-SMALLEST_TILE // pitch), pitch, len(pieces))
    table = list(joined)
    for piece in pieces:
        width = piece._layout.numel * itemsize // rows
        table += address(piece) if width else 0, width
    memory = np.array(table, np.int64).view(np.uint8)
    start = address_of.run(memory)
    operands = start, address(target), start + 8 * len(joined), 0, 0
    _launch(concatenate, operands, -(-rows // joined.rows_at_once), 2 * target.nbytes, 0, target)


def _readable(source: TensorBase, target: TensorBase) -> tuple[Layout, TensorBase]:
    """The layout of `source` broadcast to `target`, and memory to read that writing `target` leaves alone."""
    layout = expanded(source._layout, target._layout.shape)
    apart = apart_from(target, source)
    return layout if apart is source else expanded(apart._layout, target._layout.shape), apart


@memoised
def _plan(
    target: Layout,
    target_dtype: dtype,
    source: Layout,
    source_dtype: dtype,
    saturate: bool = False,
    scale: Layout | None = None,
    shift: Layout | None = None,
) -> Plan:
    conversion = Conversion(target_dtype._format, source_dtype._format, saturate, scale is not None, shift is not None)
    if not conversion.keeps_bits:
        check_unpacked(target_dtype)
        check_unpacked(source_dtype)
    factor_size = conversion.arithmetic.itemsize
    operands = (
        (target, target_dtype.itemsize),
        (source, source_dtype.itemsize),
        (scale, factor_size),
        (shift, factor_size),
    )
    strides = [
        [stride * itemsize for stride in layout.strides] if layout else [0] * len(target.shape)
        for layout, itemsize in operands
    ]
    plan = Plan(map(Axis, target.shape, *strides), conversion)
    _make_room_for(plan)
    return plan


def _make_room_for(plan: Plan) -> None:
    """Bound the memoised plans by size too: the tables of a strided copy can be larger than its data."""
    global _planned_bytes
    _planned_bytes += plan.table_bytes
    if _planned_bytes > _MOST_PLANNED_BYTES:
        _plan.cache_clear()  # type: ignore[attr-defined]
        _planned_bytes = 0


def _launch(
    kernel: Kernel, operands: Sequence[int], total: int, nbytes: int, scratch_bytes: int, target: TensorBase
) -> None:
    if not listeners.get():
        threads.run(kernel, operands, total, nbytes, scratch_bytes)
        return
    kernel.compiled()  # compiling is no part of the copy's time
    start = perf_counter()
    threads.run(kernel, operands, total, nbytes, scratch_bytes)
    seconds = perf_counter() - start
    for listener in listeners.get():
        listener(target.nbytes, seconds)
