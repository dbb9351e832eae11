"""Sizes and dims as plain `int`s. Memoised code must see nothing else, because `2 == 2.0 == True` as keys."""

import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np

from .errors import refusal

Ints = SupportsIndex | Sequence[SupportsIndex]
"""One of the varargs of `view(2, 3)`, or the whole of `view((2, 3))`."""

REQUIRED: Any = None
"""The default of an argument that must be given, but may come by another keyword, or follows one that may."""

_SEQUENCES = tuple, list, range


def as_int(name: str, value: Any) -> int:
    if type(value) is int:
        return value
    if not isinstance(value, bool | np.bool_):
        try:
            return operator.index(value)
        except TypeError:
            pass
    raise refusal(TypeError, f"{name} must be an integer, got {type(value).__name__} {value!r:.60}")


def as_ints(name: str, varargs: Any, keyword: Any = None) -> tuple[int, ...]:
    """Integers given one by one in `varargs`, as one sequence there, or as `keyword`."""
    if varargs and keyword is None:
        for value in varargs:
            if type(value) is not int:
                break
        else:
            return varargs  # type: ignore[no-any-return]
    elif varargs or keyword is None:
        raise refusal(TypeError, f"{name} must be given once, by position or by keyword")
    else:
        varargs = (keyword,)
    if len(varargs) == 1 and (isinstance(varargs[0], _SEQUENCES) or getattr(varargs[0], "ndim", 0) == 1):
        varargs = sequence = tuple(varargs[0])
        for value in sequence:
            if type(value) is not int:
                break
        else:
            return sequence
    # As in PyTorch, only the first entry is refused for being a bool.
    entries = [int(value) if index and type(value) is bool else value for index, value in enumerate(varargs)]
    return tuple([as_int(f"each entry of {name}", value) for value in entries])


def for_each_axis(name: str, value: Ints, least: int, rank: int) -> tuple[int, ...]:
    """A size or a step for each of `rank` axes, from as many or from one for all."""
    if len(given := as_ints(name, (value,))) not in (1, rank) or min(given) < least:
        count = "one integer" if rank == 1 else f"one integer or {rank},"
        raise refusal(RuntimeError, f"{name} must be {count} of at least {least}, got {value}")
    return given * (rank // len(given))


def as_dim(dim: Any, rank: int) -> int:
    """A dim counted from the front. As in PyTorch, a 0-d tensor accepts 0 and -1."""
    index = as_int("dim", dim)
    count = rank or 1
    if not -count <= index < count:
        raise refusal(IndexError, f"dim must lie in [{-count}, {count - 1}], got {index}")
    return index % count


def as_dims(dims: Any, rank: int) -> tuple[int, ...]:
    """One dim or a sequence of distinct dims, counted from the front."""
    given = as_ints("dims", (dims,))
    wrapped = tuple([as_dim(dim, rank) for dim in given])
    if len(set(wrapped)) < len(wrapped):
        raise refusal(RuntimeError, f"a dim may appear only once, got {given}")
    return wrapped


def dim_or_axis(dim: Any, axis: Any, default: Any = None) -> Any:
    """PyTorch accepts NumPy's `axis=` wherever it has `dim=`."""
    if axis is None:
        return dim
    if dim is not default:
        raise refusal(TypeError, f"give dim or axis, not both; got dim={dim!r} and axis={axis!r}")
    return axis
