"""New tensors that take their class, dtype or layout from another, and what all factories share."""

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from ... import dtypes, engine
from ...arguments import Ints, as_ints
from ...base import T, TensorBase, blank, expect_tensor
from ...layout import Layout, dense, dense_like, memory_format
from ...scope import check_placement
from ..python_values import item
from ..rules.out import check_out
from ..rules.scalars import Number, as_number, fill_value
from .construct import construct


class Placement(TypedDict, total=False):
    """The keywords of every PyTorch factory. Only the values that mean "strided, on the CPU, no autograd" pass."""

    device: Any
    layout: Any
    pin_memory: bool
    requires_grad: bool


def chosen_dtype(
    operation: str, dtype: Any, default: dtypes.dtype, placement: Placement, out: TensorBase | None = None
) -> dtypes.dtype:
    """The dtype that a factory's keywords ask for, once they are known to be valid."""
    if placement:
        _check_keywords(operation, placement)
    if out is None:
        return default if dtype is None else dtypes.as_dtype(operation, dtype)
    chosen = expect_tensor(operation, out)._dtype
    if dtype is not None and dtypes.as_dtype(operation, dtype) is not chosen:
        raise RuntimeError(f"{operation}: dtype must be that of out, {chosen}; got {dtype}")
    return chosen


def _check_keywords(operation: str, placement: Placement) -> None:
    if unknown := placement.keys() - Placement.__optional_keys__:
        raise TypeError(f"{operation}: got an unexpected keyword argument {min(unknown)!r}")
    if (layout := placement.get("layout")) is not None and str(layout).rpartition(".")[2] != "strided":
        raise RuntimeError(f"{operation}: every tensor is strided, and other layouts are out of scope; got {layout!r}")
    device, requires_grad = placement.get("device"), placement.get("requires_grad", False)
    check_placement(operation, device, requires_grad, placement.get("pin_memory", False))


def sized(operation: str, varargs: Any, size: Any = None) -> Layout:
    """The contiguous layout for sizes given one by one, as one sequence, or by keyword."""
    return dense(operation, as_ints(operation, "size", varargs, size))


def shaped(operation: str, size: Any) -> Layout:
    """The contiguous layout for one sequence of sizes. A bare integer is more likely a misplaced argument."""
    if not isinstance(size, Sequence) and getattr(size, "ndim", 0) == 0:
        raise TypeError(f"{operation}: size must be a sequence of integers, got {size!r:.60}")
    return sized(operation, (size,))


def like(
    operation: str, input: T, dtype: Any, format: memory_format | None, placement: Placement, zeroed: bool = False
) -> T:
    """A new tensor with the shape of `input`, and by default its dtype and its order of strides."""
    dtype = chosen_dtype(operation, dtype, expect_tensor(operation, input)._dtype, placement)
    return blank(type(input), dense_like(operation, input._layout, format), dtype, zeroed)


def destination(operation: str, cls: type[T], layout: Layout, dtype: dtypes.dtype, out: T | None) -> T:
    """`out`, once it is known to be fit to write, or else a new tensor."""
    if out is None:
        return blank(cls, layout, dtype)
    check_out(operation, out, layout.shape)
    return out


def number_of(operation: str, value: Any) -> Number:
    """A Python number, from one, a NumPy scalar or a 0-d tensor."""
    return as_number(operation, item(value) if isinstance(value, TensorBase) and not value.ndim else value)


def filled(operation: str, target: T, value: Any) -> T:
    """`fill_`, under the name of another operation."""
    engine.copy(operation, target, fill_value(operation, number_of(operation, value), target), is_fill=True)
    return target


def empty_like(
    input: T, *, dtype: Any = None, memory_format: memory_format | None = None, **placement: Unpack[Placement]
) -> T:
    """Uninitialised memory with the shape, dtype and order of strides of `input`."""
    return like("empty_like", input, dtype, memory_format, placement)


def zeros_like(
    input: T, *, dtype: Any = None, memory_format: memory_format | None = None, **placement: Unpack[Placement]
) -> T:
    """Zeros with the shape, dtype and order of strides of `input`."""
    return like("zeros_like", input, dtype, memory_format, placement, zeroed=True)


def ones_like(
    input: T, *, dtype: Any = None, memory_format: memory_format | None = None, **placement: Unpack[Placement]
) -> T:
    """Ones with the shape, dtype and order of strides of `input`."""
    return filled("ones_like", like("ones_like", input, dtype, memory_format, placement), 1)


def full_like(
    input: T,
    fill_value: Any,
    *,
    dtype: Any = None,
    memory_format: memory_format | None = None,
    **placement: Unpack[Placement],
) -> T:
    """`fill_value` with the shape, dtype and order of strides of `input`."""
    return filled("full_like", like("full_like", input, dtype, memory_format, placement), fill_value)


def _new(operation: str, self: T, layout: Layout, dtype: Any, placement: Placement, zeroed: bool = False) -> T:
    return blank(type(self), layout, chosen_dtype(operation, dtype, self._dtype, placement), zeroed)


def new_empty(self: T, *sizes: Ints, size: Ints | None = None, dtype: Any = None, **placement: Unpack[Placement]) -> T:
    """Uninitialised memory, by default of this tensor's dtype."""
    return _new("new_empty", self, sized("new_empty", sizes, size), dtype, placement)


def new_zeros(self: T, *sizes: Ints, size: Ints | None = None, dtype: Any = None, **placement: Unpack[Placement]) -> T:
    """Zeros, by default of this tensor's dtype."""
    return _new("new_zeros", self, sized("new_zeros", sizes, size), dtype, placement, zeroed=True)


def new_ones(self: T, *sizes: Ints, size: Ints | None = None, dtype: Any = None, **placement: Unpack[Placement]) -> T:
    """Ones, by default of this tensor's dtype."""
    return filled("new_ones", _new("new_ones", self, sized("new_ones", sizes, size), dtype, placement), 1)


def new_full(self: T, size: Ints, fill_value: Any, *, dtype: Any = None, **placement: Unpack[Placement]) -> T:
    """`fill_value` in every element, by default of this tensor's dtype."""
    return filled("new_full", _new("new_full", self, shaped("new_full", size), dtype, placement), fill_value)


def new_tensor(self: T, data: Any, dtype: Any = None, **placement: Unpack[Placement]) -> T:
    """A copy of `data`, by default of this tensor's dtype."""
    dtype = chosen_dtype("new_tensor", dtype, self._dtype, placement)
    return construct("new_tensor", type(self), data, dtype, copy=True)
