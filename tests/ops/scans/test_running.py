import math

import pytest
import torch
from parity import LAYOUTS, check, check_refusal, sample

import restride as rs

pytestmark = pytest.mark.usefixtures("small_pieces")

CASES = [((), 0), ((0, 3), 0), ((3, 0), 0), ((1,), 0), ((2051,), 0), ((3, 777), 1), ((99, 8), 1), ((5, 9, 1031), 1)]
REAL = ["bool", "uint8", "int16", "int64", "float16", "bfloat16", "float32", "float64"]


@pytest.mark.parametrize("dtype", [*REAL, "complex64", "complex128"])
def test_sums_and_products(dtype):
    tolerance = {"float16": 1e-2, "bfloat16": 2e-2, "float32": 1e-6, "complex64": 1e-6, "complex128": 1e-12}
    for (shape, dim), layout in zip(CASES, [*LAYOUTS.values()] * 3):
        x = layout(sample(shape, dtype))
        check(lambda _, x, dim=dim: (x.cumsum(dim), x.cumprod(dim)), x, tolerance=tolerance.get(dtype, 0))


@pytest.mark.parametrize("dtype", REAL)
def test_extremes_take_the_last_of_equals_and_keep_nan(dtype):
    for shape, dim in CASES:
        x = sample(shape, dtype)
        if x.is_floating_point():
            x = x.mul(3).round().where(x < 3, math.nan).where(x > -3, -math.inf)
        check(lambda _, x, dim=dim: (x.cummax(dim), x.cummin(dim)), x)


def test_extremes_of_the_ends_of_a_range():
    for end in -(2**63), 2**63 - 1, -math.inf, math.inf:
        check(lambda _, x: (x.cummax(0), x.cummin(0)), torch.full((1001,), end))
    huge = rs.tensor([1, 2**63 + 1, 5] * 3, dtype=rs.uint64)
    assert huge.cummax(0).values.tolist() == [1] + [2**63 + 1] * 8
    assert huge.cummin(0).values.tolist() == [1] * 9


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-6), ("float64", 1e-13), ("bfloat16", 1e-2)])
def test_logcumsumexp(dtype, tolerance):
    for shape, dim in CASES:
        check(lambda _, x, dim=dim: x.logcumsumexp(dim), sample(shape, dtype) * 300, tolerance=tolerance)
    odd = torch.tensor([-math.inf, -math.inf, 0, -40, math.inf, math.inf, 1, math.nan, 1], dtype=getattr(torch, dtype))
    check(lambda _, x: x.logcumsumexp(0), odd, tolerance=tolerance)


def test_sums_lose_no_term_by_regrouping():
    check(lambda _, x: x.cumsum(0), torch.tensor([1e20, -1e20, 1, 1] * 300))


def test_products_never_overflow_by_regrouping():
    check(lambda _, x: x.cumprod(0), torch.tensor([1e-300, 1, 1e200, 1e200, 1e-100] * 300, dtype=torch.float64))


def test_threads_change_no_bit():
    x, sums = rs.from_numpy((sample((9001,)) * 10 ** sample((9001,), low=-9, high=9, seed=1)).numpy()), []
    for count in 1, 3:
        rs.set_num_threads(count)
        sums.append(x.cumsum(0))
    assert rs.equal(*sums)


def test_refusals():
    check_refusal(lambda _, x: x.cummax(0), sample((3,), "complex64"))
    check_refusal(lambda _, x: x.cummin(1), sample((3,)))
    check_refusal(lambda _, x: x.logcumsumexp(0), sample((3,), "int64"))


@pytest.mark.parametrize(("dtype", "tolerance"), [("complex64", 1e-4), ("complex128", 1e-12)])
def test_complex_logcumsumexp_stays_on_pytorchs_branch(dtype, tolerance):
    for scale, shift in (1, 0), (30, 800):
        for shape, dim in ((), 0), ((0, 3), 0), ((50,), 0), ((9, 11), 0), ((9, 11), 1):
            check(lambda _, x, dim=dim: x.logcumsumexp(dim), sample(shape, dtype) * scale + shift, tolerance=tolerance)
    odd = [complex(-math.inf, 1), complex(-math.inf, 2), 1 + 7j, 1 - 1j, complex(-math.inf, 3), math.inf, 2j, math.inf]
    for last in math.nan, complex(1, math.nan):
        x = torch.tensor([*odd, last, 1], dtype=getattr(torch, dtype))
        check(lambda m, x: m.view_as_real(x.logcumsumexp(0)), x, tolerance=tolerance)


def test_complex_logcumsumexp_answers_where_pytorch_gives_nan():
    for terms, answer in (
        ([0, 730 + 1j], 730 + 1j),
        ([complex(math.inf, 1), complex(math.inf, 2)], complex(math.inf, 1.5)),
    ):
        assert torch.tensor(terms, dtype=torch.complex128).logcumsumexp(0)[1].isnan()
        found = rs.tensor(terms, dtype=rs.complex128).logcumsumexp(0)[1].item()
        assert (found.real, found.imag) == pytest.approx((answer.real, answer.imag))
