"""A storage on a GPU. It has no address for host code, so whatever was not written for a GPU is refused."""

import contextlib
import weakref
from collections.abc import Iterable
from typing import Any

from ...base import TensorBase
from ...storage import UntypedStorage, allocate, over_address
from ...support.errors import refusal
from .driver import STREAM, DriverError, Gpu, gpus


class _Tenure:
    """What must happen when a storage has gone."""

    def __init__(self, gpu: Gpu, pointer: int, lender: object) -> None:
        self._gpu, self._pointer, self._lender, self.is_shared = gpu, pointer, lender, lender is not None

    def end(self) -> None:
        if self._gpu.is_inherited:
            _never_released.append(self._lender)
            return
        with contextlib.suppress(DriverError):  # a GPU that has failed says so at its next use
            if self.is_shared:  # work on it may be under way, on a stream that its next user does not wait for
                self._gpu.synchronize()
            if self._lender is None:
                self._gpu.free(self._pointer)


_never_released: list[object] = []


class GpuStorage(UntypedStorage):
    """New memory, or else that of a storage `in_disguise`."""

    __slots__ = ("_gpu", "_pointer", "_tenure", "device")

    _pointer: int

    def __init__(self, gpu: Gpu, nbytes: int, lender: UntypedStorage | None = None) -> None:
        self._gpu, self.device, self._nbytes = gpu, gpu.device, nbytes
        self._pointer = gpu.allocate(nbytes) if lender is None else lender._address
        self._writable = lender is None or lender._writable
        self._tenure = _Tenure(gpu, self._pointer, lender)
        weakref.finalize(self, self._tenure.end).atexit = False

    def __getattr__(self, name: str) -> Any:
        if name in ("_address", "_buffer", "_start"):
            raise needs_the_cpu(self)
        raise AttributeError(f"'UntypedStorage' object has no attribute {name!r}")

    def data_ptr(self) -> int:
        """The address of the first byte, on the GPU."""
        return self._pointer

    def cpu(self) -> UntypedStorage:
        """A copy on the CPU."""
        copy = allocate(self._nbytes)
        if self._nbytes:
            self._gpu.download(copy._address, self._pointer, self._nbytes)
        return copy

    def __getitem__(self, index: int) -> int:
        self._gpu.download((byte := allocate(1))._address, self._pointer + range(self._nbytes)[index], 1)
        return byte[0]

    def in_disguise(self, stream: int | None) -> UntypedStorage:
        """The same addresses as if they were the host's, for NumPy to describe in a capsule and never to read.

        The `stream` of the library that gets the capsule waits for the work so far.
        """
        self._tenure.is_shared = True
        if stream is not None and stream not in (-1, STREAM):
            self._gpu.hold_back(stream)
        return over_address(self, self._pointer, max(self._nbytes, 1), self._writable)

    def _expose(self) -> None:
        """Nothing deferred reads a GPU."""

    def __repr__(self) -> str:
        return f"<restride.UntypedStorage of {self._nbytes} bytes at {self._pointer:#x} on {self.device}>"


def needs_the_cpu(storage: UntypedStorage) -> RuntimeError:
    rule = "a GPU does only views, copies and casts"
    return refusal(RuntimeError, f"{rule}, and this tensor is on {storage.device}; call .cpu() first")


def refuse_gpus(values: Iterable[object]) -> None:
    """For a pass that has nothing to read, and so would not ask for an address."""
    if gpus and (tensor := first_on_a_gpu(values)) is not None:
        raise needs_the_cpu(tensor._storage)


def mixed_devices(first: TensorBase, second: TensorBase) -> RuntimeError:
    devices = f"{first._storage.device} and {second._storage.device}"
    return refusal(RuntimeError, f"expected tensors on one device, got {devices}; call .cpu() or .to(device) first")


def first_on_a_gpu(values: Iterable[object]) -> TensorBase | None:
    return next((each for each in values if isinstance(each, TensorBase) and type(each._storage) is GpuStorage), None)
