"""NumPy's names on tensors, and tensors in NumPy's functions."""

import operator

import numpy as np
import pytest
from parity import DTYPES, assert_same, check, sample

import restride


@pytest.fixture
def array():
    return np.arange(1, 7, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def x(array):
    return restride.tensor(array)


def assert_holds(tensor, expected):
    assert isinstance(tensor, restride.Tensor)
    np.testing.assert_array_equal(tensor.numpy(), expected, strict=True)


@pytest.mark.parametrize("dtype", ["uint8", np.uint8, np.dtype("u1"), restride.uint8])
def test_a_dtype_has_many_spellings(x, array, dtype):
    for cast in x.astype(dtype), x.to(dtype), restride.tensor(array, dtype=dtype), restride.uint8(x):
        assert_holds(cast, array.astype(np.uint8))


def test_astype_always_copies(x, array):
    assert_holds(x.astype("float32"), array)
    assert not restride.shares_memory(x, x.astype("float32"))
    with pytest.raises(TypeError, match=r"astype.*'float33'"):
        x.astype("float33")


def test_sharing_is_judged_by_address(x, array):
    assert restride.shares_memory(x, x.T)
    assert restride.shares_memory(restride.from_numpy(array), array[1])
    assert restride.may_share_memory(x[:, 0], x[:, 1])
    assert not restride.shares_memory(x[:, 0], x[:, 1])
    assert not restride.may_share_memory(x[0], x[1])
    assert not restride.may_share_memory(x[:0], x)
    assert np.may_share_memory(x, x.view(-1))
    with pytest.raises(TypeError, match=r"shares_memory.*list"):
        restride.shares_memory(x, [1])


@pytest.mark.parametrize("dtype", DTYPES)
def test_tobytes(dtype):
    x = restride.tensor(np.arange(96, dtype=np.uint8)).view(getattr(restride, dtype)).view(2, -1)
    for view in x, x.T, x[::-1], x[0, 1], x[:0]:
        for order in "CF":
            assert view.tobytes(order) == view.numpy().tobytes(order)


@pytest.mark.parametrize(
    "function",
    [
        lambda a: np.reshape(a, (3, -1)),
        lambda a: np.reshape(a, 6, order="F"),
        np.transpose,
        lambda a: np.transpose(a, (1, 0)),
        np.sum,
        lambda a: np.sum(a, axis=0),
        lambda a: np.sum(a, axis=(0, 1), keepdims=True, dtype=np.float64),
        np.mean,
        lambda a: np.mean(a, axis=-1, keepdims=True),
        np.max,
        lambda a: np.clip(a, 2, 4),
        lambda a: np.round(a / 4, 1),
        np.sqrt,
        np.isnan,
        lambda a: np.add(a, a[0]),
        lambda a: np.arctan2(np.ones(3), a),
        lambda a: np.multiply(a, 2, dtype=np.float64),
        lambda a: np.divmod(a, 4)[1],
        np.add.reduce,
        lambda a: np.negative(a, out=np.asarray(a), where=a > 2) * a,
    ],
)
def test_numpy_functions_take_a_tensor_and_give_one(x, array, function):
    assert_holds(function(x), function(array))
    assert_holds(x, array)


def test_a_ufunc_writes_to_a_tensor_through_its_array(x, array):
    for write in lambda: np.add(array, 1, out=x), lambda: np.add.at(x, 0, 1):
        with pytest.raises(TypeError, match=r"(?i)array"):
            write()
    np.add(array, 1, out=x.numpy())
    assert np.add(x, 1, out=array) is array
    np.add.at(x.numpy(), (0, [0, 0]), -1)
    assert (x[0].tolist(), array[0].tolist()) == ([0, 3, 4], [3, 4, 5])


@pytest.mark.parametrize("symbol", "+ - * / // % ** & | ^ << >> == != < <= > >=".split())  # noqa: SIM905
def test_an_operator_is_the_tensors_unless_an_array_comes_first(symbol):
    function = eval(f"lambda a, b: a {symbol} b")
    a, b = sample((2, 3), "int64", 1, 9), sample((3,), "int32", 1, 5, seed=1)
    x, array = restride.tensor(a.numpy()), b.numpy()
    assert_same(function(x, array), function(a, b))
    assert_holds(function(array, x), function(array, a.numpy()))
    assert_same(function(np.int8(3), x), function(3, a))


def test_a_numpy_scalar_does_not_widen_a_tensor():
    check(lambda m, x: (np.float64(0.1) * x, x - np.float64(0.1), np.int64(3) + x), sample((4,), "bfloat16"))


def test_in_place_operators_write_to_their_left_side(x, array):
    memory, before = array, x
    array += x
    x -= array
    assert array is memory
    assert x is before
    assert (array[0].tolist(), x[0].tolist()) == ([2, 4, 6], [-1, -2, -3])


def test_a_memmap_comes_first_only_before_an_array(x, array, tmp_path):
    mapped = np.memmap(tmp_path / "file", np.float32, "w+", shape=(2, 3))
    for name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split():  # noqa: SIM905
        with pytest.raises(TypeError, match="a memmap cannot stand left of a tensor"):
            getattr(operator, f"__i{name}__")(mapped, x)
    mapped += x.numpy()
    assert_holds(x + mapped, 2 * array)
