"""NVIDIA's driver, through ctypes. It is loaded when a GPU is first asked for.

All work goes to the legacy default stream of the primary context, which PyTorch, CuPy and JAX use too.
"""

import contextlib
import ctypes
import os
import struct
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import cache
from typing import Any

from ...scope import device
from ...support.errors import refusal
from ...support.janitor import Janitor

STREAM = 1  # the legacy default stream, to the driver and in DLPack alike

_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_OUT_OF_MEMORY, _NOT_INITIALIZED, _NO_DEVICE = 2, 3, 100
_MULTIPROCESSOR_COUNT, _CAPABILITY_MAJOR, _CAPABILITY_MINOR, _HAS_MEMORY_POOLS = 16, 75, 76, 115
_PINNED, _ON_A_DEVICE, _RELEASE_THRESHOLD = 1, 1, 4
_SLEEPING, _WITHOUT_TIMING, _RELAXED_CAPTURE = 1, 2, 2
_POOL_PROPERTIES = struct.Struct("4i72x")  # the kind of memory, of handles and of location, and the location
_TURING = 7, 5
_KEPT_PAST_A_WAIT = 1 << 30  # a larger pool gives back what is free whenever the host waits for the GPU
_SIGNATURES: dict[str, list[Any]] = {
    "cuInit": [c_uint],
    "cuGetErrorName": [c_int, c_void_p],
    "cuDeviceGetCount": [c_void_p],
    "cuDeviceGetAttribute": [c_void_p, c_int, c_int],
    "cuDevicePrimaryCtxRetain": [c_void_p, c_int],
    "cuCtxPushCurrent_v2": [c_void_p],
    "cuCtxPopCurrent_v2": [c_void_p],
    "cuThreadExchangeStreamCaptureMode": [c_void_p],
    "cuCtxSynchronize": [],
    "cuMemPoolCreate": [c_void_p, c_char_p],
    "cuMemPoolSetAttribute": [c_void_p, c_int, c_void_p],
    "cuMemPoolTrimTo": [c_void_p, c_size_t],
    "cuMemAllocFromPoolAsync": [c_void_p, c_size_t, c_void_p, c_void_p],
    "cuMemFreeAsync": [c_uint64, c_void_p],
    "cuMemcpyHtoD_v2": [c_uint64, c_void_p, c_size_t],
    "cuMemcpyDtoH_v2": [c_void_p, c_uint64, c_size_t],
    "cuModuleLoadData": [c_void_p, c_char_p],
    "cuModuleGetFunction": [c_void_p, c_void_p, c_char_p],
    "cuOccupancyMaxActiveBlocksPerMultiprocessor": [c_void_p, c_void_p, c_int, c_size_t],
    "cuLaunchKernel": [c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p],
    "cuEventCreate": [c_void_p, c_uint],
    "cuEventRecord": [c_void_p, c_void_p],
    "cuEventSynchronize": [c_void_p],
    "cuEventDestroy_v2": [c_void_p],
    "cuStreamWaitEvent": [c_void_p, c_void_p, c_uint],
}
_FORKED = "a forked child cannot use a GPU once its parent has; start it with multiprocessing's 'spawn' method"

gpus: dict[int, "Gpu"] = {}
"""Those in use, by index. While it is empty, no tensor needs asking where it lies."""


class DriverError(RuntimeError):
    status = 0  # the driver's own code, if it gave one


def open_library() -> Any:
    return ctypes.CDLL(_LIBRARY)


class _Caller(ABC):
    @abstractmethod
    def call(self, name: str, *arguments: Any) -> None: ...

    def ask(self, kind: Any, name: str, *arguments: Any) -> Any:
        """The answer of a call that writes it through its first argument."""
        self.call(name, byref(answer := kind()), *arguments)
        return answer.value


class _Driver(_Caller):
    def __init__(self) -> None:
        try:
            self._library, self.process = open_library(), os.getpid()
            for name, arguments in _SIGNATURES.items():
                getattr(self._library, name).argtypes = arguments
        except (OSError, AttributeError) as error:
            raise refusal(DriverError, f"a GPU needs NVIDIA's driver, for CUDA 11.2 or later; {error}") from None
        try:
            self.call("cuInit", 0)
            self.count: int = self.ask(c_int, "cuDeviceGetCount")
        except DriverError as error:
            if error.status != _NO_DEVICE:
                raise
            self.count = 0
        self.obstacles = [*map(self._obstacle, range(self.count))]

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._library, name)(*arguments):
            self._library.cuGetErrorName(status, byref(text := c_char_p()))
            message = f"NVIDIA's driver answered {name} with {(text.value or b'an unknown error').decode()}"
            error = refusal(DriverError, f"{message}: {_FORKED}" if status == _NOT_INITIALIZED else message)
            error.status = status
            raise error

    def attribute(self, attribute: int, index: int) -> int:
        return int(self.ask(c_int, "cuDeviceGetAttribute", attribute, index))

    def _obstacle(self, index: int) -> str | None:
        """Why this GPU cannot be used."""
        major, minor = (self.attribute(part, index) for part in (_CAPABILITY_MAJOR, _CAPABILITY_MINOR))
        if (major, minor) < _TURING:
            return f"its compute capability is {major}.{minor}, and restride needs 7.5 (Turing) or later"
        if not self.attribute(_HAS_MEMORY_POOLS, index):
            return "its driver offers no memory pools, as is so for some virtual GPUs and in TCC mode"
        return None


_driver = cache(_Driver)


class Gpu(_Caller):
    """Get one from `gpu_at`. Its pool is its own, since other libraries rely on the settings of the default one."""

    def __init__(self, index: int) -> None:
        self.device, self._driver = device("cuda", index), _driver()
        self._context = self._driver.ask(c_void_p, "cuDevicePrimaryCtxRetain", index)
        self._multiprocessors = self._driver.attribute(_MULTIPROCESSOR_COUNT, index)
        self._pool = self.ask(c_void_p, "cuMemPoolCreate", _POOL_PROPERTIES.pack(_PINNED, 0, _ON_A_DEVICE, index))
        self.call("cuMemPoolSetAttribute", self._pool, _RELEASE_THRESHOLD, byref(c_uint64(_KEPT_PAST_A_WAIT)))
        self._last_free = self.ask(c_void_p, "cuEventCreate", _WITHOUT_TIMING | _SLEEPING)

    @property
    def is_inherited(self) -> bool:
        """Whether this process is a forked child, in which the GPU and its memory are still the parent's."""
        return os.getpid() != self._driver.process

    def call(self, name: str, *arguments: Any) -> None:
        """In this GPU's context. The thread then has its own again, so a finaliser may call at any moment."""
        if self.is_inherited:
            raise refusal(DriverError, _FORKED)
        self._driver.call("cuCtxPushCurrent_v2", self._context)
        try:
            self._driver.call(name, *arguments)
        finally:
            self._driver.ask(c_void_p, "cuCtxPopCurrent_v2")

    def allocate(self, nbytes: int) -> int:
        """The address of new memory, aligned for any access."""
        for _ in range(2 if nbytes < 2**63 else 0):
            try:
                return int(self.ask(c_uint64, "cuMemAllocFromPoolAsync", max(nbytes, 1), self._pool, STREAM))
            except DriverError as error:
                if error.status != _OUT_OF_MEMORY:
                    raise
            self.trim()
        raise refusal(RuntimeError, f"{self.device} is out of memory, and cannot provide {nbytes} bytes")

    def free(self, address: int) -> None:
        """Once the work so far is done."""
        self.call("cuMemFreeAsync", address, STREAM)
        self.call("cuEventRecord", self._last_free, STREAM)
        _janitor.remind()

    def trim(self) -> None:
        """Give freed memory back to the system. A free counts only once the host has seen it happen."""
        self.call("cuEventSynchronize", self._last_free)
        self.call("cuMemPoolTrimTo", self._pool, 0)

    def upload(self, target: int, source: int, nbytes: int) -> None:
        self.call("cuMemcpyHtoD_v2", target, source, nbytes)

    def download(self, target: int, source: int, nbytes: int) -> None:
        """It waits for the work so far."""
        self.call("cuMemcpyDtoH_v2", target, source, nbytes)

    def synchronize(self) -> None:
        """Wait for the work of every stream."""
        self.call("cuCtxSynchronize")

    def hold_back(self, stream: int) -> None:
        """Make another stream wait for the work so far."""
        event = self.ask(c_void_p, "cuEventCreate", _WITHOUT_TIMING)
        try:
            self.call("cuEventRecord", event, STREAM)
            self.call("cuStreamWaitEvent", stream, event, 0)
        finally:
            self.call("cuEventDestroy_v2", event)

    def load(self, ptx: str, name: str, threads: int) -> tuple[int, int]:
        """A kernel, and how many of its blocks the GPU holds at once."""
        module = self.ask(c_void_p, "cuModuleLoadData", ptx.encode())
        kernel = self.ask(c_void_p, "cuModuleGetFunction", module, name.encode())
        each = self.ask(c_int, "cuOccupancyMaxActiveBlocksPerMultiprocessor", kernel, threads, 0)
        return kernel, max(each, 1) * self._multiprocessors

    def launch(self, kernel: int, blocks: int, threads: int, words: bytes) -> None:
        """It does not wait. The kernel takes 64-bit arguments."""
        first = ctypes.addressof(values := ctypes.create_string_buffer(words))
        pointers: Sequence[int] = range(first, first + len(values) - 1, 8)
        arguments = (c_void_p * len(pointers))(*pointers)
        self.call("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, STREAM, arguments, None)


def _trim_all(_since: float) -> None:
    """A pool does not tell what has been idle for how long, so a busy one maps its memory anew once in a period."""
    for gpu in list(gpus.values()):
        with contextlib.suppress(DriverError):  # a GPU that has failed says so at its next use
            # Or this thread's wait would spoil a graph that another library is capturing.
            gpu.call("cuThreadExchangeStreamCaptureMode", byref(c_int(_RELAXED_CAPTURE)))
            gpu.trim()


_janitor = Janitor(_trim_all)


def gpu_count() -> int:
    """How many GPUs can be used, counting from the first until one cannot. 0 if there is no driver that works."""
    try:
        obstacles = _driver().obstacles
    except DriverError:
        return 0
    return next((index for index, obstacle in enumerate(obstacles) if obstacle), len(obstacles))


def gpu_at(index: int) -> Gpu:
    if index not in gpus:
        if not 0 <= index < (count := _driver().count):
            raise refusal(RuntimeError, f"there is no cuda:{index}, as NVIDIA's driver finds {count} GPUs")
        if obstacle := _driver().obstacles[index]:
            raise refusal(RuntimeError, f"cuda:{index} cannot be used, as {obstacle}")
        gpus.setdefault(index, Gpu(index))
    return gpus[index]
