"""New tensors that take their class, dtype or layout from another, and what all factories share."""

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from ... import dtypes, engine
from ...base import T, TensorBase, assemble, expect_tensor
from ...dtypes import DTypeLike
from ...layout import Layout, dense, dense_like, memory_format
from ...scope import CPU, DeviceLike, StorageScheme, as_place, check_placement, device
from ...storage import allocate
from ...support.arguments import Ints, as_ints
from ...support.errors import refusal
from ..rules.out import check_out
from ..rules.scalars import Number, Scalar, as_number, fill_value
from ..values.python_values import item
from .construct import construct_on
from .nested import Data


class FactoryKeywords(TypedDict, total=False):
    """The keywords of every PyTorch factory. Only the values that mean "strided, unpinned, no autograd" pass."""

    device: DeviceLike | None
    layout: StorageScheme | None
    pin_memory: bool
    requires_grad: bool


def chosen_dtype(
    dtype: DTypeLike | None, default: dtypes.dtype, keywords: FactoryKeywords, out: TensorBase | None = None
) -> dtypes.dtype:
    """The dtype that a factory's keywords ask for, once they are known to be valid."""
    if keywords:
        _check_keywords(keywords)
    if out is None:
        return default if dtype is None else dtypes.as_dtype(dtype)
    chosen = expect_tensor(out)._dtype
    if dtype is not None and dtypes.as_dtype(dtype) is not chosen:
        raise refusal(RuntimeError, f"dtype must be that of out, {chosen}; got {dtype}")
    return chosen


def _check_keywords(keywords: FactoryKeywords) -> None:
    if unknown := keywords.keys() - FactoryKeywords.__optional_keys__:
        raise refusal(TypeError, f"got an unexpected keyword argument {min(unknown)!r}")
    if (layout := keywords.get("layout")) is not None and str(layout).rpartition(".")[2] != "strided":
        raise refusal(RuntimeError, f"every tensor is strided, and other layouts are out of scope; got {layout!r}")
    check_placement(None, keywords.get("requires_grad", False), keywords.get("pin_memory", False))


def chosen_place(keywords: FactoryKeywords, model: TensorBase | None = None) -> device:
    """The device that a factory's keywords ask for, or else that of the `model`."""
    default = CPU if model is None else model._storage.device
    return as_place(keywords.get("device"), default) if keywords else default


def sized(varargs: Any, size: Any = None) -> Layout:
    """The contiguous layout for sizes given one by one, as one sequence, or by keyword."""
    return dense(as_ints("size", varargs, size))


def shaped(size: Any) -> Layout:
    """The contiguous layout for one sequence of sizes. A bare integer is more likely a misplaced argument."""
    if type(size) is not tuple and not isinstance(size, Sequence) and getattr(size, "ndim", 0) == 0:
        raise refusal(TypeError, f"size must be a sequence of integers, got {size!r:.60}")
    return sized((size,))


def like(
    input: T, dtype: DTypeLike | None, format: memory_format | None, keywords: FactoryKeywords, zeroed: bool = False
) -> T:
    """A new tensor with the shape of `input`, and by default its dtype and its order of strides."""
    dtype = chosen_dtype(dtype, expect_tensor(input)._dtype, keywords)
    return engine.blank_on(chosen_place(keywords, input), type(input), dense_like(input._layout, format), dtype, zeroed)


def destination(cls: type[T], layout: Layout, dtype: dtypes.dtype, out: T | None, keywords: FactoryKeywords) -> T:
    """`out`, once it is known to be fit to write, or else a new tensor."""
    if out is None and not keywords:
        return assemble(cls, allocate(layout.numel * dtype.itemsize), layout, 0, dtype)
    place = chosen_place(keywords, out)
    if out is None:
        return engine.blank_on(place, cls, layout, dtype)
    check_out(out, layout.shape)
    if not engine.is_at(out, place):
        raise refusal(RuntimeError, f"device must be that of out, {out.device}; got {place}")
    return out


def number_of(value: Any) -> Number:
    """A Python number, from one, a NumPy scalar or a 0-d tensor."""
    return as_number(item(value) if isinstance(value, TensorBase) and not value.ndim else value)


def filled(target: T, value: Any) -> T:
    """`fill_`, which checks that a 0-d tensor fits as it does for a number."""
    engine.copy(target, fill_value(number_of(value), target), is_fill=True)
    return target


def empty_like(
    input: T,
    *,
    dtype: DTypeLike | None = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> T:
    """Uninitialised memory with the shape, dtype and order of strides of `input`."""
    return like(input, dtype, memory_format, keywords)


def zeros_like(
    input: T,
    *,
    dtype: DTypeLike | None = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> T:
    """Zeros with the shape, dtype and order of strides of `input`."""
    return like(input, dtype, memory_format, keywords, zeroed=True)


def ones_like(
    input: T,
    *,
    dtype: DTypeLike | None = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> T:
    """Ones with the shape, dtype and order of strides of `input`."""
    return filled(like(input, dtype, memory_format, keywords), 1)


def full_like(
    input: T,
    fill_value: Scalar,
    *,
    dtype: DTypeLike | None = None,
    memory_format: memory_format | None = None,
    **keywords: Unpack[FactoryKeywords],
) -> T:
    """`fill_value` with the shape, dtype and order of strides of `input`."""
    return filled(like(input, dtype, memory_format, keywords), fill_value)


def _new(self: T, layout: Layout, dtype: DTypeLike | None, keywords: FactoryKeywords, zeroed: bool = False) -> T:
    dtype = chosen_dtype(dtype, self._dtype, keywords)
    return engine.blank_on(chosen_place(keywords, self), type(self), layout, dtype, zeroed)


def new_empty(
    self: T, *sizes: Ints, size: Ints | None = None, dtype: DTypeLike | None = None, **keywords: Unpack[FactoryKeywords]
) -> T:
    """Uninitialised memory, by default of this tensor's dtype."""
    return _new(self, sized(sizes, size), dtype, keywords)


def new_zeros(
    self: T, *sizes: Ints, size: Ints | None = None, dtype: DTypeLike | None = None, **keywords: Unpack[FactoryKeywords]
) -> T:
    """Zeros, by default of this tensor's dtype."""
    return _new(self, sized(sizes, size), dtype, keywords, zeroed=True)


def new_ones(
    self: T, *sizes: Ints, size: Ints | None = None, dtype: DTypeLike | None = None, **keywords: Unpack[FactoryKeywords]
) -> T:
    """Ones, by default of this tensor's dtype."""
    return filled(_new(self, sized(sizes, size), dtype, keywords), 1)


def new_full(
    self: T, size: Ints, fill_value: Scalar, *, dtype: DTypeLike | None = None, **keywords: Unpack[FactoryKeywords]
) -> T:
    """`fill_value` in every element, by default of this tensor's dtype."""
    return filled(_new(self, shaped(size), dtype, keywords), fill_value)


def new_tensor(self: T, data: Data, dtype: DTypeLike | None = None, **keywords: Unpack[FactoryKeywords]) -> T:
    """A copy of `data`, by default of this tensor's dtype."""
    dtype = chosen_dtype(dtype, self._dtype, keywords)
    return construct_on(chosen_place(keywords, self), type(self), data, dtype, copy=True)
