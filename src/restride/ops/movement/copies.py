"""Copies and casts. Each is one pass of the engine."""

from typing import Protocol, overload

from ... import dtypes, engine
from ...base import T, TensorBase, assemble, expect_tensor, layout_of
from ...dtypes import DTypeLike
from ...layout import contiguous_format, dense, dense_like, has_format, memory_format, preserve_format
from ...scope import CPU, DeviceLike, as_place, device
from ...support.errors import refusal
from ..rules.result_class import classed_with
from ..rules.scalars import Scalar, as_number, fill_value, scalar

_OF_LEGACY_NAME = {dtype._legacy_name.partition(".")[2]: dtype for dtype in dtypes.BY_NAME.values()}


class LegacyType(Protocol):
    """A class such as `FloatTensor`."""

    _constructs: dtypes.dtype


def contiguous(self: T, memory_format: memory_format = contiguous_format) -> T:
    """This tensor if it is contiguous in `memory_format`, else a copy that is."""
    layout = self._layout
    if layout.is_contiguous if memory_format is contiguous_format else has_format(layout, memory_format):
        return self
    return engine.materialise(self, dense(layout.shape, memory_format), self._dtype)


def clone(input: T, *, memory_format: memory_format | None = None) -> T:
    """A copy with its own storage. It keeps the order of the strides, unless `memory_format` names another."""
    return engine.materialise(input, dense_like(layout_of(input), memory_format), input._dtype)


def copy_(self: T, other: Scalar | None = None, non_blocking: bool = False, *, src: Scalar | None = None) -> T:
    """Write `other` here from any device, broadcast and cast. Where they overlap, it is as if it were read first."""
    source = other if src is None else src
    if not isinstance(source, TensorBase):
        number = as_number(source)
        source = scalar(type(self), number, dtypes.complex128 if isinstance(number, complex) else self._dtype)
    if source._dtype.is_complex:
        dtypes.warn_if_discarding(source._dtype, self._dtype)
    engine.transfer(self, source)
    return self


def fill_(input: T, value: Scalar) -> T:
    """Write a number or a 0-d tensor into every element."""
    engine.copy(input, fill_value(value, expect_tensor(input)), is_fill=True)
    return input


def fill(input: T, value: Scalar) -> T:
    """A new tensor like the input, with a number or a 0-d tensor in every element."""
    return fill_(engine.blank_beside(input, dense_like(layout_of(input), None), input._dtype), value)


def zero_(input: T) -> T:
    """Write 0 into every element."""
    if expect_tensor(input)._dtype._format.kind == "packed":  # which takes no number
        fill_(assemble(TensorBase, input._storage, input._layout, input._offset, dtypes.uint8), 0)
        return input
    return fill_(input, 0)


def cast(tensor: T, dtype: dtypes.dtype, format: memory_format | None = None, copy: bool = False) -> T:
    """`tensor` itself if it has this dtype and format, else a copy that has."""
    old = tensor._layout
    layout = dense_like(old, format)
    if dtype is tensor._dtype and not copy:
        if format is None or format is preserve_format or layout.strides == old.strides:
            return tensor
        # A layout that is also plainly contiguous gets the strides of channels_last, as in PyTorch.
        if has_format(old, format) and (format is contiguous_format or not old.is_contiguous):
            return tensor
    if tensor._dtype.is_complex:
        dtypes.warn_if_discarding(tensor._dtype, dtype)
    return engine.materialise(tensor, layout, dtype)


def placed(tensor: T, place: device, dtype: dtypes.dtype, format: memory_format | None = None, copy: bool = False) -> T:
    """`cast`, to any device."""
    if engine.is_at(tensor, place):
        return cast(tensor, dtype, format, copy)
    dtypes.warn_if_discarding(tensor._dtype, dtype)
    return engine.moved(tensor, place, dense_like(tensor._layout, format), dtype)


def to(
    self: T,
    *targets: DTypeLike | DeviceLike | TensorBase | None,
    dtype: DTypeLike | None = None,
    tensor: TensorBase | None = None,
    device: DeviceLike | None = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: memory_format | None = None,
) -> T:
    """Cast, move and change the memory format at once. It returns this tensor if nothing changes, unless `copy`.

    The forms are `to(dtype)`, `to(other_tensor)` and `to(device, dtype)`, then `non_blocking` and `copy`.
    """
    flags, place = [], self._storage.device
    for target in targets if tensor is None else (*targets, tensor):
        if isinstance(target, bool):
            flags.append(target)
        elif _names_device(target):
            place = as_place(target)
        elif target is not None:
            if dtype is not None:
                raise refusal(TypeError, f"expected one dtype, got {dtype!r:.60} and {target!r:.60}")
            dtype = target  # type: ignore[assignment]
            if isinstance(target, TensorBase):
                self, dtype, place = classed_with(self, target), target._dtype, target._storage.device
    dtype = self._dtype if dtype is None else dtypes.as_dtype(dtype)
    return placed(self, as_place(device, place), dtype, memory_format, copy or flags[1:] == [True])


def _names_device(target: object) -> bool:
    if isinstance(target, str):
        return target not in dtypes.BY_NAME
    return isinstance(target, int) or type(target).__name__ == "device"  # ours, or PyTorch's


@overload
def cast_to_type(self: TensorBase, dtype: None = None, non_blocking: bool = False) -> str: ...
@overload
def cast_to_type(self: T, dtype: DTypeLike | LegacyType, non_blocking: bool = False) -> T: ...
def cast_to_type(self: T, dtype: DTypeLike | LegacyType | None = None, non_blocking: bool = False) -> T | str:
    """Cast to a dtype, a class such as `FloatTensor`, or its name. Without one, return that name."""
    if dtype is None:
        return self._dtype._legacy_name.replace(".", ".cuda.") if self.is_cuda else self._dtype._legacy_name
    if isinstance(dtype, str) and dtype not in dtypes.BY_NAME:
        name = dtype.partition(".")[2]
        if (named := _OF_LEGACY_NAME.get(name.removeprefix("cuda."))) is None:
            raise refusal(ValueError, f"expected a name such as 'restride.FloatTensor', got {dtype!r}")
        gpu = self.device if self.is_cuda else as_place("cuda")
        return placed(self, gpu if name.startswith("cuda.") else CPU, named)
    if hasattr(dtype, "_constructs"):
        return placed(self, CPU, dtypes.as_dtype(dtype._constructs))
    return cast(self, dtypes.as_dtype(dtype))


def type_as(self: T, other: TensorBase) -> T:
    """Cast to the dtype of `other`, on its device."""
    return placed(classed_with(self, other), expect_tensor(other)._storage.device, other._dtype)


def cpu(self: T, memory_format: memory_format | None = None) -> T:
    """This tensor if it is on the CPU, else a copy there."""
    if memory_format is None and self._storage.device is CPU:
        return self
    return placed(self, CPU, self._dtype, memory_format)


def cuda(
    self: T, device: DeviceLike | None = None, non_blocking: bool = False, memory_format: memory_format | None = None
) -> T:
    """This tensor if it is on that NVIDIA GPU, by default the first, else a copy there."""
    if (place := as_place("cuda" if device is None else device)) is CPU:
        raise refusal(RuntimeError, f"expected a GPU, got {device!r}")
    return placed(self, place, self._dtype, memory_format)


def to_bool(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to bool."""
    return cast(self, dtypes.bool, memory_format)


def to_uint8(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to uint8."""
    return cast(self, dtypes.uint8, memory_format)


def to_int8(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to int8."""
    return cast(self, dtypes.int8, memory_format)


def to_int16(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to int16."""
    return cast(self, dtypes.int16, memory_format)


def to_int32(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to int32."""
    return cast(self, dtypes.int32, memory_format)


def to_int64(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to int64."""
    return cast(self, dtypes.int64, memory_format)


def to_float16(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to float16."""
    return cast(self, dtypes.float16, memory_format)


def to_bfloat16(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to bfloat16."""
    return cast(self, dtypes.bfloat16, memory_format)


def to_float32(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to float32."""
    return cast(self, dtypes.float32, memory_format)


def to_float64(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to float64."""
    return cast(self, dtypes.float64, memory_format)


def to_complex64(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to complex64."""
    return cast(self, dtypes.complex64, memory_format)


def to_complex128(self: T, *, memory_format: memory_format | None = None) -> T:
    """Cast to complex128."""
    return cast(self, dtypes.complex128, memory_format)


def astype(self: T, dtype: DTypeLike, *, copy: bool = True) -> T:
    """A copy with this dtype. With `copy=False`, a tensor that has the dtype already is returned itself."""
    return cast(self, dtypes.as_dtype(dtype), copy=copy)
