"""PyTorch's convolutions: their arguments, their refusals, and the shapes of their results."""

from collections.abc import Callable
from typing import Literal, SupportsIndex

from ... import dtypes, engine
from ...base import T, TensorBase, blank, expect_tensor, pinned
from ...engine import Taps
from ...layout import MAX_INDEX, Layout, contiguous_format, dense, dense_in_order
from ...support.arguments import Ints, as_int, for_each_axis
from ...support.errors import refusal
from ..pointwise.arithmetic import add, sub
from ..rules.result_class import classed_with
from ..rules.result_layout import suggested_format
from ..views.reinterpret import view_as_real
from ..views.shapes import squeeze, unsqueeze
from ..views.slices import sliced
from .filtering import Convolution, convolved
from .spreading import spread

Margins = Ints | Literal["valid", "same"]
Apply = Callable[[T, TensorBase, TensorBase | None, Convolution, dtypes.dtype, Layout], T]


def conv1d(
    input: T,
    weight: TensorBase,
    bias: TensorBase | None = None,
    stride: Ints = 1,
    padding: Margins = 0,
    dilation: Ints = 1,
    groups: SupportsIndex = 1,
) -> T:
    """Sums of weighted neighbours: (N, C, L) and a weight of (outputs, C / groups, taps) give (N, outputs, L').

    As in PyTorch, the weight is not reversed, and N may be left out.

    >>> restride.conv1d(restride.tensor([[1.0, 2, 4, 8]]), restride.tensor([[[-1.0, 1]]])).tolist()
    [[1.0, 2.0, 4.0]]
    """
    return _forward(1, input, weight, bias, stride, padding, dilation, groups)


def conv2d(
    input: T,
    weight: TensorBase,
    bias: TensorBase | None = None,
    stride: Ints = 1,
    padding: Margins = 0,
    dilation: Ints = 1,
    groups: SupportsIndex = 1,
) -> T:
    """`conv1d` over the last two axes."""
    return _forward(2, input, weight, bias, stride, padding, dilation, groups)


def conv3d(
    input: T,
    weight: TensorBase,
    bias: TensorBase | None = None,
    stride: Ints = 1,
    padding: Margins = 0,
    dilation: Ints = 1,
    groups: SupportsIndex = 1,
) -> T:
    """`conv1d` over the last three axes."""
    return _forward(3, input, weight, bias, stride, padding, dilation, groups)


def conv_transpose1d(
    input: T,
    weight: TensorBase,
    bias: TensorBase | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    output_padding: Ints = 0,
    groups: SupportsIndex = 1,
    dilation: Ints = 1,
) -> T:
    """The adjoint of `conv1d`: each item adds a multiple of the weight, of shape (C, outputs / groups, taps)."""
    return _transposed(1, input, weight, bias, stride, padding, output_padding, groups, dilation)


def conv_transpose2d(
    input: T,
    weight: TensorBase,
    bias: TensorBase | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    output_padding: Ints = 0,
    groups: SupportsIndex = 1,
    dilation: Ints = 1,
) -> T:
    """`conv_transpose1d` over the last two axes."""
    return _transposed(2, input, weight, bias, stride, padding, output_padding, groups, dilation)


def conv_transpose3d(
    input: T,
    weight: TensorBase,
    bias: TensorBase | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    output_padding: Ints = 0,
    groups: SupportsIndex = 1,
    dilation: Ints = 1,
) -> T:
    """`conv_transpose1d` over the last three axes."""
    return _transposed(3, input, weight, bias, stride, padding, output_padding, groups, dilation)


def _forward(
    rank: int,
    input: T,
    weight: TensorBase,
    bias: TensorBase | None,
    stride: Ints,
    padding: Margins,
    dilation: Ints,
    groups: SupportsIndex,
) -> T:
    input, weight, groups = pinned(input), pinned(weight), as_int("groups", groups)
    taps, (outputs, channels, *_) = _taps_of(rank, input, weight, stride, dilation, groups), weight._layout.shape
    _check_channels(rank, input, weight, bias, channels * groups, outputs)
    if not isinstance(padding, str):
        added = [2 * width for width in for_each_axis("padding", padding, 0, rank)]
    elif padding == "valid" or (padding == "same" and all(each.stride == 1 for each in taps)):
        added = [(each.reach(1) - 1) * (padding == "same") for each in taps]
    else:
        raise refusal(
            RuntimeError, f"padding is widths, 'valid', or without a stride 'same'; got {padding!r} and stride {stride}"
        )
    padded, reaches = [sum(pair) for pair in zip(input._layout.shape[-rank:], added)], [each.reach(1) for each in taps]
    if any(map(int.__lt__, padded, reaches)):
        raise refusal(RuntimeError, f"the kernel must fit the padded input, got a reach of {reaches} in {padded}")
    _check_span(padded)
    sizes = tuple((length - reach) // each.stride + 1 for length, reach, each in zip(padded, reaches, taps))
    return _run(
        convolved, input, weight, bias, outputs, Convolution(groups, taps, tuple(both // 2 for both in added), sizes)
    )


def _transposed(
    rank: int,
    input: T,
    weight: TensorBase,
    bias: TensorBase | None,
    stride: Ints,
    padding: Ints,
    output_padding: Ints,
    groups: SupportsIndex,
    dilation: Ints,
) -> T:
    input, weight, groups = pinned(input), pinned(weight), as_int("groups", groups)
    taps, (channels, outputs, *_) = _taps_of(rank, input, weight, stride, dilation, groups), weight._layout.shape
    _check_channels(rank, input, weight, bias, channels, outputs * groups)
    cropped, added = (
        for_each_axis("padding", padding, 0, rank),
        for_each_axis("output_padding", output_padding, 0, rank),
    )
    if any(width >= max(each.stride, each.dilation) for width, each in zip(added, taps)):
        given = f"{output_padding} with stride {stride} and dilation {dilation}"
        raise refusal(RuntimeError, f"output_padding must be less than the stride or the dilation, got {given}")
    reaches = list(map(Taps.reach, taps, input._layout.shape[-rank:]))
    if min(sizes := tuple(reach - 2 * crop + more for reach, crop, more in zip(reaches, cropped, added))) < 1:
        raise refusal(RuntimeError, f"padding {padding} leaves nothing of a result of {reaches}")
    _check_span(reaches)
    return _run(spread, input, weight, bias, outputs * groups, Convolution(groups, taps, cropped, sizes))


def _check_span(lengths: list[int]) -> None:
    if max(lengths) > MAX_INDEX:
        raise refusal(RuntimeError, f"with its padding, an axis has at most 2**63 - 1 positions, got {lengths}")


def _taps_of(
    rank: int, input: TensorBase, weight: TensorBase, stride: Ints, dilation: Ints, groups: int
) -> tuple[Taps, ...]:
    shape, kernel = input._layout.shape, weight._layout.shape
    if len(shape) - rank not in (1, 2) or len(kernel) != rank + 2:
        raise refusal(
            RuntimeError,
            f"expected a {rank + 1}-d or {rank + 2}-d input and a {rank + 2}-d weight, got shapes {shape} and {kernel}",
        )
    if groups < 1 or not kernel[0] or kernel[0] % groups:
        raise refusal(
            RuntimeError, f"groups must be positive and divide the weight's first size, got {groups} and shape {kernel}"
        )
    if 0 in kernel[2:] or (0 in shape[-rank:] and 0 not in shape[:-rank]):
        raise refusal(RuntimeError, f"only a batch or channels may be empty, got shapes {shape} and {kernel}")
    return tuple(
        map(Taps, kernel[2:], for_each_axis("stride", stride, 1, rank), for_each_axis("dilation", dilation, 1, rank))
    )


def _check_channels(
    rank: int, input: TensorBase, weight: TensorBase, bias: TensorBase | None, channels: int, outputs: int
) -> None:
    if (shape := input._layout.shape)[-rank - 1] != channels:
        raise refusal(
            RuntimeError,
            f"a weight of shape {weight._layout.shape} and these groups need {channels} channels, got shape {shape}",
        )
    if bias is not None and expect_tensor(bias)._layout.shape != (outputs,):
        raise refusal(RuntimeError, f"bias must have shape {(outputs,)}, got {bias._layout.shape}")
    if len(given := {each._dtype: None for each in (input, weight, bias) if each is not None}) > 1:
        raise refusal(RuntimeError, f"all tensors must have one dtype, got {' and '.join(map(str, given))}")
    if input._dtype is dtypes.bool:
        raise refusal(NotImplementedError, f"does not take {dtypes.bool}; cast it first")


def _run(apply: Apply[T], input: T, weight: TensorBase, bias: TensorBase | None, outputs: int, how: Convolution) -> T:
    if input.ndim < weight.ndim:
        return squeeze(_run(apply, unsqueeze(input, 0), weight, bias, outputs, how), 0)
    engine.common_place([each for each in (input, weight, bias) if each is not None])
    input, (batch, channels, *_), dtype = classed_with(input, weight, bias), input._layout.shape, input._dtype
    if not (batch and channels and outputs):
        return engine.blank_beside(input, dense((batch, outputs if channels else 0, *how.sizes)), dtype)
    layout = _layout_for((batch, outputs, *how.sizes), input, weight)
    if not dtype.is_complex:
        return apply(input, weight, bias, how, dtype, layout)
    result = blank(type(input), layout, dtype)
    (a, b), (c, d), (real, imaginary) = _parts_of(input), _parts_of(weight), _parts_of(result)
    offsets = (None, None) if bias is None else _parts_of(bias)

    def product(x: T, kernel: TensorBase, offset: TensorBase | None = None) -> T:
        return apply(x, kernel, offset, how, x._dtype, layout)

    sub(product(a, c, offsets[0]), product(b, d), out=real)
    add(product(a, d, offsets[1]), product(b, c), out=imaginary)
    return result


def _layout_for(shape: tuple[int, ...], input: TensorBase, weight: TensorBase) -> Layout:
    """Channels come last if they do in either tensor. PyTorch takes a signal as a contiguous image of one row."""
    models = [unsqueeze(weight, 2)] if len(shape) == 3 else [input, weight]
    if all(suggested_format(model._layout) is contiguous_format for model in models):
        return dense(shape)
    return dense_in_order(shape, [1, *range(len(shape) - 1, 1, -1), 0])


def _parts_of(tensor: T) -> tuple[T, T]:
    return sliced(pairs := view_as_real(tensor), (..., 0)), sliced(pairs, (..., 1))
