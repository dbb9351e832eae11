"""NVIDIA's driver, through ctypes. It is loaded when a GPU is first asked for.

All work goes to the legacy default stream of the primary context, which PyTorch, CuPy and JAX use too.
"""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import cache
from typing import Any

from ...errors import refusal
from ...scope import device

STREAM = 1  # the legacy default stream, to the driver and in DLPack alike

_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_OUT_OF_MEMORY, _NOT_INITIALIZED, _NO_DEVICE = 2, 3, 100
_MULTIPROCESSOR_COUNT, _RELEASE_THRESHOLD, _WITHOUT_TIMING = 16, 4, 2
_SIGNATURES: dict[str, list[Any]] = {
    "cuInit": [c_uint],
    "cuGetErrorName": [c_int, c_void_p],
    "cuDeviceGetCount": [c_void_p],
    "cuDeviceGetAttribute": [c_void_p, c_int, c_int],
    "cuDevicePrimaryCtxRetain": [c_void_p, c_int],
    "cuCtxSetCurrent": [c_void_p],
    "cuCtxSynchronize": [],
    "cuDeviceGetDefaultMemPool": [c_void_p, c_int],
    "cuMemPoolSetAttribute": [c_void_p, c_int, c_void_p],
    "cuMemPoolTrimTo": [c_void_p, c_size_t],
    "cuMemAllocAsync": [c_void_p, c_size_t, c_void_p],
    "cuMemFreeAsync": [c_uint64, c_void_p],
    "cuMemcpyHtoD_v2": [c_uint64, c_void_p, c_size_t],
    "cuMemcpyDtoH_v2": [c_void_p, c_uint64, c_size_t],
    "cuModuleLoadData": [c_void_p, c_char_p],
    "cuModuleGetFunction": [c_void_p, c_void_p, c_char_p],
    "cuOccupancyMaxActiveBlocksPerMultiprocessor": [c_void_p, c_void_p, c_int, c_size_t],
    "cuLaunchKernel": [c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p],
    "cuEventCreate": [c_void_p, c_uint],
    "cuEventRecord": [c_void_p, c_void_p],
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


class _Driver:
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

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._library, name)(*arguments):
            self._library.cuGetErrorName(status, byref(text := c_char_p()))
            message = f"NVIDIA's driver answered {name} with {(text.value or b'an unknown error').decode()}"
            error = refusal(DriverError, f"{message}: {_FORKED}" if status == _NOT_INITIALIZED else message)
            error.status = status
            raise error

    def ask(self, kind: Any, name: str, *arguments: Any) -> Any:
        self.call(name, byref(answer := kind()), *arguments)
        return answer.value


_driver, _thread = cache(_Driver), threading.local()


class Gpu:
    """Get one from `gpu_at`."""

    def __init__(self, index: int) -> None:
        self.device, self._driver = device("cuda", index), _driver()
        self._context = self._driver.ask(c_void_p, "cuDevicePrimaryCtxRetain", index)
        driver = self._current()
        self._multiprocessors: int = driver.ask(c_int, "cuDeviceGetAttribute", _MULTIPROCESSOR_COUNT, index)
        self._pool = driver.ask(c_void_p, "cuDeviceGetDefaultMemPool", index)
        driver.call("cuMemPoolSetAttribute", self._pool, _RELEASE_THRESHOLD, byref(c_uint64(2**63)))  # keep it all

    @property
    def is_inherited(self) -> bool:
        """Whether this process is a forked child, in which the GPU and its memory are still the parent's."""
        return os.getpid() != self._driver.process

    def _current(self) -> _Driver:
        """Each thread has its own current context, and another library may have changed it."""
        if self.is_inherited:
            raise refusal(DriverError, _FORKED)
        _thread.gpu = self
        self._driver.call("cuCtxSetCurrent", self._context)
        return self._driver

    def allocate(self, nbytes: int) -> int:
        """The address of new memory, aligned for any access."""
        for _ in range(2 if nbytes < 2**63 else 0):
            try:
                return int(self._current().ask(c_uint64, "cuMemAllocAsync", max(nbytes, 1), STREAM))
            except DriverError as error:
                if error.status != _OUT_OF_MEMORY:
                    raise
            self.trim()
        raise refusal(RuntimeError, f"{self.device} is out of memory, and cannot provide {nbytes} bytes")

    def free(self, address: int) -> None:
        """Once the work so far is done."""
        self._current().call("cuMemFreeAsync", address, STREAM)

    def trim(self) -> None:
        """Give freed memory back to the system."""
        self.synchronize()
        self._driver.call("cuMemPoolTrimTo", self._pool, 0)

    def upload(self, target: int, source: int, nbytes: int) -> None:
        self._current().call("cuMemcpyHtoD_v2", target, source, nbytes)

    def download(self, target: int, source: int, nbytes: int) -> None:
        """It waits for the work so far."""
        self._current().call("cuMemcpyDtoH_v2", target, source, nbytes)

    def synchronize(self) -> None:
        """Wait for the work of every stream."""
        self._current().call("cuCtxSynchronize")

    def hold_back(self, stream: int) -> None:
        """Make another stream wait for the work so far."""
        driver = self._current()
        event = driver.ask(c_void_p, "cuEventCreate", _WITHOUT_TIMING)
        try:
            driver.call("cuEventRecord", event, STREAM)
            driver.call("cuStreamWaitEvent", stream, event, 0)
        finally:
            driver.call("cuEventDestroy_v2", event)

    def load(self, ptx: str, name: str, threads: int) -> tuple[int, int]:
        """A kernel, and how many of its blocks the GPU holds at once."""
        driver = self._current()
        module = driver.ask(c_void_p, "cuModuleLoadData", ptx.encode())
        kernel = driver.ask(c_void_p, "cuModuleGetFunction", module, name.encode())
        each = driver.ask(c_int, "cuOccupancyMaxActiveBlocksPerMultiprocessor", kernel, threads, 0)
        return kernel, max(each, 1) * self._multiprocessors

    def launch(self, kernel: int, blocks: int, threads: int, words: bytes) -> None:
        """It does not wait. The kernel takes 64-bit arguments."""
        first = ctypes.addressof(values := ctypes.create_string_buffer(words))
        pointers: Sequence[int] = range(first, first + len(values) - 1, 8)
        arguments = (c_void_p * len(pointers))(*pointers)
        self._current().call("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, STREAM, arguments, None)


@contextlib.contextmanager
def interrupting() -> Iterator[None]:
    """For a finaliser, which may run between another call's choice of a context and its use."""
    interrupted = getattr(_thread, "gpu", None)
    try:
        yield
    finally:
        if interrupted is not None:
            interrupted._current()


def gpu_count() -> int:
    """0 if there is no driver that works."""
    try:
        return _driver().count
    except DriverError:
        return 0


def gpu_at(index: int) -> Gpu:
    if index not in gpus:
        if not 0 <= index < (count := _driver().count):
            raise refusal(RuntimeError, f"there is no cuda:{index}, as NVIDIA's driver finds {count} GPUs")
        gpus.setdefault(index, Gpu(index))
    return gpus[index]
