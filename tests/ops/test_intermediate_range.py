"""A step that overflows or underflows does not spoil an ordinary answer."""

import math

import numpy as np
import pytest
import torch

import restride as rs
import restride.nn.functional as F

INF = math.inf
HUGE = [
    (rs.float8_e4m3fn, 256),
    (rs.float16, 3000),
    (rs.bfloat16, 3e37),
    (rs.float32, 3e37),
    (rs.float64, 1e200),
    (rs.float64, 1e308),
]


@pytest.mark.parametrize(("dtype", "size"), HUGE)
def test_directions_of_long_lines(dtype, size):
    x = rs.tensor([[size] * 1024, [0] * 1024, [1] * 1024], dtype=dtype)
    cosines, units = F.cosine_similarity(x, x), F.normalize(x)
    assert cosines.dtype is units.dtype is dtype
    assert cosines.tolist() == pytest.approx([1, 0, 1], rel=1e-6)
    assert units[:, 0].tolist() == pytest.approx([1 / 32, 0, 1 / 32], rel=1e-6)


def test_an_infinite_element_leaves_the_others_zero():
    units = F.normalize(rs.tensor([[INF, 1], [3, 4]], dtype=rs.float16))
    np.testing.assert_array_equal(units.numpy(), np.float16([[math.nan, 0], [0.6, 0.8]]), strict=True)


STATISTICS = {
    "norm": lambda x, **where: x.norm(**where),
    "norm 7": lambda x, **where: x.norm(7, **where),
    "norm -3": lambda x, **where: x.norm(-3, **where),
    "mean": lambda x, **where: x.mean(**where),
    "std": lambda x, **where: x.std(**where),
}


@pytest.mark.parametrize("where", [{}, {"dim": 1}, {"dim": (0, 2), "keepdim": True}], ids=str)
@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**-600, 2.0**600, 2.0**1020])
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("name", STATISTICS)
def test_statistics_scale_with_their_input(name, dtype, scale, where):
    x = torch.rand(3, 4, 5, dtype=dtype, generator=torch.Generator().manual_seed(0)) + 0.5
    found = STATISTICS[name](rs.from_dlpack(x * scale), **where).numpy()
    np.testing.assert_allclose(found, (STATISTICS[name](x, **where) * scale).numpy(), rtol=1e-13, strict=True)


def test_each_line_has_its_own_scale():
    x = rs.tensor([[3e200, 4e200], [3, 4], [0, 0], [3e-200, 4e-200], [INF, 1], [math.nan, 1e200]], dtype=rs.float64)
    np.testing.assert_allclose(x.norm(dim=1).numpy(), [5e200, 5, 0, 5e-200, INF, math.nan], rtol=1e-15)
    assert rs.full((2,), 1e308, dtype=rs.float64).var().item() == 0
    assert rs.tensor([1e154, -1e154] * 50, dtype=rs.float64).var(correction=0).item() == pytest.approx(1e308)


@pytest.mark.parametrize(("size", "p"), [(1e10, 50), (1e-10, 50), (1e-10, -50), (3, 2000)])
def test_norms_of_high_orders(size, p):
    assert rs.full((2,), size, dtype=rs.float32).norm(p).item() == pytest.approx(size * 2 ** (1 / p), rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("values", "shares", "expected"),
    [
        ([1, INF], [0, 0.25, 0.75, 1], [1, INF, INF, INF]),
        ([-INF, 1], [0, 0.25, 0.75, 1], [-INF, -INF, -INF, 1]),
        ([INF, INF], [0.5], [INF]),
        ([-(2.0**127), 2.0**127], [0.25, 0.5], [-(2.0**126), 0]),
    ],
)
def test_quantiles_over_an_infinite_gap(values, shares, expected):
    assert rs.tensor(values).quantile(rs.tensor(shares)).tolist() == expected


@pytest.mark.parametrize("largest", [1, 1e300])
def test_a_weight_of_zero_is_not_drawn_before_a_tiny_one(largest):
    weights = rs.tensor([0, 1e-320, largest], dtype=rs.float64).expand(50, 3)
    assert weights.multinomial(2).tolist() == [[2, 1]] * 50


@pytest.mark.parametrize(("dtype", "end"), [(rs.float16, 2.0**15), (rs.float32, 2.0**127), (rs.float64, 2.0**1023)])
def test_linspace_over_the_whole_range(dtype, end):
    assert rs.linspace(-end, end, 5, dtype=dtype).tolist() == [-end, -end / 2, 0, end / 2, end]


def test_linspace_needs_no_long_double(monkeypatch):
    monkeypatch.setattr(np, "longdouble", np.float64)
    for start, end, steps in (0.1, 7.3, 1001), (-1e3, 1e-3, 777):
        expected = torch.linspace(start, end, steps, dtype=torch.float64)
        assert rs.linspace(start, end, steps, dtype=rs.float64).tolist() == expected.tolist()


def test_rounding_to_places_beyond_the_range():
    x = rs.tensor([1.5, -(2.0**120), INF])
    assert x.round(decimals=5).tolist() == x.round(decimals=40).tolist() == x.tolist()
    assert x.round(decimals=-40).tolist() == [0, 0, INF]


def test_a_number_over_a_tiny_float16():
    x = rs.tensor([2.0**-20, 0, 4], dtype=rs.float16)
    assert (2.0**-10 / x).tolist() == [1024, INF, 2.0**-12]
