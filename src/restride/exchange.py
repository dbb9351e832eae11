"""Tensors from other array libraries."""

from typing import Any

from .ops.dlpack import import_dlpack
from .scope import check_placement
from .tensor_class import Tensor


def from_dlpack(ext_tensor: Any, *, device: Any = None, copy: bool | None = None) -> Tensor:
    """A tensor over the memory of a PyTorch tensor, a NumPy or JAX array, or anything else that speaks DLPack.

    It is read-only unless the producer says that its memory may be written. `copy=True` always copies, and
    `copy=False` raises `BufferError` rather than copy.

    >>> import numpy, restride
    >>> array = numpy.zeros(3)
    >>> restride.from_dlpack(array)[1] = 7
    >>> array
    array([0., 7., 0.])
    """
    check_placement("from_dlpack", device)
    return import_dlpack("from_dlpack", Tensor, ext_tensor, copy)
