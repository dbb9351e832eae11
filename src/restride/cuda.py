"""NVIDIA GPUs, on which tensors can be viewed, copied and cast."""

from .engine.cuda.driver import gpu_at, gpu_count, gpus
from .scope import CPU, DeviceLike, as_place
from .support.errors import refusal

__all__ = ["device_count", "empty_cache", "is_available", "synchronize"]


def is_available() -> bool:
    """Always false, since programs that ask go on to do arithmetic there. Ask `device_count` instead."""
    return False


def device_count() -> int:
    """How many NVIDIA GPUs can be used, counting from `cuda:0`. It is 0 without a driver."""
    return gpu_count()


def synchronize(device: DeviceLike | None = None) -> None:
    """Wait for all work on a GPU, or by default on every GPU that is in use."""
    if device is not None and as_place(device) is CPU:
        raise refusal(ValueError, f"expected a GPU, got {device!r}")
    for gpu in list(gpus.values()) if device is None else [gpu_at(as_place(device).index or 0)]:
        gpu.synchronize()


def empty_cache() -> None:
    """Give the GPU memory that is kept for reuse back to the system."""
    for gpu in list(gpus.values()):
        gpu.trim()
