"""`restride.nn.functional`, against PyTorch."""

import pytest
import torch
from parity import LAYOUTS, check, sample

import restride
import restride.nn.functional as F


def inputs(*shapes):
    for shape in shapes:
        yield from (arrange(sample(shape)) for arrange in LAYOUTS.values())
        if len(shape) == 4:
            yield sample(shape).contiguous(memory_format=torch.channels_last)


def test_both_ways_to_reach_it():
    assert F is restride.nn.functional


WIDTHS = [
    (), (1,), (0, 0), (2, 1), (0, 3), (4, 0), (9, 1), (-1, 2), (2, -1), (-1, -1), (-9, 1),
    (1, 2, 2, 0), (0, 0, 1, 1), (1, -1, -1, 1), (1, 0, 2, 1, 1, 1), (1,) * 8,
]  # fmt: skip


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate", "circular"])
@pytest.mark.parametrize("widths", WIDTHS)
def test_pad(mode, widths):
    for x in [sample(()), *inputs((4,), (3, 4), (2, 3, 4), (0, 3, 4), (2, 3, 3, 4), (2, 2, 2, 3, 4))]:
        check(lambda m, x: m.nn.functional.pad(x, widths, mode), x)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "bfloat16"])
@pytest.mark.parametrize("value", [None, 2.7, True, 300, float("-inf")])
def test_pad_with_a_value(dtype, value):
    check(lambda m, x: m.nn.functional.pad(x, [1, 2], value=value), sample((2, 3), dtype))


def test_bad_modes():
    assert check(lambda m, x: m.nn.functional.pad(x, (1, 1), "mirror"), sample((2, 3))) is not None
    assert check(lambda m, x: m.nn.functional.pad(x, (1, 1), "reflect", 1.0), sample((2, 3))) is not None
    assert check(lambda m, x: m.nn.functional.pad(x, (1, 1), "replicate"), sample((2, 0))) is not None


@pytest.mark.parametrize("name", ["pixel_shuffle", "pixel_unshuffle", "channel_shuffle"])
def test_shuffles(name):
    errors = [
        check(lambda m, x, factor=factor: getattr(m.nn.functional, name)(x, factor), x)
        for x in inputs((4, 4), (4, 2, 6), (2, 36, 6, 12), (2, 4, 4, 2, 4))
        for factor in (-1, 0, 1, 2, 3)
    ]
    assert None in errors


@pytest.mark.parametrize("count", [-1, -2, 0, 3, 6])
def test_one_hot(count):
    classes = [arrange(sample(shape, "int64", 0, 4)) for shape in [(0,), (2, 3)] for arrange in LAYOUTS.values()]
    for x in [*classes, torch.tensor(2), torch.tensor([-1]), torch.tensor([1]).int()]:
        check(lambda m, x: m.nn.functional.one_hot(x, num_classes=count), x)
