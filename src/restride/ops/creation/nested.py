"""The shape and the leaves of nested sequences."""

from collections.abc import Mapping, Sized
from itertools import chain
from typing import Any, Protocol, TypeVar

import numpy as np

from ... import dtypes
from ...base import TensorBase, blank
from ...interop.array_likes import ArrayLike, is_array_like, read_array_like, speaks_dlpack
from ...interop.dlpack import import_dlpack
from ...layout import MAX_RANK, dense
from ...support.errors import refusal

PYTHON_NUMBERS = bool, int, float, complex
_ORDINARY_SEQUENCES = {list, tuple, range}
_ARRAYS = np.ndarray, TensorBase

Leaf = TypeVar("Leaf", covariant=True)


class Nested(Protocol[Leaf]):
    """Sequences within sequences. A recursive alias would let text pass, which `__contains__` keeps out."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> "Leaf | Nested[Leaf]": ...
    def __contains__(self, value: object, /) -> bool: ...


Data = complex | ArrayLike | bytearray | Nested[complex | ArrayLike]
"""What a tensor can be made of."""


def is_sequence(value: Any) -> bool:
    """Whether `value` has entries to count and to read by position."""
    if isinstance(value, _ARRAYS):
        return value.ndim > 0
    is_indexed = isinstance(value, Sized) and hasattr(value, "__getitem__")
    return is_indexed and not isinstance(value, str | bytes | Mapping | np.generic)


def is_block(value: Any) -> bool:
    """Whether `value` is more than a number. PyTorch reads any one-element tensor in a sequence as a number."""
    return is_sequence(value) and not (isinstance(value, TensorBase) and value._layout.numel == 1)


def flatten(data: Any) -> tuple[tuple[int, ...], list[Any]]:
    """The shape of `data`, and its leaves: either all numbers, or all arrays and tensors that fill the last axes."""
    shape, first, first_native = _survey(data)
    # Ask for the memory first: a few shared lists can describe more entries than could ever be visited.
    blank(TensorBase, dense(tuple(filter(None, shape))), dtypes.bool)
    level = [data]
    for dim, size in enumerate(shape):
        if not set(map(type, level)) <= _ORDINARY_SEQUENCES:
            level = [first_native if entry is first else _native(entry) for entry in level]
            if all(isinstance(entry, _ARRAYS) and _extent(entry) == shape[dim:] for entry in level):
                return shape, level
            for entry in level:
                if not is_sequence(entry):
                    raise refusal(TypeError, f"expected a sequence at dim {dim}, got {entry!r:.60}")
        level = list(map(tuple, level))  # what is counted must be what is read, whatever other threads do
        if lengths := set(map(len, level)) - {size}:
            raise refusal(ValueError, f"expected a sequence of length {size} at dim {dim}, got {min(lengths)}")
        level = list(chain.from_iterable(level))
    if not set(map(type, level)).issubset(PYTHON_NUMBERS):
        level = [_native(leaf) for leaf in level]
        for leaf in filter(is_block, level):
            error = ValueError if isinstance(leaf, TensorBase) else TypeError
            raise refusal(error, f"expected a number at depth {len(shape)}, got a sequence of length {len(leaf)}")
    return shape, level


def _survey(data: Any) -> tuple[tuple[int, ...], Any, Any]:
    """The shape that the first entry of each level implies, and the innermost of them, as given and as `_native`.

    That may have been read from a disk, which should not happen twice.
    """
    shape: tuple[int, ...] = ()
    while is_block(native := _native(data)) and len(shape) <= MAX_RANK:
        if isinstance(native, _ARRAYS):
            shape += _extent(native)
            break
        shape, data = (*shape, len(native)), next(iter(native), None)
    if len(shape) > MAX_RANK:
        raise refusal(ValueError, f"sequences nest at most {MAX_RANK} deep, and cannot contain themselves")
    return shape, data, native


def _extent(array: Any) -> tuple[int, ...]:
    """An array's shape as a sequence shows it, which is only as far as the first empty axis."""
    shape = tuple(array.shape)
    return shape[: shape.index(0) + 1] if 0 in shape else shape


def _native(value: Any) -> Any:
    """Another library's array as a tensor or a plain `ndarray`, of which a subclass may index oddly."""
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if speaks_dlpack(value) and not isinstance(value, TensorBase):
        return import_dlpack(TensorBase, value)
    return read_array_like(value) if is_array_like(value) else value
