"""Tensors to and from other libraries through DLPack, over the same memory where that is safe."""

from typing import Any

from .. import dtypes
from ..base import T, TensorBase, address, derive
from ..engine import duplicate
from ..errors import refusal
from ..layout import strided
from ..numpy_views import as_array, as_bits, from_array
from ..scope import refuse_device
from . import capsules

_HOST_MEMORY = {1, 3, 11}  # DLPack's device types for plain memory, and for memory pinned by CUDA or ROCm
_DEVICE_NAMES = {2: "cuda", 4: "opencl", 7: "vulkan", 8: "metal", 10: "rocm", 13: "cuda managed", 14: "oneapi"}


def dlpack_device(self: TensorBase) -> tuple[int, int]:
    """DLPack's name for the CPU."""
    return capsules.CPU


def export_dlpack(
    self: TensorBase,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A DLPack capsule over this tensor's memory, for another library's `from_dlpack`.

    A reversed, read-only or unaligned tensor is exported as a copy, or raises `BufferError` under `copy=False`.
    """
    if stream not in (None, -1):
        raise refusal(BufferError, f"the CPU has no streams, so stream must be None or -1; got {stream!r}")
    if dl_device is not None and tuple(dl_device) != capsules.CPU:
        raise refusal(BufferError, f"restride exports only to the CPU, {capsules.CPU}; got dl_device={dl_device}")
    if (hazard := _hazard_of_sharing(self)) and copy is False:
        raise refusal(BufferError, f"a tensor that is {hazard} is exported only as a copy, but copy=False")
    is_copy = bool(copy or hazard)
    tensor = duplicate(self) if is_copy else self
    # A negative stride that is left is never followed, but PyTorch would still abort on it.
    layout = tensor._layout
    tensor = derive(tensor, strided(layout.shape, map(abs, layout.strides)))
    array = as_bits(tensor) if tensor._dtype in dtypes.BITS_OF else as_array(tensor)
    return capsules.pack(array, tensor._dtype, max_version, is_copy)


def _hazard_of_sharing(tensor: TensorBase) -> str | None:
    """PyTorch aborts on negative strides and writes to read-only memory, and compiled code assumes aligned items."""
    if tensor._layout.span[0] < 0:
        return f"reversed ({tensor._layout})"
    if not tensor._storage._writable:
        return "read-only"
    if address(tensor) % dtypes.REAL_OF.get(tensor._dtype, tensor._dtype).itemsize:
        return f"not aligned for {tensor._dtype}"
    return None


def import_dlpack(cls: type[T], obj: Any, copy: bool | None = None, *, to_cpu: bool = False) -> T:
    """A tensor over the memory of a DLPack capsule, or of any object with `__dlpack__`."""
    capsule = obj if capsules.is_capsule(obj) else _request_capsule(obj, copy, to_cpu)
    _check_device(*capsules.device_of(capsule))
    is_flagged = capsules.is_copy(capsule)
    tensor = from_array(cls, *capsules.unpack(capsule))
    if not copy:
        return tensor
    is_copy = is_flagged or (hasattr(obj, "data_ptr") and obj.data_ptr() != address(tensor))  # PyTorch sets no flag
    return tensor if is_copy and tensor._storage._writable and tensor._layout.numel else duplicate(tensor)


def _request_capsule(producer: Any, copy: bool | None, to_cpu: bool) -> Any:
    if not hasattr(producer, "__dlpack__"):
        raise refusal(RuntimeError, f"expected a DLPack capsule or an object with __dlpack__, got {type(producer)}")
    if getattr(producer, "is_meta", False):  # PyTorch's device without memory, which DLPack cannot name
        refuse_device("meta")
    if hasattr(producer, "__dlpack_device__") and not to_cpu:
        _check_device(*producer.__dlpack_device__())
    producer = _resolved(producer, copy)
    placement = {"dl_device": capsules.CPU} if to_cpu else {}
    try:
        return producer.__dlpack__(max_version=capsules.VERSION, copy=None if copy is None else bool(copy), **placement)
    except TypeError:  # a producer from before DLPack 1.0
        return producer.__dlpack__()


def _resolved(producer: Any, copy: bool | None) -> Any:
    """PyTorch negates and conjugates lazily, by flags that DLPack cannot carry. It drops the first in silence."""
    if not hasattr(producer, "resolve_neg") or not (producer.is_neg() or producer.is_conj()):
        return producer
    if copy is False:
        raise refusal(BufferError, "a lazily negated or conjugated tensor can only be copied, but copy=False")
    return producer.resolve_conj().resolve_neg()


def _check_device(device_type: int, index: int) -> None:
    if device_type not in _HOST_MEMORY:
        refuse_device(f"{_DEVICE_NAMES.get(device_type, f'DLPack device type {device_type:d}')}:{index}")
