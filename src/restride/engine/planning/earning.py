"""Whether a special kernel is worth compiling yet. That takes as long as the plain copy does for 100 million items.

Until it has earned that, the plain copy stands in. So a layout that is rare and small never stalls a program.
"""

from collections import Counter
from collections.abc import Iterable

from ...kernels.jit import Kernel
from ...kernels.stages import runs

ITEMS_TO_EARN = 1 << 23  # well short of that, since what has come so often is likely to go on

_items_owed: Counter[Kernel] = Counter()


def has_earned(kernel: Kernel) -> bool:
    return kernel in (runs.copy_runs, runs.stream_runs) or _items_owed[kernel] >= ITEMS_TO_EARN or kernel.is_at_hand


def credit(kernels: Iterable[Kernel], items: int) -> bool:
    """Note that a pass over so many items wants these kernels. Returns whether one of them has now earned its place."""
    for kernel in kernels:
        _items_owed[kernel] += items
    return any(_items_owed[kernel] >= ITEMS_TO_EARN for kernel in kernels)
