"""Generators, and the distributions that are drawn from them."""

import copy
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import restride

pytestmark = pytest.mark.numpy_only

COUNT = 20_000


@pytest.fixture(params=["ours", "NumPy's"])
def seeded(request):
    return {"generator": restride.Generator().manual_seed(0) if request.param == "ours" else np.random.default_rng(0)}


@pytest.mark.parametrize("kind", [np.random.PCG64, np.random.Philox, np.random.SFC64, np.random.MT19937])
def test_any_bit_generator_gives_its_own_words(kind):
    ours, numpys = (np.random.Generator(kind(3)) for _ in range(2))
    for size in 5, 700_001:
        assert (
            restride.rand(size, generator=ours).numpy() * 2**24 == numpys.integers(2**32, size=size, dtype="u4") % 2**24
        ).all()
        wide = restride.rand(size, generator=ours, dtype=restride.float64).numpy()
        assert (wide * 2**53 == numpys.integers(2**64, size=size, dtype="u8") % 2**53).all()
    assert sorted(restride.randperm(300, generator=ours).tolist()) == list(range(300))


def test_spawned_generators_follow_from_the_seed():
    def draws(seed):
        parent = restride.Generator().manual_seed(seed)
        children = [*parent.spawn(2), *pickle.loads(pickle.dumps(parent)).spawn(1)]
        return [each.random() for each in (*children, *children[0].spawn(1), *children[1].spawn(1))]

    assert draws(1) == draws(1)
    assert len({*draws(1), *draws(2)}) == 10


def test_only_a_twister_has_pytorchs_state():
    with pytest.raises(RuntimeError, match=r"get_state: .*MT19937, got a PCG64"):
        restride.Generator(np.random.PCG64(1)).get_state()


def test_a_stored_generator_keeps_its_spare_normal():
    stored = pickle.loads((Path(__file__).parents[2] / "fixtures/generator-format3.pickle").read_bytes())
    restride.randn(3, generator=(generator := restride.Generator().manual_seed(7)))
    assert (stored.initial_seed(), restride.randn(4, generator=stored).tolist()) == (
        7,
        restride.randn(4, generator=generator).tolist(),
    )


def test_threads_that_share_a_generator_each_take_a_stretch_of_it(seeded):
    def draw(generator):
        return restride.randn(300_005, generator=generator).numpy().tobytes()

    twin = copy.deepcopy(seeded["generator"])
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(draw, [seeded["generator"]] * 12)) == sorted(map(draw, [twin] * 12))


@pytest.mark.parametrize(
    "draw",
    [
        lambda x: x.uniform_(),
        lambda x: x[:, ::2].normal_(),
        lambda x: x.view(restride.float16).exponential_(),
        lambda x: x.t().random_(9),
        lambda x: x[:, 1:].bernoulli_(x[0, :1].clone()),
        lambda x: restride.nn.functional.dropout(x, inplace=True),
        lambda x: restride.randperm(x.numel(), out=x.view(-1)),
        lambda x: x.bernoulli_(x[:]),
        lambda x: x.multinomial(3),
        lambda x: x.multinomial(3, True),
    ],
)
def test_a_draw_takes_only_a_block_of_memory(draw):
    draw(restride.rand(2048, 2048))
    x = restride.rand(2048, 2048)
    restride.empty_cache()
    tracemalloc.start()
    try:
        draw(x)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert 0 < peak < x.nbytes // 3


def test_a_generator_repeats_and_can_be_copied():
    generator = restride.Generator("cpu").manual_seed(5)
    twins = (
        copy.copy(generator),
        generator.clone_state(),
        pickle.loads(pickle.dumps(generator)),
        restride.manual_seed(5),
    )
    drawn = restride.rand(3, generator=generator).tolist()
    for twin in twins:
        assert (twin.initial_seed(), restride.rand(3, generator=twin).tolist()) == (5, drawn)
    assert restride.initial_seed() == 5
    assert generator.seed() == generator.initial_seed() != 5


@pytest.mark.parametrize("dtype", [restride.float32, restride.bfloat16])
def test_uniform_stays_below_its_end(dtype, seeded):
    x = restride.zeros(COUNT, 2, dtype=dtype)
    x[:, 0].uniform_(**{"from": -2, "to": 6}, **seeded)
    assert -2 <= x[:, 0].min() < -1.9 < 5.9 < x[:, 0].max() < 6
    assert x.float().mean(0).tolist() == pytest.approx([2, 0], abs=0.1)


def test_normal(seeded):
    x = restride.empty(COUNT).normal_(3, 2, **seeded)
    assert [x.mean().item(), x.std().item()] == pytest.approx([3, 2], abs=0.05)


@pytest.mark.parametrize(("bounds", "values"), [((), range(128)), ((3,), range(3)), ((-2, 1), range(-2, 1))])
def test_random(bounds, values, seeded):
    assert restride.empty(COUNT, dtype=restride.int8).random_(*bounds, **seeded).unique().tolist() == list(values)


def test_bernoulli(seeded):
    drawn = restride.bernoulli(restride.tensor([0, 0.3, 1]).expand(COUNT, 3), **seeded)
    assert drawn.mean(0).tolist() == [0, pytest.approx(0.3, abs=0.02), 1]
    assert drawn.bernoulli_(0.8, **seeded).mean().item() == pytest.approx(0.8, abs=0.02)


def test_multinomial(seeded):
    weights = restride.tensor([1.0, 0, 3])
    orders = weights.expand(COUNT, 3).multinomial(2, **seeded)
    assert (orders.sum(1) == 2).all()
    for drawn in weights.multinomial(COUNT, True, **seeded), orders[:, 0]:
        assert (drawn.bincount() / COUNT).tolist() == [pytest.approx(0.25, abs=0.02), 0, pytest.approx(0.75, abs=0.02)]
