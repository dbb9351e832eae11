"""Copies and casts. Each is one pass of the engine."""

from typing import Any

from ... import dtypes, engine
from ...base import T, TensorBase, assemble, blank, expect_tensor, layout_of
from ...errors import refusal
from ...layout import contiguous_format, dense, dense_like, has_format, memory_format, preserve_format
from ...scope import check_placement, device
from ..rules.result_class import classed_with
from ..rules.scalars import as_number, fill_value, scalar

_OF_LEGACY_NAME = {dtype._legacy_name.partition(".")[2]: dtype for dtype in dtypes.BY_NAME.values()}


def contiguous(self: T, memory_format: memory_format = contiguous_format) -> T:
    """This tensor if it is contiguous in `memory_format`, else a copy that is."""
    layout = self._layout
    if layout.is_contiguous if memory_format is contiguous_format else has_format(layout, memory_format):
        return self
    return engine.materialise(self, dense(layout.shape, memory_format), self._dtype)


def clone(input: T, *, memory_format: memory_format | None = None) -> T:
    """A copy with its own storage. It keeps the order of the strides, unless `memory_format` names another."""
    return engine.materialise(input, dense_like(layout_of(input), memory_format), input._dtype)


def copy_(self: T, other: Any = None, non_blocking: bool = False, *, src: Any = None) -> T:
    """Write `other` into this tensor, broadcast and cast. Where they overlap, it is as if `other` were read first."""
    source = other if src is None else src
    if not isinstance(source, TensorBase):
        source = scalar(type(self), as_number(source), self._dtype)
    engine.copy(self, source)
    return self


def fill_(input: T, value: Any) -> T:
    """Write a number or a 0-d tensor into every element."""
    engine.copy(input, fill_value(value, expect_tensor(input)), is_fill=True)
    return input


def fill(input: T, value: Any) -> T:
    """A new tensor like the input, with a number or a 0-d tensor in every element."""
    return fill_(blank(type(input), dense_like(layout_of(input), None), input._dtype), value)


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
    return engine.materialise(tensor, layout, dtype)


def to(
    self: T,
    *targets: Any,
    dtype: Any = None,
    tensor: TensorBase | None = None,
    device: Any = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: memory_format | None = None,
) -> T:
    """Cast and change the memory format in one pass. It returns this tensor if nothing changes, unless `copy`.

    The forms are `to(dtype)`, `to(other_tensor)` and `to("cpu", dtype)`, then `non_blocking` and `copy`.
    """
    flags = []
    for target in targets if tensor is None else (*targets, tensor):
        if isinstance(target, bool):
            flags.append(target)
        elif _names_device(target):
            check_placement(target)
        elif target is not None:
            if dtype is not None:
                raise refusal(TypeError, f"expected one dtype, got {dtype!r:.60} and {target!r:.60}")
            self, dtype = (
                (classed_with(self, target), target._dtype) if isinstance(target, TensorBase) else (self, target)
            )
    check_placement(device)
    dtype = self._dtype if dtype is None else dtypes.as_dtype(dtype)
    return cast(self, dtype, memory_format, copy or flags[1:] == [True])


def _names_device(target: object) -> bool:
    return isinstance(target, device | int) or (isinstance(target, str) and target not in dtypes.BY_NAME)


def cast_to_type(self: T, dtype: Any = None, non_blocking: bool = False) -> Any:
    """Cast to a dtype, a class such as `FloatTensor`, or its name. Without one, return that name."""
    if dtype is None:
        return self._dtype._legacy_name
    if isinstance(dtype, str) and dtype not in dtypes.BY_NAME:
        if "cuda" in dtype:
            check_placement(dtype)
        if (named := _OF_LEGACY_NAME.get(dtype.partition(".")[2])) is None:
            raise refusal(ValueError, f"expected a name such as 'restride.FloatTensor', got {dtype!r}")
        return cast(self, named)
    return cast(self, dtypes.as_dtype(getattr(dtype, "_constructs", dtype)))


def type_as(self: T, other: TensorBase) -> T:
    """Cast to the dtype of `other`."""
    return cast(classed_with(self, other), expect_tensor(other)._dtype)


def cpu(self: T, memory_format: memory_format | None = None) -> T:
    """This tensor, which is on the CPU already."""
    return cast(self, self._dtype, memory_format)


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


def astype(self: T, dtype: Any, *, copy: bool = True) -> T:
    """A copy with this dtype. With `copy=False`, a tensor that has the dtype already is returned itself."""
    return cast(self, dtypes.as_dtype(dtype), copy=copy)
