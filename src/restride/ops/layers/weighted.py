"""Layers that apply weights: a matrix, a table, or a scale for each channel."""

from typing import SupportsIndex

from ... import dtypes, engine
from ...base import T, TensorBase, broadcast, expect_tensor, layout_of
from ...layout import dense
from ...support.arguments import as_int
from ...support.errors import refusal
from ..indexing.gathers import index_select
from ..indexing.masks import where
from ..linalg.products import matmul
from ..movement.copies import cast, clone, copy_
from ..order.distinct import unique
from ..pointwise.arithmetic import add, add_, lerp, mul, sub
from ..pointwise.comparisons import gt
from ..pointwise.elementary import addcmul, neg, reciprocal, rsqrt
from ..reduce.statistics import norm, var_mean
from ..rules.result_class import classed_with
from ..rules.result_layout import suggested_format
from ..scatters.along_an_axis import index_copy_
from ..values.numpy_arithmetic import compute_dtype
from ..views.shapes import reshape, t, view


def linear(input: T, weight: TensorBase, bias: TensorBase | None = None) -> T:
    """`input @ weight.T + bias`."""
    if bias is None:
        return matmul(input, t(expect_tensor(weight)))
    if not (dtype := expect_tensor(input)._dtype) is expect_tensor(weight)._dtype is expect_tensor(bias)._dtype:
        raise refusal(RuntimeError, f"all tensors must have one dtype, got {dtype}, {weight._dtype} and {bias._dtype}")
    wide = compute_dtype(dtype)
    return cast(add_(matmul(cast(classed_with(input, bias), wide), t(cast(weight, wide))), bias), dtype)


def embedding(
    input: T,
    weight: TensorBase,
    padding_idx: SupportsIndex | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> T:
    """The rows of `weight` at the positions `input`. With `max_norm`, those that are longer are first shrunk in place.

    The other arguments concern only gradients.
    """
    if len(table := layout_of(weight).shape) != 2:
        raise refusal(RuntimeError, f"weight must be a matrix, got shape {table}")
    if padding_idx is not None and not -table[0] <= as_int("padding_idx", padding_idx) < max(table[0], 1):
        raise refusal(AssertionError, f"padding_idx must be one of the {table[0]} rows, got {padding_idx}")
    positions = reshape(input, layout_of(input).numel)
    if max_norm is not None:
        rows = index_select(weight, 0, used := unique(positions))
        lengths = cast(norm(rows, norm_type, 1, True), dtypes.float64)
        scales = cast(mul(reciprocal(add(lengths, 1e-7)), max_norm), compute_dtype(weight._dtype))
        shrunk = where(gt(lengths, max_norm), cast(mul(rows, scales), weight._dtype), rows)
        index_copy_(weight, 0, cast(used, dtypes.int64), shrunk)
    found = index_select(classed_with(weight, input), 0, positions)
    return view(found, (*input._layout.shape, table[1]))  # type: ignore[return-value]


def batch_norm(
    input: T,
    running_mean: TensorBase | None,
    running_var: TensorBase | None,
    weight: TensorBase | None = None,
    bias: TensorBase | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> T:
    """`(input - running_mean) / sqrt(running_var + eps) * weight + bias`, with one of each for each channel, axis 1.

    In `training` it takes the batch's own mean and variance, and moves the running ones towards them, in place.
    """
    if not layout_of(input).numel:
        return clone(input)
    _check_channels(input, running_mean, running_var, weight, bias)
    shape, wide = input._layout.shape, compute_dtype(input._dtype)
    if eps < 0 or (training and (eps == 0 or input._layout.numel == shape[1])):
        rule = "training needs eps > 0 and more than one value in a channel" if training else "eps must not be negative"
        raise refusal(ValueError, f"{rule}, got eps={eps} and shape {shape}")
    if (running_mean is None) != (running_var is None):
        raise refusal(ValueError, "running_mean and running_var must be given together")
    values, channels = cast(input, wide), (shape[1], *[1] * (len(shape) - 2))
    if training:
        variance, mean = var_mean(values, (0, *range(2, len(shape))), correction=0)
        if running_mean is not None and running_var is not None:
            count = input._layout.numel // shape[1]
            for running, seen in (running_mean, mean), (running_var, mul(variance, count / (count - 1))):
                copy_(running, lerp(cast(running, wide), reshape(seen, running._layout.shape), momentum))
    elif running_mean is None or running_var is None:
        raise refusal(RuntimeError, "running_mean and running_var are needed unless training")
    else:
        mean, variance = cast(running_mean, wide), cast(running_var, wide)  # type: ignore[assignment]
    scale = rsqrt(add(reshape(variance, channels), eps))
    scale = scale if weight is None else mul(scale, reshape(weight, channels))
    shift = mul(reshape(mean, channels), scale)
    shift = neg(shift) if bias is None else sub(reshape(bias, channels), shift)  # type: ignore[assignment]
    result = engine.blank_beside(input, dense(shape, suggested_format(input._layout)), input._dtype)
    return addcmul(broadcast(shift, shape), values, scale, out=result)


def _check_channels(input: TensorBase, *vectors: TensorBase | None) -> None:
    if len(shape := layout_of(input).shape) < 2:
        raise refusal(IndexError, f"expected a batch of channels, got shape {shape}")
    if not (dtype := input._dtype).is_floating_point:
        raise refusal(NotImplementedError, f"expected a floating-point dtype, got {dtype}")
    for vector in vectors:
        if vector is not None and (
            layout_of(vector).numel != shape[1] or vector._dtype not in (dtype, compute_dtype(dtype))
        ):
            found = f"{vector._dtype} of shape {vector._layout.shape}"
            raise refusal(RuntimeError, f"expected one {dtype} for each of {shape[1]} channels, got {found}")
