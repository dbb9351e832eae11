"""Tensors of one value."""

from typing import Any, SupportsIndex, Unpack

from .. import dtypes
from ..arguments import Ints, as_int
from ..base import blank
from ..layout import contiguous_format, dense, memory_format
from ..ops.building.factories import Placement, chosen_dtype, destination, filled, number_of, shaped, sized
from ..ops.rules.out import deliver
from ..ops.rules.scalars import default_dtype
from ..tensor_class import Tensor


def empty(
    *sizes: Ints,
    size: Ints | None = None,
    out: Tensor | None = None,
    dtype: Any = None,
    memory_format: memory_format | None = None,
    **placement: Unpack[Placement],
) -> Tensor:
    """Uninitialised memory, aligned to a cache line."""
    dtype = chosen_dtype("empty", dtype, dtypes.float32, placement, out)
    layout = dense("empty", sized("empty", sizes, size).shape, memory_format or contiguous_format)
    return destination("empty", Tensor, layout, dtype, out)


def zeros(
    *sizes: Ints, size: Ints | None = None, out: Tensor | None = None, dtype: Any = None, **placement: Unpack[Placement]
) -> Tensor:
    """A tensor of zeros."""
    layout, dtype = sized("zeros", sizes, size), chosen_dtype("zeros", dtype, dtypes.float32, placement, out)
    if out is None:
        return blank(Tensor, layout, dtype, zeroed=True)
    return filled("zeros", destination("zeros", Tensor, layout, dtype, out), 0)


def ones(
    *sizes: Ints, size: Ints | None = None, out: Tensor | None = None, dtype: Any = None, **placement: Unpack[Placement]
) -> Tensor:
    """A tensor of ones."""
    layout, dtype = sized("ones", sizes, size), chosen_dtype("ones", dtype, dtypes.float32, placement, out)
    return filled("ones", destination("ones", Tensor, layout, dtype, out), 1)


def full(
    size: Ints, fill_value: Any, *, out: Tensor | None = None, dtype: Any = None, **placement: Unpack[Placement]
) -> Tensor:
    """`fill_value` in every element. Its Python type gives the default dtype.

    >>> restride.full((2,), 7)
    tensor([7, 7])
    """
    number = number_of("full", fill_value)
    dtype = chosen_dtype("full", dtype, default_dtype(number), placement, out)
    return filled("full", destination("full", Tensor, shaped("full", size), dtype, out), number)


def eye(
    n: SupportsIndex,
    m: SupportsIndex | None = None,
    *,
    out: Tensor | None = None,
    dtype: Any = None,
    **placement: Unpack[Placement],
) -> Tensor:
    """A matrix of `n` rows and `m` columns, with ones on the diagonal and zeros elsewhere."""
    layout = dense("eye", (as_int("eye", "n", n), as_int("eye", "m", n if m is None else m)))
    dtype = chosen_dtype("eye", dtype, dtypes.float32, placement, out)
    result = blank(Tensor, layout, dtype, zeroed=True)
    filled("eye", result.diagonal(), 1)
    return deliver("eye", result, out)
