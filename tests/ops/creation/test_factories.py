"""Tensors of one value, ranges and random numbers."""

import math

import numpy as np
import pytest
import torch
from parity import DTYPES, LAYOUTS, check, check_refusal, check_unless, sample, values_of

import restride

FLOATS = [name for name in DTYPES if "float" in name]
FACTORIES = {
    "empty": (2, 3), "zeros": (2, 3), "ones": (2, 3), "full": ((2, 3), 1), "eye": (2, 3), "arange": (6,),
    "linspace": (0, 1, 6), "rand": (2, 3), "randn": (2, 3), "randint": (5, (2, 3)), "randperm": (6,),
}  # fmt: skip


@pytest.mark.parametrize("name", ["empty", "zeros", "ones", "rand", "randn"])
@pytest.mark.parametrize("sizes", [(3,), (2, 0, 3), ((),), ([2, 3],), (np.int64(2), 3)])
def test_sizes(name, sizes):
    check(lambda m: getattr(m, name)(*sizes).zero_())


@pytest.mark.parametrize("name", ["empty", "zeros", "ones", "rand", "randn"])
@pytest.mark.parametrize("sizes", [(), (-1,), (2.0,), (True,), (2**40, 2**40), (2**60,)])
def test_bad_sizes(name, sizes):
    check_refusal(lambda m: getattr(m, name)(*sizes))


@pytest.mark.parametrize("dtype", DTYPES)
def test_constants_of_every_dtype(dtype):
    def make(m):
        kind = getattr(m, dtype)
        return m.zeros(size=(2, 3), dtype=kind), m.ones(2, 3, dtype=kind), m.full((2,), 3, dtype=kind)

    check(make)
    assert restride.eye(2, 3, dtype=dtype).tolist() == [[1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    "call",
    [
        lambda m: [m.full((2,), value) for value in (True, 2, 2.5, 1j, np.float64(2), m.tensor(2.0, dtype=m.float64))],
        lambda m: m.full(size=(), fill_value=math.nan),
        lambda m: m.full((2,), -1, dtype=m.uint8),
        lambda m: [m.eye(3), m.eye(3, 1), m.eye(0), m.eye(n=1, m=0)],
        lambda m: m.empty(2, 3, 4, 5, memory_format=m.channels_last).zero_(),
        lambda m: m.zeros(2, device="cpu", requires_grad=False, pin_memory=False, layout=m.strided),
        lambda m: [m.randint(1, (2,)), m.randint(4, 5, (2,)), m.randint(1, size=()), m.randint(high=1, size=[1])],
        lambda m: [m.randint(255, 256, (2,), dtype=m.uint8), m.randint(1, 2, (2,), dtype=m.bool)],
        lambda m: [m.randperm(0), m.randperm(1, dtype=m.int32)],
    ],
)
def test_arguments(call):
    check(call)


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.full((2,), 300, dtype=m.uint8),
        lambda m: m.full((2,), 2**63),
        lambda m: m.full((2,), "a"),
        lambda m: m.full((2,), m.ones(2)),
        lambda m: m.full(2, 3),
        lambda m: m.eye(-1),
        lambda m: m.eye(2.0),
        lambda m: m.empty(2, 3, memory_format=m.channels_last),
        lambda m: m.zeros(2, dtyp=m.int8),
        lambda m: m.zeros(2, out=m.ones(2).long(), dtype=m.float32),
        lambda m: m.zeros_like([1]),
        lambda m: m.rand(2, dtype=m.int64),
        lambda m: m.randn(2, dtype=m.bool),
        lambda m: m.rand(2, generator=1),
        lambda m: m.randint(3, 3, (0,)),
        lambda m: m.randint(0, 257, (2,), dtype=m.uint8),
        lambda m: m.randint(0, 10**5, (2,), dtype=m.float16),
        lambda m: m.randint(0, 3, (2,), dtype=m.complex64),
        lambda m: m.randint(0.0, 3.0, (2,)),
        lambda m: m.randint(0, 3, 2),
        lambda m: m.randint(0, 3),
        lambda m: m.randperm(-1),
        lambda m: m.randperm(300, dtype=m.uint8),
        lambda m: m.randperm(3000, dtype=m.float16),
        lambda m: m.manual_seed(2**64),
    ],
)
def test_bad_arguments(call):
    check_refusal(call)


@pytest.mark.parametrize("layout", [*LAYOUTS.values(), lambda x: x.permute(0, 3, 1, 2)[:, :, ::2]])
@pytest.mark.parametrize("format", ["preserve_format", "contiguous_format", "channels_last"])
def test_like_follows_the_order_of_strides(layout, format):
    def make(m, x):
        keywords = {"memory_format": getattr(m, format)}
        unknown = m.empty_like(x, **keywords), m.rand_like(x, **keywords), m.randn_like(x, **keywords)
        known = m.zeros_like(x, **keywords), m.ones_like(x, dtype=m.int64, **keywords), m.full_like(x, 2, **keywords)
        integers = m.randint_like(x, 1, **keywords), m.randint_like(x, 4, 5, **keywords)
        return [result.zero_() for result in unknown], known, integers

    check(make, layout(sample((2, 3, 4, 5))))


def test_new_methods_take_the_dtype_but_not_the_layout():
    def make(m, x):
        constants = x.new_empty(2, 3).zero_(), x.new_zeros((2, 3)), x.new_ones(size=[2]), x.new_full((2,), 2.5)
        return constants, x.new_tensor([1.5]), x.new_tensor(x), x.new_ones(2, dtype=m.float32)

    check(make, sample((2, 3), "int64").T)


@pytest.mark.parametrize("name", ["zeros", "ones", "full", "eye", "arange", "linspace"])
def test_out_is_written_in_place_and_gives_the_dtype(name):
    out = sample((12,), "float64")[::2] if name in ("arange", "linspace") else sample((3, 2), "float64").T
    check(lambda m, out: getattr(m, name)(*FACTORIES[name], out=out), out)


@pytest.mark.parametrize("name", FACTORIES)
def test_out_is_returned_and_never_resized(name):
    make, wrong = getattr(restride, name), restride.ones(7)
    out = make(*FACTORIES[name])
    assert make(*FACTORIES[name], out=out) is out
    with pytest.raises(RuntimeError, match="never resized"):
        make(*FACTORIES[name], out=wrong)
    assert wrong.tolist() == [1] * 7


@pytest.mark.parametrize("name", FACTORIES)
@pytest.mark.parametrize(
    "keywords", [{"device": "mps"}, {"requires_grad": True}, {"pin_memory": True}, {"layout": torch.sparse_coo}]
)
def test_what_is_out_of_scope_says_so(name, keywords):
    with pytest.raises(RuntimeError, match=f"{name}.*out of scope"):
        getattr(restride, name)(*FACTORIES[name], **keywords)


BOUNDS = [
    (5,), (0,), (True,), (2.5,), (2, 11, 3), (5, -4, -2), (3, 3, -1), (0.0, 3), (0, 3, 0.5), (-2.5, 4.5, 1.5),
    (250, 260), (70_000,), (np.float64(3),), (0, 1, math.inf),
]  # fmt: skip
BAD_BOUNDS = [(3, 1), (0, 1, 0), (0, 1, math.nan), (math.inf,), (math.nan,), (1j,), (1e30,), (2**62,), ("a",), ()]
each_range_dtype = pytest.mark.parametrize("dtype", [None, "int64", "int32", "uint8", "float64"])


@pytest.mark.parametrize("bounds", BOUNDS)
@each_range_dtype
def test_arange(bounds, dtype):
    # The step becomes an integer: infinity cannot, and for int64 alone a half becomes zero.
    is_refused = (math.inf in bounds and "int" in str(dtype)) or (0.5 in bounds and dtype == "int64")
    check_unless(is_refused, lambda m: m.arange(*bounds, dtype=dtype and getattr(m, dtype)))


@pytest.mark.parametrize("bounds", BAD_BOUNDS)
@each_range_dtype
def test_bad_bounds_of_arange(bounds, dtype):
    check_refusal(lambda m: m.arange(*bounds, dtype=dtype and getattr(m, dtype)))


def test_arange_is_exact_at_the_ends_of_64_bits():
    assert restride.arange(-(2**63), 2**63 - 1, 2**62).tolist() == list(range(-(2**63), 2**63 - 1, 2**62))
    assert restride.arange(2**64 - 3, 2**64 - 1, dtype=restride.uint64).tolist() == [2**64 - 3, 2**64 - 2]
    check_refusal(lambda m: m.arange(2**63, 2**63 + 2), raises=RuntimeError)


def test_arange_rounds_each_float_once():
    check(lambda m: m.arange(start=m.tensor(0.25), end=9, step=0.1), tolerance=1e-6)
    assert restride.arange(0, 9, 0.1).tolist() == (0.1 * np.arange(90)).astype(np.float32).tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "int64", "int16"])
def test_linspace_has_pytorchs_bits(dtype):
    rng = np.random.default_rng(0)
    for (start, end), steps in zip(rng.normal(0, 100, (40, 2)).tolist(), rng.integers(0, 400, 40).tolist()):
        check(lambda m, given=(start, end, steps): m.linspace(*given, dtype=getattr(m, dtype)))


@pytest.mark.parametrize(
    "call",
    [
        lambda m: [m.linspace(2, 5, steps) for steps in (0, 1, 2, 70_001)],
        lambda m: m.linspace(m.tensor(0.0, dtype=m.float64), m.tensor(1), steps=3),
        lambda m: m.linspace(0, math.inf, 4),
        lambda m: m.linspace(1, 1j, 5),
    ],
)
def test_linspace_arguments(call):
    check(call)


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.linspace(0, 1j, 3, dtype=m.float32),
        lambda m: m.linspace(0, 1, 3, dtype=m.bool),
        lambda m: m.linspace(0, 300, 4, dtype=m.uint8),
        lambda m: m.linspace(0, 1e6, 4, dtype=m.float16),
        lambda m: m.linspace(m.ones(1), 1, 3),
        lambda m: m.linspace(0, 1, -1),
        lambda m: m.linspace(0, 1, 3.0),
    ],
)
def test_bad_linspace_arguments(call):
    check_refusal(call)


def test_linspace_takes_more_steps_than_float16_can_count():
    np.testing.assert_allclose(restride.linspace(0, 1, 200_000, dtype="float16"), np.linspace(0, 1, 200_000), atol=1e-3)


def test_a_seed_repeats_every_kind_of_draw():
    def draw(seed):
        generator = restride.manual_seed(seed)
        drawn = restride.rand(3), restride.randn(3), restride.randint(99, (3,)), restride.randperm(9)
        return [tensor.tolist() for tensor in (*drawn, restride.rand(3, generator=generator))]

    assert draw(-1) == draw(-1)
    assert all(a != b for a, b in zip(draw(1), draw(2)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_rand_is_uniform_and_never_reaches_one(dtype):
    restride.manual_seed(0)
    values = values_of(restride.rand(100_000, dtype=dtype)).astype(float)
    assert 0 <= values.min() <= values.max() < 1
    np.testing.assert_allclose(np.histogram(values, 8, (0, 1))[0], 12_500, rtol=0.05)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64", "complex64", "complex128"])
def test_randn_has_mean_0_and_variance_1(dtype):
    restride.manual_seed(0)
    values = values_of(restride.randn(100_000, dtype=dtype))
    assert (abs(values.mean()), values.var()) == pytest.approx((0, 1), abs=0.02)


@pytest.mark.parametrize(
    ("dtype", "low", "high", "expected"),
    [
        ("int8", -2, 2, {-2, -1, 0, 1}),
        ("uint64", 2**64 - 2, 2**64, {2**64 - 2, 2**64 - 1}),
        ("float32", -1, 2, {-1, 0, 1}),
        ("bfloat16", 513, 524, {516, 520}),
    ],
)
def test_randint_draws_what_the_dtype_holds_of_its_range(dtype, low, high, expected):
    restride.manual_seed(0)
    assert set(restride.randint(low, high, (500,), dtype=dtype).tolist()) == expected


def test_randperm_is_a_permutation_or_is_refused():
    assert sorted(restride.randperm(256, dtype=restride.uint8).tolist()) == list(range(256))
    with pytest.raises(RuntimeError, match="only up to 256"):
        restride.randperm(300, dtype=restride.bfloat16)


@pytest.mark.parametrize("name", ["rand", "randn", "randperm", "arange", "eye"])
def test_impossible_allocations_are_refused(name):
    with pytest.raises(RuntimeError):
        getattr(restride, name)(2**58)
