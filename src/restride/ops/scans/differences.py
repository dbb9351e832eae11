"""Differences between neighbours, which undo `cumsum`."""

from typing import SupportsIndex

from ... import dtypes
from ...base import T, existing_dim
from ...support.arguments import as_int, dim_or_axis
from ...support.errors import refusal
from ..movement.copies import clone
from ..movement.joins import cat
from ..pointwise.arithmetic import sub
from ..pointwise.logic import logical_xor
from ..rules.out import deliver
from ..views.slices import WHOLE, sliced


def diff(
    input: T,
    n: SupportsIndex = 1,
    dim: SupportsIndex = -1,
    prepend: T | None = None,
    append: T | None = None,
    *,
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """Each element minus the one before it along an axis, `n` times over. `prepend` and `append` are joined first."""
    along = existing_dim(input, dim_or_axis(dim, axis, -1), RuntimeError)
    if (n := as_int("n", n)) < 0:
        raise refusal(RuntimeError, f"n cannot be negative, got {n}")
    if not n:
        return deliver(clone(input), out)
    if prepend is not None or append is not None:
        input = cat([part for part in (prepend, input, append) if part is not None], along)
    for _ in range(min(n, input._layout.shape[along] or 1)):
        later, earlier = (sliced(input, (*[WHOLE] * along, span)) for span in (slice(1, None), slice(-1)))
        input = logical_xor(later, earlier) if input._dtype is dtypes.bool else sub(later, earlier)
    return deliver(input, out)
