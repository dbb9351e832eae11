"""Whether elements have bytes in common. The problem is NP-hard, so an answer can be `None`: undecided."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from .placement import Placement

_MAX_WORK = 20_000  # candidate solutions that NumPy may try
_ANY_ADDRESS = 4096


def shares_memory(a: Placement, b: Placement) -> bool | None:
    """Whether an element of `a` and an element of `b` have a byte in common."""
    if a.device != b.device or not (a.extent and b.extent):
        return False
    return None if a.device == "meta" else _intersect(a, b)


def shares_storage(a: Placement, b: Placement) -> bool:
    """Whether the two storages have a byte in common."""
    start = max(a.storage_address, b.storage_address)
    end = min(a.storage_address + a.storage_nbytes, b.storage_address + b.storage_nbytes)
    return a.device == b.device != "meta" and start < end


def overlaps_along(placement: Placement, axis: int) -> bool | None:
    """Whether two elements whose indices differ on `axis` have a byte in common."""

    def narrowed(start: int, length: int) -> Placement:
        shape = (*placement.shape[:axis], length, *placement.shape[axis + 1 :])
        return replace(placement, shape=shape, byte_offset=placement.byte_offset + start * placement.steps[axis])

    # Any such pair can slide along the axis until one of the two has index 0.
    return _intersect(narrowed(0, 1), narrowed(1, placement.shape[axis] - 1))


def _intersect(a: Placement, b: Placement) -> bool | None:
    shift = _ANY_ADDRESS - min(each.storage_address + each.extent.start for each in (a, b))
    try:
        return np.shares_memory(_outline(a, shift), _outline(b, shift), max_work=_MAX_WORK)  # type: ignore[arg-type]
    except (np.exceptions.TooHardError, OverflowError, ValueError):  # the last two: too large for NumPy
        return None


def _outline(placement: Placement, shift: int) -> Any:
    """Addresses for NumPy's solver, which reads none of them. It is no array, so a debugger cannot either."""
    steps = {axis: stride for axis, stride in placement.steps.items() if stride}
    interface = {
        "version": 3,
        "typestr": f"|V{placement.itemsize}",
        "shape": tuple(placement.shape[axis] for axis in steps),
        "strides": tuple(steps.values()),
        "data": (placement.storage_address + placement.byte_offset + shift, True),
    }
    return SimpleNamespace(__array_interface__=interface)
