import math

import numpy as np
import pytest
import torch
from parity import LAYOUTS, Sweep, check, check_refusal, sample

import restride as rs

pytestmark = pytest.mark.usefixtures("small_pieces")

SHAPES = [(700,), (40, 8), (9, 700), (700, 3), (4, 5, 70)]
TURNS = [LAYOUTS["contiguous"], LAYOUTS["permuted"]]


def _cases(dtype):
    """A target, a dim, an index with repeats that has the shape of the source, and that source."""
    for seed, shape in enumerate(SHAPES):
        for dim, size in enumerate(shape):
            larger = (*shape[:dim], size + 5, *shape[dim + 1 :])
            x, source = TURNS[(seed + dim) % 2](sample(shape, dtype)), sample(larger, dtype, seed=seed + 1)
            yield x, dim, sample(larger, "int64", 0, size, seed), source


def _vector(index, dim):
    return index.movedim(dim, 0).reshape(index.shape[dim], -1)[:, 0]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32", "complex128"])
def test_additions_are_in_serial_order(dtype):
    for x, dim, index, source in _cases(dtype):
        check(lambda _, x, index, source, dim=dim: x.scatter_add_(dim, index, source), x, index, source)
        check(lambda _, x, index, source, dim=dim: x.scatter_(dim, index, source), x, index, source)
        check(lambda _, x, at, source, dim=dim: x.index_add_(dim, at, source), x, _vector(index, dim), source)
        check(lambda _, x, at, dim=dim: x.index_fill_(dim, at - 1, 1), x, _vector(index, dim)[:3])


@pytest.mark.parametrize("include_self", [False, True])
@pytest.mark.parametrize("reduce", ["sum", "prod", "mean", "amax", "amin"])
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_reductions(dtype, reduce, include_self):
    def scattered(_, x, index, source):
        return x.scatter_reduce(dim, index, source, reduce, include_self=include_self)

    def indexed(_, x, at, source):
        return x.index_reduce_(dim, at, source, reduce, include_self=include_self)

    for x, dim, index, source in _cases(dtype):
        if dtype == "float32":
            source.view(-1)[::97] = math.nan
        check(scattered, x, index, source, tolerance=1e-6)
        if reduce != "sum":
            check(indexed, x, _vector(index, dim), source, tolerance=1e-6)


def test_reductions_of_other_dtypes_and_of_nothing():
    with Sweep(least_share=2 / 3) as sweep:
        for dtype in "bool", "bfloat16", "complex64":
            for reduce in "sum", "prod", "mean", "amax", "max?":
                for shape, used in ((), ()), ((3, 4), (2, 3)), ((3, 4), (0, 3)):
                    x, index = sample(shape, dtype), sample(used, "int64", 0, len(used) or 1)
                    sweep.check(lambda _, x, i, r=reduce: x.scatter_reduce(0, i, x, r), x, index, tolerance=2e-2)


@pytest.fixture(params=[False, True], ids=["touched slices", "all slices"])
def _either_widening(monkeypatch, request):
    monkeypatch.setattr("restride.ops.scatters.combining._is_crowded", lambda _: request.param)


@pytest.mark.usefixtures("_either_widening")
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_narrow_floats_round_once(dtype):
    for x, dim, index, source in _cases(dtype):
        at, narrow = _vector(index, dim), getattr(rs, dtype)
        wide, terms, ours, our_at = (rs.from_numpy(each.numpy()) for each in (x.float(), source.float(), index, at))
        for call in (
            lambda x, terms, dim=dim, ours=ours: x.scatter_add(dim, ours, terms),
            lambda x, terms, dim=dim, at=our_at: x.index_add(dim, at, terms, alpha=3),
        ):
            assert rs.equal(call(wide.to(narrow), terms.to(narrow)), call(wide, terms).to(narrow))


@pytest.mark.usefixtures("_either_widening")
def test_narrow_sums_leave_the_gaps_of_a_view_alone():
    memory = rs.full((5, 2), 0x7C01, dtype=rs.int16)  # a NaN that any arithmetic would change
    column = memory.view(rs.float16)[:, 1].fill_(1)
    column.index_add_(0, rs.tensor([4, 0, 4]), rs.ones(3, dtype=rs.float16))
    assert (column.tolist(), memory[:, 0].tolist()) == ([2, 1, 1, 1, 3], [0x7C01] * 5)


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2", "float16"])
def test_a_mean_of_narrow_floats(dtype):
    x, source = rs.tensor([1.0, 7.0], dtype=dtype), rs.tensor([3.0, 8.0], dtype=dtype)
    assert x.index_reduce_(0, rs.tensor([0, 0]), source, "mean").tolist() == [4, 7]


@pytest.mark.usefixtures("_either_widening")
@pytest.mark.parametrize("dtype", ["int64", "float16"])
def test_several_indices_on_a_reversed_view(dtype):
    rng, expected = np.random.default_rng(0), np.zeros((7, 9, 40), dtype)
    x, key, terms = rs.tensor(expected), (rng.integers(-7, 7, (50, 1)), rng.integers(-9, 9, 6)), rng.integers(0, 4, 40)
    np.add.at(expected[::-1, :, ::-1], key, terms.astype(dtype))
    x[::-1, :, ::-1].index_put_(tuple(map(rs.tensor, key)), rs.tensor(terms.astype(dtype)), accumulate=True)
    assert x.tolist() == expected.tolist()


@pytest.mark.parametrize("bad", [-1, 700, 2**62, -(2**63)])
def test_a_late_bad_index_writes_nothing(bad):
    x, index = sample((700,)), torch.arange(700)
    index[-1] = bad
    check_refusal(lambda _, x, index: x.scatter_add_(0, index, x + 1), x, index)
    check_refusal(lambda _, x, index: x.scatter_reduce_(0, index, x + 1, "amax", include_self=False), x, index)
    check_refusal(lambda _, x, index: x.index_reduce_(0, index, x + 1, "prod", include_self=False), x, index)


def test_a_position_that_went_bad_after_its_check_is_skipped(monkeypatch):
    monkeypatch.setattr("restride.ops.scatters.along_an_axis.check_positions", lambda *_: None)
    memory = rs.zeros(9)
    memory[3:6].index_add_(0, rs.tensor([-1, 3, 1, 2**62]), rs.ones(4))
    assert memory.tolist() == [0, 0, 0, 0, 1, 0, 0, 0, 0]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_results_that_wait_under_compile_see_the_target_as_it_was(dtype):
    def job(x, at):
        y = x * 2
        before, flipped, picked = y + 1, y.flip(0), y[at]
        y.index_add_(0, at, before)
        between = y * 3
        mask = y > 0
        y[mask] = flipped[mask]
        y.scatter_reduce_(0, at, y + picked, "mean", include_self=False)
        return y, before, flipped, picked, between, y.cumsum(0), y.histc(9)

    x, at = (
        rs.tensor(sample((1 << 18,)).numpy(), dtype=dtype),
        rs.tensor(sample((1 << 18,), "int64", 0, 1 << 18).numpy()),
    )
    assert all(map(rs.equal, rs.compile(job)(x, at), job(x, at)))


def test_a_mean_counts_beyond_its_dtype():
    values, at = rs.zeros(256, dtype=rs.uint8), rs.zeros(256, dtype=rs.int64)
    values[0] = 200
    assert values[:1].index_reduce(0, at, values, "mean", include_self=False).tolist() == [0]
