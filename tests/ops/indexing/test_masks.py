import numpy as np
import pytest
import torch
from parity import LAYOUTS, check, check_refusal, sample

import restride as rs
from restride.kernels.masks import axis_of

pytestmark = pytest.mark.usefixtures("small_pieces")

SHAPES = [(), (0, 3), (1,), (63,), (64,), (1025,), (37, 1, 29), (300, 8), (3, 5, 7, 11)]


def _assigned(_, x, mask, source):
    x[mask] = source[: int(mask.sum())]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.995, 1])
def test_masks_of_any_density_and_layout(layout, share):
    for seed, shape in enumerate(SHAPES):
        x, mask = LAYOUTS[layout](sample(shape, seed=seed)), sample(shape, low=0, high=1, seed=seed + 1) < share
        source = sample((2 * x.numel(),), seed=seed + 2)
        check(lambda _, x, mask: (x.masked_select(mask), mask.nonzero()), x, LAYOUTS[layout](mask), memory_order=False)
        check(lambda _, x, mask, source: x.masked_scatter(mask, source), x, mask, source)
        if layout != "expanded" and shape:
            check(_assigned, x, mask, source)
            check(_assigned, x, mask, source[::2])


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "bfloat16", "float32", "complex64", "complex128"])
def test_masks_of_every_dtype(dtype):
    x, mask = sample((41, 50), dtype), sample((41, 50), "bool", seed=1)
    mask[:9] = True
    check(lambda _, x, mask: (x[mask], (x * mask).nonzero()), x, mask)
    check(lambda _, x, mask: x.masked_scatter_(mask, x.flip(0)), x, mask)


def test_negative_zero_is_zero_and_nan_is_not():
    x = torch.tensor([0.0, -0.0, float("nan"), 1e-40, -1] * 30)
    for values in x, x.bfloat16(), torch.complex(x * 0, x):
        check(lambda _, x: x.argwhere(), values)


def test_a_write_reads_its_mask_and_values_first():
    x = rs.arange(1000)
    x[x > 0] = x[:-1]
    assert x.tolist() == [0, *range(999)]
    mask = rs.arange(1000) % 2 == 0
    mask.masked_scatter_(mask.flip(0), mask[:500])
    assert mask.tolist() == [True, True, True, False] * 250


def test_too_few_values_write_nothing():
    x, mask = sample((500,)), sample((500,), "bool")
    check_refusal(lambda _, x, mask: x.masked_scatter_(mask, x[:9] + 1), x, mask)
    check_refusal(lambda _, x, mask: x.__setitem__(mask, x[:9] + 1), x, mask)


def test_reciprocals_divide_exactly():
    rng = np.random.default_rng(0)
    for size in [1, 2, 3, 7, 8, 641, 2**32 + 1, 2**62 + 1, *rng.integers(1, 2**40, 50).tolist()]:
        axis, last = axis_of(size, 0), (2**63 - 1) // size * size
        for n in 0, size - 1, size, last - 1, last, 2**63 - 1:
            assert 2 * n * (axis.reciprocal % 2**64) >> 64 + axis.shift == n // size
