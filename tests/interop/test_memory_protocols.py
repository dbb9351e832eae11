"""The array interface, the buffer protocol and Numba, also under `compile`."""

import gc
import sys
import weakref
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import restride as rs
from restride.engine import deferral

pytestmark = pytest.mark.numpy_only

LARGE = deferral.FEWEST_DEFERRED_ITEMS


def buffer_of(x):
    return memoryview(x) if sys.version_info >= (3, 12) else x.__buffer__(0)


@numba.njit
def same(array):
    return array


DOORS = {
    "interface": lambda x: np.asarray(SimpleNamespace(owner=x, __array_interface__=x.__array_interface__)),
    "buffer": lambda x: np.asarray(buffer_of(x)),
    "numba": same,
    "function": np.atleast_1d,
}


@pytest.mark.parametrize("door", DOORS)
def test_the_other_side_sees_the_same_memory(door):
    x = rs.arange(6.0).view(2, 3)
    for view in x, x.T[::-1], x[:0], rs.from_numpy(np.broadcast_to(x.numpy(), (2, 3))):
        array, expected = DOORS[door](view), view.numpy()
        np.testing.assert_array_equal(array, expected, strict=True)
        assert array.flags.writeable == expected.flags.writeable
        assert np.shares_memory(array, expected) or not array.size


@pytest.mark.parametrize("door", DOORS)
def test_compile_computes_what_is_handed_over_and_what_reads_it(door):
    @rs.compile
    def run(x):
        doubled = x * 2
        DOORS[door](x)[...] = 5
        return doubled, DOORS[door](x + 1).copy()

    doubled, seen = run(rs.ones(LARGE))
    assert (doubled.unique().tolist(), np.unique(seen).tolist()) == ([2], [6])


@pytest.mark.parametrize(
    "read",
    [
        lambda a: rs.tensor(memoryview(a)),
        lambda a: rs.tensor([memoryview(a)]),
        lambda a: rs.as_tensor(SimpleNamespace(__array_interface__=a.__array_interface__), rs.float64),
        lambda a: rs.convert(a, rs.float64),
        lambda a: rs.convert(a, out=rs.ones(a.shape) * 3),
        lambda a: rs.from_dlpack(a, copy=True),
        rs.tf.transpose,
    ],
)
def test_compile_copies_another_librarys_data_at_once(read):
    @rs.compile
    def run(array):
        result = read(array)
        array[...] = 5
        return result

    assert run(np.ones((2, LARGE), np.float32)).unique().tolist() == [1]


@pytest.mark.parametrize("dtype", [rs.bfloat16, rs.float8_e5m2])
def test_only_numpys_own_dtypes_are_offered(dtype):
    x = rs.ones(2, dtype=dtype)
    assert not hasattr(x, "__array_interface__")
    with pytest.raises(BufferError, match=dtype.name):
        buffer_of(x)
    assert np.asarray(x).dtype.name == dtype.name
    with pytest.raises(numba.TypingError):
        same(x)


def test_bytes_reads_integers_and_not_memory():
    assert (bytes(rs.tensor([1, 2])), bytes(rs.tensor([3])), bytes(rs.zeros(0))) == (b"\1\2", b"\0\0\0", b"")
    with pytest.raises(TypeError, match="integer"):
        bytes(rs.tensor([1.0, 2.0]))


def test_numba_computes_with_a_tensor_as_with_an_array():
    @numba.njit
    def accumulate(pair, is_first):
        target = pair[0] if is_first else np.zeros(3, np.float32)
        target += pair[1] * 2
        return target.sum()

    x = rs.zeros(3)
    assert accumulate((x, rs.arange(3.0)), True) == 6
    assert x.tolist() == [0, 2, 4]


def test_numba_holds_the_memory_for_as_long_as_it_is_used():
    source = np.arange(3.0, dtype=np.float32).reshape(1, 3).copy()
    watch, result = weakref.ref(source), same(rs.from_numpy(source))
    del source
    gc.collect()
    assert watch() is not None
    del result
    gc.collect()
    assert watch() is None
