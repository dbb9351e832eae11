"""Reductions, sorting and counting against PyTorch."""

import math

import numpy as np
import pytest
import torch
from parity import LAYOUTS, check, check_refusal, check_unless, sample

import restride

BLOCK = sample((2, 3, 4))
INPUTS = {name: arrange(BLOCK) for name, arrange in LAYOUTS.items()} | {"0-d": sample(()), "empty": sample((2, 0, 3))}
DIMS = [0, 1, -1, 3, -4]
NANS = torch.tensor([[1.0, math.nan, 3.0, math.nan, 1.0], [2.0, -math.inf, 2.0, math.inf, 0.0]])
OVER_MANY = ["sum", "mean", "var", "std", "norm", "amax", "amin", "any", "all"]
OVER_ONE = ["prod", "max", "min", "argmax", "argmin"]
EXTREMES = ["amax", "amin", "max", "min", "argmax", "argmin"]
FLOATS_ONLY = ["mean", "var", "std", "norm"]
REFUSERS = {
    "bool": [*FLOATS_ONLY, "argmax", "argmin"],
    "uint8": FLOATS_ONLY,
    "int32": FLOATS_ONLY,
    "complex64": [*EXTREMES, "sort", "argsort", "unique"],
}
each_input = pytest.mark.parametrize("x", INPUTS.values(), ids=INPUTS)


def agree(name, x, *arguments, unless=False, tolerance=1e-5, **keywords):
    """Check the function and the method: their results, or their refusals where `unless` holds."""
    check_unless(unless, lambda m, x: getattr(m, name)(x, *arguments, **keywords), x, tolerance=tolerance)
    check_unless(unless, lambda m, x: getattr(x, name)(*arguments, **keywords), x, tolerance=tolerance)


def sizes_along(x, dim):
    """The sizes that `dim` names, or None if an axis is out of range or named twice. A 0-d tensor has one axis."""
    shape, dims = x.shape or (1,), [dim] if isinstance(dim, int) else dim
    axes = {dim % len(shape) for dim in dims if -len(shape) <= dim < len(shape)}
    return [shape[axis] for axis in axes or range(len(shape))] if len(axes) == len(dims) else None


@each_input
@pytest.mark.parametrize("name", OVER_MANY + OVER_ONE)
def test_axes(name, x):
    agree(name, x, unless=name in EXTREMES and not x.numel())
    for dim in DIMS + ([(0, -1), [2, 1], (), (0, 0)] if name in OVER_MANY else []):
        sizes = sizes_along(x, dim)
        is_refused = sizes is None or (name in EXTREMES and 0 in sizes)
        agree(name, x, dim=dim, unless=is_refused)
        agree(name, x, dim=dim, keepdim=True, unless=is_refused)


@each_input
@pytest.mark.parametrize("name", ["cumsum", "sort", "argsort"])
def test_along_an_axis(name, x):
    for dim in DIMS:
        is_refused = sizes_along(x, dim) is None
        agree(name, x, dim, unless=is_refused)
        agree(name, x, axis=dim, unless=is_refused)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "bfloat16", "float64", "complex64"])
@pytest.mark.parametrize("name", [*OVER_MANY, *OVER_ONE, "cumsum", "sort", "argsort", "unique"])
def test_dtypes(name, dtype):
    along = {} if (name, dtype) == ("unique", "complex64") else {"dim": 1}
    tolerance = 2e-2 if dtype.endswith("float16") else 1e-5
    agree(name, sample((3, 4), dtype), **along, unless=name in REFUSERS.get(dtype, ()), tolerance=tolerance)


@pytest.mark.parametrize("name", [*OVER_MANY, *OVER_ONE, "cumsum", "sort", "argsort"])
def test_nan_and_ties(name):
    agree(name, NANS, dim=0)
    agree(name, NANS, dim=1)


def out_of(m, dtype, *shape):
    return m.zeros(shape, dtype=getattr(m, dtype))


FORMS = [
    lambda m, x: x.sum(axis=1, keepdims=True),
    lambda m, x: (x * 9).sum(0, dtype=m.int32),
    lambda m, x: x.sum(dtype=m.bool),
    lambda m, x: m.sum(x * 9, (0, 1), out=out_of(m, "int64", 4)),
    lambda m, x: x.int().mean(dtype=m.float64),
    lambda m, x: m.mean(x, (0, 1), out=out_of(m, "float64", 4)),
    lambda m, x: x.cumsum_(1),
    lambda m, x: (x.var(False), x.std(1, False, True), x.var(unbiased=True), x.std(0, correction=0.5)),
    lambda m, x: x.var(0, correction=5),
    lambda m, x: [x.norm(p, 1) for p in (0, 1, 3, 0.5, -1, math.inf, -math.inf, None, "fro")],
    lambda m, x: (x.norm("nuc", (0, 2), True), x.norm(2, 0, False, m.float64)),
    lambda m, x: (x.max(x[0]), m.min(x, other=x[1].double()), x.max(m.tensor(0))),
    lambda m, x: m.max(x[0], x[1], out=out_of(m, "float32", 3, 4)),
    lambda m, x: (x.max(axis=1).values, x.min(1, True).indices, x.argmax(keepdim=True)),
    lambda m, x: m.max(x, 0, out=(out_of(m, "float32", 3, 4), out_of(m, "int64", 3, 4))),
    lambda m, x: m.any(x > 1, 0, out=out_of(m, "uint8", 3, 4)),
    lambda m, x: x.round().sort(dim=1, descending=True, stable=True),
    lambda m, x: m.sort(x, out=(out_of(m, "float32", 2, 3, 4), out_of(m, "int64", 2, 3, 4))),
    lambda m, x: x.long().view(-1).abs().bincount(minlength=9),
    lambda m, x: [m.bincount(x.int().view(-1).abs(), weights.view(-1)) for weights in (x, x.half(), x.int())],
    lambda m, x: m.bincount(x.long().view(-1)[:0], minlength=2),
]
REFUSED = [
    lambda m, x: x.sum(0, 1),
    lambda m, x: x.sum(0, axis=1),
    lambda m, x: m.sum([1.0]),
    lambda m, x: m.sum(x, (0, 1), dtype=m.float64, out=out_of(m, "float32", 4)),
    lambda m, x: m.mean(x, (0, 1), out=out_of(m, "int64", 4)),
    lambda m, x: x.cumsum_(1, dtype=m.float64),
    lambda m, x: x.cumsum(),
    lambda m, x: x.var(unbiased=False, correction=1),
    lambda m, x: x.norm("nuc"),
    lambda m, x: x.norm("max"),
    lambda m, x: x.norm(dtype=m.float16),
    lambda m, x: x[:0].norm(math.inf),
    lambda m, x: x.max(0.5),
    lambda m, x: x.max((0, 1)),
    lambda m, x: m.min(x.clone(), 0, out=(x[0], x[1])),
    lambda m, x: m.amax(x, 0, out=out_of(m, "float64", 3, 4)),
    lambda m, x: m.all(x, 0, out=out_of(m, "float32", 3, 4)),
    lambda m, x: m.bincount(x.long().view(-1) - 5),
    lambda m, x: m.bincount(x.view(-1)),
    lambda m, x: m.bincount(x.long().abs()),
    lambda m, x: m.bincount(m.tensor([1, 2]), x[0, 0]),
    lambda m, x: m.bincount(m.tensor([2**63 - 1])),
    lambda m, x: m.bincount(m.tensor([2**62])),
]


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    check(form, BLOCK, tolerance=1e-5)


@pytest.mark.parametrize("form", REFUSED)
def test_bad_input_raises_what_pytorch_raises(form):
    check_refusal(form, BLOCK)


@pytest.mark.parametrize("x", [BLOCK, INPUTS["permuted"], INPUTS["0-d"], INPUTS["empty"]])
@pytest.mark.parametrize("largest", [True, False])
def test_topk(x, largest):
    for dim in DIMS:
        sizes = sizes_along(x, dim)
        for k in (-1, 0, 1, 2, 4):
            agree("topk", x, k, dim, largest, unless=sizes is None or not 0 <= k <= sizes[0])


def test_nan_is_the_largest_value():
    check(lambda m, x: (x.topk(3).values, x.topk(4, largest=False).values, x.sort(descending=True)), NANS)
    check(lambda m, x: x.unique(return_counts=True), NANS)


@each_input
def test_unique(x):
    for dim in [None, *DIMS]:
        # An empty tensor has unique slices only along its empty axis.
        is_refused = dim is not None and not (-x.ndim <= dim < x.ndim and (x.numel() or x.shape[dim] == 0))
        agree("unique", x.round().abs(), dim=dim, unless=is_refused)
        agree("unique", x.round().abs(), return_inverse=True, return_counts=True, dim=dim, unless=is_refused)
    agree("unique", x.round(), return_counts=True)


@pytest.mark.parametrize(("shape", "dim"), [((10**7,), 0), ((5 * 10**6, 2), 0), ((2, 5 * 10**6), 1)])
def test_ten_million_values_sum_as_accurately_as_in_pytorch(shape, dim):
    for values in np.full(shape, 0.1, np.float32), np.random.default_rng(0).random(shape, np.float32):
        exact = torch.from_numpy(values).sum(dim, dtype=torch.float64).numpy()
        ours, theirs = (np.abs(m.from_numpy(values).sum(dim).numpy() - exact) for m in (restride, torch))
        assert (ours <= theirs).all()


@pytest.mark.parametrize(
    "function", [np.sum, np.mean, np.prod, np.var, np.std, np.max, np.min, np.argmax, np.any, np.cumsum, np.argsort]
)
@pytest.mark.parametrize("keywords", [{}, {"axis": 1}])
def test_numpy_functions_keep_numpys_meaning(function, keywords):
    array = BLOCK.numpy()
    ours = np.asarray(function(restride.from_numpy(array), **keywords))
    np.testing.assert_allclose(ours, function(array, **keywords), rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.parametrize("name", [*OVER_MANY, *OVER_ONE, "cumsum", "sort", "unique"])
def test_rank_64_and_negative_strides(name):
    reversed_view = restride.tensor([[1.0, 4.0, 2.0], [5.0, 0.0, 3.0]])[::-1, ::-1]
    deep, flat = (getattr(x, name)(dim=-1) for x in (reversed_view[(None,) * 62], reversed_view.contiguous()))
    for ours, expected in zip(deep, flat) if isinstance(flat, tuple) else [(deep, flat)]:
        assert ours.reshape(expected.shape).tolist() == expected.tolist()


def test_any_nonzero_byte_is_one_true():
    flags = restride.tensor([2, 0, 255, 1], dtype=restride.uint8).view(restride.bool)
    assert (flags.sum().item(), flags.unique().tolist(), flags.argsort().tolist()) == (3, [False, True], [1, 0, 2, 3])


@pytest.mark.parametrize("values", [[1e5, 0.0], [1000.25, -1000.0], [2049, -2048]])
def test_a_mean_in_a_narrow_float_rounds_only_its_result(values):
    check(lambda m, x: (x.mean(dtype=m.half), x.mean(0, dtype=m.bfloat16)), torch.tensor(values))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "int16", "int32", "int64", "float32"])
def test_the_median_of_nothing(dtype):
    check(lambda m, x: x.median(), sample((0,), dtype))
