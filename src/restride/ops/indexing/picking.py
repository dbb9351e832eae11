"""Checking positions, and reading the elements that they choose."""

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ... import dtypes, engine
from ...base import T, TensorBase, derive, expect_tensor
from ...interop.numpy_views import as_array
from ...kernels.number_formats import INT64, UINT64
from ...layout import POINT, Layout, dense, memoised, strided
from ...support.errors import refusal
from ..movement.copies import clone
from ..rules import folds
from ..rules.scalars import as_number, check_fits, check_zero_dimensional, scalar
from ..values.python_values import item

_LONG_ROW = 16  # items; picking one of them alone takes about as long as picking the row


def check_same_dtype(target: TensorBase, source: TensorBase) -> None:
    if source._dtype is not target._dtype:
        raise refusal(RuntimeError, f"the source must have the target's dtype {target._dtype}, got {source._dtype}")


def check_int64(index: TensorBase, error: type[Exception]) -> None:
    if expect_tensor(index)._dtype is not dtypes.int64:
        raise refusal(error, f"positions must be {dtypes.int64}, got {index._dtype}; use .long()")


def check_positions(index: TensorBase, dim: int, size: int, error: type[Exception], *, from_end: bool = False) -> None:
    """Refuse a position outside an axis. With `from_end`, negative ones count from its end."""
    if not (index := engine.unexpanded(index))._layout.numel:
        return
    if item(_reach(index._layout, index._dtype, from_end).new(TensorBase, (index,))) >= size:
        positions = as_array(index)
        position = highest if (highest := int(positions.max())) >= size else int(positions.min())
        raise refusal(error, f"index {position} is out of range for dim {dim}, which has size {size}")


@memoised
def _reach(layout: Layout, dtype: dtypes.dtype, from_end: bool) -> engine.Reducer:
    return engine.Reducer(_farthest(dtype, from_end), (layout,), layout, POINT, POINT)


@memoised
def _farthest(dtype: dtypes.dtype, from_end: bool) -> engine.Summary:
    """One number that is less than the size of any axis which has all the positions."""
    position = engine.leaf_for(0, dtype).to(INT64)
    folded = folds.extreme((position ^ position >> 63 if from_end else position).view(UINT64), is_largest=True)
    return folded.giving(dtype, (folded.values[0], dtypes.uint64))


def checked_scalar(value: Any, like: T) -> T:
    """A number or a 0-d tensor as a new 0-d tensor of `like`'s dtype, which must be able to hold it."""
    if isinstance(value, TensorBase):
        check_zero_dimensional(value)
        if value._dtype is like._dtype:
            return clone(value)  # type: ignore[return-value]
        value = item(value)
    check_fits(number := as_number(value), like._dtype)
    return scalar(type(like), number, like._dtype)


@contextmanager
def needing_memory(layout: Layout) -> Iterator[None]:
    """Report NumPy's failure to allocate a result as `allocate` and PyTorch do."""
    try:
        yield
    except (MemoryError, ValueError):
        raise refusal(RuntimeError, f"the system cannot provide the memory for shape {layout.shape}") from None


def take(tensor: T, axis: int, positions: TensorBase, error: type[Exception]) -> T:
    """A contiguous tensor of the `positions` of one axis, whose shape takes the place of that axis."""
    gather = _slices_at(tensor._layout, tensor._dtype, axis, positions._layout, positions._dtype)
    if (
        chained := before_its_chain(gather, tensor, [axis], lambda each: take(each, axis, positions, error))
    ) is not None:
        return chained
    return gathered(gather, tensor, {axis: positions}, error)


def before_its_chain(
    gather: engine.Gather, table: T, axes: Container[int], pick: Callable[[TensorBase], TensorBase]
) -> T | None:
    """If the table waits for a map: that map of what is picked from its inputs, unless picking them takes longer."""
    if not engine.is_deferred(table) or not 0 < gather.layout.numel <= table._layout.numel:
        return None
    sizes, steps = table._layout.shape, table._layout.strides
    rows = [axis for axis, size in enumerate(sizes) if steps[axis] == 1 and size >= _LONG_ROW and axis not in axes]
    is_sparse = _LONG_ROW * gather.layout.numel <= table._layout.numel

    def has_rows(input: TensorBase) -> bool:
        return any(input._layout.strides[axis] in (0, 1) for axis in rows)

    def picked(input: TensorBase) -> TensorBase:
        shape, strides = input._layout.shape, input._layout.strides
        sizes = [size if strides[axis] or axis in axes else 1 for axis, size in enumerate(shape)]
        return pick(derive(input, strided(sizes, strides)))

    with engine.taken_apart(table) as parts:
        tensors = [each for each in parts[1] if isinstance(each, TensorBase)] if parts else []
        if not parts or not tensors or not (is_sparse or all(map(has_rows, tensors))):
            return None
        inputs = [picked(each) if isinstance(each, TensorBase) else each for each in parts[1]]
        return engine.map_for(parts[0], gather.layout, table._dtype, inputs).new(type(table), inputs)


@memoised
def _slices_at(
    source: Layout, dtype: dtypes.dtype, axis: int, index: Layout, index_dtype: dtypes.dtype
) -> engine.Gather:
    shape, strides, after = source.shape, source.strides, len(source.shape) - axis - 1
    layout = dense((*shape[:axis], *index.shape, *shape[axis + 1 :]))
    rest = *strides[:axis], *[0] * len(index.shape), *strides[axis + 1 :]
    spread = strided((*index.shape, *[1] * after), (*index.strides, *[0] * after))
    return engine.Gather(layout, dtype, rest, [(shape[axis], strides[axis])], [(spread, index_dtype)], from_end=False)


def gathered(
    gather: engine.Gather,
    tensor: T,
    positions: Mapping[int, TensorBase],
    error: type[Exception],
    from_end: bool = False,
) -> T:
    """Run a gather at the positions that are listed for some axes, and name any that is out of range."""
    indices = tuple(positions.values())
    if may_wait := gather.may_wait(tensor, indices):
        indices = tuple(map(engine.duplicate, indices))  # what is checked must be what is used
    result = None if may_wait else gather.new(tensor, indices)
    if result is None or not (from_end or result._layout.numel):
        for axis, index in zip(positions, indices):
            check_positions(index, axis, tensor._layout.shape[axis], error, from_end=from_end)
    if may_wait:
        return gather.later(tensor, indices)
    if result is None:
        raise refusal(error, "an index was out of range, and has been changed since")
    return result


def true_positions(mask: T) -> T:
    """The positions of the elements that are not zero: one row for each axis, one column for each element."""
    return engine.Mask(mask).positions(type(mask))
