import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from guards import Guarded

import restride as rs

pytestmark = pytest.mark.numpy_only

rng = np.random.default_rng


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 0, 2), (2, 1, 0)])
@pytest.mark.parametrize("scale_shape", [(), (3,), (70, 1, 1), (301, 1), (70, 301, 3)])
@pytest.mark.parametrize("shift_shape", [(3,), (70, 1, 1), (301, 3)])
def test_any_broadcast_equals_numpy_in_two_steps(regime, order, scale_shape, shift_shape):
    image = rng(0).integers(0, 256, (70, 301, 3), np.uint8)
    factors = [rng(1).standard_normal(shape, np.float32) for shape in (scale_shape, shift_shape)]
    arrays = [np.broadcast_to(array, image.shape).transpose(order) for array in (image, *factors)]
    for end in "front", "back":
        guarded = [Guarded(array, end).array for array in arrays]
        for copy, array in zip(guarded, arrays):
            copy[...] = array
        result = rs.convert(rs.from_numpy(guarded[0]), rs.float32, scale=guarded[1], shift=rs.from_numpy(guarded[2]))
        assert result.is_contiguous()
        assert np.array_equal(result.numpy(), arrays[0] * arrays[1] + arrays[2])


def test_undoing_a_normalisation(regime):
    planes = rng(0).standard_normal((3, 50, 333), np.float32).transpose(1, 2, 0)
    scale, shift = np.float32([90, 100, 110]), np.float32([120.5, 128.5, 100.5])
    result = rs.convert(rs.from_numpy(planes), rs.uint8, scale=scale, shift=shift, saturate=True)
    assert np.array_equal(result.numpy(), np.clip(planes * scale + shift, 0, 255).astype(np.uint8))


def test_dequantising_float8_by_blocks(regime):
    weights = rng(0).standard_normal((4, 32, 5, 48)).astype(ml_dtypes.float8_e4m3fn)
    scales = rng(1).random((4, 1, 5, 1), np.float32)
    result = rs.convert(rs.from_numpy(weights), rs.bfloat16, scale=scales)
    assert np.array_equal(result.numpy(), (weights.astype(np.float32) * scales).astype(ml_dtypes.bfloat16))


@pytest.mark.parametrize(
    ("values", "source", "target", "expected"),
    [
        ([-1.5, 300, np.nan, np.inf, 7.9], "float32", "uint8", [0, 255, 0, 255, 7]),
        ([-1e30, 1e30, np.nan], "float32", "int32", [-(2**31), 2**31 - 1, 0]),
        ([1e9, -np.inf, np.nan], "float32", "float16", [65504, -65504, np.nan]),
        ([1e300, 1], "float64", "float32", [np.finfo("float32").max, 1]),
        ([np.inf, 1], "float32", "float32", [np.finfo("float32").max, 1]),
        ([-(2**40), 2**40, 5], "int64", "int16", [-32768, 32767, 5]),
        ([2**64 - 1, 2**62 + 1], "uint64", "int64", [2**63 - 1, 2**62 + 1]),
        ([-5, 127], "int8", "uint64", [0, 127]),
        ([70000, -70000], "int32", "float16", [65504, -65504]),
        ([-2, 0, 0.5], "float32", "bool", [False, False, True]),
    ],
)
def test_saturation(values, source, target, expected):
    for repeats in 1, 40:
        result = rs.convert(rs.from_numpy(np.array(values * repeats, source)), target, saturate=True)
        np.testing.assert_array_equal(result.numpy(), np.array(expected * repeats, target))


@pytest.mark.parametrize("source", ["float32", "float16", "float64"])
def test_rounding_to_nearest_takes_ties_to_even(source):
    values = np.tile(np.array([-300, -2.5, -1.5, -0.6, 0.4, 0.5, 1.5, 126.7, 127.5, np.nan], source), 5)
    result = rs.convert(rs.from_numpy(values), rs.int8, rounding="nearest", saturate=True)
    assert result.tolist() == [-128, -2, -2, -1, 0, 0, 2, 127, 127, 0] * 5
    assert rs.convert(rs.tensor([5, 7]), rs.int8, scale=0.5, rounding="nearest").tolist() == [2, 4]
    assert rs.convert(rs.tensor([0.25]), rs.float16, rounding="nearest").tolist() == [0.25]


def test_arithmetic_is_float64_where_a_dtype_needs_it():
    assert rs.convert(rs.tensor([2**24 + 1], dtype=rs.int32), shift=2).tolist() == [2**24 + 3]
    assert rs.convert(rs.tensor([3], dtype=rs.uint8), rs.float64, scale=0.1).tolist() == [3 * 0.1]
    assert rs.convert(rs.tensor([1 + 2j]), scale=2, shift=1).tolist() == [3 + 4j]


def test_out_may_be_strided_or_the_input_itself():
    x = rs.tensor([[1.0, 2.0], [3.0, 4.0]])
    assert rs.convert(x, scale=x[0], out=x.t()).tolist() == [[1, 4], [3, 8]]
    assert x.tolist() == [[1, 3], [4, 8]]


def test_without_changes_it_still_copies():
    x = rs.tensor(3)
    assert rs.convert(x).item() == 3
    assert rs.convert(x).data_ptr() != x.data_ptr()
    assert rs.convert(rs.tensor([[]]), scale=2).shape == (1, 0)


def test_a_full_size_factor_of_another_dtype_is_no_full_size_temporary():
    x, scale = rng(0).random((2000, 2000), np.float32), rng(1).random((2000, 2000))
    out = rs.convert(rs.from_numpy(x), scale=scale)
    tracemalloc.start()
    rs.convert(rs.from_numpy(x), scale=scale, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 8
    assert np.array_equal(out.numpy(), x * scale.astype(np.float32))


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"scale": [1, 2]}, RuntimeError, r"convert: scale.*\(2,\).*\(2, 3\)"),
        ({"shift": np.ones((4, 2, 3))}, RuntimeError, r"convert: shift.*\(4, 2, 3\)"),
        ({"scale": np.array(1j)}, TypeError, "must be real"),
        ({"scale": "two"}, TypeError, "two"),
        ({"dtype": rs.int8}, RuntimeError, "out must have the requested dtype"),
        ({"rounding": "up"}, ValueError, "'up'"),
        ({"dtype": "float7"}, TypeError, "float7"),
    ],
)
def test_bad_input_writes_nothing(keywords, error, message):
    out = np.zeros((2, 3))
    with pytest.raises(error, match=message):
        rs.convert(rs.from_numpy(np.ones((2, 3))), out=rs.from_numpy(out), **keywords)
    assert not out.any()


@pytest.mark.parametrize("dtype", [">i2", ">u4", ">f2", ">f4", ">f8", ">c8"])
def test_big_endian_volumes_take_one_pass(regime, dtype):
    values = (rng(0).standard_normal((37, 45, 50)) * 100).clip(0).astype(dtype).T
    volume, wide = Guarded(values, "back").array, np.promote_types(dtype, "f8")
    volume[...] = values
    calls = [
        (lambda: rs.tensor(volume), values),
        (lambda: rs.as_tensor(volume, wide), values),
        (lambda: rs.convert(volume, wide, scale=2), values.astype(wide) * 2),
        (lambda: rs.ascontiguousarray(volume), values),
        (lambda: rs.ascontiguousarray(volume, wide), values),
        (lambda: rs.ascontiguousarray(volume, wide.newbyteorder(">")), values),
    ]
    for call, expected in calls:
        with rs.trace_copies() as copies:
            assert np.array_equal(call(), expected)
        assert len(copies) == 1
