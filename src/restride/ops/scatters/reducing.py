"""Scatters that reduce all that falls on one element."""

from typing import Literal, SupportsIndex

from ... import dtypes, engine
from ...base import T, TensorBase, blank, broadcast, expect_tensor
from ...kernels.number_formats import FLOAT32
from ...kernels.scatter import How
from ...layout import dense
from ...support.errors import refusal
from ..indexing.gathers import as_vector, named_axis, with_an_axis
from ..indexing.picking import check_positions
from ..indexing.placing import along, put, slices_at
from ..pointwise.arithmetic import div
from ..pointwise.bounds import clamp_min_
from ..reduce.reduction import as_flag, check_ordered
from ..rules.out import deliver_exactly
from ..rules.scalars import scalar
from ..values.numpy_arithmetic import NARROW_FLOATS
from .along_an_axis import check_slices, copy_for, scattered
from .combining import combine

Reduce = Literal["sum", "prod", "mean", "amax", "amin"]

_WAYS: dict[str, How] = {"sum": "add", "prod": "multiply", "mean": "add", "amax": "maximum", "amin": "minimum"}


def scatter_reduce(
    input: T,
    dim: SupportsIndex,
    index: TensorBase,
    src: TensorBase,
    reduce: Reduce,
    *,
    include_self: bool = True,
    out: T | None = None,
) -> T:
    """A copy after `scatter_reduce_`.

    >>> restride.zeros(2).scatter_reduce(0, restride.tensor([0, 0, 1]), restride.tensor([1.0, 5, 2]), "amax").tolist()
    [5.0, 2.0]
    """
    result = scatter_reduce_(copy_for(input, index, src), dim, index, src, reduce, include_self=include_self)
    return deliver_exactly(result, out)


def scatter_reduce_(
    self: T, dim: SupportsIndex, index: TensorBase, src: TensorBase, reduce: Reduce, *, include_self: bool = True
) -> T:
    """`scatter_add_` with any reduction. Without `include_self`, an element that gets values drops its own."""
    _check_way(self, reduce, list(_WAYS))
    if found := scattered(self, axis := named_axis(self, dim, None), index, src):
        _reduce(found[0], axis, found[1], reduce, as_flag("include_self", include_self))
    return self


def index_reduce(
    input: T,
    dim: SupportsIndex,
    index: TensorBase,
    source: TensorBase,
    reduce: Literal["prod", "mean", "amax", "amin"],
    *,
    include_self: bool = True,
    out: T | None = None,
) -> T:
    """A copy after `index_reduce_`."""
    result = index_reduce_(copy_for(input, index, source), dim, index, source, reduce, include_self=include_self)
    return deliver_exactly(result, out)


def index_reduce_(
    self: T,
    dim: SupportsIndex,
    index: TensorBase,
    source: TensorBase,
    reduce: Literal["prod", "mean", "amax", "amin"],
    *,
    include_self: bool = True,
) -> T:
    """`index_add_` with another reduction. Without `include_self`, a slice that gets values drops its own."""
    _check_way(self, reduce, list(_WAYS)[1:])
    axis, positions = named_axis(self, dim, None), as_vector(index)
    target, slices = with_an_axis(self), with_an_axis(expect_tensor(source))
    check_slices(target, axis, positions, slices, RuntimeError)
    check_positions(positions, axis, target._layout.shape[axis], IndexError)
    _reduce(slices_at(target, axis, positions), axis, slices, reduce, as_flag("include_self", include_self))
    return self


def _check_way(target: TensorBase, reduce: str, known: list[str]) -> None:
    if reduce not in known:
        raise refusal(RuntimeError, f"reduce must be one of {', '.join(known)}; got {reduce!r}")
    if reduce == "mean" and expect_tensor(target)._dtype is dtypes.bool:
        raise refusal(NotImplementedError, f"a mean needs numbers, got {dtypes.bool}")


def _reduce(places: engine.Places, axis: int, values: TensorBase, reduce: Reduce, include_self: bool) -> None:
    target, how = places.target, _WAYS[reduce]
    if reduce in ("amax", "amin"):
        check_ordered(target._dtype, NotImplementedError)
    values = engine.apart_from(target, values)
    if not include_self:  # an extreme may start from any of its values
        put(places, scalar(TensorBase, int(how == "multiply"), target._dtype) if how in ("add", "multiply") else values)
    combine(places, values, how)
    if reduce == "mean" and 0 not in places.shape:
        _divide_by_counts(places, axis, include_self)


def _divide_by_counts(places: engine.Places, axis: int, include_self: bool) -> None:
    """Along an axis on which the positions do not vary, one count serves a whole slice."""
    target, index = places.target, places.positions
    shape = *[1] * (target.ndim - index.ndim), *index._layout.shape
    is_whole = [
        each != axis and shape[each] == 1 and places.shape[each] == size
        for each, size in enumerate(target._layout.shape)
    ]
    sizes = tuple([1 if whole else size for whole, size in zip(is_whole, target._layout.shape)])
    engine.copy(counts := blank(TensorBase, dense(sizes), dtypes.int64), int(include_self))
    combine(along(counts, axis, index, shape), scalar(TensorBase, 1, dtypes.int64), "add")
    clamp_min_(counts, 1)
    if target._dtype in NARROW_FLOATS:  # which a count may not fit
        inputs = target, broadcast(counts, target._layout.shape)
        total, count = (engine.leaf_for(at, each._dtype).to(FLOAT32) for at, each in enumerate(inputs))
        mean = (total / count).to(target._dtype._format)
        engine.map_for(mean, target._layout, target._dtype, inputs).write(target, inputs)
    elif target._dtype._format.is_inexact:
        div(target, counts, out=target)
    else:
        div(target, counts, rounding_mode="floor", out=target)
