"""Searching, and finding distinct values, against PyTorch. Where it lacks a dtype, NumPy is the judge."""

import threading

import numpy as np
import pytest
import torch
from parity import LAYOUTS, ORDERED, any_bits, assert_same, check, check_refusal, sample, twins, values_of

import restride as rs

COMMON = "uint8", "int16", "int64", "bfloat16", "float32", "float64"


def whole_numbers(shape, dtype, spread=9, seed=0):
    return (sample(shape, seed=seed) * spread).round().to(getattr(torch, dtype))


@pytest.mark.parametrize("dtype", ORDERED)
def test_every_dtype(dtype):
    x = twins(any_bits((2500,), dtype))[1]
    line = x[:300].sort().values
    array, sequence = values_of(x), values_of(line)
    with np.errstate(invalid="ignore"):
        for side in "left", "right":
            expected = np.where(array != array, 300, sequence.searchsorted(array, side))
            assert np.array_equal(rs.searchsorted(line, x, side=side).numpy(), expected)
        assert np.array_equal(rs.isin(x, x[:300]).numpy(), (array[:, None] == array[:300]).any(1))
        expected = np.unique(array, return_counts=True, equal_nan=False)
    values, inverse, counts = x.unique(return_inverse=True, return_counts=True)
    np.testing.assert_array_equal(values_of(values), expected[0])
    np.testing.assert_array_equal(values_of(values)[inverse.numpy()], array)
    assert np.array_equal(counts.numpy(), expected[1])
    np.testing.assert_array_equal(values_of(x.unique()), expected[0])


@pytest.mark.parametrize("dtype", COMMON)
@pytest.mark.parametrize("length", [0, 1, 2, 7, 64, 1000])
def test_searches(length, dtype):
    lines, x = whole_numbers((3, length), dtype).sort().values, whole_numbers((3, 701), dtype, seed=1)
    for right in False, True:
        check(lambda m, a, x, right=right: m.searchsorted(a, x, right=right), lines, x)
        check(lambda m, a, x, right=right: m.bucketize(x.t(), a[0], right=right, out_int32=True), lines, x)
        check(lambda m, a, x, right=right: m.isin(x, a, invert=right), lines, x)
    check(lambda m, a, x: (m.bucketize(2, a[0]), m.bucketize(x[:0], a[0]), m.isin(x[:0], a), m.isin(3, a)), lines, x)


@pytest.mark.parametrize("theirs", COMMON)
@pytest.mark.parametrize("ours", ["uint8", "int32", "float16", "float64"])
def test_operands_of_two_dtypes_meet_in_the_common_one(ours, theirs):
    line, x = whole_numbers((40,), theirs, 99).sort().values, (sample((99,)) * 99).to(getattr(torch, ours))
    for items in x, x[:20]:  # more than the line has, and fewer
        check(lambda m, a, x: (m.searchsorted(a, x), m.isin(x, a), m.isin(a, x)), line, items)


def test_an_integer_beyond_the_dtype_keeps_its_value():
    line = rs.tensor([0, 44, 255], dtype=rs.uint8)
    assert [rs.searchsorted(line, number).item() for number in (-1, 255, 300)] == [0, 2, 3]
    assert not rs.isin(line, 300).any()
    assert rs.isin(-1, line, invert=True).item()


@pytest.mark.parametrize(("dtype", "least"), [("int64", -(2**63)), ("int64", 2**63 - 9), ("uint64", 2**64 - 9)])
def test_a_table_at_the_end_of_the_range(dtype, least):
    x = rs.from_numpy(np.array([least + 8, least, least + 8] * 500, dtype))
    found = [each.tolist() for each in x.unique(True, True, True)]
    assert found == [[least, least + 8], [1, 0, 1] * 500, [500, 1000]]
    assert rs.isin(rs.from_numpy(np.array([0, least, least + 1], dtype)), x).tolist() == [False, True, False]


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(), (0,), (1,), (3000,), (700, 2, 2), (5, 20)])
def test_distinct_elements_and_slices(shape, layout, dtype):
    for spread in 0.6, 1e4:
        x = LAYOUTS[layout](whole_numbers(shape, dtype, spread))
        for name in "unique", "unique_consecutive":
            for dim in None, *range(len(shape)):
                options = {"return_inverse": True, "return_counts": True, "dim": dim}
                check(lambda m, x, name=name, options=options: getattr(m, name)(x, **options), x, memory_order=False)
            check(lambda m, x, name=name: getattr(x, name)(), x)


@pytest.mark.parametrize("width", [2, 32, 33, 64, 70])
def test_rows_that_differ_in_one_place_or_in_none(width):
    rows = torch.eye(width + 1)[sample((300,), "int64", 0, width + 1), :width].contiguous()
    for x in rows, rows.unique(dim=0), rows.unique(dim=0).flip(0), rows * 0:
        check(lambda m, x: x.unique(return_inverse=True, return_counts=True, dim=0), x)


def test_more_rows_than_int32_can_number(monkeypatch):
    monkeypatch.setattr("restride.ops.order.distinct._MOST_NARROW_NUMBERS", 9)
    check(lambda m, x: x.unique(return_inverse=True, return_counts=True, dim=0), whole_numbers((700, 3), "int8", 1))


def test_each_nan_is_distinct_and_the_zeros_are_one():
    x = torch.tensor([torch.nan, torch.nan, 0.0, -0.0, 1])
    check(lambda m, x: (x.unique(return_counts=True), x.unique_consecutive(return_counts=True), m.isin(x, x)), x)
    check(lambda m, x: (x[:, None].expand(5, 9).unique_consecutive(dim=0), m.bucketize(x, x[2:])), x)


@pytest.mark.parametrize("dtype", ["bool", "int64", "float16"])
@pytest.mark.parametrize("shape", [(), (1,), (9, 8), (0, 3), (3, 100, 2), (2, 2500)])
def test_mode(monkeypatch, shape, dtype):
    """PyTorch does not say which of a value's positions it gives."""
    monkeypatch.setattr("restride.ops.order.quantiles.BLOCK", 40)
    theirs, ours = twins(whole_numbers(shape, dtype, 2))
    for dim in [dim for dim, size in enumerate(shape or (1,)) if size]:
        values, indices = ours.mode(dim, keepdim=True)
        assert_same(values, theirs.mode(dim, keepdim=True).values)
        if shape:
            assert_same(indices, (theirs == torch.from_numpy(values.numpy())).cumsum(dim).argmax(dim, keepdim=True))


def test_items_that_another_thread_changes_give_positions_within_the_line():
    array, is_done = np.zeros(6000), threading.Event()

    def scramble():
        rng = np.random.default_rng(0)
        while not is_done.is_set():
            rng.standard_normal(out=array)
            array[:] *= 10.0 ** rng.integers(-99, 99)

    writer, x = threading.Thread(target=scramble), rs.from_numpy(array)
    writer.start()
    try:
        for line in [x, x[:1500]] * 10:
            inverses = [distinct(line, return_inverse=True)[1] for distinct in (rs.unique, rs.unique_consecutive)]
            for indices in line.argsort(), line.topk(9).indices, line.mode().indices, *inverses:
                assert 0 <= indices.numpy().min() <= indices.numpy().max() < len(line)
    finally:
        is_done.set()
        writer.join()


@pytest.mark.parametrize(
    "call",
    [
        lambda m, x: m.bucketize(x, x),
        lambda m, x: m.isin(x.to(m.complex64), x),
        lambda m, x: x[:, :0].mode(),
        lambda m, x: x.mode(2),
        lambda m, x: x.unique_consecutive(dim=2),
        lambda m, x: x[:, :0].unique_consecutive(dim=0),
    ],
)
def test_refusals(call):
    check_refusal(call, sample((2, 3)))
