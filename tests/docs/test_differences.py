"""Where the core differs from PyTorch on purpose. Each test is a row of docs/differences.md."""

import math

import ml_dtypes
import numpy as np
import pytest
from parity import DTYPES
from snippets import cases

import restride


def grid():
    return restride.arange(8).view(2, 4)


def test_an_overlapping_source_is_read_first():
    x = grid()
    x[:, 1:] = x[:, :-1]
    assert x.tolist() == [[0, 0, 1, 2], [4, 4, 5, 6]]


@pytest.mark.parametrize("size", [4, 300])
def test_overlap_is_judged_by_address_across_separate_imports(size):
    array = np.arange(size * size).reshape(size, size)
    expected = array.T.copy()
    restride.from_numpy(array).copy_(restride.from_numpy(array.T))
    np.testing.assert_array_equal(array, expected)


def test_negative_steps_and_reversed_arrays_are_views():
    array = np.arange(8).reshape(2, 4)
    sliced, imported = restride.from_numpy(array)[..., ::-1], restride.from_numpy(array[:, ::-1])
    sliced[0, 0], imported[1, 0] = -1, -2
    assert sliced.stride() == imported.stride() == (4, -1)
    assert sliced.tolist() == imported.tolist() == array[:, ::-1].tolist() == [[-1, 2, 1, 0], [-2, 6, 5, 4]]


def test_an_empty_piece_of_a_reversed_axis_starts_inside_the_storage():
    backward = restride.arange(4)[::-1]
    for piece in backward[4:], backward.narrow(0, 4, 0), backward.split([4, 0])[1], backward[0:0:-1]:
        assert piece.storage_offset() >= 0
        assert piece.view(restride.int32).tolist() == []


@cases("x.fill_(1) ; x.zero_() ; x.copy_(x.clone()) ; x[0] = 1 ; x.t()[1:] = x[0, 0] ; x.storage()[0] = 1")
def test_read_only_memory_is_never_written(snippet):
    array = np.arange(8).reshape(2, 4)
    array.flags.writeable = False
    x = restride.from_numpy(array)
    with pytest.raises(RuntimeError, match="read-only"):
        exec(snippet, {"x": x})
    assert x.tolist() == grid().tolist()
    assert not x.numpy().flags.writeable
    assert x.clone().numpy().flags.writeable


def test_an_expanded_tensor_can_only_be_filled():
    row = restride.arange(4)
    expanded = row.expand(2, 4)
    with pytest.raises(RuntimeError, match="expanded"):
        expanded.copy_(grid())
    with pytest.raises(RuntimeError, match="expanded"):
        expanded[...] = grid()
    assert row.tolist() == [0, 1, 2, 3]
    expanded.fill_(5)
    expanded[:, 1] = 6
    assert row.tolist() == [5, 6, 5, 5]
    expanded[:1].copy_(grid()[1:])  # a stride of 0 on an axis of size 1 repeats nothing
    assert row.tolist() == [4, 5, 6, 7]


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_narrow_floats_cross_to_and_from_numpy_without_a_copy(name):
    array = np.array([0.5, -2.0], getattr(ml_dtypes, name))
    tensor = restride.from_numpy(array)
    assert (tensor.dtype, tensor.tolist()) == (getattr(restride, name), [0.5, -2.0])
    assert tensor.numpy().dtype == array.dtype
    assert np.shares_memory(tensor.numpy(), array)


@pytest.mark.parametrize("name", [name for name in DTYPES if name != "bool"])
def test_layout_operations_keep_the_bits_of_every_dtype(name):
    dtype = getattr(restride, name)
    raw = np.random.default_rng(0).integers(0, 256, (5, 6, dtype.itemsize), np.uint8)
    raw[0, :, -2:] = 0xFF  # NaNs with payloads
    x = restride.from_numpy(raw).view(dtype).squeeze(2)
    assert x.t().contiguous().numpy().tobytes() == raw.swapaxes(0, 1).tobytes()
    assert x[::-1, ::2].clone().numpy().tobytes() == raw[::-1, ::2].tobytes()
    assert x.clone().copy_(x[0]).numpy().tobytes() == raw[0].tobytes() * 5


@pytest.mark.parametrize(
    ("array", "reason"),
    [(np.array([1, 258], ">i4"), "byte order"), (np.array([(1, 7), (258, 7)], "i4,u1")["f0"], "not multiples")],
)
def test_arrays_that_cannot_be_shared_can_be_copied(array, reason):
    assert restride.tensor(array).tolist() == restride.as_tensor(array).tolist() == [1, 258]
    with pytest.raises(ValueError, match=f"{reason}.*`tensor` and `as_tensor`"):
        restride.from_numpy(array)


def test_to_honours_the_memory_format_even_if_the_dtype_stays():
    transposed = grid().t()
    assert transposed.to(memory_format=restride.contiguous_format).stride() == (2, 1)
    assert transposed.to(restride.float32).stride() == (1, 4)
    cropped = restride.zeros(2, 4, 5, 3).permute(0, 3, 1, 2)[:, :, 1:, 1:]
    assert cropped.to(memory_format=restride.channels_last).is_contiguous(memory_format=restride.channels_last)


def test_viewing_as_a_dtype_ignores_strides_that_are_never_followed():
    column = restride.tensor([[0x0101, 0x0202]], dtype=restride.int16).t()
    assert column.stride() == (1, 2)
    assert column.view(restride.uint8).tolist() == [[1, 1], [2, 2]]
    assert column.t().as_strided((1, 2), (3, 1)).view(restride.int32).shape == (1, 1)


def test_float_to_integer_is_defined_for_every_value():
    x = restride.tensor([math.nan, math.inf, -math.inf, 3e9, 300.0, -1.5] * 11)
    assert x.int().tolist() == [0, 2**31 - 1, -(2**31), 2**31 - 1, 300, -1] * 11
    assert x.long().tolist() == [0, 2**63 - 1, -(2**63), 3 * 10**9, 300, -1] * 11
    assert x.byte().tolist() == [0, 255, 0, 255, 44, 255] * 11


def test_a_cast_to_a_narrow_float_rounds_once():
    assert restride.tensor(2049 + 2**-30, dtype=restride.float64).half().item() == 2050
    assert restride.tensor(2**40 + 2**32 + 1).bfloat16().item() == 2**40 + 2**33
    saturated, nan = restride.tensor([1e4, math.nan]).to(restride.float8_e4m3fn).tolist()
    assert saturated == 448
    assert math.isnan(nan)


def test_reshape_can_insist_on_a_view_or_a_copy():
    x = grid()
    assert x.reshape(8, copy=False).data_ptr() == x.data_ptr()
    assert x.reshape(8, copy=True).data_ptr() != x.data_ptr()
    with pytest.raises(RuntimeError, match="without copy=False"):
        x.t().reshape(8, copy=False)


def test_limits_are_named_but_slices_are_clamped():
    with pytest.raises(RuntimeError, match="at most 64 dimensions"):
        restride.tensor(0).view([1] * 65)
    with pytest.raises(RuntimeError, match=r"2\*\*63 - 1"):
        restride.tensor(0).expand(2**32, 2**32)
    assert grid()[-(10**30) : 10**30 : 10**30].tolist() == [[0, 1, 2, 3]]


def test_an_empty_view_never_starts_before_the_storage():
    assert restride.arange(8.0).as_strided((0, 4), (1, -5))[:, 3].storage_offset() == 0


def test_nan_is_the_mode_or_the_nanmedian_only_of_a_line_without_numbers():
    x = restride.tensor([[math.nan, 4, math.nan, 2, math.nan], [math.nan] * 5])
    assert x.mode().indices.tolist() == x.nanmedian(1).indices.tolist() == [3, 0]


def test_integers_that_round_alike_are_not_found_among_each_other():
    assert not restride.isin(restride.tensor([2**40, 2**40 + 1]), restride.arange(100.0)).any()
