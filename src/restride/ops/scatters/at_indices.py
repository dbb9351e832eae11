"""Assignment through a tuple of tensors, which may add."""

from collections.abc import Sequence

from ... import engine
from ...base import T, TensorBase, expect_tensor
from ...support.errors import refusal
from ..indexing.advanced import as_positions, checked_places, split_index
from ..indexing.picking import check_same_dtype
from ..indexing.subscripts import setitem
from ..movement.copies import clone
from ..pointwise.arithmetic import add_
from ..rules.result_class import classed_with
from .combining import combine


def index_put(input: T, indices: Sequence[TensorBase], values: TensorBase, accumulate: bool = False) -> T:
    """A copy after `index_put_`."""
    return index_put_(clone(classed_with(input, values)), indices, values, accumulate)


def index_put_(input: T, indices: Sequence[TensorBase], values: TensorBase, accumulate: bool = False) -> T:
    """`input[indices] = values` for a tuple of tensors. With `accumulate` it adds, and positions may repeat."""
    if not isinstance(indices, tuple | list):
        raise refusal(TypeError, f"indices must be a tuple of tensors, got {type(indices).__name__}")
    key = tuple(map(expect_tensor, indices))
    check_same_dtype(expect_tensor(input), expect_tensor(values))
    if accumulate:
        _add_at(*split_index(input, key), values)
    else:
        setitem(input, key, values)
    return input


def _add_at(target: T, advanced: dict[int, T], values: TensorBase) -> None:
    if not (positions := as_positions(advanced)):
        add_(target, values)
        return
    engine.check_writable(target)
    combine(checked_places(target, positions), values, "add")
