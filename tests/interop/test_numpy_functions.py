"""NumPy's functions give NumPy's answers for tensors."""

import math
import operator
from collections import deque

import dask.array
import numpy as np
import pytest
import torch

import restride as rs

GIVE_TENSORS = """
    np.moveaxis(a, 0, 1) ; np.rollaxis(a, 1) ; np.swapaxes(a, 0, 1) ; np.flip(a) ; np.squeeze(a[:1]) ; np.imag(a)
    np.mean(a) ; np.std(a, 0) ; np.var(a, ddof=1) ; np.max(a, 1) ; np.argmin(a=a) ; np.any(a) ; np.all(a, 0)
    np.sum(a, axis=()) ; np.sum(a, where=np.array([True, False]), initial=5) ; np.cumsum(a) ; np.cumprod(a, 1)
    np.round(a, 1) ; np.clip(a, 0.5, 2.5) ; np.clip(a) ; np.repeat(a, 2) ; np.take(a, [3]) ; np.argsort(a)
    np.compress([False, True], a, 0) ; np.delete(a, 0) ; np.linalg.inv(a) ; np.split(a, 2)[1]
    np.clip(np.ones(2, int), 0, a) ; np.diff(a, 0)
"""
GIVE_NUMPYS_OWN = """
    np.nonzero(a) ; np.argwhere(a) ; np.size(a) ; np.size(a, 1) ; np.tile(a, 1) ; np.block([[a, a]]) ; np.unstack(a)
    np.result_type(a, 1.5) ; np.array2string(a) ; np.isreal(a) ; np.percentile(a, a[0]) ; np.concatenate([a, a])
    np.stack(deque([a, a])) ; np.where(a) ; np.zeros_like(a) ; np.searchsorted(np.arange(3), a)
    np.copyto(a, 7) ; np.fill_diagonal(a, 7) ; np.put(a, 1, 7) ; np.putmask(a, a > 1, 7)
"""


def calls(table):
    return [call.strip() for line in table.strip().splitlines() for call in line.split(" ; ")]


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
@pytest.mark.parametrize("call", calls(GIVE_TENSORS) + calls(GIVE_NUMPYS_OWN))
def test_the_answer_is_numpys(call, dtype):
    array = np.array([[3, 0], [1, 2]], dtype)
    x = rs.tensor(array)
    ours, theirs = (eval(call, {"np": np, "deque": deque, "a": a}) for a in (x, array))
    assert type(ours) is (rs.Tensor if call in calls(GIVE_TENSORS) else type(theirs))
    np.testing.assert_array_equal(np.asarray(ours), np.asarray(theirs), strict=True)
    assert np.shares_memory(ours, x) == np.shares_memory(theirs, array)
    assert x.tolist() == array.tolist()


def test_narrow_floats_keep_their_dtype_and_accuracy():
    ones = rs.ones(1000, dtype=rs.bfloat16)
    results = np.sum(ones), np.mean(ones), np.cumsum(ones, 0)[-1], np.clip(ones, 0, 0.5)[0]
    assert [(result.item(), result.dtype) for result in results] == [(n, rs.bfloat16) for n in (1000, 1, 1000, 0.5)]


def test_integer_sums_and_truths():
    x = rs.tensor([200, 200], dtype=rs.uint8)
    assert (np.sum(x).dtype, np.any(x).dtype) == (rs.uint64, rs.bool)
    assert np.sum(rs.tensor([2**63], dtype=rs.uint64)).item() == 2**63


def test_out_is_checked_and_returned():
    x, out = rs.ones(2), rs.zeros(4)
    assert np.concatenate([x, x], out=out) is out
    assert np.concatenate([x, x], 0, out) is out
    assert out.tolist() == [1] * 4
    with pytest.raises(RuntimeError, match="expanded"):
        np.concatenate([x, x], out=out[:1].expand(4))


def test_another_library_gets_its_turn():
    x, lazy = rs.ones(2), dask.array.zeros(1)
    for pieces in [x, lazy], [lazy, x]:
        assert isinstance(np.concatenate(pieces), dask.array.Array)


@pytest.mark.parametrize("function", [np.add, np.less, operator.sub, operator.and_, operator.eq])
def test_a_mask_is_kept(function):
    masked, array = np.ma.array([1, 2], mask=[False, True]), np.array([3, 4])
    for order in 1, -1:
        assert function(*(masked, rs.tensor(array))[::order]).tolist() == function(*(masked, array)[::order]).tolist()


@pytest.mark.parametrize(
    "call",
    calls("""
        s * t ; t * s ; operator.mul(s, t) ; operator.imul(s, t) ; math.prod([s, t]) ; np.multiply(s, t)
        d * f ; sum([d, f]) ; pow(d, f) ; np.power(d, f) ; np.multiply(t, s) ; d == f ; operator.eq(d, f)
    """),
)
@pytest.mark.filterwarnings("ignore:__array_wrap__ must accept")  # PyTorch's
def test_a_numpy_scalar_gives_pytorchs_answer_however_it_is_reached(call):
    names = {"np": np, "math": math, "operator": operator, "s": np.int64(2), "d": np.float64(0.1)}
    operands = [{"t": m.tensor([200], dtype=m.uint8), "f": m.tensor([0.1])} for m in (rs, torch)]
    ours, theirs = (eval(call, names | tensors) for tensors in operands)
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-6, strict=True)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "uint32", "float16", "float32"])
@pytest.mark.parametrize(
    "call",
    calls("""
        np.add(b, a) ; np.true_divide(b, a) ; np.power(b, a) ; np.less(b, a) ; np.subtract(a, b) ; np.maximum(b, a)
        np.clip(a, b, None) ; np.clip(a, 0, b) ; np.clip(b, a, 300.0) ; np.sum(a) ; np.prod(a) ; np.cumsum(a, 0)
        np.cumprod(a) ; np.mean(a) ; np.std(a) ; np.round(a) ; np.linspace(b, a, 3) ; np.diff(a, prepend=np.max(b))
    """),
)
def test_numpys_functions_promote_as_numpy(call, dtype):
    array = np.array([200, 4]).astype(dtype)
    for b in np.int64(2), np.float64(2), np.array([2, 3], np.int32), np.array(2.0):
        ours, theirs = (eval(call, {"np": np, "a": a, "b": b}) for a in (rs.tensor(array), array))
        np.testing.assert_array_equal(np.asarray(ours), np.asarray(theirs), strict=True)
