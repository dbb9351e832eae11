import math

import pytest
import torch
from parity import check, check_refusal, sample

CASES = [((), 0), ((0, 3), 0), ((3, 0), 0), ((3001,), 0), ((40, 8), 1), ((5, 9, 70), 1), ((5, 9, 70), (0, 2))]
TOLERANCES = {"bfloat16": 2e-2, "float32": 1e-5, "float64": 1e-12}


@pytest.mark.parametrize(("dtype", "tolerance"), TOLERANCES.items())
@pytest.mark.parametrize(("shape", "dim"), CASES)
def test_against_pytorch(dtype, tolerance, shape, dim):
    x = sample(shape, dtype)
    check(lambda m, x: (m.var_mean(x, dim), m.std_mean(x, dim, correction=0, keepdim=True)), x, tolerance=tolerance)
    check(lambda _, x: (x.logsumexp(dim), (x * 512).logsumexp(dim, True)), x, tolerance=tolerance)
    holed = x.where(x < 0.5, math.nan)
    check(lambda _, x: (x.nansum(dim), x.nanmean(dim, True), x.nansum(), x.nanmean()), holed, tolerance=tolerance)


def test_infinities_and_integers():
    x = torch.tensor([[-math.inf, -math.inf], [math.inf, 1], [math.nan, 1], [math.inf, -math.inf], [-math.inf, 0]])
    check(lambda _, x: (x.logsumexp(1), x.nansum(1), x.nanmean(1), x.nansum(1, dtype=x.double().dtype)), x)
    check(lambda _, x: (x.logsumexp(1), x.nansum(1)), whole := sample((4, 5), "int16"), tolerance=1e-6)
    check_refusal(lambda _, x: x.nanmean(), whole)
    check_refusal(lambda m, x: m.var_mean(x), whole)


@pytest.mark.parametrize(("dtype", "tolerance"), [("complex64", 1e-4), ("complex128", 1e-12)])
def test_complex_logsumexp(dtype, tolerance):
    for shape, dim in CASES:
        x = sample(shape, dtype)
        check(lambda _, x, dim=dim: (x.logsumexp(dim), (x + 800).logsumexp(dim, True)), x, tolerance=tolerance)
    odd = torch.tensor([[-math.inf, -math.inf], [math.inf, 1j], [-math.inf, 7j]], dtype=x.dtype)
    check(lambda _, x: x.logsumexp(1), odd, tolerance=tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), TOLERANCES.items())
@pytest.mark.parametrize(
    ("shape", "dim"), [((5000, 2), 1), ((3, 70, 70), 0), ((70, 2, 70, 2), (1, 3)), ((70, 3, 70), 1)]
)
def test_few_terms_for_each_of_many_results(dtype, tolerance, shape, dim):
    def reductions(_, x):
        exact = x.amax(dim), x.amin(dim, True), (x > 0).sum(dim), (x > 0).any(dim), x.flip(0).count_nonzero(dim)
        return *exact, x.sum(dim), x.mean(dim, True), x.var(dim), x.norm(2, dim), x.logsumexp(dim), x.nansum(dim)

    x = sample(shape, dtype)
    check(reductions, x.where(x < 0.99, math.nan), tolerance=tolerance)
