import math

import pytest
import torch
from parity import LAYOUTS, check, check_refusal, sample

import restride

pytestmark = pytest.mark.usefixtures("small_pieces")


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int64"])
@pytest.mark.parametrize("length", [0, 5, 3001])
def test_bincount(dtype, length):
    labels = sample((2 * length,), dtype, 0, 120)[::2]
    check(lambda _, x: (x.bincount(), x.bincount(minlength=500)), labels)
    for kind in "float32", "float64", "int32", "bfloat16":
        check(lambda _, x, weights: x.bincount(weights), labels, sample((length,), kind))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(), (0,), (3,), (70, 43)])
def test_histograms(monkeypatch, dtype, shape):
    monkeypatch.setattr("restride.ops.order.counting.BLOCK", 700)
    smooth, weight = LAYOUTS["permuted"](sample(shape, dtype)), sample(shape, dtype, 0, 1, seed=1)
    for x in smooth, (smooth * 10).round() / 10:  # many lie on an edge
        check(lambda _, x: (x.histc(), x.histc(20, -1, 1), x.histc(1, 2, 2)), x)
        check(lambda _, x: (x.histogram(7), x.histogram(16, range=(-1, 1))), x, tolerance=1e-6)
        check(lambda _, x, w: x.histogram(8, range=(-2, 2), weight=w, density=True), x, weight, tolerance=1e-5)
        check(lambda _, x, edges: x.histogram(edges), x, torch.tensor([-1, -0.3, 0, 0, 0.1, 1], dtype=x.dtype))


def test_values_that_are_not_finite_lie_in_no_bin():
    x = torch.tensor([math.nan, 1, math.inf, -math.inf, 0, 2] * 9)
    check(lambda _, x: (x.histc(4, 0, 2), x.histogram(4, range=(0, 2))), x)
    check_refusal(lambda _, x: x.histc(), x)
    check_refusal(lambda _, x: x.histogram(3), x)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("value", [0, 2.0**24, 2.0**25, 1.7e9, -1e20])
def test_histc_of_one_large_value(dtype, value):
    check(lambda _, x: (x.histc(4), x.histc(100)), torch.full((3,), value, dtype=dtype))


@pytest.mark.parametrize("dtype", [restride.float32, restride.float64])
def test_histc_of_the_widest_range(dtype):
    x = restride.tensor([-1, -0.3, 0.1, 0.2, 1], dtype=dtype) * restride.finfo(dtype).max
    assert x.histc(4).tolist() == [1, 1, 2, 1]


def test_bincount_refuses_packed_weights():
    weights = restride.tensor([7], dtype=restride.uint8).view(restride.float4_e2m1fn_x2)
    with pytest.raises(NotImplementedError, match="packs two numbers"):
        restride.bincount(restride.tensor([0]), weights)


@pytest.mark.parametrize(
    "call",
    [
        lambda _, x: x.histc(0),
        lambda _, x: x.histc(3, 2, 1),
        lambda _, x: x.long().histc(3),
        lambda _, x: x.histogram(x.double()),
        lambda _, x: x.histogram(x[:1]),
        lambda _, x: x.histogram(3, weight=x[1:]),
    ],
)
def test_refusals(call):
    check_refusal(call, sample((5,)))
