"""Generators, and the distributions that are drawn from them."""

import copy
import pickle

import numpy as np
import pytest

import restride

pytestmark = pytest.mark.numpy_only

COUNT = 20_000


@pytest.fixture
def seeded():
    return {"generator": restride.Generator().manual_seed(0)}


def test_a_generator_repeats_and_can_be_copied():
    generator = restride.Generator("cpu").manual_seed(5)
    twins = copy.deepcopy(generator), pickle.loads(pickle.dumps(generator)), restride.manual_seed(5)
    drawn = restride.rand(3, generator=generator).tolist()
    assert drawn == np.random.default_rng(5).random(3, np.float32).tolist()
    for twin in twins:
        assert (twin.initial_seed(), restride.rand(3, generator=twin).tolist()) == (5, drawn)
    assert restride.initial_seed() == 5
    assert isinstance(generator.spawn(1)[0], np.random.Generator)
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
