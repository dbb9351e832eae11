"""What the machine offers this process, as far as Linux tells. Elsewhere, common values stand in."""

import contextlib
import ctypes
import itertools
import math
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

_COMMON_CACHES = {2: 1 << 20, 3: 32 << 20}
_COMMON_MEMORY = 8 << 30


def cache_sizes(cpu: Path = Path("/sys/devices/system/cpu/cpu0")) -> dict[int, int]:
    """The bytes of a core's caches, by level."""
    sizes = {}
    with contextlib.suppress(OSError, ValueError):
        for cache in (cpu / "cache").iterdir():
            if cache.name.startswith("index") and (level := int((cache / "level").read_text())) > 1:
                sizes[level] = int((cache / "size").read_text().strip().removesuffix("K")) << 10
    return sizes if sizes.get(2) else _COMMON_CACHES


def usable_cpus(root: Path = Path("/")) -> int:
    """The CPUs that the process may run on, or fewer if its container's quota pays for fewer."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _settings(root, "cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([count, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def usable_memory(root: Path = Path("/")) -> int:
    """The machine's bytes of memory, or fewer if its container allows fewer."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else _COMMON_MEMORY
    limits = _settings(root, "memory", ["memory.max"], ["memory.high"], ["memory.limit_in_bytes"])
    return min([physical, *(limit for (limit,) in limits)])


def _settings(root: Path, controller: str, *spellings: list[str]) -> Iterator[list[int]]:
    """The numbers in each list of files, wherever a control group has them."""
    for group, files in itertools.product(_control_groups(root, controller), spellings):
        with contextlib.suppress(OSError, ValueError):  # "max" is no number, and means no limit
            yield [int(word) for file in files for word in (group / file).read_text().split()]


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of the process's group and of each above it, in either version of the interface."""
    top = root / "sys/fs/cgroup"
    with contextlib.suppress(OSError):
        # In version 1, a folder is named for its controllers, though not always in the order of a membership.
        mounts = [folder for folder in top.iterdir() if controller in folder.name.split(",")]
        for membership in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = membership.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                yield from (
                    mount / group for mount in (mounts if controllers else [top]) for group in (own, *own.parents)
                )


def expect_large_buffers() -> None:
    """Have the C library reuse freed buffers of a few images' size, and not give their pages back after each call.

    glibc keeps twice the largest block that it has seen freed, if that is under 32 MiB. Our pool hides such blocks.
    """
    np.empty(30 << 20, np.uint8)


def trim_heap() -> None:
    """glibc keeps freed blocks of up to 32 MiB for as long as anything above them lives, unless it is asked."""
    with contextlib.suppress(AttributeError, TypeError):  # from other C libraries, and from Windows
        ctypes.CDLL(None).malloc_trim(ctypes.c_size_t(0))


CACHES = cache_sizes()
