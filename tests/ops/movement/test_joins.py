"""Joins, repetition, flips and triangles, against PyTorch."""

import tracemalloc

import numpy as np
import pytest
import torch
from parity import DTYPES, LAYOUTS, Sweep, check, check_refusal, check_unless, sample

import restride

SHAPES = [(0,), (3,), (2, 3), (2, 0, 3), (3, 1, 4), (2, 3, 4, 5), (2, 2, 3, 2, 3)]
DIMS = range(-6, 6)


def inputs():
    yield sample(())
    yield from (arrange(sample(shape)) for shape in SHAPES for arrange in LAYOUTS.values())
    yield sample((2, 3, 4, 5)).contiguous(memory_format=torch.channels_last)
    yield sample((2, 2, 3, 2, 3)).contiguous(memory_format=torch.channels_last_3d)
    yield sample((4, 6))[1:, ::2]


ALONG_A_DIM = {
    "cat": lambda m, x, dim: m.cat([x, x.clone(), x], dim),
    "cat of one": lambda m, x, dim: m.concat((x,), axis=dim),
    "cat with a contiguous one": lambda m, x, dim: m.cat([x, x.contiguous()], dim=dim),
    "cat promotes": lambda m, x, dim: m.cat([x, x.double()], dim),
    "cat skips an empty vector": lambda m, x, dim: m.cat([m.tensor([]), x, x], dim),
    "stack": lambda m, x, dim: m.stack([x, x.clone(), x], dim),
    "stack promotes": lambda m, x, dim: m.stack((x, x.double()), axis=dim),
    "flip": lambda m, x, dim: x.flip(dim),
    "flip two": lambda m, x, dim: m.flip(x, dims=[0, dim]),
    "roll": lambda m, x, dim: x.roll(7, dim),
    "roll two": lambda m, x, dim: m.roll(x, shifts=(-1, 13), dims=(dim, -1)).contiguous(),
    "roll by nothing": lambda m, x, dim: x.roll(0, dim),
    "rot90": lambda m, x, dim: [x.rot90(k, (0, dim)) for k in range(-1, 4)],
    "repeat_interleave": lambda m, x, dim: [x.repeat_interleave(count, dim) for count in (0, 1, 3)],
    "repeat_interleave by a tensor": lambda m, x, dim: m.repeat_interleave(x, m.tensor([2, 0, 1]), dim=dim),
    "repeat_interleave by one count": lambda m, x, dim: x.repeat_interleave(m.tensor(2), axis=dim),
}


@pytest.mark.parametrize("name", ALONG_A_DIM)
def test_along_every_dim(name):
    # Half of DIMS are out of range. These three also need a second axis, or an axis of size 3.
    least_share = {"flip two": 0.25, "rot90": 0.25, "repeat_interleave by a tensor": 0.15}.get(name, 0.45)
    with Sweep(least_share=least_share) as sweep:
        for x in inputs():
            for dim in DIMS:
                sweep.check(lambda m, x, dim=dim: ALONG_A_DIM[name](m, x, dim), x)


WHOLE = {
    "hstack": lambda m, x: m.hstack([x, x]),
    "vstack": lambda m, x: m.vstack((x, x)),
    "repeat": lambda m, x: x.repeat(2, 1, 3),
    "repeat by a keyword": lambda m, x: x.repeat(repeats=[2] * x.ndim),
    "repeat never": lambda m, x: x.repeat((0, 1, 1, 2)),
    "tile": lambda m, x: (x.tile(2), m.tile(x, (2, 1, 2)), x.tile(dims=())),
    "repeat_interleave flat": lambda m, x: x.repeat_interleave(2, output_size=2 * x.numel()),
    "repeat_interleave flat by a tensor": lambda m, x: x.repeat_interleave(m.tensor([3])),
    "flip nothing": lambda m, x: x.flip(()),
    "roll flat": lambda m, x: x.roll(-4),
    "roll every dim": lambda m, x: x.roll([1] * x.ndim, list(range(x.ndim))),
    "tril": lambda m, x: (x.tril(), m.tril(x, diagonal=-1), x.tril(9), x.clone().tril_(1)),
    "triu": lambda m, x: (x.triu(), m.triu(x, diagonal=-1), x.triu(9), x.clone().triu_(1)),
    "meshgrid": lambda m, x: m.meshgrid(x, m.tensor([1.0, 2.0]), x, indexing="ij"),
    "meshgrid xy": lambda m, x: m.meshgrid([m.tensor([1.0, 2.0]), x, x], indexing="xy"),
    "meshgrid of one": lambda m, x: m.meshgrid(x, indexing="xy"),
}
REFUSED_RANKS = {
    "repeat": (4, 5), "repeat never": (5,), "roll every dim": (0,), "tril": (0, 1), "triu": (0, 1),
    "meshgrid": (2, 3, 4, 5), "meshgrid xy": (2, 3, 4, 5), "meshgrid of one": (2, 3, 4, 5),
}  # fmt: skip


@pytest.mark.parametrize("name", WHOLE)
def test_whole_tensors(name):
    for x in inputs():
        check_unless(x.ndim in REFUSED_RANKS.get(name, ()), WHOLE[name], x)


REFUSED = [
    lambda m, x: m.cat([]),
    lambda m, x: m.stack([]),
    lambda m, x: m.hstack([]),
    lambda m, x: m.vstack([]),
    lambda m, x: m.cat(x),
    lambda m, x: m.cat([x, 1]),
    lambda m, x: m.cat([x, x[0]]),
    lambda m, x: m.cat([x, x.t()]),
    lambda m, x: m.cat([x[:1], x[1:]], out=x.long()),
    lambda m, x: m.stack([x, x[:1]]),
    lambda m, x: x.repeat(-1, 2),
    lambda m, x: x.repeat(2**40, 2**40),
    lambda m, x: x.repeat_interleave(-1),
    lambda m, x: x.repeat_interleave(m.tensor([1, -1]), 0),
    lambda m, x: x.repeat_interleave(m.tensor([[1, 1]]), 0),
    lambda m, x: x.repeat_interleave(m.tensor([1.0, 1.0]), 0),
    lambda m, x: x.repeat_interleave(2, output_size=5),
    lambda m, x: m.repeat_interleave(x.long()),
    lambda m, x: x.roll((1, 1)),
    lambda m, x: x.roll((), ()),
    lambda m, x: x.rot90(1, (0,)),
    lambda m, x: m.tril(x, out=x.double()),
    lambda m, x: m.meshgrid([]),
    lambda m, x: m.meshgrid(x[0], x[0].double()),
    lambda m, x: m.meshgrid(x[0], indexing="yx"),
]


@pytest.mark.parametrize("call", REFUSED)
def test_bad_input_raises_what_pytorch_raises(call):
    check_refusal(call, sample((2, 3)))


def test_a_mismatch_names_shapes_and_positions():
    x = restride.tensor([[1, 2, 3]])
    for join in (restride.cat, restride.stack):
        with pytest.raises(RuntimeError, match=r"\(1, 3\) at position 0 and \(3, 1\) at position 2"):
            join([x, x, x.t()])


def test_counts_alone_repeat_their_positions():
    for dtype in ("int32", "int64"):
        check(lambda m, counts: m.repeat_interleave(counts), sample((5,), dtype, 0, 4))


def test_counts_whose_sum_overflows_are_refused():
    with pytest.raises((RuntimeError, TypeError), match=r"2\*\*63"):
        restride.tensor([1, 2, 3, 4]).repeat_interleave(restride.tensor([2**62] * 4))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("layout", ["contiguous", "permuted"])
def test_out(dtype, layout):
    x, out = sample((2, 3)), LAYOUTS[layout](sample((2, 6), dtype))
    check(lambda m, x, out: m.cat([x, x], 1, out=out), x, out)
    check(lambda m, x, out: m.hstack([x, x], out=out), x, out)
    check(lambda m, x, out: m.stack([x.view(-1), x.view(-1)], out=out), x, out)
    check(lambda m, x, out: m.triu(x, out=out), sample((2, 6), dtype), out)


def test_inputs_that_lie_in_out_are_read_first():
    x = restride.tensor([1, 2, 3, 4, 5])
    assert restride.cat([x[2:], x[:2]], out=x) is x
    assert x.tolist() == [3, 4, 5, 1, 2]


def test_cat_casts_to_a_dtype():
    joined = restride.cat([restride.tensor([1.5]), restride.tensor([2, 3])], dtype=restride.int64)
    assert (joined.dtype, joined.tolist()) == (restride.int64, [1, 2, 3])
    with pytest.raises(TypeError, match="dtype or out"):
        restride.cat([joined], dtype=restride.int64, out=joined)


@pytest.mark.parametrize(("shape", "count"), [((22,), 3000), ((70_000,), 3), ((40, 700), 2), ((9000, 3), 4)])
def test_many_large_or_narrow_pieces(shape, count):
    pieces = sample((count, *shape))
    for dim in (0, -1):
        check(lambda m, x, dim=dim: (m.stack(x.unbind(), dim), m.cat(x.unbind(), dim)), pieces)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: restride.cat([x, x.t()], 1),
        lambda x: restride.stack([x, x], -1),
        lambda x: x.repeat(2, 1),
        lambda x: x.t().repeat_interleave(2),
        lambda x: x.flip(-1),
        lambda x: x.roll((3, 5), (0, 1)),
    ],
)
def test_only_the_output_is_allocated(call):
    x = restride.from_numpy(np.ones((1024, 1024), np.float32))
    call(x)
    tracemalloc.start()
    try:
        result = call(x)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.nbytes <= peak < result.nbytes + x.nbytes // 4


F = restride.nn.functional
MOVES = [
    (lambda x: restride.cat([x, x], 1), lambda a: np.concatenate([a, a], 1)),
    (lambda x: restride.stack([x, x.flip(0)], 1), lambda a: np.stack([a, a[::-1]], 1)),
    (lambda x: x[::-1].repeat(2, 3), lambda a: np.tile(a[::-1], (2, 3, 1))),
    (lambda x: x.repeat_interleave(2, 1), lambda a: a.repeat(2, 1)),
    (lambda x: x.repeat_interleave(restride.tensor([2, 0, 1, 1]), 0), lambda a: a.repeat([2, 0, 1, 1], 0)),
    (lambda x: x[:, ::-1].roll(2, 1), lambda a: np.roll(a[:, ::-1], 2, 1)),
    (lambda x: x.rot90(), np.rot90),
    (lambda x: x.tril(), lambda a: a * np.tri(4, 6, dtype=np.uint8)[..., None]),
    (lambda x: F.pad(x[None], (1, 2), "reflect")[0], lambda a: np.pad(a, [(0, 0), (1, 2), (0, 0)], "reflect")),
    (lambda x: F.channel_shuffle(x[None], 2)[0], lambda a: a[[0, 2, 1, 3]]),
    (lambda x: x[[3, 0], 1:], lambda a: a[[3, 0], 1:]),
    (lambda x: x.gather(0, restride.tensor([[3] * 6])), lambda a: a[3:]),
    (lambda x: x.index_copy(0, restride.tensor([1, 0]), x[:2]), lambda a: a[[1, 0, 2, 3]]),
    (lambda x: restride.where(restride.tensor([[True], [False]]), x[0], x[1]), lambda a: a[:2]),
]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_keeps_its_bits_even_unaligned(dtype):
    dtype = getattr(restride, dtype)
    raw = np.random.default_rng(0).integers(0, 256, 24 * dtype.itemsize + 1, np.uint8)[1:].reshape(4, 6, -1)
    raw[:, ::2, -2:] = [0xF1, 0xFF][-dtype.itemsize :]  # NaNs with payloads
    x = restride.from_numpy(raw).view(dtype).squeeze(-1)
    for ours, on_bytes in MOVES:
        result = ours(x)
        assert result.dtype is dtype
        assert result.numpy().tobytes() == on_bytes(raw).tobytes()


def test_rank_64():
    values = np.arange(6).reshape((2,) + (1,) * 62 + (3,))
    x = restride.tensor(values)
    assert x.repeat([2] + [1] * 62 + [2]).flatten().tolist() == np.tile(values.reshape(2, 3), (2, 2)).ravel().tolist()
    assert x.repeat_interleave(2, -1).flatten().tolist() == values.repeat(2).tolist()
    assert x.roll([1] * 64, range(64)).flatten().tolist() == [5, 3, 4, 2, 0, 1]
    assert x.gather(-1, x % 3).flatten().tolist() == x[[0, 1]].flatten().tolist() == list(range(6))
    assert F.pixel_shuffle(x, 1).shape == x.shape
    with pytest.raises(RuntimeError, match="at most 64"):
        restride.stack([x, x])
