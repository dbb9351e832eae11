"""What the machine offers this process, as far as Linux tells. Elsewhere, common values stand in."""

import contextlib
import math
import os
from pathlib import Path

_COMMON_CACHES = {2: 1 << 20, 3: 32 << 20}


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
    return min([count, *map(math.ceil, _quotas(root))])


def _quotas(root: Path) -> list[float]:
    """In CPUs, for the process's control group and each above it, in either version of the interface."""
    groups, quotas = root / "sys/fs/cgroup", []
    try:
        memberships = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    except OSError:
        return []
    for *_, controllers, path in memberships:
        if not controllers or "cpu" in controllers.split(","):
            files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            own = Path(path.lstrip("/"))
            for group in own, *own.parents:
                with contextlib.suppress(OSError, ValueError):  # "max" is no number, and means no quota
                    quota, period = map(
                        int, " ".join((groups / controllers / group / file).read_text() for file in files).split()
                    )
                    quotas += [quota / period] if quota > 0 else []
    return quotas


CACHES = cache_sizes()
