"""The part of `torch.linalg` that data handling needs. NumPy's LAPACK does the decompositions."""

import math
from collections.abc import Callable
from typing import Any, Generic, Literal, NamedTuple

import numpy as np

from . import dtypes
from .base import T, TensorBase, layout_of
from .dtypes import DTypeLike
from .interop.numpy_views import Array
from .layout import common_shape, dense_in_order
from .ops.reduce import statistics
from .ops.reduce.extrema import amax, amin
from .ops.reduce.reduction import reduction
from .ops.reduce.statistics import MatrixNorm
from .ops.rules.out import check_exact_out, deliver, deliver_exactly
from .ops.values.numpy_arithmetic import NARROW_FLOATS, as_result, computable, quietly
from .ops.views.shapes import movedim, view
from .support.arguments import Ints, as_dims, dim_or_axis
from .support.errors import refusal

__all__ = ["LinAlgError", "inv", "lstsq", "norm", "svd", "vector_norm"]


class LinAlgError(RuntimeError):
    """A matrix is singular, or its decomposition does not converge."""


class Decomposition(NamedTuple, Generic[T]):
    """The factors of a singular value decomposition."""

    U: T
    S: T
    Vh: T


class LeastSquares(NamedTuple, Generic[T]):
    """A least-squares solution, and what its driver found on the way."""

    solution: T
    residuals: T
    rank: T
    singular_values: T


def vector_norm(
    x: T,
    ord: float = 2,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The `ord`-norm of the elements over some axes, or over all."""
    if isinstance(ord, str):
        raise refusal(TypeError, f"ord must be a number, got {ord!r}")
    return statistics.norm(x, ord, dim, keepdim, out, dtype, axis=axis, keepdims=keepdims)


def norm(
    input: T,
    ord: float | MatrixNorm | None = None,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """A norm of vectors along one axis, or of matrices over two. With neither `ord` nor `dim`, the 2-norm of all."""
    rank, dim = len(layout_of(input).shape), dim_or_axis(dim, axis)
    axes = tuple(range(rank)) if dim is None else as_dims(dim, rank)
    if (ord is not None or dim is not None) and len(axes) not in ((2,) if isinstance(ord, str) else (1, 2)):
        raise refusal(RuntimeError, f"ord={ord!r} is no norm over dims {axes} of shape {input._layout.shape}")
    if ord is None or isinstance(ord, str) or len(axes) == 1:
        return statistics.norm(input, ord, dim, keepdim, out, dtype, keepdims=keepdims)
    if abs(ord) == 2:
        matrices = movedim(input, axes, (-2, -1))
        own = _dtype_of_matrices(matrices) if dtype is None else dtypes.as_dtype(dtype)
        sizes = _real(input, _lapack(np.linalg.svdvals, _finite(matrices).astype(dtypes.numpy_dtype(own))), own)
        candidates: Ints = -1
    elif abs(ord) in (1, math.inf):
        sizes, candidates = statistics.norm(input, 1, axes[abs(ord) != 1], True, None, dtype), axes
    else:
        raise refusal(RuntimeError, f"ord for matrices is 'fro', 'nuc', or plus or minus 1, 2 or inf; got {ord}")
    shape = reduction(input, axes, keepdim, None, keepdims).shape
    return deliver_exactly(view((amax if ord > 0 else amin)(sizes, candidates), shape), out)


def inv(A: T, *, out: T | None = None) -> T:
    """The inverse of each square matrix."""
    _dtype_of_matrices(A)
    if (shape := A._layout.shape)[-1] != shape[-2]:
        raise refusal(RuntimeError, f"expected square matrices, got shape {shape}")
    return deliver_exactly(_by_columns(A, _lapack(np.linalg.inv, computable(A))), out)


def svd(A: T, full_matrices: bool = True, *, out: tuple[T, T, T] | None = None) -> Decomposition[T]:
    """`U`, `S` and `Vh`, such that `A = U @ diag(S) @ Vh`. The signs of the vectors may differ from PyTorch's."""
    dtype = _dtype_of_matrices(A)
    left, values, right = _lapack(np.linalg.svd, _finite(A), full_matrices)
    parts = _by_columns(A, left), _real(A, values, dtype), _by_columns(A, right)
    if out is None:
        return Decomposition(*parts)
    if len(targets := tuple(out)) != len(parts):
        raise refusal(TypeError, f"out must be three tensors, got {len(targets)}")
    for target, part in zip(targets, parts):
        check_exact_out(target, part)
    return Decomposition(*(deliver(part, target) for part, target in zip(parts, targets)))


def lstsq(
    input: T,
    b: TensorBase,
    rcond: float | None = None,
    *,
    driver: Literal["gels", "gelsy", "gelsd", "gelss"] | None = None,
) -> LeastSquares[T]:
    """The `solution` that brings `input @ solution` closest to `b`, and is shortest among those.

    As in PyTorch, `driver` decides which of `residuals`, `rank` and `singular_values` are left empty.
    """
    dtype, (*batch, height, width), given = _dtype_of_matrices(input), input._layout.shape, layout_of(b).shape
    if driver not in (None, "gels", "gelsy", "gelsd", "gelss"):
        raise refusal(RuntimeError, f"driver must be 'gels', 'gelsy', 'gelsd' or 'gelss', got {driver!r}")
    is_vector = len(given) == 1 or given == (*batch, height)
    sides = _finite(b)[..., None] if is_vector else _finite(b)
    if b._dtype is not dtype or sides.ndim != input.ndim or sides.shape[-2] != height:
        raise refusal(RuntimeError, f"b must match {dtype} of shape {input._layout.shape}, got {b._dtype} of {given}")
    stack, count = common_shape(batch, sides.shape[:-2]), sides.shape[-1]
    matrices, sides = (
        np.broadcast_to(_finite(input), (*stack, height, width)),
        np.broadcast_to(sides, (*stack, height, count)),
    )
    solution, values = np.empty((*stack, width, count), sides.dtype), np.empty((*stack, min(height, width)))
    ranks, cutoff = np.empty(stack, np.int64), dtypes.finfo(dtype).eps * max(height, width) if rcond is None else rcond
    for each in np.ndindex(stack):
        solution[each], _, ranks[each], values[each] = _lapack(np.linalg.lstsq, matrices[each], sides[each], cutoff)
    has_residuals = driver not in (None, "gelsy") and height > width and (ranks == width).all()
    with quietly():
        residuals = np.square(abs(matrices @ solution - sides)).sum(-2) if has_residuals else np.empty(0)
    return LeastSquares(
        as_result(type(input), solution[..., 0], dtype) if is_vector else _by_columns(input, solution),
        _real(input, residuals, dtype),
        as_result(type(input), np.empty(0) if driver == "gels" else ranks, dtypes.int64),
        _real(input, values if driver in ("gelsd", "gelss") else np.empty(0), dtype),
    )


def _dtype_of_matrices(tensor: TensorBase) -> dtypes.dtype:
    shape, dtype = layout_of(tensor).shape, tensor._dtype
    if len(shape) < 2 or not dtype._format.is_inexact or dtype in NARROW_FLOATS:
        raise refusal(RuntimeError, f"expected matrices of floats of 32 bits or more, got {dtype} of shape {shape}")
    return dtype


def _finite(tensor: TensorBase) -> Array:
    """LAPACK may never return from decomposing an infinity."""
    if not np.isfinite(values := computable(tensor)).all():
        raise refusal(LinAlgError, f"expected finite values, got NaN or infinity in shape {values.shape}")
    return values


def _lapack(routine: Callable[..., Any], *arguments: Any) -> Any:
    try:
        with quietly():
            return routine(*arguments)
    except np.linalg.LinAlgError as error:
        raise refusal(LinAlgError, f"{str(error).lower()}, in shape {arguments[0].shape}") from None


def _real(like: T, values: Array, dtype: dtypes.dtype) -> T:
    return as_result(type(like), values, dtypes.REAL_OF.get(dtype, dtype))


def _by_columns(like: T, matrices: Array) -> T:
    """PyTorch leaves matrices in LAPACK's order."""
    last, second_last, *outer = reversed(range(matrices.ndim))
    return as_result(type(like), matrices, like._dtype, dense_in_order(matrices.shape, [second_last, last, *outer]))
