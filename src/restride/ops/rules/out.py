"""The `out=` argument."""

from ... import engine
from ...base import T, TensorBase, expect_tensor
from ...dtypes import dtype
from .promotion import category


def deliver(operation: str, result: T, out: T | None) -> T:
    """`result`, or `out` with `result` copied into it."""
    if out is None:
        return result
    check_out(operation, out, result._layout.shape)
    engine.copy(operation, out, result)
    return out


def check_out(operation: str, out: T, shape: tuple[int, ...]) -> None:
    if expect_tensor(operation, out)._layout.shape != shape:
        raise RuntimeError(
            f"{operation}: out must have the result's shape {shape}, as a tensor is never resized; "
            f"got {out._layout.shape}"
        )
    engine.check_writable(operation, out)


def check_out_dtype(operation: str, out: TensorBase, result: dtype, *, casts: bool = True) -> None:
    """A result may lose precision in `out`, but not its category. Unless `casts`, the dtypes must be the same."""
    if out._dtype is not result and (not casts or category(result) > category(out._dtype)):
        raise RuntimeError(f"{operation}: a result of {result} cannot be written to a tensor of {out._dtype}")


def check_exact_out(operation: str, out: T, result: T) -> None:
    check_out_dtype(operation, expect_tensor(operation, out), result._dtype, casts=False)
    check_out(operation, out, result._layout.shape)


def deliver_exactly(operation: str, result: T, out: T | None) -> T:
    """`deliver`, for operations that do not cast into `out`."""
    if out is not None:
        check_exact_out(operation, out, result)
    return deliver(operation, result, out)
