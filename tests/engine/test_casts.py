"""Every cast, against exact arithmetic, and against PyTorch wherever its result is defined."""

import bisect
import math
import warnings
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
import torch
from parity import DTYPES, assert_same, sample, twins, values_of

import restride as rs

NARROW = ["float8_e4m3fn", "float8_e5m2", "float16", "bfloat16"]
RARE = ["float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]  # each pair is a kernel, so these meet fewer dtypes
INTEGERS = [name for name in DTYPES if "int" in name]


def every_code(name):
    size = getattr(torch, name).itemsize
    return torch.from_numpy(np.arange(256**size).astype(f"u{size}")).view(getattr(torch, name))


def assert_cast_like_torch(tensor, name):
    theirs, ours = twins(tensor)
    with warnings.catch_warnings(action="ignore"):
        expected = theirs.to(getattr(torch, name))
    result = ours.to(getattr(rs, name))
    assert_same(result, expected)
    if expected.is_floating_point():
        numbers = ~np.isnan(values_of(expected))
        assert np.array_equal(np.signbit(values_of(result))[numbers], np.signbit(values_of(expected))[numbers])


@pytest.mark.parametrize("source", DTYPES)
@pytest.mark.parametrize("target", DTYPES)
def test_every_pair_in_the_vector_body_and_in_short_tensors(source, target):
    if "int" in source and "bfloat" not in target and "float8" not in target:
        limits = np.iinfo(source)
        tensor = torch.from_numpy(np.random.default_rng(0).integers(limits.min, limits.max, 131, source))
        tensor[::2] = sample((66,), source, 0, 100)
    else:
        signed = getattr(torch, source).is_signed and not target.startswith("uint")
        tensor = sample((131,), source) if source == "bool" else sample((131,), source, -100 * signed, 100)
    assert_cast_like_torch(tensor, target)
    assert_cast_like_torch(tensor[:5], target)


@pytest.mark.parametrize("source", NARROW)
@pytest.mark.parametrize("target", [*NARROW, "float32", "float64", "complex64", "bool"])
def test_every_bit_pattern(source, target):
    assert_cast_like_torch(every_code(source), target)


@pytest.mark.parametrize("source", RARE)
@pytest.mark.parametrize("target", ["bfloat16", "float32", "bool"])
def test_every_bit_pattern_of_the_rare_floats(source, target):
    assert_cast_like_torch(every_code(source), target)


@pytest.mark.parametrize("target", RARE)
def test_integers_and_float64_to_the_rare_floats(target):
    assert_cast_like_torch(torch.arange(-70_000, 70_000), target)
    assert_cast_like_torch(torch.tensor([0, -1e-300, 1e300, -math.inf, math.nan] * 20, dtype=torch.float64), target)
    limits = rs.finfo(target)
    clamped = rs.convert(rs.tensor([-math.inf, math.inf] * 20), target, saturate=True)
    assert clamped.tolist() == [limits.min, limits.max] * 20


def test_float64_rounds_once_to_a_power_of_two():
    ties = 1.5 * np.ldexp(1.0, np.arange(-126, 127))
    assert rs.from_numpy(np.nextafter(ties, 0)).to(rs.float8_e8m0fnu).tolist() == list(ties / 1.5)
    assert rs.from_numpy(ties).to(rs.float8_e8m0fnu).tolist() == list(ties / 0.75)


@pytest.mark.parametrize("target", [*NARROW, *RARE])
def test_float32_at_and_around_every_tie(target):
    upper = np.arange(1 << 20, dtype=np.uint32) << 12
    bits = np.concatenate([upper - 1, upper, upper + 1])
    assert_cast_like_torch(torch.from_numpy(bits.view(np.float32)), target)


@cache
def finite_values(name):
    """The non-negative values, in the order of their codes."""
    values = every_code(name).double().numpy()
    return [Fraction(value) for value in values[: len(values) // 2] if math.isfinite(value)]


def rounded_once(number, name):
    values, size = finite_values(name), abs(Fraction(number))
    above = bisect.bisect_left(values, size)
    nearest = min(max(above - 1, 0), above, key=lambda code: (abs(values[code] - size), code % 2))
    return math.copysign(values[nearest], number)


@pytest.mark.parametrize("target", [*NARROW, *RARE[:2]])
def test_float64_rounds_once(target):
    values = np.array(finite_values(target), float)
    ties = ((values[:-1] + values[1:]) / 2)[:: max(len(values) // 300, 1)]
    numbers = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf), [1e-300, 5e-324]])
    assert rs.from_numpy(numbers).to(target).tolist() == [rounded_once(number, target) for number in numbers]


@pytest.mark.parametrize(("source", "signs", "bits"), [("int64", (1, -1), 63), ("uint64", (1,), 64)])
def test_64_bit_integers_round_once(source, signs, bits):
    ties = [(256 + odd) << shift for shift in range(bits - 8) for odd in (1, 3, 255)]
    numbers = [sign * (tie + nudge) for tie in ties for nudge in (-1, 0, 1) for sign in signs]
    result = rs.from_numpy(np.array(numbers, source)).bfloat16().tolist()
    assert result == [rounded_once(number, "bfloat16") for number in numbers]


@pytest.mark.parametrize("target", NARROW)
def test_float64_beyond_the_range(target):
    largest = 448.0 if target == "float8_e4m3fn" else math.inf
    result = rs.from_numpy(np.array([1e300, -1e39, math.inf, math.nan] * 20)).to(target).tolist()
    np.testing.assert_array_equal(result, [largest, -largest, largest, math.nan] * 20)


def truncated(number, name):
    limits = np.iinfo(name if np.dtype(name).itemsize >= 4 else "int32")
    whole = 0 if math.isnan(number) else int(min(max(number, limits.min), limits.max))
    return (whole - np.iinfo(name).min) % 2 ** np.iinfo(name).bits + np.iinfo(name).min


@pytest.mark.parametrize("source", [*NARROW, "float32", "float64"])
@pytest.mark.parametrize("target", INTEGERS)
def test_floats_truncate_and_saturate(source, target):
    powers = np.ldexp(1.0, np.arange(70))
    edges = np.concatenate([powers, powers - 1, np.nextafter(powers, 0), powers * (1 - 2**-24), [300, 1.5, np.inf]])
    tensor = rs.from_numpy(np.concatenate([edges, -edges, [np.nan]])).to(source)
    expected = [truncated(number, target) for number in tensor.tolist()]
    assert tensor.to(target).tolist() == expected
    assert [element.to(target).item() for element in tensor] == expected


@pytest.mark.parametrize("target", ["uint8", "int64", "float32", "bfloat16"])
def test_any_nonzero_bool_byte_is_true(target):
    assert rs.from_numpy(np.arange(256, dtype=np.uint8).view(bool)).to(target).tolist() == [0] + [1] * 255


@pytest.mark.parametrize("name", NARROW)
def test_a_move_keeps_nan_payloads(name):
    _, codes = twins(every_code(name).view(16, -1))
    bits = f"uint{8 * codes.itemsize}"
    assert np.array_equal(codes.t().contiguous().view(bits).numpy(), codes.view(bits).numpy().T)
