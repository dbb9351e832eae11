"""Tensors to and from other libraries through DLPack, over the same memory where that is safe."""

from typing import TYPE_CHECKING, Any

from .. import dtypes, engine
from ..base import T, TensorBase, assemble, pointer
from ..engine import duplicate
from ..engine.cuda.driver import STREAM, gpu_at
from ..engine.cuda.storage import GpuStorage
from ..layout import dense_like, strided
from ..scope import CPU, device, refuse_device
from ..support.errors import refusal
from . import capsules
from .numpy_views import as_array, as_bits, from_array

if TYPE_CHECKING:
    from typing_extensions import CapsuleType

_HOST_MEMORY = {1, 3, 11}  # DLPack's device types for plain memory, and for memory pinned by CUDA or ROCm
_DEVICE_NAMES = {4: "opencl", 7: "vulkan", 8: "metal", 10: "rocm", 13: "cuda managed", 14: "oneapi"}


def dlpack_device(self: TensorBase) -> tuple[int, int]:
    """DLPack's name for the tensor's device."""
    return (capsules.CUDA, self.device.index or 0) if self.is_cuda else capsules.CPU


def export_dlpack(
    self: TensorBase,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> "CapsuleType":
    """A DLPack capsule over this tensor's memory, for another library's `from_dlpack`.

    A reversed, read-only or unaligned tensor is exported as a copy, or raises `BufferError` under `copy=False`.
    For a tensor on a GPU, the consumer's `stream` is made to wait for the work so far.
    """
    _check_stream(self, stream)
    place = dlpack_device(self) if dl_device is None else (dl_device[0], dl_device[1])
    if place not in (dlpack_device(self), capsules.CPU):
        raise refusal(BufferError, f"restride exports only to the CPU or the tensor's own device; got {dl_device=}")
    is_fetched = place != dlpack_device(self)
    if (hazard := f"on {self.device}" if is_fetched else _hazard_of_sharing(self)) and copy is False:
        raise refusal(BufferError, f"a tensor that is {hazard} is exported only as a copy, but copy=False")
    is_copy = bool(copy or hazard)
    tensor = engine.fetched(self) if is_fetched else duplicate(self) if is_copy else self
    storage, layout = tensor._storage, tensor._layout
    storage = storage.in_disguise(stream) if isinstance(storage, GpuStorage) else storage
    # A negative stride that is left is never followed, but PyTorch would still abort on it.
    lent = assemble(TensorBase, storage, strided(layout.shape, map(abs, layout.strides)), tensor._offset, tensor._dtype)
    lent._storage._lend()
    array = as_bits(lent) if lent._dtype in dtypes.BITS_OF else as_array(lent)
    return capsules.pack(array, lent._dtype, max_version, is_copy, place)


def _check_stream(tensor: TensorBase, stream: object) -> None:
    if stream in (None, -1):
        return
    if not tensor.is_cuda:
        raise refusal(BufferError, f"the CPU has no streams, so stream must be None or -1; got {stream!r}")
    if type(stream) is not int or not 0 < stream < 2**64:
        raise refusal(BufferError, f"stream must be None, -1 or a CUDA stream's handle, which is not 0; got {stream!r}")


def _hazard_of_sharing(tensor: TensorBase) -> str | None:
    """PyTorch aborts on negative strides and writes to read-only memory, and compiled code assumes aligned items."""
    if tensor._layout.span[0] < 0:
        return f"reversed ({tensor._layout})"
    if not tensor._storage._writable:
        return "read-only"
    if pointer(tensor) % dtypes.REAL_OF.get(tensor._dtype, tensor._dtype).itemsize:
        return f"not aligned for {tensor._dtype}"
    return None


def import_dlpack(cls: type[T], obj: Any, copy: bool | None = None, place: device | None = None) -> T:
    """A tensor over the memory of a DLPack capsule, or of any object with `__dlpack__`, or a copy at `place`."""
    capsule = obj if capsules.is_capsule(obj) else _request_capsule(obj, copy, place is CPU)
    device_type, index = capsules.device_of(capsule)
    _check_device(device_type, index)
    gpu = gpu_at(index) if device_type == capsules.CUDA else None
    is_flagged = capsules.is_copy(capsule)
    tensor = from_array(cls, *capsules.unpack(capsule))
    if gpu is not None:
        if capsule is obj:  # its producer was not told of our stream
            gpu.synchronize()
        lender = tensor._storage if tensor._layout.numel else None
        tensor._storage = GpuStorage(gpu, tensor._storage._nbytes, lender)
    if place is not None and not engine.is_at(tensor, place):
        if copy is False:
            raise refusal(BufferError, f"a tensor on {tensor.device} reaches {place} only as a copy, but copy=False")
        return engine.moved(tensor, place, dense_like(tensor._layout, None), tensor._dtype)
    if not copy:
        return tensor
    is_copy = is_flagged or (hasattr(obj, "data_ptr") and obj.data_ptr() != pointer(tensor))  # PyTorch sets no flag
    return tensor if is_copy and tensor._storage._writable and tensor._layout.numel else duplicate(tensor)


def _request_capsule(producer: Any, copy: bool | None, to_cpu: bool) -> Any:
    if not hasattr(producer, "__dlpack__"):
        raise refusal(RuntimeError, f"expected a DLPack capsule or an object with __dlpack__, got {type(producer)}")
    if getattr(producer, "is_meta", False):  # PyTorch's device without memory, which DLPack cannot name
        refuse_device("meta")
    ordering = {}
    if hasattr(producer, "__dlpack_device__") and not to_cpu:
        device_type, index = producer.__dlpack_device__()
        _check_device(device_type, index)
        if device_type == capsules.CUDA:
            gpu_at(index)  # refuse a missing GPU before the producer does anything
            ordering = {"stream": STREAM}
            copy = False if copy is False else None  # PyTorch would queue its copy after the point that we wait for
    producer = _resolved(producer, copy)
    request = ordering | {"max_version": capsules.VERSION, "copy": None if copy is None else bool(copy)}
    try:
        return producer.__dlpack__(**request, **({"dl_device": capsules.CPU} if to_cpu else {}))
    except TypeError:  # a producer from before DLPack 1.0
        return producer.__dlpack__(**ordering)


def _resolved(producer: Any, copy: bool | None) -> Any:
    """PyTorch negates and conjugates lazily, by flags that DLPack cannot carry. It drops the first in silence."""
    if not hasattr(producer, "resolve_neg") or not (producer.is_neg() or producer.is_conj()):
        return producer
    if copy is False:
        raise refusal(BufferError, "a lazily negated or conjugated tensor can only be copied, but copy=False")
    return producer.resolve_conj().resolve_neg()


def _check_device(device_type: int, index: int) -> None:
    if device_type not in _HOST_MEMORY and device_type != capsules.CUDA:
        refuse_device(f"{_DEVICE_NAMES.get(device_type, f'DLPack device type {device_type:d}')}:{index}")
