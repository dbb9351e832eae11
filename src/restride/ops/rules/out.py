"""The `out=` argument."""

from collections.abc import Sequence

from ... import engine
from ...base import T, expect_tensor
from ...dtypes import dtype
from ...layout import Layout
from ...support.errors import refusal
from .promotion import category


def deliver(result: T, out: T | None) -> T:
    """`result`, or `out` with `result` copied into it."""
    if out is None:
        return result
    check_out(out, result._layout.shape)
    engine.copy(out, result)
    return out


def check_out(out: T, shape: tuple[int, ...]) -> None:
    check_out_shape(expect_tensor(out)._layout, shape)
    engine.check_writable(out)


def check_out_shape(out: Layout, shape: tuple[int, ...]) -> None:
    if out.shape != shape:
        raise refusal(
            RuntimeError,
            f"a result of shape {shape} cannot be written to a tensor of shape {out.shape}, which is never resized",
        )


def check_out_dtype(out: dtype, result: dtype, *, casts: bool = True) -> None:
    """A result may lose precision in `out`, but not its category. Unless `casts`, the dtypes must be the same."""
    if out is not result and (not casts or category(result) > category(out)):
        raise refusal(RuntimeError, f"a result of {result} cannot be written to a tensor of {out}")


def check_exact_out(out: T, result: T) -> None:
    check_out_dtype(expect_tensor(out)._dtype, result._dtype, casts=False)
    check_out(out, result._layout.shape)


def deliver_exactly(result: T, out: T | None) -> T:
    """`deliver`, for operations that do not cast into `out`."""
    if out is not None:
        check_exact_out(out, result)
    return deliver(result, out)


def deliver_each(results: Sequence[T], out: Sequence[T] | None) -> Sequence[T]:
    """`deliver_exactly` for several results. None is written unless all can be."""
    if out is None:
        return results
    if len(targets := tuple(out)) != len(results):
        raise refusal(TypeError, f"out must be {len(results)} tensors, got {len(targets)}")
    for target, result in zip(targets, results):
        check_exact_out(target, result)
    return [deliver(result, target) for result, target in zip(results, targets)]
