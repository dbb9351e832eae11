"""`tf.Variable`: a read-only tensor that keeps a writable alias of itself for `assign`."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, SupportsIndex

from .. import dtypes
from ..dtypes import DTypeLike
from ..interop.numpy_views import Array, as_array
from ..layout import contiguous_format
from ..ops.creation.nested import Data
from ..ops.indexing.advanced import Index
from ..support.arguments import Ints
from ..support.errors import refusal
from .tensor import Tensor
from .values import as_shape, converted, read_only, unchanging

_DEFAULT_NAME = "Variable"


class Variable(Tensor):
    """A tensor that changes only when it is assigned. `numpy()`, indexing and `tf` functions copy its value.

    >>> counts = restride.tf.Variable([1, 2, 3])
    >>> counts[0].assign(9).tolist()
    [9, 2, 3]
    """

    __slots__ = ("_name", "_writable")

    _name: str
    _writable: Tensor  # unset in the results of operations, which inherit the class

    def __new__(
        cls,
        initial_value: Data | Callable[[], Data],
        trainable: bool | None = None,
        *,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        shape: Ints | None = None,
    ) -> Variable:
        value = converted(initial_value() if callable(initial_value) else initial_value, dtype)
        if shape is not None and as_shape(shape) != value.shape:
            raise refusal(ValueError, f"the initial value has shape {tuple(value.shape)}, not {shape}")
        writable = read_only(Tensor, value).clone(memory_format=contiguous_format)
        variable = read_only(cls, writable)
        variable._name, variable._writable = name or _DEFAULT_NAME, writable
        return variable

    def __init__(self, *_arguments: object, **_keywords: object) -> None:
        """`__new__` has done the work."""

    def assign(
        self, value: Data, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Variable:
        """Replace the values by others of the same shape and dtype, and return this variable."""
        self._target().copy_(_replacement(self, value))
        return self

    def assign_add(
        self, delta: Data, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Variable:
        """Add values of the same shape and dtype, and return this variable."""
        self._target().add_(self._step(delta))
        return self

    def assign_sub(
        self, delta: Data, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Variable:
        """Subtract values of the same shape and dtype, and return this variable."""
        self._target().sub_(self._step(delta))
        return self

    def numpy(self, *, force: bool = False) -> Array:
        """A copy of the values, which a later `assign` leaves alone."""
        return as_array(self.clone())

    def __getitem__(self, index: Index) -> VariablePart:  # type: ignore[override]
        part = read_only(VariablePart, read_only(Tensor, self)[index].clone())
        part._variable, part._index = self, index
        return part

    def __repr__(self) -> str:
        if not self._is_variable:
            return super().__repr__()
        return f"<tf.Variable '{self._name}:0' shape={self.shape} dtype={self.dtype.name}, numpy={self._values_repr()}>"

    def __str__(self) -> str:
        return repr(self) if self._is_variable else super().__str__()

    def __format__(self, format_spec: str) -> str:
        return repr(self) if self._is_variable and not format_spec else super().__format__(format_spec)

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> tuple[Any, ...]:
        return type(self), (unchanging(self),), (vars(self), {"_name": getattr(self, "_name", _DEFAULT_NAME)})

    def __copy__(self) -> Variable:
        twin = type(self)(self, name=getattr(self, "_name", None))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Variable:
        twin = memo[id(self)] = self.__copy__()
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    @property
    def _is_variable(self) -> bool:
        return hasattr(self, "_writable")

    def _step(self, delta: Data) -> Tensor:
        if self.dtype is dtypes.bool:
            raise refusal(TypeError, f"expected a variable of numbers, got one of {self.dtype}")
        return _replacement(self, delta)

    def _target(self) -> Tensor:
        if not self._is_variable:
            raise refusal(TypeError, "this tensor was computed from a variable, and is not one itself")
        return self._writable


class VariablePart(Tensor):
    """What `variable[index]` held when it was read. `assign` writes to that part of the variable."""

    __slots__ = ("_index", "_variable")

    _index: Index
    _variable: Variable

    def assign(self, value: Data, name: str | None = None) -> Variable:
        """Replace this part of the variable, and return the variable."""
        if not hasattr(self, "_variable"):
            raise refusal(TypeError, "this tensor was computed from a part of a variable; index the variable once")
        self._variable._target()[self._index] = _replacement(self, value)
        return self._variable


def _replacement(old: Tensor, value: Data) -> Tensor:
    new = converted(value, old.dtype)
    if new.shape != old.shape:
        raise refusal(ValueError, f"expected a value of shape {tuple(old.shape)}, got {tuple(new.shape)}")
    return new
