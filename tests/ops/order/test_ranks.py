"""Sorting and selecting against PyTorch, by every method: short lines, whole lines, sifted lines and shared ones."""

import numpy as np
import pytest
import torch
from guards import Guarded
from parity import LAYOUTS, ORDERED, any_bits, assert_same, check, check_refusal, sample, twins

import restride as rs
from restride.engine.order import ranking
from restride.kernels.order import sieve

LENGTHS = 1, 3, 8, 13, 64, 65, 200, 1000, 5003
PATTERNS = {
    "random": lambda x: x,
    "sorted": lambda x: x.sort().values,
    "reversed": lambda x: x.sort(descending=True).values,
    "equal": lambda x: x * 0 + 1,
    "few": lambda x: x.round(),
    "close, with outliers": lambda x: torch.where(x > 2, x * 1e30, 1 + x * 1e-13),
    "periodic": lambda x: x[..., :16].repeat(1, x.shape[-1])[..., : x.shape[-1]].clone(),
    "mostly NaN": lambda x: torch.where(x > -1, torch.nan, x),
}


def assert_ranks_agree(x):
    """A stable sort by PyTorch gives the one right position for each rank, and the bits there."""
    _, ours = twins(x)
    comparable, length = x.float() if "float8" in str(x.dtype) else x, x.shape[1]
    bits = f"int{8 * x.itemsize}"

    def agree(found, indices):
        assert_same(found.indices, indices, memory_order=False)
        assert_same(found.values.view(getattr(rs, bits)), x.view(getattr(torch, bits)).gather(1, indices))

    for descending in True, False:
        order = comparable.sort(descending=descending, stable=True).indices
        agree(ours.sort(descending=descending), order)
        assert_same(ours.argsort(descending=descending), order)
        for k in {1, min(5, length), length // 5, length // 2, length}:
            agree(ours.topk(k, largest=descending), order[:, :k])
    assert_same(ours.t().msort().view(getattr(rs, bits)).t(), x.view(getattr(torch, bits)).gather(1, order))
    for k in {1, length // 3 + 1, length}:
        agree(ours.kthvalue(k, keepdim=True), order[:, k - 1 : k])


@pytest.mark.parametrize("dtype", ORDERED)
def test_every_dtype(dtype):
    for length in 7, 300, 2100:
        assert_ranks_agree(any_bits((3, length), dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_pattern_at_every_length(pattern, dtype):
    for length in LENGTHS:
        assert_ranks_agree(PATTERNS[pattern](sample((5, length), dtype, seed=length)))


@pytest.mark.parametrize("dtype", ["uint8", "float8_e5m2", "float16", "float32"])
def test_one_long_line(dtype):
    assert_ranks_agree(any_bits((1, 5003), dtype))
    assert_ranks_agree(torch.tensor([[0.0, -0.0, 0.0] * 1001]).to(getattr(torch, dtype)))


@pytest.mark.parametrize("shape", [(700, 8), (5, 30, 7), (3, 600)])
def test_quantiles_in_blocks_of_lines(monkeypatch, shape):
    monkeypatch.setattr("restride.ops.order.quantiles.BLOCK", 40)
    x, shares = sample(shape, "float64"), torch.linspace(0, 1, 11, dtype=torch.float64)
    x[-1, -1] = torch.nan
    for dim in range(len(shape)):
        for q in shares, shares[3], shares[:0]:
            check(
                lambda _, x, q, dim=dim: (x.quantile(q, dim), x.nanquantile(q, dim)),
                x,
                q,
                tolerance=1e-12,
                memory_order=False,
            )


def test_a_sample_that_misleads_costs_only_time():
    """The largest values lie just where `kthvalue` takes its sample."""
    for length in 1000, 5003:
        x, step = sample((1, length)), int(length**0.5) // int(int((length // 3 + 1) ** 0.5) ** 0.5)
        at = np.arange(length // step)
        x[0, at * step + ((at * at * sieve._SCRAMBLER & 0xFFFFFFFF) * step >> 32)] += 100
        assert_ranks_agree(x)


def test_lines_of_full_size(monkeypatch):
    monkeypatch.undo()
    assert_ranks_agree(sample((1, ranking.LONGEST_WHOLE + 77)))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(), (5,), (3, 70, 4), (2, 1, 300)])
def test_every_dim_and_layout(shape, layout):
    x = LAYOUTS[layout](sample(shape))
    check(lambda m, x: (x.msort(), x.median(), x.nanmedian(), x.nanquantile(0.3, interpolation="lower")), x)
    for dim in range(-1, len(shape)):
        check(lambda m, x, dim=dim: (x.sort(dim=dim, stable=True), x.topk(1, dim).values), x)
        ours, theirs = twins(x)[1], x.contiguous()  # PyTorch's median misreads an axis of stride 0
        assert_same(*[(t.kthvalue(1, dim).values, t.median(dim), t.nanmedian(dim, True)) for t in (ours, theirs)])


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_medians_and_quantiles_with_nan(length, dtype):
    x = (sample((4, length), dtype) * 9).round()
    x[1, ::3] = x[2, -1] = x[3] = torch.nan
    check(lambda m, x: (x.median(1), x.median(), x.nanmedian(), x.nanmedian(1).values, x[:3].nanmedian(1)), x)
    for shares in 0.3, [0, 1], [0.1, 0.5, 0.77], np.linspace(0, 1, 9), []:
        q = torch.tensor(shares, dtype=x.dtype)
        for how in "linear", "lower", "higher", "nearest", "midpoint":
            for name in "quantile", "nanquantile":

                def each(m, x, q, name=name, how=how):
                    return [getattr(m, name)(*call, interpolation=how) for call in ((x, q, 1), (x, q), (x[0], q))]

                check(each, x, q, tolerance=1e-6, memory_order=False)


@pytest.mark.parametrize("end", ["front", "back"])
@pytest.mark.parametrize("length", LENGTHS)
def test_nothing_is_read_outside_the_tensor(length, end):
    values = sample((3, length)).numpy()
    guarded = Guarded(values, end)
    guarded.array[...] = values
    x = rs.from_numpy(guarded.array)
    assert np.array_equal(x.sort().values.numpy(), np.sort(values))
    assert np.array_equal(x.topk(1).values.numpy()[:, 0], values.max(1))


@pytest.mark.parametrize(
    "call",
    [
        lambda m, x: x.kthvalue(0),
        lambda m, x: x.kthvalue(4),
        lambda m, x: x.kthvalue(1, 2),
        lambda m, x: x[:, :0].kthvalue(1),
        lambda m, x: x[:, :0].nanmedian(1),
        lambda m, x: x.nanquantile(1.5),
        lambda m, x: x.long().nanquantile(0.5),
    ],
)
def test_refusals(call):
    check_refusal(call, sample((2, 3)))


def test_a_trace_sees_the_results_and_no_copy():
    x = rs.ones(100, 3)
    with rs.trace_copies() as copies, rs.trace_passes() as passes:
        x.t().contiguous().argsort(), x.sort(0)
    assert len(copies) == 1
    assert [each.nbytes for each in passes if each.operation == "argsort"] == [300 * 8]


def test_a_single_quantile_needs_no_axis_beyond_the_last_possible():
    x = rs.tensor([3.0, 1, 2, 5]).view(*[1] * 62, 2, 2)
    found = x.quantile(0.5, -1, keepdim=True)
    assert found.shape == (*[1] * 62, 2, 1)
    assert found.flatten().tolist() == [2, 3.5]
