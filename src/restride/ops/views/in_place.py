"""The only operations that change a tensor's layout.

Each stores, in one step, a layout that covers the same items from the same offset. So whichever layout a racing thread
reads is safe, and stays so. What is not safe is the shape of one with the strides of another: code that computes
addresses reads `_layout` once, or works on a `detach` of the tensor.
"""

from typing import SupportsIndex

from ...base import T
from ...support.arguments import REQUIRED, Ints
from .shapes import squeeze, t, transpose, unsqueeze


def unsqueeze_(self: T, dim: SupportsIndex = REQUIRED, *, axis: SupportsIndex | None = None) -> T:
    """`unsqueeze`, in place. Other views keep their shape."""
    return _become(self, unsqueeze(self, dim, axis=axis))


def squeeze_(self: T, *dims: Ints, dim: Ints | None = None, axis: Ints | None = None) -> T:
    """`squeeze`, in place. Other views keep their shape."""
    return _become(self, squeeze(self, *dims, dim=dim, axis=axis))


def transpose_(self: T, dim0: SupportsIndex, dim1: SupportsIndex) -> T:
    """`transpose`, in place. No element moves."""
    return _become(self, transpose(self, dim0, dim1))


def t_(self: T) -> T:
    """`t`, in place. No element moves."""
    return _become(self, t(self))


def _become(tensor: T, view: T) -> T:
    tensor._layout = view._layout
    return tensor
