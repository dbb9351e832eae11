"""Views with at least so many axes."""

from collections.abc import Sequence
from typing import Any, overload

from ...base import T, layout_of
from .shapes import unsqueeze


@overload
def atleast_1d(tensor: T, /) -> T: ...
@overload
def atleast_1d(tensors: Sequence[T], /) -> tuple[T, ...]: ...
@overload
def atleast_1d(first: T, second: T, /, *others: T) -> tuple[T, ...]: ...
def atleast_1d(*tensors: Any) -> Any:
    """A 0-d tensor as a vector, and any other as it is. Several tensors give a tuple."""
    return _each(1, tensors)


@overload
def atleast_2d(tensor: T, /) -> T: ...
@overload
def atleast_2d(tensors: Sequence[T], /) -> tuple[T, ...]: ...
@overload
def atleast_2d(first: T, second: T, /, *others: T) -> tuple[T, ...]: ...
def atleast_2d(*tensors: Any) -> Any:
    """A number or a vector as one row, and any other tensor as it is. Several tensors give a tuple."""
    return _each(2, tensors)


@overload
def atleast_3d(tensor: T, /) -> T: ...
@overload
def atleast_3d(tensors: Sequence[T], /) -> tuple[T, ...]: ...
@overload
def atleast_3d(first: T, second: T, /, *others: T) -> tuple[T, ...]: ...
def atleast_3d(*tensors: Any) -> Any:
    """Shape (N,) as (1, N, 1), (M, N) as (M, N, 1), and more axes as they are. Several tensors give a tuple."""
    return _each(3, tensors)


def with_rank(rank: int, tensor: T) -> T:
    for axis in (0, 0, 2)[len(layout_of(tensor).shape) : rank]:
        tensor = unsqueeze(tensor, axis)
    return tensor


def _each(rank: int, arguments: tuple[Any, ...]) -> Any:
    given = arguments[0] if len(arguments) == 1 else arguments
    return tuple(with_rank(rank, each) for each in given) if isinstance(given, tuple | list) else with_rank(rank, given)
