"""`restride.tf` against what TensorFlow's documentation states."""

import copy
import pickle

import numpy as np
import pytest

import restride
from restride import tf

pytestmark = pytest.mark.numpy_only


def test_the_three_framework_lesson_on_dtype_and_shape():
    rows = [[1, 2, 3], [4, 5, 6]]

    a = restride.tensor(rows)  # NumPy's spellings
    assert (a.astype("float32").dtype, restride.uint8(a).dtype) == (restride.float32, restride.uint8)
    assert restride.may_share_memory(a, np.reshape(a, (3, 2)))
    assert not restride.may_share_memory(a, a.astype("int64"))

    b = restride.tensor(rows)  # PyTorch's
    assert (b.dtype, b.type(restride.FloatTensor).dtype) == (restride.int64, restride.float32)
    assert b.permute(1, 0).contiguous().view(-1).tolist() == [1, 4, 2, 5, 3, 6]
    b.view(3, 2)[0, 0] = 9
    assert b[0, 0] == 9

    c = tf.constant(rows)  # TensorFlow's
    assert (c.dtype, tf.dtypes.cast(c, tf.float32).dtype) == (tf.int32, tf.float32)
    assert tf.reshape(tf.transpose(c), [-1]).tolist() == [1, 4, 2, 5, 3, 6]
    with pytest.raises(RuntimeError, match="read-only"):
        tf.reshape(c, [3, 2])[0, 0] = 9
    assert tf.tensor_scatter_nd_update(c, [[0, 0]], [9]).tolist() == b.tolist()
    assert c.tolist() == rows


@pytest.mark.parametrize(
    ("make", "dtype", "values"),
    [
        (lambda: tf.constant([1, 2.5]), tf.float32, [1, 2.5]),
        (lambda: tf.constant(2**40), tf.int64, 2**40),
        (lambda: tf.constant([True]), tf.bool, [True]),
        (lambda: tf.constant(0.1j), tf.complex128, 0.1j),
        (lambda: tf.constant([]), tf.float32, []),
        (lambda: tf.constant(np.arange(2.0)), tf.float64, [0, 1]),
        (lambda: tf.constant([0.1], "float64"), tf.float64, [0.1]),
        (lambda: tf.constant(7, shape=(1, 2)), tf.int32, [[7, 7]]),
        (lambda: tf.constant([1, 2], shape=[2, 1]), tf.int32, [[1], [2]]),
        (lambda: tf.range(3), tf.int32, [0, 1, 2]),
        (lambda: tf.range(3, 1, -0.5), tf.float32, [3, 2.5, 2, 1.5]),
        (lambda: tf.range(tf.constant(2, tf.int64)), tf.int64, [0, 1]),
        (lambda: tf.cast([1.8, -2.2], tf.int32), tf.int32, [1, -2]),
        (lambda: tf.reshape([7], []), tf.int32, 7),
        (lambda: tf.reshape(tf.range(2), tf.constant([-1, 1])), tf.int32, [[0], [1]]),
        (lambda: tf.transpose([[[1, 2]]], perm=[0, 2, 1]), tf.int32, [[[1], [2]]]),
        (lambda: tf.transpose([[1j, 2]], conjugate=True), tf.complex128, [[-1j], [2]]),
        (
            lambda: tf.tensor_scatter_nd_update([[0, 0], [0, 0]], [[1], [1]], [[1, 2], [3, 4]]),
            tf.int32,
            [[0, 0], [3, 4]],
        ),
        (lambda: tf.Variable([1.0]), tf.float32, [1]),
    ],
)
def test_results_are_read_only_with_tensorflows_dtypes(make, dtype, values):
    result = make()
    assert (result.dtype, result.tolist()) == (dtype, values)
    with pytest.raises(RuntimeError, match="read-only"):
        result[...] = 0


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: tf.constant([1.5], tf.int32), TypeError),
        (lambda: tf.constant([1, 2, 3], shape=[2, 2]), TypeError),
        (lambda: tf.constant([[1], [2, 3]]), ValueError),
        (lambda: tf.reshape([1, 2, 3], [2, -1]), RuntimeError),
        (lambda: tf.random.uniform([2], dtype=tf.int32), ValueError),
        (lambda: tf.tensor_scatter_nd_update([0, 0], [[2]], [1]), IndexError),
        (lambda: tf.tensor_scatter_nd_update([0, 0], [[-1]], [1]), IndexError),
        (lambda: tf.tensor_scatter_nd_update([0, 0], [[0, 0]], [1]), ValueError),
        (lambda: tf.tensor_scatter_nd_update([0, 0], [[0]], [1, 2]), ValueError),
        (lambda: tf.tensor_scatter_nd_update([0, 0], [[0.0]], [1]), TypeError),
        (lambda: tf.Variable([1, 2]).assign([1]), ValueError),
        (lambda: tf.Variable([1, 2]).assign(tf.constant([1.0, 2.0])), TypeError),
        (lambda: (tf.Variable([1, 2]) + 1).assign([0, 0]), TypeError),
    ],
)
def test_bad_input(call, error):
    with pytest.raises(error):
        call()


@pytest.mark.parametrize(
    "read", [tf.constant, tf.Variable, tf.transpose, lambda x: tf.reshape(x, [2]), lambda x: tf.cast(x, tf.int64)]
)
def test_results_do_not_follow_their_source(read):
    array, variable = np.array([1, 2]), tf.Variable([1, 2], dtype=tf.int64)
    results = read(array), read(variable)
    array[0] = 9
    variable.assign([9, 9])
    assert [result.tolist() for result in results] == [[1, 2], [1, 2]]


def test_assign_changes_the_variable_and_nothing_read_from_it():
    variable = tf.Variable([[1, 2], [3, 4]])
    first, array = variable[0], variable.numpy()
    copies = copy.copy(variable), copy.deepcopy(variable), pickle.loads(pickle.dumps(variable))
    variable[0].assign(variable[1])
    assert variable[1].assign(first) is variable
    assert variable.tolist() == [[3, 4], [1, 2]]
    for twin in copies:
        assert twin.tolist() == array.tolist() == [[1, 2], [3, 4]]
        assert twin.assign(twin * 2).tolist() == [[2, 4], [6, 8]]


def test_uniform():
    restride.manual_seed(0)
    floats, integers = tf.random.uniform([500], -2, 3), tf.random.uniform([500], maxval=3, dtype=tf.int32)
    assert (floats.dtype, integers.dtype, integers.unique().tolist()) == (tf.float32, tf.int32, [0, 1, 2])
    assert -2 <= floats.min() < -1.9 < 2.9 < floats.max() < 3
    restride.manual_seed(0)
    assert tf.random.uniform([500], -2, 3).tolist() == floats.tolist()
    assert tf.random.uniform([4], seed=1).tolist() != tf.random.uniform([4], seed=1).tolist()


@pytest.mark.parametrize(
    "read", [tf.transpose, tf.convert_to_tensor, lambda x: tf.reshape(x, [2]), lambda x: tf.cast(x, tf.int64)]
)
def test_read_only_is_not_constant(read):
    array, variable = np.array([1, 2]), tf.Variable([1, 2], dtype=tf.int64)
    view = np.broadcast_to(array, (2,))
    results = [read(source) for source in (view, restride.from_numpy(view), np.asarray(variable), variable.detach())]
    array[0] = 9
    variable.assign([9, 9])
    assert [result.tolist() for result in results] == [[1, 2]] * 4

    constant = tf.constant(array)
    assert restride.shares_memory(read(constant[::-1]), constant)


def test_a_range_is_counted_in_its_own_dtype():
    assert tf.range(0, 2.1, 0.7).tolist() == np.float32([0, 0.7, 1.4]).tolist()
    assert len(tf.range(0, 2.1, 0.7, dtype="double")) == 4
    assert tf.range(tf.constant(2.5), dtype=tf.int32).tolist() == [0, 1]
    with pytest.raises(TypeError, match=r"tf\.range.*0\.5"):
        tf.range(0, 2, 0.5, dtype=tf.int32)
    for delta in 0.0, -1.0:
        with pytest.raises(RuntimeError, match="delta"):
            tf.range(0, 2, delta)


def test_results_print_as_in_tensorflow():
    x, variable = tf.constant([[1, 2], [3, 4]]), tf.Variable([1.5], name="w")
    assert isinstance(x, restride.Tensor)
    assert repr(x[0] + 1) == "<tf.Tensor: shape=(2,), dtype=int32, numpy=array([2, 3], dtype=int32)>"
    assert repr(x[0, 0]) == "<tf.Tensor: shape=(), dtype=int32, numpy=1>"
    assert (str(x), f"{x[0]}") == ("tf.Tensor(\n[[1 2]\n [3 4]], shape=(2, 2), dtype=int32)", "[1 2]")
    for twin in variable, copy.deepcopy(variable), pickle.loads(pickle.dumps(variable)):
        assert str(twin) == "<tf.Variable 'w:0' shape=(1,) dtype=float32, numpy=array([1.5], dtype=float32)>"
    assert str(variable * 2) == "tf.Tensor([3.], shape=(1,), dtype=float32)"
    assert repr(pickle.loads(pickle.dumps(x))) == repr(x)


def test_a_shape_equals_a_list():
    shape = tf.range(10).shape
    assert (repr(shape), str(shape), shape.as_list(), shape.rank) == ("TensorShape([10])", "(10,)", [10], 1)
    assert [shape == [10], shape == (10,), shape != [10], shape == [9], shape[1:] == []] == [1, 1, 0, 0, 1]
    assert {(10,): "found"}[shape] == "found"
    assert restride.zeros([2] + shape).shape == (2, 10)  # noqa: RUF005


def test_dtype_names():
    assert [tf.cast(1, name).dtype.name for name in ("half", "float", "double")] == ["float16", "float32", "float64"]
    assert tf.constant(1, "float").dtype is tf.random.uniform([], dtype="float").dtype is restride.float32


def test_convert_to_tensor():
    constant = tf.constant([1])
    assert tf.convert_to_tensor(constant) is constant
    assert tf.convert_to_tensor([1], dtype_hint=tf.float32).dtype is tf.float32
    assert tf.convert_to_tensor([1.5], dtype_hint=tf.int32).tolist() == [1.5]
    assert tf.convert_to_tensor(memoryview(np.eye(2))).dtype is tf.float64


def test_assign_add_and_assign_sub():
    variable = tf.Variable([1, 2])
    assert variable.assign_add(variable).assign_sub([1, 1]) is variable
    for delta, error in (1, ValueError), ([0.5, 0.5], TypeError):
        with pytest.raises(error):
            variable.assign_add(delta)
    assert variable.tolist() == [1, 3]


@pytest.mark.parametrize("own_seed", [None, 5])
def test_set_seed_restarts_every_sequence(own_seed):
    def draws(seed):
        tf.random.set_seed(seed)
        return [tf.random.uniform([4], seed=own_seed).tolist() for _ in range(2)]

    first, second = draws(1)
    assert first != second
    assert draws(1) == [first, second] != draws(2)
    assert draws(None) != [first, second]
