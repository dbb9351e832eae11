"""Maps, reductions and gathers at sizes that are tiled, against NumPy, with every operand between guard pages."""

import math

import ml_dtypes
import numpy as np
import pytest
from guards import Guarded

import restride as rs

pytestmark = pytest.mark.numpy_only

SHAPES = [(40_037,), (301, 257), (130, 211, 3), (3, 171, 130), (17, 45, 2, 33), (2,) * 15]
ARRANGEMENTS = {
    "dense": lambda a: a,
    "reversed axes": lambda a: np.ascontiguousarray(a.T).T,
    "stepped": lambda a: np.repeat(a, 2, -1)[..., ::2],
    "flipped": lambda a: np.ascontiguousarray(a[..., ::-1])[..., ::-1],
}
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)
each_end = pytest.mark.parametrize("end", ["front", "back"])


def noise(shape, dtype="float32", seed=0):
    """Small integers, whose sums are exact in any order."""
    return np.random.default_rng(seed).integers(-100, 100, shape).astype(dtype)


def guarded(array, end):
    room = Guarded(array, end)
    room.array[...] = array
    return room, rs.from_numpy(room.array)


@each_shape
@each_end
def test_operands_of_any_layout_meet(regime, shape, end):
    a, b, row = noise(shape), noise(shape, "int16", 1), noise(shape[-1:], seed=2)
    for left, right in [("dense", "reversed axes"), ("reversed axes", "stepped"), ("flipped", "dense")]:
        x, y, z = (guarded(array, end)[1] for array in (ARRANGEMENTS[left](a), ARRANGEMENTS[right](b), row))
        assert np.array_equal(x.clamp(y, z).numpy(), np.minimum(np.maximum(a, b), row))
        room, out = guarded(ARRANGEMENTS[right](a), end)
        assert np.array_equal(rs.mul(x, y, out=out).numpy(), a * b)
        room.assert_only_the_array_was_written()


@each_shape
@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_in_place_each_element_is_visited_once(regime, shape, arrangement):
    a = ARRANGEMENTS[arrangement](noise(shape))
    room, x = guarded(a, "back")
    assert np.array_equal(x.mul_(2).add_(x).fmod_(1000).numpy(), a * 4)
    room.assert_only_the_array_was_written()


@pytest.mark.parametrize("length", [1, 15, 16, 17, 37, 63, 1025])
def test_a_short_line_in_place(length):
    assert rs.ones(length).mul_(2).tolist() == [2] * length


def axis_choices(rank):
    return dict.fromkeys(
        [tuple(range(rank)), (0,), (rank - 1,), tuple(range(0, rank, 2)), tuple(range(rank - 1)) or (0,)]
    )


@each_shape
@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_reductions_over_any_axes(regime, shape, arrangement):
    a = ARRANGEMENTS[arrangement](noise(shape))
    _, x = guarded(a, "back" if len(shape) % 2 else "front")
    for axes in axis_choices(len(shape)):
        assert np.array_equal(x.sum(axes).numpy(), a.sum(axes, np.float64))
        assert np.array_equal(x.amin(axes).numpy(), a.min(axes))
        np.testing.assert_allclose(x.var(axes).numpy(), a.var(axes, np.float64, ddof=1), rtol=2e-7)
    for axis in 0, -1, None:
        assert np.array_equal(x.argmax(axis).numpy(), a.argmax(axis))


@pytest.mark.parametrize(
    "dtype", [bool, "uint8", "int16", "uint64", "float16", ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, "float64"]
)
def test_reductions_of_each_kind_of_dtype(regime, dtype):
    a = np.abs(noise((203, 311))).astype(dtype) if dtype in ("uint8", "uint64") else noise((203, 311), dtype)
    exact, (_, x) = a.astype(np.float64), guarded(a, "back")
    for axis in 0, 1:
        assert np.array_equal(x.sum(axis, dtype=rs.float64).numpy(), exact.sum(axis))
        assert np.array_equal(x.amax(axis).double().numpy(), exact.max(axis))
        assert np.array_equal(x.all(axis).numpy(), exact.all(axis))
        values, indices = x.min(axis)
        assert np.array_equal(values.double().numpy(), exact.min(axis))
        assert np.array_equal(indices.numpy(), exact.argmin(axis))


@pytest.mark.parametrize("dtype", ["float32", "float16", "float64"])
def test_nan_wins_wherever_it_lies(regime, dtype):
    for place in 0, 31, 20_000, 40_036:
        a = noise((40_037,), dtype)
        a[place] = a[-1] = -math.nan
        x = rs.from_numpy(a)
        assert [math.isnan(value) for value in (x.max(), x.min(), x.sum())] == [True] * 3
        assert x.argmax().item() == x.argmin().item() == place


@pytest.mark.parametrize(
    ("shape", "axes"), [((3_000_001,), 0), ((70_001, 37), 0), ((1_000_003, 3), 0), ((3, 999, 1001), (1, 2))]
)
def test_a_sum_does_not_depend_on_the_threads(shape, axes):
    rng = np.random.default_rng(0)
    x = rs.from_numpy((rng.standard_normal(shape) * 10.0 ** rng.integers(-9, 9, shape)).astype(np.float32))
    count, results = rs.get_num_threads(), set()
    try:
        for threads in 1, 2, 5:
            rs.set_num_threads(threads)
            results.add(x.sum(axes, dtype=rs.float64).tobytes() + x.sum(axes).tobytes() + x.std(axes).tobytes())
    finally:
        rs.set_num_threads(count)
    assert len(results) == 1


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("width", [2, 15, 16, 20, 31, 32, 33])
def test_every_ragged_end_of_a_reduced_axis_counts(width, dtype):
    ones = rs.ones(3 * 1300 * width, dtype=dtype)
    for height in range(435, 1300, 7):
        assert ones[: 3 * height * width].view(3, height, width).sum(1).tolist() == [[height] * width] * 3
    assert rs.ones(3, 1025, 31).sum(1).min() == 1025


def test_float64_sums_are_rounded_about_once():
    a = np.full(1_000_003, 0.1)
    assert rs.from_numpy(a).sum().item() == math.fsum(a)
    assert rs.tensor([1e308, 1e308], dtype=rs.float64).sum().item() == math.inf


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_variance_survives_a_large_mean_and_an_outlier_that_comes_first(dtype):
    a = (np.random.default_rng(0).standard_normal(1_000_000) + 1e4).astype(dtype)
    for first in 1e4, -1e6:
        a[0] = first
        exact = a.astype(np.longdouble).var(ddof=1)
        assert abs(rs.from_numpy(a).var().item() / exact - 1) < 2 * np.finfo(dtype).eps


@each_end
@pytest.mark.parametrize("row", [(), (3,), (16,), (700,), (5, 9)], ids=str)
def test_gathers_of_any_row(regime, row, end):
    table, codes = noise((50, *row), "uint8"), np.random.default_rng(1).integers(-50, 50, (67, 131))
    for arrangement in "dense", "reversed axes":
        (_, x), (_, index) = (guarded(ARRANGEMENTS[arrangement](array), end) for array in (table, codes))
        assert np.array_equal(x[index].numpy(), table[codes])
    for outside in 50, -51, 2**62:
        index[40, 7] = outside
        with pytest.raises(IndexError, match=f"index {outside} is out of range"):
            x[index]


@each_end
def test_gathers_of_elements(regime, end):
    a, places = noise((301, 257)), np.random.default_rng(1).integers(0, 257, (301, 190)).astype(np.int32)
    (_, x), (_, index) = guarded(a, end), guarded(places, end)
    assert np.array_equal(x.gather(1, index).numpy(), np.take_along_axis(a, places, 1))
    assert np.array_equal(x.index_select(1, index[0]).numpy(), a[:, places[0]])
    assert np.array_equal(x[index, index[:1]].numpy(), a[places, places[:1]])


def every_kind_of_float32():
    """Each exponent and sign with many mantissas, and a dense sample around 1."""
    bits = np.random.default_rng(0).integers(0, 2**32, 300_000, np.uint32).view(np.float32)
    special = [0.0, -0.0, math.inf, -math.inf, 1e-45, 88.72, 88.73, -103.9, -104]
    return np.concatenate([bits, np.linspace(-12, 12, 300_000), special], dtype=np.float32)


@pytest.mark.parametrize(
    ("name", "ulps"),
    [("exp", 1.2), ("log", 1.2), ("log2", 1.6), ("log10", 1.6), ("tanh", 1.5), ("sin", 0.6), ("cos", 0.6)],
)
def test_our_own_functions_are_accurate(name, ulps):
    a = every_kind_of_float32()
    ours = getattr(rs.from_numpy(a), name)().numpy()
    with np.errstate(all="ignore"):
        exact = getattr(np, name)(a.astype(np.float64))
        rounded = exact.astype(np.float32)
        is_special = ~np.isfinite(rounded) | (exact == 0)
        errors = np.abs(ours - exact) / np.spacing(np.abs(rounded))
    np.testing.assert_array_equal(ours[is_special], rounded[is_special])
    assert errors[~is_special].max() <= ulps


def test_our_own_power_is_accurate_and_our_own_remainder_exact():
    a = every_kind_of_float32()
    for b in a[::-1], np.random.default_rng(1).uniform(-4, 4, len(a)).astype(np.float32):
        x, y = rs.from_numpy(a), rs.from_numpy(b)
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(x.fmod(y).numpy(), np.fmod(a, b))
            np.testing.assert_array_equal((x // y).numpy(), a // b)
            ours, rounded = (x**y).numpy(), (a.astype(np.float64) ** b).astype(np.float32)
        np.testing.assert_allclose(ours, rounded, rtol=2**-23, atol=2**-149)
        assert ((ours == rounded) | np.isnan(rounded)).mean() > 0.999


def test_our_own_atan2_is_accurate():
    specials = np.float32([0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 1e-45, 3e38])
    anywhere, near = every_kind_of_float32(), np.random.default_rng(1).normal(size=(2, 1 << 18)).astype(np.float32)
    for y, x in np.broadcast_arrays(specials, specials[:, None]), (anywhere, anywhere[::-1]), near:
        ours = rs.atan2(rs.from_numpy(y), rs.from_numpy(x)).numpy()
        with np.errstate(all="ignore"):
            exact = np.arctan2(y.astype(np.float64), x.astype(np.float64))
        is_number = ~np.isnan(exact)
        assert np.array_equal(np.isnan(ours), ~is_number)
        assert np.array_equal(np.signbit(ours[is_number]), np.signbit(exact[is_number]))
        assert (np.abs(ours - exact) / np.spacing(np.abs(exact.astype(np.float32))))[is_number].max() <= 2.5


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_wide_integers_divide_exactly_on_both_sides_of_what_floats_hold(dtype):
    edges = [2**bits + offset for bits in (1, 3, 25, 49, 50, 51, 52, 53, 62) for offset in (-1, 0, 1)]
    numbers = np.array(edges + [-edge for edge in edges]).astype(dtype)
    a, b = (each.repeat(32) for each in np.meshgrid(numbers, numbers))  # so that whole vectors are small, or large
    x, y = rs.from_numpy(a), rs.from_numpy(b)
    for ours, exact in (x // y, a // b), (x % y, a % b), (x.fmod(y), np.fmod(a, b)):
        assert np.array_equal(ours.numpy(), exact)


def test_ranges_and_triangles_are_expressions_of_the_position(regime):
    pixels = np.random.default_rng(0).integers(0, 256, (3000, 7, 9), np.uint8)

    def job(x):
        return (x.triu(1).float().tril(4) + rs.arange(x.numel()).view(x.shape) * rs.linspace(0, 8, 9))[::2, 1:]

    expected = (np.tril(np.triu(pixels, 1), 4) + np.arange(pixels.size).reshape(pixels.shape) * np.arange(9))[::2, 1:]
    for variant in job, rs.compile(job):
        assert np.array_equal(variant(rs.from_numpy(pixels)).numpy(), expected)


def test_every_nan_stays_one_in_bfloat16():
    nans = rs.arange(0x7F81, 0x8000).short().view(rs.bfloat16)
    all_ones = np.int64(-1).view(np.float64).item()
    for result in nans + 1, -nans * nans, rs.ones_like(nans) * all_ones, rs.ones_like(nans).add(nans, alpha=3):
        assert result.isnan().all()


def test_logarithms_of_exact_powers_are_exact():
    assert rs.tensor([10.0**n for n in range(-10, 11)]).log10().tolist() == list(range(-10, 11))
    assert rs.tensor([2.0**n for n in range(-149, 128)]).log2().tolist() == list(range(-149, 128))


@pytest.mark.parametrize("name", ["exp", "log10", "sin", "sigmoid"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_a_value_does_not_depend_on_size_or_layout(name, dtype):
    x = rs.from_numpy(np.random.default_rng(0).uniform(0.1, 9, (64, 131, 2)).astype(np.float32)).to(dtype)
    whole = getattr(x, name)()
    for key in np.s_[3, 5, 1], np.s_[::-1, 7], np.s_[..., 1]:
        assert getattr(x[key], name)().tobytes() == whole[key].tobytes()


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"])
def test_integer_division_at_the_extremes(dtype):
    info = np.iinfo(dtype)
    values = np.array(
        sorted(
            {
                v
                for v in (info.min, info.min + 1, -7, -2, -1, 1, 2, 3, 7, info.max // 3, info.max - 1, info.max)
                if v and v >= info.min
            }
        ),
        dtype,
    )
    a, b = (np.tile(grid.ravel(), 2) for grid in np.meshgrid(values, values))
    x, y = rs.from_numpy(a), rs.from_numpy(b)
    with np.errstate(all="ignore"):
        for ours, theirs in (x // y, a // b), (x % y, a % b), (x.fmod(y), np.fmod(a, b)):
            assert np.array_equal(ours.numpy(), theirs)
