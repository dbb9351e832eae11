"""After one seed, both libraries draw the same numbers and end in the same state."""

import random

import numpy as np
import pytest
import torch
from parity import assert_same, check, check_refusal, sample, values_of
from snippets import cases, compare_refusal

import restride as rs

assert torch.backends.cpu.get_cpu_capability() != "DEFAULT", "PyTorch rounds otherwise without fused multiply-adds"

FLOATS = ["float16", "bfloat16", "float32", "float64"]
INTEGERS = ["uint8", "int8", "int16", "int32", "int64"]
SIZES = [0, 1, 2, 7, 15, 16, 17, 33, 623, 624, 625, 2100]
TARGETS = {
    "contiguous": lambda x: x,
    "transposed": lambda x: x.permute(2, 0, 1),
    "stepped": lambda x: x[:, ::2],
    "stepped and transposed": lambda x: x[1:, :, ::3].transpose(0, 2),
    "one item": lambda x: x[1, 2, 3],
}


def assert_within(ours, theirs, ulps):
    assert (str(ours.dtype).split(".")[1], ours.shape) == (str(theirs.dtype).split(".")[1], theirs.shape)
    if not ulps:
        return assert_same(ours, theirs)
    limits = torch.finfo(theirs.dtype)
    ours, theirs = (np.array(values_of(each), np.complex128, order="C", ndmin=1).view(float) for each in (ours, theirs))
    spacings = np.ldexp(limits.eps, np.frexp(np.maximum(abs(theirs), limits.tiny))[1] - 1)
    return np.testing.assert_array_less(abs(ours - theirs) / spacings, ulps + 0.5)


def check_draws(*draws, ulps=0, seed=3):
    """Each of `draws` takes the library."""
    torch.manual_seed(seed)
    rs.manual_seed(seed)
    for draw in draws:
        assert_within(draw(rs), draw(torch), ulps)
    ours, theirs = (bytearray(library.get_rng_state().numpy()) for library in (rs, torch))
    spare = slice(5024, 5032)
    assert np.frombuffer(ours[spare]) == pytest.approx(np.frombuffer(theirs[spare]), rel=1e-15)
    ours[spare] = theirs[spare]
    assert ours == theirs


def in_place(method, dtype, shapes, *arguments):
    return [
        lambda m, shape=shape: getattr(m.zeros(shape, dtype=getattr(m, dtype)), method)(*arguments) for shape in shapes
    ]


@pytest.mark.parametrize("dtype", [*FLOATS, "complex64", "complex128"])
def test_uniform_numbers_are_exact(dtype):
    check_draws(*in_place("uniform_", dtype, SIZES), *in_place("uniform_", dtype, [5000], -1.3, 2.9))


@pytest.mark.parametrize("dtype", [*FLOATS, "complex64", "complex128"])
def test_normals_and_their_spare(dtype):
    check_draws(*in_place("normal_", dtype, [*SIZES, 1, 1, 3, 40, 2, 1, 5]), ulps=6)
    check_draws(*in_place("normal_", dtype, SIZES, 20, 1.7), ulps=6)


@pytest.mark.parametrize("dtype", FLOATS)
def test_exponential(dtype):
    check_draws(*in_place("exponential_", dtype, SIZES), *in_place("exponential_", dtype, [99], 0.3), ulps=2)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS])
def test_bits_and_integers_that_fit(dtype):
    check_draws(*in_place("bernoulli_", dtype, SIZES, 0.3), *in_place("random_", dtype, SIZES))
    check_draws(*in_place("random_", dtype, [99], 0, None), *in_place("random_", dtype, [99], 2))


@pytest.mark.filterwarnings("ignore:.*is out of bounds")
@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        *(("int64", 0, high) for high in (1, 1000, 2**28 - 1, 2**28, 2**40 + 1, 2**63 - 1)),
        *((dtype, -(2**63), None) for dtype in ("int64", "float32", "float64", "bfloat16")),
        ("int64", -(2**63), 2**63 - 1), ("int64", 2**40, 2**40 + 9), ("int64", -5, None), ("int32", -(2**31), 2**31),
        ("int8", -128, 128), ("uint16", 3, 2**16), ("uint32", 0, 2**32), ("uint64", 7, 2**62),
        ("bfloat16", 513, 524), ("bfloat16", -523, -512), ("bfloat16", -1000, 1000), ("float16", -3001, 65505),
        ("float32", -(2**30) + 1, 2**33 - 1), ("float64", 2**60 + 1, 2**62 - 1), ("float32", 0, 2**63 - 1),
    ],
)  # fmt: skip
def test_ranges_of_integers(dtype, low, high):
    check_draws(*in_place("random_", dtype, [3, 700], low, high))


@pytest.mark.parametrize("view", TARGETS.values(), ids=TARGETS)
def test_items_are_drawn_in_the_order_of_memory(view, monkeypatch):
    monkeypatch.setattr("restride.ops.values.numpy_arithmetic.BLOCK", 48)

    def into(write):
        def draw(m):
            write(m, view(whole := m.zeros(5, 7, 9)))
            return whole

        return draw

    def chances(m, x):
        return m.rand(x.shape[::-1]).permute([*range(x.ndim)][::-1])

    check_draws(into(lambda _, x: x.uniform_()), into(lambda m, x: m.randint(9, x.shape, out=x)))
    check_draws(into(lambda m, x: x.bernoulli_(chances(m, x))), into(lambda _, x: x.bernoulli_(x.uniform_())))
    check_draws(into(lambda m, x: m.nn.functional.dropout(x.uniform_(), 0.4, inplace=True)))
    check_draws(into(lambda _, x: x.normal_()), into(lambda m, x: m.randn(x.shape, out=x)), ulps=6)
    check_draws(lambda m: m.rand_like(view(m.zeros(5, 7, 9))), lambda m: m.randint_like(view(m.zeros(5, 7, 9)), 3, 9))
    check_draws(lambda m: m.randn_like(view(m.zeros(5, 7, 9))), ulps=6)


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_share_a_large_draw(threads, monkeypatch):
    monkeypatch.setattr("restride.engine.threads._pool.thread_count", threads)
    size = 600_011
    check_draws(
        lambda m: m.rand(5), lambda m: m.rand(size), lambda m: m.rand(size, dtype=m.float64),
        lambda m: m.randint(1000, (size,)), lambda m: m.bernoulli(m.rand(size)), lambda m: m.randperm(size),
        lambda m: m.nn.functional.dropout(m.rand(size), 0.1),
    )  # fmt: skip
    check_draws(
        lambda m: m.randn(size), lambda m: m.randn(1), lambda m: m.randn_like(m.empty(601, 601).t()),
        lambda m: m.empty(601, 601).t().normal_(), lambda m: m.empty(size).exponential_(), ulps=6,
    )  # fmt: skip


@pytest.mark.parametrize("dtype", FLOATS)
def test_draws_by_a_tensor(dtype):
    def weights(m, *shape):
        return m.rand(shape, dtype=getattr(m, dtype))

    check_draws(
        lambda m: m.bernoulli(weights(m, 30, 40).t()),
        lambda m: m.zeros(30, 40, dtype=m.bool).bernoulli_(weights(m, 40)),
        lambda m: m.bernoulli(weights(m, 33), out=m.zeros(33, dtype=m.int64)),
        lambda m: m.nn.functional.dropout(weights(m, 30, 40).t(), 0.3),
        lambda m: m.nn.functional.dropout(weights(m, 30, 40)[:, ::2], 0.9),
        lambda m: m.nn.functional.dropout(weights(m, 1).expand(5, 3), 0.5),
        lambda m: m.multinomial(weights(m, 9), 1, True),
        lambda m: m.multinomial(weights(m, 40, 9), 1),
        lambda m: m.multinomial(weights(m, 9, 6).t(), 2),
        lambda m: m.multinomial(weights(m, 0, 9), 2),
        lambda m: m.multinomial(weights(m, 3, 90_000), 400, True),
        lambda m: m.multinomial(weights(m, 5), 300_000, True),
    )


def test_multinomial_of_many_rows():
    check_draws(lambda m: m.multinomial(m.rand(70, 9000), 20), lambda m: m.multinomial(m.rand(500), 500))


@pytest.mark.parametrize("dtype", [*INTEGERS, "float16", "float64"])
def test_permutations(dtype):
    check_draws(*(lambda m, n=n: m.randperm(n, dtype=getattr(m, dtype)) for n in (0, 1, 2, 128)))
    check_draws(lambda m: m.randperm(50, out=m.zeros(100, dtype=getattr(m, dtype))[::2]))


def test_the_forms_of_normal():
    check_draws(
        lambda m: m.normal(20, 3, (4, 5)),
        lambda m: m.normal(mean=0, std=1, size=(3,), dtype=m.float64),
        lambda m: m.normal(m.rand(5, 4).t() + 9),
        lambda m: m.normal(9.0, m.rand(5, 4).t()),
        lambda m: m.normal(m.rand(3, 1) + 9, m.rand(7, dtype=m.float64)),
        lambda m: m.normal(m.rand(3) + 9, 0.5, out=m.zeros(3, dtype=m.float64)),
        ulps=6,
    )


@pytest.mark.parametrize("seed", [0, -1, 2**32 + 5, 2**64 - 1])
def test_any_sequence_of_calls(seed):
    choose = random.Random(seed)
    kinds = [
        lambda m, n: m.rand(n), lambda m, n: m.randn(n), lambda m, n: m.randn(n % 7, dtype=m.float64),
        lambda m, n: m.randint(2**30, (n,)).double(), lambda m, n: m.randperm(n).double(),
        lambda m, n: m.empty(n).bernoulli_(), lambda m, n: m.randn(n, dtype=m.float16),
    ]  # fmt: skip
    calls = [(choose.choice(kinds), choose.choice(SIZES)) for _ in range(60)]
    check_draws(*(lambda m, kind=kind, n=n: kind(m, n) for kind, n in calls), ulps=6, seed=seed)
    assert rs.initial_seed() == torch.initial_seed()


@pytest.mark.parametrize("drawn", [0, 3, 624])
def test_a_state_resumes_in_the_other_library(drawn, tmp_path):
    for source, other in (torch, rs), (rs, torch):
        generator = source.Generator().manual_seed(11)
        source.randn(drawn, generator=generator)
        source.save({"rng": generator.get_state()}, tmp_path / "state.pt")
        resumed = other.Generator().set_state(state := other.load(tmp_path / "state.pt")["rng"])
        assert (resumed.initial_seed(), resumed.get_state().tolist()) == (11, state.tolist())
        for size in 3, 700:
            expected = source.randn(size, generator=generator)
            np.testing.assert_allclose(other.randn(size, generator=resumed).numpy(), expected.numpy(), rtol=5e-7)


def test_a_new_generator_starts_as_pytorchs_does():
    check(lambda m: (m.Generator().get_state(), m.rand(3, generator=m.Generator())))


@pytest.mark.parametrize("enabled", [True, False])
def test_fork_rng(enabled):
    def draw(m):
        def fail():
            with m.random.fork_rng([], enabled):
                m.manual_seed(9)
                raise KeyError

        with pytest.raises(KeyError):
            fail()
        return m.rand(3)

    check_draws(lambda m: m.rand(2), draw)


def test_dropout_that_draws_nothing():
    for arguments in (0,), (1,), (0.5, False), (1, True, True):
        check(lambda m, x, given=arguments: m.nn.functional.dropout(x, *given), sample((3, 4)).t())


@cases("""
    torch.randperm(2, dtype=torch.bool) ; torch.randperm(2, dtype=torch.complex64) ; torch.randn(3, dtype=torch.int64)
    n.exponential_() ; x.exponential_(0) ; c.exponential_() ; c.bernoulli_() ; c.random_(5) ; n.bernoulli()
    x.bernoulli_(1.5) ; x.bernoulli_(float("nan")) ; torch.bernoulli(x * float("nan")) ; x[:1].expand(3, 4).normal_()
    n.int().random_(-2**63, None) ; x.half().random_(0, 70000) ; n.byte().random_(257)
    torch.normal(0.0, 1.0) ; torch.normal(0, -x) ; torch.normal(x, -1) ; torch.normal(n, 1.0) ; torch.normal(0, c)
    torch.normal(x, x[0, :3]) ; torch.normal(0, -1, (2,))
    F.dropout(x, 2) ; F.dropout(n) ; F.dropout(c) ; (x * 0).multinomial(1) ; (x / 0).multinomial(2, True)
    n.multinomial(1) ; x[:, :0].multinomial(1, True) ; x.multinomial(0) ; x[None].multinomial(1)
    torch.set_rng_state(x) ; torch.set_rng_state(3) ; torch.set_rng_state(n.byte())
    torch.set_rng_state(torch.zeros(5056, dtype=torch.uint8))
""")
def test_refusals(snippet):
    compare_refusal(snippet, x=sample((3, 4), low=0.1, high=1), n=sample((3,), "int64"), c=sample((3,), "complex64"))


def test_a_refusal_leaves_the_stream_alone():
    state = rs.manual_seed(0).get_state()
    check_refusal(lambda m: m.bernoulli(m.tensor([0.5, 2])))
    with pytest.raises(RuntimeError, match="cannot be written"):
        rs.multinomial(rs.ones(3), 2, out=rs.zeros(2))
    with pytest.raises(RuntimeError, match="cannot be written"):
        rs.normal(rs.ones(3) * 1j, 1.0, out=rs.zeros(3))
    assert rs.equal(rs.get_rng_state(), state)
