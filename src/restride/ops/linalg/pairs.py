"""How each row of a matrix relates to each other row: distances, covariances and correlations."""

from typing import Any, Literal, SupportsIndex, get_args

from ... import dtypes
from ...base import T, TensorBase, blank, broadcast, expect_tensor, layout_of
from ...layout import common_shape, dense
from ...support.arguments import as_int
from ...support.errors import refusal, warn
from ..creation.factories import number_of, ones_like
from ..movement.joins import cat
from ..pointwise.arithmetic import div, mul, sub
from ..pointwise.bounds import clamp_, clamp_min_
from ..pointwise.comparisons import lt
from ..pointwise.elementary import conj, sqrt, sqrt_, square
from ..reduce import totals
from ..reduce.statistics import norm
from ..rules.promotion import FLOAT, INTEGER, Category, category
from ..rules.result_class import result_class
from ..values.numpy_arithmetic import blocks_of
from ..values.python_values import item
from ..views.ranks import with_rank
from ..views.reinterpret import real, view_as_real
from ..views.shapes import squeeze, transpose_matrices, unsqueeze
from ..views.slices import diagonal, sliced
from .products import matmul

DistanceMethod = Literal[
    "use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"
]

_FEW_ROWS = 25  # PyTorch's limit, beyond which it takes the faster and less precise matrix product


def cdist(
    x1: T, x2: TensorBase, p: float = 2.0, compute_mode: DistanceMethod = "use_mm_for_euclid_dist_if_necessary"
) -> T:
    """The `p`-norm distance from each row of `x1` to each row of `x2`. Leading axes broadcast.

    >>> restride.cdist(restride.tensor([[0.0, 0.0]]), restride.tensor([[3.0, 4.0], [0.0, 1.0]])).tolist()
    [[5.0, 1.0]]
    """
    left, right, dtype = layout_of(x1).shape, layout_of(x2).shape, x1._dtype
    if compute_mode not in (methods := get_args(DistanceMethod)):
        raise refusal(ValueError, f"compute_mode must be one of {methods}, got {compute_mode!r}")
    if min(len(left), len(right)) < 2 or left[-1] != right[-1]:
        raise refusal(RuntimeError, f"expected matrices with equally long rows, got shapes {left} and {right}")
    if not dtype.is_floating_point or x2._dtype is not dtype or not p >= 0:
        raise refusal(RuntimeError, f"expected one floating-point dtype and p >= 0, got {dtype}, {x2._dtype} and {p}")
    shape = *common_shape(left[:-2], right[:-2]), left[-2], right[-2]
    if p == 2 and (compute_mode == methods[1] or (compute_mode == methods[0] and max(shape[-2:]) > _FEW_ROWS)):
        return _euclidean_by_product(x1, x2)
    result: T = blank(result_class(x1, x2), dense(shape), dtype, zeroed=not left[-1])
    starts, ends = (broadcast(unsqueeze(rows, axis), (*shape, left[-1])) for rows, axis in ((x1, -2), (x2, -3)))
    for block in blocks_of(shape, left[-1]) if left[-1] else ():
        norm(sub(sliced(starts, block), sliced(ends, block)), p, -1, out=sliced(result, block))
    return result


def _euclidean_by_product(a: T, b: TensorBase) -> T:
    """`|a - b|**2` is `(-2a, |a|**2, 1) . (b, 1, |b|**2)`."""
    of_a, of_b = totals.sum(square(a), -1, True), totals.sum(square(b), -1, True)
    left, right = cat([mul(a, -2), of_a, ones_like(of_a)], -1), cat([b, ones_like(of_b), of_b], -1)
    return sqrt_(clamp_min_(matmul(left, transpose_matrices(right)), 0))


def cov(
    input: T, *, correction: SupportsIndex = 1, fweights: TensorBase | None = None, aweights: TensorBase | None = None
) -> T:
    """The covariances of variables, which are rows. `fweights` repeat the columns, and `aweights` weigh them."""
    if expect_tensor(input).ndim > 2 or input._dtype is dtypes.bool:
        raise refusal(RuntimeError, f"expected numbers on at most 2 axes, got {input._dtype} of {input._layout.shape}")
    rows, lost = with_rank(2, input), as_int("correction", correction)
    count = rows._layout.shape[1]
    counts, shares = _weights("fweights", fweights, INTEGER, count), _weights("aweights", aweights, FLOAT, count)
    weights = shares if counts is None else counts if shares is None else mul(counts, shares)
    total: Any = count if weights is None else totals.sum(weights)
    if weights is not None and not total:
        raise refusal(RuntimeError, "the weights must not sum to 0")
    deviations = sub(rows, div(totals.sum(_weighted(rows, weights), 1, True), total))
    spent = lost if shares is None else div(mul(totals.sum(_weighted(shares, weights)), lost), total)
    freedom = number_of(total - spent).real
    if freedom <= 0:
        warn(f"there are {freedom} degrees of freedom; correction must be less than the number of observations")
    products = matmul(deviations, conj(transpose_matrices(_weighted(deviations, weights))))
    return squeeze(div(products, max(freedom, 0)))


def _weighted(values: T, weights: TensorBase | None) -> T:
    return values if weights is None else mul(values, weights)


def _weights(name: str, weights: TensorBase | None, kind: Category, count: int) -> TensorBase | None:
    if weights is None:
        return None
    if layout_of(weights).numel != count or weights.ndim > 1 or category(weights._dtype) is not kind:
        found = f"{weights._dtype} of shape {weights._layout.shape}"
        raise refusal(RuntimeError, f"{name} must be a vector of {count} {kind.name.lower()} values, got {found}")
    if item(totals.any(lt(weights, 0))):
        raise refusal(RuntimeError, f"{name} must not be negative")
    return weights


def corrcoef(input: T) -> T:
    """Pearson's correlation coefficients of variables, which are rows."""
    if not (covariances := cov(input)).ndim:
        return div(covariances, covariances)
    spreads = sqrt(real(diagonal(covariances)))
    result = div(div(covariances, unsqueeze(spreads, 1)), spreads)
    clamp_(view_as_real(result) if result._dtype.is_complex else result, -1, 1)
    return result
