"""The `out=` argument."""

from .. import engine
from ..base import T, expect_tensor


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
