"""`restride.nn.functional`, against PyTorch."""

import math

import pytest
import torch
from parity import LAYOUTS, Sweep, check, check_refusal, check_unless, sample

import restride
import restride.nn.functional as F


def inputs(*shapes):
    for shape in shapes:
        yield from (arrange(sample(shape)) for arrange in LAYOUTS.values())
        if len(shape) == 4:
            yield sample(shape).contiguous(memory_format=torch.channels_last)


def test_both_ways_to_reach_it():
    assert F is restride.nn.functional


MODES = ["constant", "reflect", "replicate", "circular"]
WIDTHS = [
    (0, 0), (2, 1), (0, 3), (4, 0), (9, 1), (-1, 2), (2, -1), (-1, -1), (-9, 1),
    (1, 2, 2, 0), (0, 0, 1, 1), (1, -1, -1, 1), (1, 0, 2, 1, 1, 1),
]  # fmt: skip
WIDE = list(inputs((12,), (3, 12), (2, 3, 12), (2, 3, 3, 12), (2, 2, 2, 3, 12)))  # room for all of WIDTHS
NARROW = [sample(()), *inputs((4,), (3, 4), (2, 3, 4), (0, 3, 4), (2, 3, 3, 4), (2, 2, 2, 3, 4))]


def pad(widths, mode):
    return lambda m, x: m.nn.functional.pad(x, widths, mode)


def suits_axes(widths, mode, x):
    """Any mode but `constant` leaves channels, and perhaps a batch, unpadded. Only `circular` takes no channels."""
    spare = x.ndim - len(widths) // 2
    if mode == "constant":
        return spare >= 0
    return spare in (1, 2) and (mode == "circular" or x.shape[spare - 1] > 0)


def suits_size(widths, mode, x):
    """A crop stays within the last axis, a mirror image skips its edge, and a wrap goes round once."""
    size = x.shape[-1]
    widest = {"reflect": size - 1, "circular": size}.get(mode, math.inf)
    return all(-size <= width <= widest for width in widths[:2])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("widths", WIDTHS, ids=str)
def test_pad(mode, widths):
    for x in WIDE + NARROW:
        check_unless(not (suits_axes(widths, mode, x) and suits_size(widths, mode, x)), pad(widths, mode), x)


@pytest.mark.parametrize("widths", [(), (1,) * 8], ids=len)
def test_only_a_constant_pads_no_axes_or_four(widths):
    for x in NARROW:
        check_unless(not suits_axes(widths, "constant", x), pad(widths, "constant"), x)
        for mode in MODES[1:]:
            check_refusal(pad(widths, mode), x)


@pytest.mark.parametrize("mode", MODES)
def test_widths_come_in_pairs(mode):
    for x in NARROW:
        check_refusal(pad((1,), mode), x, raises=RuntimeError)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "bfloat16"])
@pytest.mark.parametrize("value", [None, 2.7, True, 300, -math.inf])
def test_pad_with_a_value(dtype, value):
    overflows = (dtype, value) in [("uint8", 300), ("uint8", -math.inf), ("int64", -math.inf)]
    check_unless(overflows, lambda m, x: m.nn.functional.pad(x, [1, 2], value=value), sample((2, 3), dtype))


def test_bad_modes():
    check_refusal(lambda m, x: m.nn.functional.pad(x, (1, 1), "mirror"), sample((2, 3)))
    check_refusal(lambda m, x: m.nn.functional.pad(x, (1, 1), "reflect", 1.0), sample((2, 3)))
    check_refusal(lambda m, x: m.nn.functional.pad(x, (1, 1), "replicate"), sample((2, 0)))


@pytest.mark.parametrize("name", ["pixel_shuffle", "pixel_unshuffle", "channel_shuffle"])
def test_shuffles(name):
    with Sweep(least_share=0.35) as sweep:
        for x in inputs((4, 4), (4, 2, 6), (2, 36, 6, 12), (2, 4, 4, 2, 4)):
            for factor in (-1, 0, 1, 2, 3):
                sweep.check(lambda m, x, factor=factor: getattr(m.nn.functional, name)(x, factor), x)


def one_hot(count):
    return lambda m, x: m.nn.functional.one_hot(x, num_classes=count)


@pytest.mark.parametrize("x", [sample((0,), "int64"), torch.tensor(2), sample((2, 3), "int64", 0, 4)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_hot(x, layout):
    x = LAYOUTS[layout](x)
    check(one_hot(6), x)
    check_unless(not x.numel(), one_hot(-1), x)
    check_unless((x >= 3).any(), one_hot(3), x)
    check_refusal(one_hot(0), x)
    check_refusal(one_hot(-2), x)


@pytest.mark.parametrize("count", [-1, -2, 0, 3, 6])
def test_one_hot_refuses_negative_and_narrow_classes(count):
    check_refusal(one_hot(count), torch.tensor([-1]))
    check_refusal(one_hot(count), torch.tensor([1]).int())
