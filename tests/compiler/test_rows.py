"""Passes that share their outer axes run block by block, and give the bits of eager code."""

import functools
import os
import random
import tracemalloc

import numpy as np
import pytest
from compiled import compare, noise

import restride as rs
from restride.engine import bound, deferral, graphs, pending, scoping
from restride.engine.planning import blocks, rows
from restride.engine.resize import core, launch
from restride.nn import functional as F

pytestmark = [pytest.mark.numpy_only, pytest.mark.soak]

SEEDS = range(3000 if os.environ.get("RESTRIDE_SOAK") == "1" else 40)
SHAPE = 24, 96, 512
ROWS = rs.arange(96).flip(0)


def block():
    return noise(*SHAPE)


def quantise_tiles(x):
    tiles = x.view(24, 3, 32, 8, 64)
    scale = tiles.abs().amax((2, 4), keepdim=True) / 127
    return (tiles / scale).round().to(rs.int8), scale


def pack_groups(x):
    groups = x.view(-1, 64)
    low, high = groups.amin(1, keepdim=True), groups.amax(1, keepdim=True)
    codes = ((groups - low) / ((high - low) / 15)).round().byte()
    return codes[:, ::2] | codes[:, 1::2] << 4


def by_hand(x):
    x = (x - x.amax(-1, keepdim=True)).exp()
    return x / x.sum(-1, keepdim=True)


ONE_PASS = {
    "scale rows": lambda x: x / x.abs().amax(-1, keepdim=True),
    "softmax by hand": by_hand,
    "softmax, then more": lambda x: (x * 2).softmax(-1).half(),
    "softmax over channels": lambda x: x.log_softmax(1),
    "logsumexp": lambda x: x - x.logsumexp(-1, keepdim=True),
    "layer_norm": lambda x: F.layer_norm(x.half(), [512]),
    "unit lengths": lambda x: x / x.norm(dim=-1, keepdim=True).clamp(min=1e-12),
    "standardise planes": lambda x: (x - x.mean((1, 2), keepdim=True)) / x.std((1, 2), keepdim=True),
    "mean over channels": lambda x: x - x.mean(0),
    "quantise tiles": quantise_tiles,
    "pack groups": pack_groups,
    "two results": lambda x: (x.half(), x > 0),
    "rotate halves": lambda x: x * 2 + rs.cat((-x[..., 256:], x[..., :256]), -1),
    "stack, then cast": lambda x: (rs.stack((x, x * 2, x.abs()), -1) + 1).half(),
    "join batches": lambda x: rs.cat((x * 2, x)).exp(),
    "reduce a join": lambda x: rs.cat((x.abs(), x), 1).amax(-1).double() + x[:, :1, 0],
    "mix two channels": lambda x: x.view(-1, 2).mean(1).half(),
    "a long chain, halved": lambda x: functools.reduce(rs.maximum, [x * k for k in range(9)]).view(-1, 4).sum(1),
    "pool rows": lambda x: (x[:, ROWS] * 2).sum(1),
    "rows of a chain": lambda x: (x * x[0, 0] + x[..., :1]).view(-1, 512).index_select(0, ROWS.repeat(20)).half(),
    "resize to masks": lambda x: F.interpolate(x[None], (200, 600), mode="bilinear") > 0,
    "resize to labels": lambda x: F.interpolate(x[None], (400, 600), mode="bilinear").argmax(1),
    "resize to best scores": lambda x: tuple((F.interpolate(x[None], (400, 300)) * 2).max(1)),
    "resize to pixels": lambda x: F.interpolate(x[None], scale_factor=1.5).byte().permute(0, 2, 3, 1).contiguous(),
}


def peak_beyond_results(call):
    call()
    rs.empty_cache()
    tracemalloc.start()
    try:
        results = call()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return peak - sum(each.nbytes for each in (results if isinstance(results, tuple) else [results]))


@pytest.mark.parametrize("name", ONE_PASS)
def test_one_pass_and_no_temporary(name, monkeypatch):
    monkeypatch.setattr("restride.engine.threads._pool.thread_count", 1)  # another may take its scratch at any time
    passes = compare(ONE_PASS[name], block)
    assert len([each for each in passes if each.nbytes > 20_000]) == 1, passes
    x = block()
    assert peak_beyond_results(lambda: rs.compile(ONE_PASS[name])(x)) < x.nbytes // 8


DEFINITIONS = {
    "softmax": lambda x: x.softmax(-1),
    "log_softmax": lambda x: x.log_softmax(1),
    "logsumexp": lambda x: x.logsumexp(-1),
    "normalize": lambda x: F.normalize(x, dim=-1),
    "layer_norm": lambda x: F.layer_norm(x, [512], x[0, 0], x[0, 1]),
    "cosine_similarity": lambda x: F.cosine_similarity(x, x[0], -1),
}


@pytest.mark.parametrize("dtype", [rs.float32, rs.float16])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_large_eager_call_is_fused(name, dtype, monkeypatch):
    x = rs.from_numpy(block().numpy()).to(dtype)
    monkeypatch.setattr(scoping, "FEWEST_FUSED_ITEMS", x.numel())
    with rs.trace_passes() as passes:
        fused = DEFINITIONS[name](x)
    assert [each.operation for each in passes if each.phases] == [name]
    assert all(each.nbytes < x.nbytes // 8 for each in passes if not each.phases)
    monkeypatch.setattr(scoping, "FEWEST_FUSED_ITEMS", x.numel() + 1)
    stepwise = DEFINITIONS[name](x)
    assert (fused.stride(), fused.tobytes()) == (stepwise.stride(), stepwise.tobytes())


def test_a_fused_call_shrinks_a_line_that_is_too_long_to_measure():
    x = noise(96, 96, 512)
    x[0, 2] = rs.finfo(x.dtype).max
    assert rs.allclose(F.normalize(x, dim=-1).norm(dim=-1), rs.ones(()))


def test_the_trace_lists_the_phases():
    (only,) = compare(lambda x: x / x.abs().sum(-1, keepdim=True), block)
    assert [[step.operation for step in phase] for phase in only.phases] == [["abs", "sum"], ["__truediv__"]]


@pytest.mark.parametrize("shape", [(9, 40_001), (16, 300, 257), (70_000, 9), (9, 3, 200_000)])
@pytest.mark.parametrize("dim", [0, 1, -1])
def test_a_sum_keeps_its_order(shape, dim):
    compare(lambda x: x - x.sum(dim, keepdim=True), lambda: noise(*shape).double() ** 9)


@pytest.mark.parametrize("pick", [lambda x, at: x[:, at], lambda x, at: (x * 2).index_select(1, at)])
def test_a_bad_row_is_refused_where_it_stands(pick):
    @rs.compile
    def function(x):
        with pytest.raises((IndexError, RuntimeError), match="96 is out of range"):
            pick(x, ROWS + 1)

    function(block())


@pytest.mark.parametrize("make", [lambda x: x[:, ROWS], lambda x: rs.cat((x, x), 1), lambda x: x.sum(1), by_hand])
def test_a_later_write_changes_nothing(make):
    def function(x):
        result = make(x)
        x.zero_()
        return result + 1

    compare(function, block)


@pytest.mark.parametrize("size", [4, 100_000])
def test_computed_positions_as_wide_as_the_items(size):
    table = rs.arange(size) * 3
    compare(lambda at: (table[at // 2 % size], table.gather(0, at & 3)), lambda: rs.arange(100_000).flip(0))


def test_pairs_of_rows_beside_single_ones():
    compare(lambda x: (x.square().sum(1), (x[:, None] - x).square().sum(-1)), lambda: noise(32, 32768))
    compare(lambda x: (x * 2, x[:, None] - x), lambda: noise(16, 65536))


@pytest.mark.parametrize(
    "step",
    [
        lambda x, y: (y * 2).softmax(1),
        lambda x, y: (x * (weights := (x - y).cos() + 2)).sum(1, True) / weights.sum(1, True),
    ],
)
def test_a_long_loop_keeps_little_alive(step):
    def loop(x):
        y = x
        for _ in range(60):
            y = step(x, y)
            if pending.is_deferred(y):
                assert len(y._storage._pending.value.below) < 2 * graphs.MOST_PHASES
        return y

    x = block().view(-1, 512)
    assert peak_beyond_results(lambda: rs.compile(loop)(x)) < 4 * x.nbytes
    compare(loop, x.clone)


def test_a_resize_that_nothing_joins_needs_no_blocks():
    blocks.plan_around.cache_clear()
    compare(lambda x: F.interpolate(x[None].flip(3), scale_factor=1.5, mode="bicubic"), block)
    assert not blocks.plan_around.cache_info().currsize


@pytest.mark.parametrize("dim", range(4))
def test_a_flip_between_a_resize_and_a_reduction(dim):
    compare(lambda x: F.interpolate(x, 256, mode="bilinear").flip(dim).argmax(1), lambda: noise(2, 21, 64, 64))


def test_a_resize_of_packed_items():
    compare(lambda x: F.interpolate(x.view(rs.float4_e2m1fn_x2)[None], scale_factor=2), block)


def test_an_empty_view_of_a_reduction():
    compare(lambda x: x.view(24, 96, 32, 16).amax(3)[:, :0].sum(1), block)


def test_positions_that_another_library_changes():
    def function(x):
        positions = np.arange(96)
        result = x[:, rs.from_numpy(positions)]
        positions[:] = 10**9
        return result + 1

    compare(function, block)


def random_step(choose, x):
    dim = choose.randrange(x.ndim)
    size, dims = x.shape[dim], choose.sample(range(x.ndim), choose.choice([1, 1, 2]))
    picks = rs.tensor([choose.randrange(size) for _ in range(choose.randrange(2, size + 3))])
    steps = [
        lambda: x * 0.5 + 1,
        lambda: x.tanh(),
        lambda: x.flip(dim),
        lambda: x.movedim(dim, 0),
        lambda: x.contiguous(),
        lambda: x.narrow(dim, size // 3, size - size // 3),
        lambda: x.flatten().view(x.shape[::-1]),
        lambda: x - x.amax(dims, keepdim=True),
        lambda: x + x.double().sum(dims, keepdim=True).float(),
        lambda: x * x.mean(dims, keepdim=True).flip(choose.randrange(x.ndim)).tanh(),
        lambda: x.softmax(dim),
        lambda: F.interpolate(x, [choose.randrange(2, 40) for _ in range(2)]).flip(dim).argmin(dims[0], True).float(),
        lambda: F.normalize(x, dim=dim),
        lambda: (x.unsqueeze(dim) - x.unsqueeze(dim + 1)).square().sum(choose.randrange(x.ndim + 1))[:9, :9],
        lambda: x.gather(dim, (x.view(rs.int32) >> 9 & 1023) % size),
        lambda: x - x.var(dims, keepdim=True, correction=0),
        lambda: x + x.argmax(dim, keepdim=True),
        lambda: x.mean(dim, keepdim=True).expand_as(x),
        lambda: rs.cat((x.narrow(dim, size // 2, size - size // 2), -x.narrow(dim, 0, size // 2).half()), dim),
        lambda: rs.stack((x, x * 2), dim + 1).flatten(dim, dim + 1).narrow(dim, 0, size),
        lambda: x.index_select(dim, picks),
        lambda: x[(slice(None),) * dim + (picks - size,)],
        lambda: x.clone().add_(x.amin(dim, keepdim=True)),
        lambda: F.interpolate(
            x, [choose.randrange(2, 40) for _ in range(2)], mode=choose.choice(["nearest", "bicubic"])
        ),
    ]
    return choose.choice(steps)()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graphs(seed, monkeypatch):
    choose = random.Random(seed)
    shape = [choose.choice([2, 3, 8, 12, 17, 33]) for _ in range(4)]
    monkeypatch.setattr(deferral, "FEWEST_DEFERRED_ITEMS", 1)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", choose.choice([3000, 40_000]))
    monkeypatch.setattr(blocks, "MOST_LOSS", 99)
    monkeypatch.setattr(launch, "FEWEST_BLOCKS", 0)
    monkeypatch.setattr(pending, "LARGE_INPUT", 1)
    monkeypatch.setattr(bound, "FEWEST_SHORTENED_ITEMS", 1)
    monkeypatch.setattr(core, "_FEWEST_STRIPS", 0)
    monkeypatch.setattr(graphs, "_FEWEST_ROWS", 2)

    def graph(x):
        choose, results = random.Random(seed), [x]
        for _ in range(6):
            results.append(random_step(choose, choose.choice(results[-2:])))
        return results[-1], choose.choice(results)

    try:
        compare(graph, lambda: noise(*shape))
    finally:
        blocks.plan_around.cache_clear()
        rows.plan_of_rows.cache_clear()
