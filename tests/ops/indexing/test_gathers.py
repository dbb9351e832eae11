"""`where`, `nonzero`, and the masked, index, gather and scatter families, against PyTorch."""

import numpy as np
import pytest
import torch
from parity import LAYOUTS, Sweep, check, check_refusal, check_unless, sample

import restride

SHAPES = [(3,), (2, 3), (3, 0), (3, 1, 4), (2, 3, 4, 5)]
INPUTS = [sample(())] + [arrange(sample(shape)) for shape in SHAPES for arrange in LAYOUTS.values()]

MASKED = {
    "where": lambda m, x, mask: m.where(mask, x, x.flip(())),
    "where promotes": lambda m, x, mask: (x.where(mask, x.double()), m.where(mask, x.long(), other=0.5)),
    "where of numbers": lambda m, x, mask: (m.where(mask, 1, 2), m.where(mask, 1.5, x), m.where(mask, True, 2.0)),
    "where alone": lambda m, x, mask: m.where(mask),
    "nonzero": lambda m, x, mask: (mask.nonzero(), m.nonzero(x), x.nonzero(as_tuple=True)),
    "masked_fill": lambda m, x, mask: (x.masked_fill(mask, -np.inf), m.masked_fill(x, mask, m.tensor(2))),
    "masked_fill_": lambda m, x, mask: x.clone().masked_fill_(mask, value=3),
    "masked_select": lambda m, x, mask: m.masked_select(x, mask),
    "masked_scatter": lambda m, x, mask: x.masked_scatter(mask, m.tensor(np.arange(60, dtype="f").reshape(6, 10)).t()),
    "masked_scatter_": lambda m, x, mask: x.clone().masked_scatter_(mask, source=x),
}


@pytest.mark.parametrize("name", MASKED)
def test_masks(name):
    masks = [LAYOUTS["permuted"](sample(shape, "bool", seed=1)) for shape in [*SHAPES, (2, 1)]]
    with Sweep(least_share=0.3) as sweep:  # most pairs of shapes do not broadcast
        for x in INPUTS:
            for mask in [*masks, torch.tensor(True)]:
                sweep.check(MASKED[name], x, mask)


def slices(m, x, dim, index):
    """As many slices of `x` as `index` has positions, or `x` itself where it has no such slices."""
    has_slices = -x.ndim <= dim < x.ndim and x.shape[dim]
    return m.stack([x.select(dim, 0)] * index.numel(), dim) if has_slices and index.numel() else x.clone()


BY_SLICE = {
    "index_select": lambda m, x, dim, index: m.index_select(x, dim, index),
    "index_copy": lambda m, x, dim, index: x.index_copy(dim, index, slices(m, x, dim, index)),
    "index_copy_": lambda m, x, dim, index: x.clone().index_copy_(dim, index, source=slices(m, x, dim, index)),
    "index_add": lambda m, x, dim, index: m.index_add(x, dim, index, slices(m, x, dim, index), alpha=-2),
    "index_add_": lambda m, x, dim, index: x.clone().index_add_(dim, index, slices(m, x, dim, index)),
}


def each_axis():
    """Each input that has elements, with each dim and its size, which is 0 for a dim out of range."""
    for x in filter(torch.numel, INPUTS):
        shape = x.shape or (1,)
        for dim in range(-5, 5):
            yield x, dim, shape[dim] if -len(shape) <= dim < len(shape) else 0


def along(call, dim):
    return lambda m, x, index: call(m, x, dim, index)


@pytest.mark.parametrize("name", BY_SLICE)
@pytest.mark.parametrize("positions", [[1, 0, 1], [0], 0])
def test_slices(name, positions):
    for x, dim, size in each_axis():
        check_unless(np.max(positions) >= size, along(BY_SLICE[name], dim), x, torch.tensor(positions))


@pytest.mark.parametrize("name", BY_SLICE)
@pytest.mark.parametrize("positions", [[7], [-1], [[0]]])
def test_bad_positions_of_slices(name, positions):
    for x, dim, _ in each_axis():
        check_refusal(along(BY_SLICE[name], dim), x, torch.tensor(positions))


@pytest.mark.parametrize("name", BY_SLICE)
def test_no_slices(name):
    check(lambda m, x, index: BY_SLICE[name](m, x, 1, index), sample((3, 0)), sample((0,), "int64"))


BY_ELEMENT = {
    "gather": lambda m, x, dim, index: m.gather(x, dim=dim, index=index),
    "scatter": lambda m, x, dim, index: x.scatter(dim, index, x.flip(())),
    "scatter a number": lambda m, x, dim, index: (x.scatter(dim, index, 2), m.scatter(x, dim, index, value=0.5)),
    "scatter_": lambda m, x, dim, index: x.clone().scatter_(dim, index, src=x),
    "scatter by adding": lambda m, x, dim, index: x.clone().scatter_(dim, index, 3, reduce="add"),
    "scatter by multiplying": lambda m, x, dim, index: x.scatter(dim, index, x, reduce="multiply"),
    "scatter_add": lambda m, x, dim, index: m.scatter_add(x, dim, index, x),
    "scatter_add_": lambda m, x, dim, index: x.clone().scatter_add_(dim, index, x),
}


@pytest.mark.parametrize("name", BY_ELEMENT)
def test_elements(name):
    for x, dim, size in each_axis():
        if size:
            check(along(BY_ELEMENT[name], dim), x, sample(x.shape, "int64", 0, size))


@pytest.mark.parametrize("name", BY_ELEMENT)
def test_elements_by_any_index(name):
    with Sweep(least_share=0.25) as sweep:
        for x in INPUTS:
            smaller = [max(size - 1, 1) for size in x.shape]
            indices = [sample(shape, "int64", 0, 2) for shape in (x.shape, smaller, (5,), (0,))]
            indices += [LAYOUTS["expanded"](indices[0].int()), indices[0] - 1, indices[1].float()]
            for dim in range(-x.ndim - 2, x.ndim + 2):
                for index in indices:
                    sweep.check(along(BY_ELEMENT[name], dim), x, index)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "bfloat16", "complex64"])
def test_sums_of_other_dtypes(dtype):
    x, source, index = sample((3, 2), dtype), sample((9, 2), dtype, seed=1), sample((9, 2), "int64", 0, 3)
    check(lambda m, x, index, source: x.scatter_add_(0, index, source), x, index, source)
    check(lambda m, x, index, source: x.index_add_(0, index[:, 0], source), x, index, source)


REFUSED = [
    lambda m, x, index: m.where(index, 1, 2),
    lambda m, x, index: m.where(index.bool(), 1),
    lambda m, x, index: m.where(index.bool(), index.byte(), 300),
    lambda m, x, index: m.where(index.bool(), index, index, out=x[:, 0]),
    lambda m, x, index: x.masked_fill_(x, 1),
    lambda m, x, index: x.masked_fill_(x.bool(), x),
    lambda m, x, index: x.half().masked_fill(x.bool(), -1e9),
    lambda m, x, index: x.masked_select(x),
    lambda m, x, index: x.masked_scatter_(x.bool(), x.double()),
    lambda m, x, index: x.index_select(0, index.float()),
    lambda m, x, index: x.index_copy_(0, index, x[:1].clone()),
    lambda m, x, index: x.index_copy_(0, index, x[:, :2].clone()),
    lambda m, x, index: x.index_copy_(0, index, x.double()),
    lambda m, x, index: x.index_add_(0, index, x[:1].clone()),
    lambda m, x, index: x.scatter_(0, index[None], x.double()),
    lambda m, x, index: x.scatter_(0, index[None], 1, reduce="mean"),
    lambda m, x, index: x.scatter_(0, m.tensor([[0, 1, 2]]), 1),
    lambda m, x, index: x.byte().scatter(0, index[None], 300),
]


@pytest.mark.parametrize("call", REFUSED)
def test_bad_input_raises_what_pytorch_raises(call):
    check_refusal(call, sample((2, 3)), torch.tensor([1, 0]))


@pytest.mark.parametrize(
    "call",
    [
        lambda m, x, index, out: m.where(index.bool(), x, x.flip(0), out=out),
        lambda m, x, index, out: m.masked_select(x, x.bool(), out=out),
        lambda m, x, index, out: m.index_select(x, 0, index, out=out),
        lambda m, x, index, out: m.index_copy(x, 0, index, x, out=out),
        lambda m, x, index, out: m.index_add(x, 0, index, x, out=out),
        lambda m, x, index, out: m.gather(x, 0, index, out=out),
        lambda m, x, index, out: m.scatter(x, 0, index, x, out=out),
        lambda m, x, index, out: m.scatter_add(x, 0, index, x, out=out),
    ],
)
def test_out(call):
    check(call, sample((3,)), torch.tensor([2, 0, 1]), sample((3,), seed=1))


WRITES = {
    "masked_fill_": lambda x, source: x.masked_fill_(source.bool(), 1),
    "masked_scatter_": lambda x, source: x.masked_scatter_(restride.tensor([False, True, True]), source),
    "index_copy_": lambda x, source: x.index_copy_(0, source, source),
    "index_add_": lambda x, source: x.index_add_(0, source, source),
    "scatter_": lambda x, source: x.scatter_(0, source, source),
    "scatter_add_": lambda x, source: x.scatter_add_(0, source, source),
    "triu_": lambda x, source: x[:, None].triu_(),
}


@pytest.mark.parametrize("name", WRITES)
def test_writes_read_first_and_refuse_read_only_or_expanded_targets(name):
    x, expected = restride.tensor([1, 2, 0]), restride.tensor([1, 2, 0])
    with pytest.raises(RuntimeError, match="read-only"):
        WRITES[name](restride.from_numpy(np.frombuffer(bytes(24), np.int64)), x)
    with pytest.raises(RuntimeError, match="expanded"):
        WRITES[name](x[:1].expand(3), x)
    WRITES[name](x, x)
    WRITES[name](expected, expected.clone())
    assert x.tolist() == expected.tolist() != [1, 2, 0]


def test_a_sum_leaves_the_bits_of_other_elements_alone():
    bits = restride.tensor([0x7F81, 0], dtype=restride.int16)  # a signalling NaN
    bits.view(restride.bfloat16).scatter_(0, restride.tensor([1, 1]), 1, reduce="add")
    assert bits.tolist() == [0x7F81, 0x4000]


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("rank", [33, 64])
def test_sums_at_a_high_rank(rank, dtype):
    x = restride.ones([1] * (rank - 2) + [2, 2], dtype=dtype)
    x.scatter_add_(-1, restride.zeros(x.shape, dtype=restride.int64), x.clone())
    x.index_add_(-2, restride.tensor([1, 1]), x.clone())
    assert x.flatten().tolist() == [3, 1, 9, 3]
