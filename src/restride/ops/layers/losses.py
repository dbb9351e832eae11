"""How far values lie from their targets."""

from typing import Literal

from ...base import T, TensorBase, layout_of
from ...support.errors import refusal, warn
from ..pointwise.arithmetic import div, mul, sub
from ..pointwise.elementary import square_
from ..reduce import statistics, totals
from ..rules.promotion import common_dtype
from ..views.shapes import broadcast_tensors


def mse_loss(
    input: T,
    target: TensorBase,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: Literal["none", "mean", "sum"] = "mean",
    weight: TensorBase | None = None,
) -> T:
    """The squared differences, or their mean or sum. `size_average` and `reduce` are an older way to say which."""
    if (shape := layout_of(input).shape) != layout_of(target).shape:
        warn(f"a target of shape {target._layout.shape} broadcasts with an input of shape {shape}")
    if size_average is not None or reduce is not None:
        reduction = "none" if reduce is False else "sum" if size_average is False else "mean"
    if reduction not in ("none", "mean", "sum"):
        raise refusal(ValueError, f"reduction must be 'none', 'mean' or 'sum', got {reduction!r}")
    # Broadcasting first gives a 0-d tensor its say in the dtype.
    input, target = broadcast_tensors(input, target)  # type: ignore[assignment]
    if not (dtype := common_dtype(input, target)).is_floating_point:
        raise refusal(NotImplementedError, f"expected a floating-point dtype, got {dtype}")
    if weight is not None and layout_of(weight).shape != shape:
        raise refusal(ValueError, f"weight must have the input's shape {shape}, got {weight._layout.shape}")
    errors = square_(sub(input, target))
    errors = errors if weight is None else mul(errors, weight)
    if reduction != "mean":
        return errors if reduction == "none" else totals.sum(errors)
    return statistics.mean(errors) if weight is None else div(totals.sum(errors), totals.sum(weight))
