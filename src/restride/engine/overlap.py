"""Whether memory may be written, and whether writing it could change an operand."""

from collections.abc import Callable
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from ..base import T, TensorBase, address, derive, pointer
from ..layout import strided
from ..scope import CPU
from ..storage import deferred, make_way
from ..support.errors import refusal
from .cuda.driver import gpus
from .pending import is_deferred
from .planning.axes import in_bytes

_CHEAP_TO_DUPLICATE = 64 * 1024  # bytes; copying so few costs less than proving that two ranges only interleave


def check_writable(target: TensorBase, is_fill: bool = False) -> None:
    """Refuse a read-only target, and an expanded one unless every element is to get the same value.

    Every write passes here first, so this is also where deferred results that read the target are computed.
    """
    if not target._storage._writable:
        raise refusal(RuntimeError, f"this tensor of shape {target._layout.shape} is read-only; clone() it first")
    if target._layout.is_expanded and not is_fill:
        raise refusal(
            RuntimeError,
            f"cannot write to an expanded tensor, whose elements share memory ({target._layout}); clone() it first",
        )
    if deferred and not is_deferred(target) and target._storage.device is CPU:
        make_way(*byte_range(target), "one of its inputs was about to be written")


def overlaps(a: TensorBase, b: TensorBase) -> bool:
    """Whether two tensors may have a byte in common, judged by address. It errs only towards yes."""
    first, second = a._storage, b._storage
    if gpus and (first.device is not CPU or second.device is not CPU):
        return first.device is second.device and _spans_meet(a, b, pointer)
    if first is not second:
        if deferred and (is_deferred(a) or is_deferred(b)):  # it will get memory of its own
            return False
        if first._address + first._nbytes <= second._address or second._address + second._nbytes <= first._address:
            return False
    if not _spans_meet(a, b, address):
        return False
    return b.nbytes <= _CHEAP_TO_DUPLICATE or bool(np.may_share_memory(_likeness(a), _likeness(b), max_work=1000))  # type: ignore[arg-type]


def _likeness(tensor: TensorBase) -> NDArray[np.void]:
    """An array at the same addresses, which is never read."""
    layout, itemsize = tensor._layout, tensor._dtype.itemsize
    interface = {"shape": layout.shape, "strides": tuple(in_bytes(layout, itemsize)), "typestr": f"|V{itemsize}"}
    return np.asarray(SimpleNamespace(__array_interface__=interface | {"data": (address(tensor), True), "version": 3}))


def _spans_meet(a: TensorBase, b: TensorBase, locate: Callable[[TensorBase], int]) -> bool:
    (a_start, a_end), (b_start, b_end) = byte_range(a, locate), byte_range(b, locate)
    return a_start < b_end and b_start < a_end and bool(a._layout.numel and b._layout.numel)


def byte_range(tensor: TensorBase, locate: Callable[[TensorBase], int] = address) -> tuple[int, int]:
    """The address of the lowest byte, and the address past the highest."""
    first, (lowest, past), itemsize = locate(tensor), tensor._layout.span, tensor._dtype.itemsize
    return first + lowest * itemsize, first + past * itemsize


def unexpanded(tensor: T) -> T:
    """The view in which each broadcast axis has size 1."""
    layout = tensor._layout
    if not layout.is_expanded:
        return tensor
    shape = [size if stride else 1 for size, stride in zip(layout.shape, layout.strides)]
    return derive(tensor, strided(shape, layout.strides))
