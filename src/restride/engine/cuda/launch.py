"""A copy, run on a GPU."""

import struct
from collections.abc import Sequence
from functools import cache, lru_cache
from time import perf_counter
from typing import cast

from ...base import TensorBase, address, assemble, pointer
from ...kernels import cuda as kernels
from ...kernels.addresses import table_of
from ...kernels.cuda import THREADS, WIDEST_WORD, Variant
from ...kernels.program import SOURCE
from ...scope import CPU
from ...storage import UntypedStorage, over_buffer
from ...support.errors import refusal
from ...support.tracing import current_listeners, report
from ..launching import Word
from ..planning.tasks import Pass
from .driver import Gpu
from .storage import GpuStorage, first_on_a_gpu, mixed_devices, needs_the_cpu
from .tables import tables_for

_KEPT_SETUPS = 256  # each has up to 200 KiB of tables on the GPU


def storage_of(tensor: TensorBase) -> GpuStorage:
    return cast(GpuStorage, tensor._storage)


def gpu_for(target: TensorBase | None, inputs: Sequence[object], is_copy: bool) -> Gpu | None:
    """The GPU on which a map must run, if any. Only a 0-d source and the factors of `convert` may lie on the CPU."""
    if (model := first_on_a_gpu((target, *inputs))) is None:
        return None
    if not is_copy:
        raise needs_the_cpu(model._storage)
    for slot, each in enumerate((target, *inputs)):
        if isinstance(each, TensorBase) and (place := each._storage.device) is not model._storage.device:
            is_minor = slot > SOURCE or (slot == SOURCE and not each._layout.shape)
            if not (is_minor and place is CPU):
                raise mixed_devices(model, each)
    return storage_of(model)._gpu


def brought_to(gpu: Gpu, tensor: TensorBase) -> TensorBase:
    """The tensor if it lies there, or else the same layout over a copy of all the bytes that it spans. It has some."""
    if tensor._storage.device is gpu.device:
        return tensor
    layout, itemsize = tensor._layout, tensor._dtype.itemsize
    lowest, past = layout.span
    storage = _with_bytes(gpu, address(tensor) + lowest * itemsize, (past - lowest) * itemsize)
    return assemble(TensorBase, storage, layout, -lowest, tensor._dtype)


def _with_bytes(gpu: Gpu, start: int, nbytes: int) -> GpuStorage:
    storage = GpuStorage(gpu, nbytes)
    gpu.upload(storage._pointer, start, nbytes)
    return storage


class _Setup:
    def __init__(self, gpu: Gpu, copy: Pass, *alignments: int) -> None:
        tables = tables_for(copy, alignments)
        both: UntypedStorage = over_buffer(tables.loops.tobytes() + tables.offsets.tobytes())
        self._memory = _with_bytes(gpu, both._address, both._nbytes)
        self._kernel, resident = _loaded(gpu, tables.variant)
        self._gpu, self._blocks, self._starts = gpu, min(resident, tables.tiles), tables.starts
        loops = self._memory._pointer
        self._head = table_of((loops + tables.loops.nbytes, loops, len(tables.loops), tables.tiles))
        self._pack = struct.Struct("q" + copy.task.codes).pack

    def launch(self, words: Sequence[Word]) -> None:
        frame = self._pack(*[word + start if start else word for word, start in zip(words, self._starts)])
        self._gpu.launch(self._kernel, self._blocks, THREADS, self._head + frame)


_setup = lru_cache(maxsize=_KEPT_SETUPS)(_Setup)


@cache
def _loaded(gpu: Gpu, variant: Variant) -> tuple[int, int]:
    return gpu.load(kernels.ptx(variant), kernels.NAME, THREADS)


def launch(copy: Pass, target: TensorBase, inputs: Sequence[TensorBase | Word]) -> None:
    """All the tensors are on one GPU, the target has elements, and no input overlaps it."""
    words = [_aligned(each) if isinstance(each, TensorBase) else each for each in (target, *inputs)]
    source = words[1] if isinstance(inputs[0], TensorBase) else 0
    gpu = storage_of(target)._gpu
    setup, start = _setup(gpu, copy, words[0] % WIDEST_WORD, source % WIDEST_WORD), perf_counter()
    setup.launch(words)
    if current_listeners():
        gpu.synchronize()
        report(target.nbytes, start)


def _aligned(tensor: TensorBase) -> int:
    """A misaligned access would end all work on the GPU, other libraries' too."""
    if (start := pointer(tensor)) % tensor._dtype.itemsize:
        raise refusal(
            RuntimeError,
            f"a GPU needs {tensor._dtype} at a multiple of {tensor._dtype.itemsize} bytes, got address {start:#x}; "
            "clone() the tensor before viewing it as this dtype",
        )
    return start
