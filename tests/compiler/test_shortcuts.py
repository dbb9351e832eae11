"""What the ranges of a chain's values let `compile` leave out changes no bit."""

import math
import os
import random

import numpy as np
import pytest

import restride as rs
from restride.engine import bound, deferral
from restride.kernels.expressions.nodes import in_order, item, number, operation
from restride.kernels.expressions.shortcuts import shortened
from restride.kernels.number_formats import FLOAT32, FLOAT64, INT64, UINT8

pytestmark = [pytest.mark.numpy_only, pytest.mark.soak]

SEEDS = range(6000 if os.environ.get("RESTRIDE_SOAK") == "1" else 60)
INTEGERS = rs.uint8, rs.int8, rs.int16, rs.int32, rs.int64
DTYPES = *INTEGERS, rs.bool, rs.float32, rs.float32, rs.float64, rs.bfloat16, rs.float16
WHOLE = 0, 1, -1, 2, 3, -4, 15, 100, 127, 255, 256, 2**15, -(2**15), 2**16, 2**24, 2**31 - 1, -(2**31), 2**31, 2**40
REAL = 0.0, -0.0, 0.5, -0.25, 0.1, 1.5, 2.0**-64, 2.0**-140, 2.0**100, 1e30, 1e300, math.inf, -math.inf, math.nan


@pytest.fixture(autouse=True)
def _at_any_size(monkeypatch):
    monkeypatch.setattr(deferral, "FEWEST_DEFERRED_ITEMS", 1)
    monkeypatch.setattr(bound, "FEWEST_SHORTENED_ITEMS", 1)


def bits_apart_from_nans(x):
    return x.dtype, (x.masked_fill(x.isnan(), math.nan) if x.is_floating_point() else x).tobytes()


def extremes(dtype):
    rng = np.random.default_rng(0)
    if dtype.is_floating_point:
        return rs.tensor([*WHOLE, *REAL, *rng.normal(0, 200, 300)], dtype=rs.float64).to(dtype)
    ends = [0, 1] if dtype is rs.bool else [rs.iinfo(dtype).min, rs.iinfo(dtype).max]
    return rs.tensor([*ends, *WHOLE, *rng.integers(-(2**17), 2**17, 312)]).to(dtype)


def random_step(choose, x, other):
    some, low, high = (choose.choice(WHOLE + REAL * choose.randrange(2)) for _ in range(3))
    steps = [
        *[lambda: x.to(choose.choice(DTYPES))] * 5,
        *[lambda: x.clamp(*sorted((low, high)))] * 2,
        *[lambda: x / some] * 2,
        lambda: x + some,
        lambda: some - x,
        lambda: x * some,
        lambda: x & some,
        lambda: x.clamp(min=some),
        lambda: rs.where(x > some, x, other),
        lambda: rs.where(x.isnan(), other, x),
        lambda: choose.choice([rs.abs, rs.neg, rs.round, rs.floor])(x),
        lambda: choose.choice([rs.add, rs.sub, rs.mul, rs.div, rs.maximum, rs.minimum, rs.eq])(x, other),
        lambda: x.to(choose.choice(INTEGERS)),
        lambda: rs.convert(x, choose.choice(DTYPES[:5] + DTYPES[6:]), saturate=True),
    ]
    try:
        return choose.choice(steps)()
    except (RuntimeError, TypeError, OverflowError):  # that dtype takes no such step or number
        return x


@pytest.mark.parametrize("seed", SEEDS)
def test_random_chains(seed):
    def chain(x):
        choose, earlier = random.Random(seed), [x.flip(0), x]
        for _ in range(7):
            earlier.append(random_step(choose, earlier[-1], choose.choice(earlier)))
        return earlier[-1]

    x = extremes(random.Random(-seed).choice(DTYPES[:3] + DTYPES))
    assert bits_apart_from_nans(rs.compile(chain)(x)) == bits_apart_from_nans(chain(x))


@pytest.mark.parametrize("dtype", [np.int16, np.uint16])
def test_every_short_integer_over_a_count(dtype):
    values = np.arange(2**16).astype(dtype)
    divide = rs.compile(lambda x, count: x.float() / count)
    for count in 3, 7, 127, 255, 1000, 32767, 65535, *random.Random(0).sample(range(1, 2**16), 100):
        expected = values.astype(np.float32) / np.float32(count)
        assert divide(rs.tensor(values), count).tobytes() == expected.tobytes()


def test_every_bfloat16_is_rounded_as_eager_code_does():
    x = rs.arange(2**16).short().view(rs.bfloat16)
    for chain in lambda: (x * 1.5 + x.flip(0)) * 3, lambda: (x + x.roll(700)) / 2 - x:
        assert bits_apart_from_nans(rs.compile(chain)()) == bits_apart_from_nans(chain())


def steps_of(node, value):
    (shorter,) = shortened((node,), {1: value})
    return {(each.name, each.format) for each in in_order([shorter]) if each.arguments and each.name != "cast"}


def test_a_number_decides_which_shortcuts_hold():
    byte, real, given = item(0, UINT8), item(0, FLOAT32), number(1, FLOAT64).to(FLOAT32)
    assert ("multiply", FLOAT32) in steps_of(real / given, 4.0) - steps_of(real / given, 3.0)
    raised = operation("maximum", given, real)
    assert ("maximum", FLOAT32) in steps_of(raised, math.nan) - steps_of(raised, 0.0)
    scaled = (byte.to(FLOAT32) * given).to(UINT8)
    assert "truncated" in {name for name, _ in steps_of(scaled, 2.0) - steps_of(scaled, 1e9)}
    product = byte.to(INT64) * number(1, INT64)
    assert [format.bits for value in (100, 1000, 2**30) for _, format in steps_of(product, value)] == [16, 32, 64]
