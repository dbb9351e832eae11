"""A strict stand-in for NVIDIA's driver, with two GPUs. It is called through C function pointers, as the driver is.

Launches and frees are only queued, and run when something waits for them. A fault in a kernel fails every later call.
"""

import ctypes
import mmap
import os
import struct
import threading
import traceback
from collections import deque
from ctypes import c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import cache

import numpy as np
from cuda_on_host import FIRST_ADDRESS, OFFSET_BITS, HostKernel, allocations

from restride.engine.cuda import driver, launch
from restride.kernels import cuda as kernels

GPUS, MULTIPROCESSORS, CAPACITY, LEGACY_STREAM = 2, 3, 16 << 30, 1
STATUSES = {
    "CUDA_ERROR_INVALID_VALUE": 1,
    "CUDA_ERROR_OUT_OF_MEMORY": 2,
    "CUDA_ERROR_NOT_INITIALIZED": 3,
    "CUDA_ERROR_NO_DEVICE": 100,
    "CUDA_ERROR_INVALID_DEVICE": 101,
    "CUDA_ERROR_INVALID_CONTEXT": 201,
    "CUDA_ERROR_INVALID_HANDLE": 400,
    "CUDA_ERROR_ILLEGAL_ADDRESS": 700,
    "CUDA_ERROR_MISALIGNED_ADDRESS": 716,
    "CUDA_ERROR_UNKNOWN": 999,
}
_NAMES = {status: ctypes.create_string_buffer(name.encode()) for name, status in STATUSES.items()}
_MAP_NORESERVE = 0x4000
_kernels_by_ptx, _ptx = {}, kernels.ptx


class _Undeclared(ctypes._CFuncPtr):
    """As from a `CDLL`, a function whose caller must declare the types of its arguments."""

    _flags_, _restype_ = ctypes._FUNCFLAG_CDECL, c_int


class Refused(Exception):
    pass


def require(condition, error="INVALID_VALUE"):
    if not condition:
        raise Refused(f"CUDA_ERROR_{error}")


def exported(*argument_types, needs_context=True):
    def mark(method):
        method.exported = argument_types, needs_context
        return method

    return mark


def answer(pointer, value, kind=c_uint64):
    kind.from_address(pointer).value = value


class _Thread(threading.local):
    def __init__(self):
        self.contexts = []

    @property
    def gpu(self):
        return self.contexts[-1]


class StandIn:
    def __init__(self, gpus=GPUS):
        self.gpus, self.fault, self.refusals = gpus, None, []
        self.pooled_bytes = 0  # freed, and not yet given back to the system
        self.attributes = [{16: MULTIPROCESSORS, 75: 7, 76: 5, 115: 1} for _ in range(gpus)]
        self.memory, self.queue, self.events, self.waits = {}, deque(), {}, {}
        self._queued, self._handles, self._process, self._thread = 0, {}, None, _Thread()
        self._lock, self._is_running = threading.RLock(), False
        self.library = type("Library", (), {})()
        self._callbacks = [self._export(name) for name in dir(self) if name.startswith("cu")]

    def _export(self, name):
        argument_types, needs_context = (method := getattr(self, name)).exported

        def call(*arguments):
            try:
                with self._lock:
                    require(name in ("cuInit", "cuGetErrorName") or self._process == os.getpid(), "NOT_INITIALIZED")
                    require(not needs_context or self.contexts, "INVALID_CONTEXT")
                    if self.fault and needs_context:
                        raise Refused(self.fault)
                    method(*arguments)
            except Refused as refused:
                self.refusals.append(str(refused))
                return STATUSES[str(refused)]
            except BaseException:
                self.refusals.append(traceback.format_exc())
                return STATUSES["CUDA_ERROR_UNKNOWN"]
            return 0

        callback = ctypes.CFUNCTYPE(c_int, *argument_types)(call)
        setattr(self.library, name, _Undeclared(ctypes.cast(callback, c_void_p).value))
        return callback

    # What another library on the GPU would do.

    @property
    def contexts(self):
        """The GPUs of this thread's stack of contexts."""
        return self._thread.contexts

    def allocate(self, nbytes, gpu=0):
        require(nbytes + sum(map(len, self.memory.values())) <= CAPACITY, "OUT_OF_MEMORY")
        memory = np.frombuffer(mmap.mmap(-1, nbytes, mmap.MAP_PRIVATE | _MAP_NORESERVE), np.uint8)
        memory[: 1 << 24] = 0xCD
        number = allocations[0, 2] = allocations[0, 2] + 1
        allocations[number] = memory.ctypes.data, nbytes, gpu
        self.memory[address := FIRST_ADDRESS + (int(number) << OFFSET_BITS)] = memory
        return address

    def release(self, address):
        del self.memory[address]
        allocations[address - FIRST_ADDRESS >> OFFSET_BITS] = 0

    def bytes_at(self, address, nbytes):
        start = address >> OFFSET_BITS << OFFSET_BITS
        require(start in self.memory and address - start + nbytes <= len(self.memory[start]))
        return self.memory[start][address - start :][:nbytes]

    def reach(self, stream):
        """Run only the work that comes before what is put on `stream` now."""
        self._run(self._queued if stream == LEGACY_STREAM else self.waits.get(stream, 0))

    def _free(self, address):
        self.pooled_bytes += len(self.memory[address])
        self.release(address)

    def _enqueue(self, work):
        self._queued += 1
        self.queue.append((self._queued, work))

    def _run(self, until):
        if self._is_running:  # a finaliser, which the collector has called from within a kernel's turn
            return
        self._is_running = True
        try:
            while self.queue and self.queue[0][0] <= until:
                self.fault = self.queue.popleft()[1]() or self.fault
        finally:
            self._is_running = False

    def _wait(self):
        self._run(self._queued)
        if self.fault:
            raise Refused(self.fault)

    def _handle(self, pointer, thing):
        self._handles[handle := (1 << 40) + len(self._handles)] = thing
        answer(pointer, handle)
        return handle

    def _behind(self, handle, kind):
        require(self._handles.get(handle, [None])[0] == kind, "INVALID_HANDLE")
        return self._handles[handle][1:]

    # The driver's interface.

    @exported(c_uint, needs_context=False)
    def cuInit(self, flags):
        require(not flags)
        require(self.gpus, "NO_DEVICE")
        require(self._process in (None, os.getpid()), "NOT_INITIALIZED")
        self._process = os.getpid()

    @exported(c_int, c_void_p, needs_context=False)
    def cuGetErrorName(self, status, name):
        answer(name, ctypes.addressof(_NAMES[status]))

    @exported(c_void_p, needs_context=False)
    def cuDeviceGetCount(self, count):
        answer(count, self.gpus, c_int)

    @exported(c_void_p, c_int, c_int, needs_context=False)
    def cuDeviceGetAttribute(self, value, attribute, gpu):
        require(0 <= gpu < self.gpus and attribute in self.attributes[gpu])
        answer(value, self.attributes[gpu][attribute], c_int)

    @exported(c_void_p, c_int, needs_context=False)
    def cuDevicePrimaryCtxRetain(self, context, gpu):
        require(0 <= gpu < self.gpus, "INVALID_DEVICE")
        self._handle(context, ("context", gpu))

    @exported(c_void_p, needs_context=False)
    def cuCtxPushCurrent_v2(self, context):
        self.contexts.extend(self._behind(context, "context"))

    @exported(c_void_p, needs_context=False)
    def cuCtxPopCurrent_v2(self, _context):
        require(self.contexts, "INVALID_CONTEXT")
        self.contexts.pop()

    @exported(c_void_p, needs_context=False)
    def cuThreadExchangeStreamCaptureMode(self, mode):
        require(c_int.from_address(mode).value in range(3))

    @exported()
    def cuCtxSynchronize(self):
        self._wait()

    @exported(c_void_p, c_void_p)
    def cuMemPoolCreate(self, pool, properties):
        *kinds, gpu, reserved = struct.unpack("4i72s", ctypes.string_at(properties, 88))
        require(kinds == [1, 0, 1] and not any(reserved) and self.attributes[gpu][115])
        self._handle(pool, ("pool", gpu))

    @exported(c_void_p, c_int, c_void_p)
    def cuMemPoolSetAttribute(self, pool, attribute, value):
        require(self._behind(pool, "pool") and attribute == 4 and value)

    @exported(c_void_p, c_size_t)
    def cuMemPoolTrimTo(self, pool, _nbytes):
        self._behind(pool, "pool")
        self.pooled_bytes = 0

    @exported(c_void_p, c_size_t, c_void_p, c_void_p)
    def cuMemAllocFromPoolAsync(self, address, nbytes, pool, stream):
        require(stream == LEGACY_STREAM and self._behind(pool, "pool") == (self._thread.gpu,))
        answer(address, self.allocate(nbytes, self._thread.gpu) if nbytes else 0)

    @exported(c_uint64, c_void_p)
    def cuMemFreeAsync(self, address, stream):
        require(stream == LEGACY_STREAM and address in self.memory)
        self._enqueue(lambda: self._free(address))

    @exported(c_uint64, c_void_p, c_size_t)
    def cuMemcpyHtoD_v2(self, target, source, nbytes):
        self._wait()
        ctypes.memmove(self.bytes_at(target, nbytes).ctypes.data, source, nbytes)

    @exported(c_void_p, c_uint64, c_size_t)
    def cuMemcpyDtoH_v2(self, target, source, nbytes):
        self._wait()
        ctypes.memmove(target, self.bytes_at(source, nbytes).ctypes.data, nbytes)

    @exported(c_void_p, c_char_p)
    def cuModuleLoadData(self, module, ptx):
        require(ptx.decode() in _kernels_by_ptx)
        self._handle(module, ("module", self._thread.gpu, _kernels_by_ptx[ptx.decode()]))

    @exported(c_void_p, c_void_p, c_char_p)
    def cuModuleGetFunction(self, function, module, name):
        require(name.decode() == kernels.NAME)
        self._handle(function, ("function", *self._behind(module, "module")))

    @exported(c_void_p, c_void_p, c_int, c_size_t)
    def cuOccupancyMaxActiveBlocksPerMultiprocessor(self, blocks, function, threads, shared_bytes):
        require(self._behind(function, "function") and threads == kernels.THREADS and not shared_bytes)
        answer(blocks, 1, c_int)

    @exported(c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p)
    def cuLaunchKernel(self, function, blocks, *rest):
        *geometry, stream, pointers, extra = rest
        gpu, kernel = self._behind(function, "function")
        require(gpu == self._thread.gpu, "INVALID_HANDLE")
        require(blocks and geometry == [1, 1, kernels.THREADS, 1, 1, 0] and stream == LEGACY_STREAM and not extra)
        places = (c_void_p * kernel.argument_count).from_address(pointers)
        arguments = [ctypes.c_int64.from_address(place).value for place in places]
        self._enqueue(lambda: kernel.run(gpu, blocks, arguments))

    @exported(c_void_p, c_uint)
    def cuEventCreate(self, event, _flags):
        self.events[self._handle(event, ("event",))] = 0

    @exported(c_void_p, c_void_p)
    def cuEventRecord(self, event, stream):
        require(event in self.events and stream == LEGACY_STREAM)
        self.events[event] = self._queued

    @exported(c_void_p, c_void_p, c_uint)
    def cuStreamWaitEvent(self, stream, event, flags):
        require(event in self.events and not flags)
        self.waits[stream] = self.events[event]

    @exported(c_void_p)
    def cuEventSynchronize(self, event):
        require(event in self.events)
        self._run(self.events[event])

    @exported(c_void_p)
    def cuEventDestroy_v2(self, event):
        require(self.events.pop(event, None) is not None)


@cache
def _ptx_with_its_ir(variant):
    """A driver is given only PTX, so note which IR each came from."""
    if (text := _ptx(variant)) not in _kernels_by_ptx:
        _kernels_by_ptx[text] = HostKernel(kernels.module_of(variant))
    return text


def forget_driver():
    launch._setup.cache_clear()
    launch._loaded.cache_clear()
    driver._driver.cache_clear()
    driver.gpus.clear()


def install(patch, gpus=GPUS):
    stand_in = StandIn(gpus)
    stand_in.library.stand_in = stand_in  # tensors that outlive a test still call it
    forget_driver()
    patch.setattr(driver, "open_library", lambda: stand_in.library)
    patch.setattr(driver._janitor, "_chore", lambda since: None)  # queued work must not run behind a test's back
    patch.setattr(kernels, "ptx", _ptx_with_its_ir)
    return stand_in
