"""Where tensors lie: new ones on a device, and values carried from one device to another."""

from collections.abc import Sequence
from time import perf_counter

from .. import dtypes
from ..base import T, TensorBase, address, assemble, blank, broadcast, pointer
from ..layout import Layout, dense, dense_like, is_dense
from ..scope import CPU, device
from ..storage import allocate
from ..support.tracing import report
from .cuda.driver import gpu_at, gpus
from .cuda.launch import brought_to, storage_of
from .cuda.storage import GpuStorage, mixed_devices
from .mapping import copy, duplicate, materialise
from .overlap import check_writable, unexpanded


def blank_on(place: device, cls: type[T], layout: Layout, dtype: dtypes.dtype, zeroed: bool = False) -> T:
    """A new tensor with a dense layout, at a place from `scope.as_place`."""
    if place is CPU:
        return assemble(cls, allocate(layout.numel * dtype.itemsize, zeroed), layout, 0, dtype)
    storage = GpuStorage(gpu_at(place.index or 0), layout.numel * dtype.itemsize)
    if zeroed:
        copy(assemble(TensorBase, storage, dense((storage._nbytes,)), 0, dtypes.uint8), 0)
    return assemble(cls, storage, layout, 0, dtype)


def blank_beside(tensor: T, layout: Layout, dtype: dtypes.dtype, zeroed: bool = False) -> T:
    """A new tensor of the same class on the same device."""
    return blank_on(tensor._storage.device, type(tensor), layout, dtype, zeroed)


def blank_among(tensors: Sequence[TensorBase], cls: type[T], layout: Layout, dtype: dtypes.dtype) -> T:
    """A new tensor on the device of all these."""
    if gpus:
        return blank_on(common_place(tensors), cls, layout, dtype)
    return assemble(cls, allocate(layout.numel * dtype.itemsize), layout, 0, dtype)


def common_place(tensors: Sequence[TensorBase]) -> device:
    """The device on which all of them must lie."""
    place = tensors[0]._storage.device
    for tensor in tensors:
        if tensor._storage.device is not place:
            raise mixed_devices(tensors[0], tensor)
    return place


def is_at(tensor: TensorBase, place: device) -> bool:
    """Whether it lies at a place from `scope.as_place`."""
    return tensor._storage.device is place or tensor._storage.device == place


def moved(tensor: T, place: device, layout: Layout, dtype: dtypes.dtype) -> T:
    """`materialise`, on another device."""
    transfer(result := blank_on(place, type(tensor), layout, dtype), tensor)
    return result


def fetched(tensor: T) -> T:
    """The tensor, or if it lies on a GPU a copy that the CPU can read."""
    return (
        tensor if tensor._storage.device is CPU else moved(tensor, CPU, dense_like(tensor._layout, None), tensor._dtype)
    )


def transfer(target: TensorBase, source: TensorBase, *, is_fill: bool = False) -> None:
    """`copy`, between any devices. What rearranging and casting it takes is done on a GPU."""
    if target._storage.device is source._storage.device:
        copy(target, source, is_fill=is_fill)
        return
    check_writable(target, is_fill=is_fill)
    source = broadcast(source, target._layout.shape)
    if source._dtype is not target._dtype:
        dtypes.check_unpacked(source._dtype)
        dtypes.check_unpacked(target._dtype)
    if target._layout.numel:
        start = perf_counter()
        if target._storage.device is CPU:
            _download(unexpanded(target), unexpanded(source) if is_fill else source)
        else:
            _upload(target, source, is_fill)
        report(target.nbytes, start)


def _lie_alike(target: TensorBase, source: TensorBase) -> bool:
    """Whether both are one run of the same bytes."""
    ours, theirs = target._layout, source._layout
    is_same_order = ours.strides == theirs.strides or (ours.is_contiguous and theirs.is_contiguous)
    return target._dtype is source._dtype and ours.shape == theirs.shape and is_same_order and is_dense(ours)


def _upload(target: TensorBase, source: TensorBase, is_fill: bool) -> None:
    gpu, shown = storage_of(target)._gpu, fetched(unexpanded(source))
    shown = shown if is_dense(shown._layout) else duplicate(shown)
    if _lie_alike(target, shown):
        gpu.upload(pointer(target), address(shown), target.nbytes)
    else:
        copy(target, brought_to(gpu, shown), is_fill=is_fill)


def _download(target: TensorBase, source: TensorBase) -> None:
    landing = target if is_dense(target._layout) else blank(TensorBase, dense_like(target._layout, None), target._dtype)
    if not _lie_alike(landing, source):
        source = materialise(broadcast(source, landing._layout.shape), landing._layout, landing._dtype)
    storage_of(source)._gpu.download(address(landing), pointer(source), landing.nbytes)
    if landing is not target:
        copy(target, landing)
