"""The part of `torch.linalg` that data handling needs. NumPy's LAPACK does the decompositions."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, Literal, NamedTuple, SupportsIndex

import numpy as np

from . import dtypes
from .base import T, TensorBase, layout_of
from .dtypes import DTypeLike
from .interop.numpy_views import Array
from .layout import common_shape, dense_in_order
from .ops.linalg import contractions
from .ops.movement.triangles import tril, triu
from .ops.reduce import statistics
from .ops.reduce.extrema import amax, amin
from .ops.reduce.reduction import reduction
from .ops.reduce.statistics import MatrixNorm
from .ops.rules.out import deliver_each, deliver_exactly
from .ops.rules.promotion import promote_types
from .ops.rules.result_class import classed_with
from .ops.rules.scalars import as_number
from .ops.values.numpy_arithmetic import NARROW_FLOATS, as_result, computable, quietly
from .ops.views.shapes import movedim, view
from .support.arguments import Ints, as_dims, dim_or_axis
from .support.errors import refusal

__all__ = [
    "LinAlgError", "cholesky", "cross", "det", "eigh", "eigvals", "inv", "lstsq", "norm", "pinv", "qr", "solve",
    "svd", "vector_norm",
]  # fmt: skip


class LinAlgError(RuntimeError):
    """A matrix is singular, or its decomposition does not converge."""


class Decomposition(NamedTuple, Generic[T]):
    """The factors of a singular value decomposition."""

    U: T
    S: T
    Vh: T


class QR(NamedTuple, Generic[T]):
    """The factors of a QR decomposition."""

    Q: T
    R: T


class Eigenpairs(NamedTuple, Generic[T]):
    """Eigenvalues, and the eigenvector of each as a column."""

    eigenvalues: T
    eigenvectors: T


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
    _dtype_of_squares(A)
    return deliver_exactly(_by_columns(A, _lapack(np.linalg.inv, computable(A))), out)


def svd(A: T, full_matrices: bool = True, *, out: tuple[T, T, T] | None = None) -> Decomposition[T]:
    """`U`, `S` and `Vh`, such that `A = U @ diag(S) @ Vh`. The signs of the vectors may differ from PyTorch's."""
    dtype = _dtype_of_matrices(A)
    left, values, right = _lapack(np.linalg.svd, _finite(A), full_matrices)
    return Decomposition(*deliver_each([_by_columns(A, left), _real(A, values, dtype), _by_columns(A, right)], out))


def det(A: T, *, out: T | None = None) -> T:
    """The determinant of each square matrix."""
    dtype = _dtype_of_squares(A)
    return deliver_exactly(as_result(type(A), _lapack(np.linalg.det, computable(A)), dtype), out)


def solve(A: T, B: TensorBase, *, left: bool = True, out: T | None = None) -> T:
    """The `X` for which `A @ X` is `B`, or unless `left`, `X @ A`. Leading axes broadcast."""
    dtype, shape, given = _dtype_of_squares(A), A._layout.shape, layout_of(B).shape
    is_vector = len(given) == 1 or given == shape[:-1]
    sides = computable(B)[..., None] if is_vector else computable(B)
    if B._dtype is not dtype or not given or (is_vector and not left) or sides.shape[-2 if left else -1] != shape[-1]:
        raise refusal(RuntimeError, f"B must match {dtype} of shape {shape}, got {B._dtype} of {given}")
    common_shape(shape[:-2], sides.shape[:-2])
    like = classed_with(A, B)
    if not left:
        return deliver_exactly(
            as_result(type(like), _lapack(np.linalg.solve, computable(A).mT, sides.mT).mT, dtype), out
        )
    solution = _lapack(np.linalg.solve, computable(A), sides)[..., 0 if is_vector else slice(None)]
    return deliver_exactly(_by_columns(like, solution), out)


def qr(A: T, mode: Literal["reduced", "complete", "r"] = "reduced", *, out: tuple[T, T] | None = None) -> QR[T]:
    """An orthonormal `Q` and an upper triangular `R`, such that `A = Q @ R`. In the mode "r", `Q` is empty."""
    dtype = _dtype_of_matrices(A)
    if mode not in ("reduced", "complete", "r"):
        raise refusal(RuntimeError, f"mode must be 'reduced', 'complete' or 'r', got {mode!r}")
    factors = _lapack(np.linalg.qr, computable(A), mode)
    if mode == "r":
        return QR(*deliver_each([as_result(type(A), np.empty(0), dtype), _by_columns(A, factors)], out))
    return QR(*deliver_each([_by_columns(A, factor) for factor in factors], out))


def eigh(A: T, UPLO: Literal["L", "U"] = "L", *, out: tuple[T, T] | None = None) -> Eigenpairs[T]:
    """The ascending eigenvalues of Hermitian matrices, and their vectors as columns, whose signs may not be PyTorch's.

    Only the lower triangle is read, or the upper one.
    """
    dtype = _dtype_of_squares(A)
    if UPLO not in ("L", "U", "l", "u"):
        raise refusal(RuntimeError, f"UPLO must be 'L' or 'U', got {UPLO!r}")
    values, vectors = _lapack(np.linalg.eigh, _finite((tril if UPLO.upper() == "L" else triu)(A)), UPLO)
    return Eigenpairs(*deliver_each([_real(A, values, dtype), _by_columns(A, vectors)], out))


def eigvals(input: T, *, out: T | None = None) -> T:
    """The complex eigenvalues of square matrices, in an order that may not be PyTorch's."""
    dtype = promote_types(_dtype_of_squares(input), dtypes.complex64)
    return deliver_exactly(as_result(type(input), _lapack(np.linalg.eigvals, _finite(input)), dtype), out)


def cholesky(A: T, *, upper: bool = False, out: T | None = None) -> T:
    """The lower triangular `L` for which `A = L @ L.mT.conj()`, or its `upper` twin. `A` must be positive definite."""
    _dtype_of_squares(A)
    factor = _lapack(partial(np.linalg.cholesky, upper=upper), computable(A))
    if np.isnan(factor.diagonal(0, -2, -1)).any():  # which some builds of LAPACK let through
        raise refusal(LinAlgError, f"matrix is not positive definite, in shape {factor.shape}")
    return deliver_exactly(_by_columns(A, factor), out)


def pinv(
    A: T,
    rcond: float | TensorBase | None = None,
    hermitian: bool = False,
    *,
    atol: float | TensorBase | None = None,
    rtol: float | TensorBase | None = None,
    out: T | None = None,
) -> T:
    """The pseudoinverse. Singular values up to `atol`, or up to `rtol` (or `rcond`) times the largest, count as 0."""
    dtype = _dtype_of_squares(A) if hermitian else _dtype_of_matrices(A)
    if rcond is not None and not (atol is rtol is None):
        raise refusal(TypeError, "give rcond, or atol and rtol, but not both")
    least, share = _tolerance(0.0 if atol is None else atol), rtol if rcond is None else rcond
    usual = np.where(least > 0, 0, dtypes.finfo(dtype).eps * max(A._layout.shape[-2:]))
    left, values, right = _lapack(np.linalg.svd, _finite(tril(A) if hermitian else A), False, True, hermitian)
    with quietly():
        cutoff = np.maximum(least, (usual if share is None else _tolerance(share)) * values[..., :1])
        inverse = (right.conj().mT * np.where(values > cutoff, 1 / values, 0)[..., None, :]) @ left.conj().mT
    return deliver_exactly(as_result(type(A), inverse, dtype), out)


def _tolerance(given: float | TensorBase) -> Array:
    """With an axis for a matrix's singular values."""
    if np.iscomplexobj(values := computable(given) if isinstance(given, TensorBase) else np.array(as_number(given))):
        raise refusal(RuntimeError, f"a tolerance must be real, got {given}")
    return values[..., None]


def cross(input: T, other: TensorBase, *, dim: SupportsIndex = -1, out: T | None = None) -> T:
    """The cross products of 3-vectors along `dim`. The other axes broadcast."""
    return contractions.cross(input, other, dim, out=out)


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


def _dtype_of_squares(tensor: TensorBase) -> dtypes.dtype:
    dtype, shape = _dtype_of_matrices(tensor), tensor._layout.shape
    if shape[-1] != shape[-2]:
        raise refusal(RuntimeError, f"expected square matrices, got shape {shape}")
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
    outward = range(matrices.ndim)[::-1]
    order = [*reversed(outward[:2]), *outward[2:]]
    return as_result(type(like), matrices, like._dtype, dense_in_order(matrices.shape, order))
