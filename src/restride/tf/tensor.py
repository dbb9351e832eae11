"""`tf.Tensor` and `tf.TensorShape`, which print and compare as TensorFlow's do."""

from __future__ import annotations

from typing import Any, SupportsIndex, overload

from .. import tensor_class
from ..interop.numpy_views import as_array, lent_array
from ..layout import Size


class TensorShape(Size):
    """A shape that also equals a list of its sizes, and joins with one."""

    __slots__ = ()

    @property
    def rank(self) -> int:
        """The number of axes."""
        return len(self)

    def as_list(self) -> list[int]:
        """The size of each axis."""
        return list(self)

    def __repr__(self) -> str:
        return f"TensorShape({list(self)})"

    def __str__(self) -> str:
        return str(tuple(self))

    def __eq__(self, other: object) -> bool:
        return tuple(self) == (tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return tuple(self) != (tuple(other) if isinstance(other, list) else other)

    __hash__ = Size.__hash__

    @overload
    def __getitem__(self, index: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> TensorShape: ...
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return TensorShape(found) if isinstance(index, slice) else found

    def __add__(self, other: tuple[int, ...] | list[int]) -> TensorShape:  # type: ignore[override]
        return TensorShape((*self, *other)) if isinstance(other, tuple | list) else NotImplemented

    def __radd__(self, other: tuple[int, ...] | list[int]) -> TensorShape:
        return TensorShape((*other, *self)) if isinstance(other, tuple | list) else NotImplemented


class Tensor(tensor_class.Tensor):
    """A restride tensor that prints as TensorFlow's does, and whose shape is a `TensorShape`.

    >>> restride.tf.constant([1, 2]) + 1
    <tf.Tensor: shape=(2,), dtype=int32, numpy=array([2, 3], dtype=int32)>
    """

    __slots__ = ()
    _wins_from_the_right = False

    @property
    def shape(self) -> TensorShape:
        """The size of each axis."""
        return TensorShape(self._layout.shape)

    def __repr__(self) -> str:
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={self._values_repr()}>"

    def __str__(self) -> str:
        return f"tf.Tensor({_set_off(str(as_array(self)))}, shape={self.shape}, dtype={self.dtype.name})"

    def __format__(self, format_spec: str) -> str:
        return format(self._values(), format_spec)

    def _values(self) -> Any:
        return lent_array(self) if self.ndim else self.item()

    def _values_repr(self) -> str:
        return _set_off(repr(self._values()))


def _set_off(text: str) -> str:
    """Values that take several lines start on one of their own."""
    return f"\n{text}" if "\n" in text else text
