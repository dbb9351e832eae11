"""`restride.tf` against TensorFlow itself. Only `make test-tensorflow` runs this file."""

import copy

import numpy as np
import pytest
import tensorflow

import restride

AGREED = """
    tf.constant(3)
    tf.constant(0.1)
    tf.constant(True)
    tf.constant(1j)
    tf.constant([])
    tf.constant(2**40)
    tf.constant([[1, 2.5], [3, 4]])
    tf.constant([1.5], tf.bfloat16)
    tf.constant(1.5, tf.bfloat16)
    tf.constant([True], tf.int32)
    tf.constant(np.arange(2000.0))
    tf.constant([np.float64(1), 2])
    tf.constant(np.array([1.5]), tf.int32)
    tf.constant(7, shape=(1, 2))
    tf.constant([1, 2], shape=[2, 1])
    [tf.constant(1, name) for name in ("half", "float", "double", "uint8")]
    [tf.cast([1.8], name) for name in ("half", "float", "double", tf.half, tf.double, np.int16)]
    [getattr(tf, name).name for name in restride.tf.dtypes.__all__ if name != "cast"]
    tf.dtypes.cast([1.8, -2.2], tf.int32)
    tf.cast(0.1, tf.float64)
    tf.cast([0, 2], tf.bool)
    tf.cast([1 + 2j], tf.float64)
    tf.convert_to_tensor([[1, 2]])
    tf.convert_to_tensor(np.eye(2))
    tf.convert_to_tensor([1], tf.float32)
    tf.convert_to_tensor([1], dtype_hint=tf.float32)
    tf.convert_to_tensor([1.5], dtype_hint=tf.int32)
    tf.convert_to_tensor(v)
    tf.range(3)
    tf.range(0)
    tf.range(3, 18, 3)
    tf.range(3, 1, -0.5)
    tf.range(0, 2.1, 0.7)
    tf.range(3, dtype=tf.float32)
    tf.range(0, 1, 0.1, dtype=tf.float16)
    tf.range(0, 1, 0.1, dtype=tf.bfloat16)
    tf.range(0, 1, np.float64(0.3))
    tf.range(0.1, tf.constant(0.5, tf.float64), 0.2)
    tf.range(tf.constant(2, tf.int64))
    tf.range(tf.constant(2.5), dtype=tf.int32)
    tf.range(np.float32(2.5), dtype=tf.int32)
    tf.reshape([7], [])
    tf.reshape(x, [-1, 1])
    tf.reshape(x, tf.constant([3, 2]))
    tf.reshape(tf.range(6), x.shape)
    tf.transpose(x)
    tf.transpose([[[1, 2]]], perm=[0, 2, 1])
    tf.transpose([[1j, 2]], conjugate=True)
    tf.tensor_scatter_nd_update(x, [[0, 0], [1, 2]], [9, 8])
    tf.tensor_scatter_nd_update(x, [[1]], [[7, 8, 9]])
    x + 1, x[0], x[1, 2], x[:, ::-1], x > 2, -x, list(x)
    x.shape, x.shape[1:], x.shape[0], x[0, 0].shape, x.shape + [4], [4] + x.shape, x.shape.as_list(), x.shape.rank
    x.shape == [2, 3], x.shape == (2, 3), x.shape != [2, 3], x.shape == [2], [2, 3] == x.shape, x.shape == 2
    tf.TensorShape([10]), isinstance(x, tf.Tensor), x.dtype == tf.int32, x.dtype.name
    f"{tf.constant(0.1):.2f}"
    v, v[0], v * 2, v.numpy(), v.shape, tf.Variable(3), tf.Variable([[1], [2]], name="w")
    copy.deepcopy(tf.Variable(1.0, name="w"))
    v.assign([3, 4]).numpy(), v
    v.assign_add([1, 2]).numpy(), v
    v.assign_sub(tf.constant([0.5, 4])).numpy(), v
    v[0].assign(7).numpy(), v
    tf.random.uniform([2, 3]).shape, tf.random.uniform([], dtype="double").dtype.name
    tf.random.uniform([2], 4, 5, tf.int64)
"""
REFUSED = {
    "tf.constant([1.5], tf.int32)": TypeError,
    "tf.constant([1], tf.bool)": TypeError,
    "tf.constant([1, 2, 3], shape=[2, 2])": TypeError,
    "tf.constant([[1], [2, 3]])": ValueError,
    "tf.range(0, 2, 0.5, dtype=tf.int32)": TypeError,
    "tf.range(2.0, dtype=tf.int32)": TypeError,
    "tf.random.uniform([2], dtype=tf.int32)": ValueError,
    "v.assign([1])": ValueError,
    "tf.convert_to_tensor(x, tf.float32)": (TypeError, ValueError),
}
INVALID_ARGUMENTS = """
    tf.range(3, 1)
    tf.range(3.0, 1)
    tf.range(0, 1, 0)
    tf.range(0, 1, 0.0)
    tf.range(0, np.inf)
    tf.reshape(x, [4, -1])
    tf.transpose(x, [0, 0])
    tf.tensor_scatter_nd_update(x, [[2, 0]], [1])
    tf.tensor_scatter_nd_update(x, [[0, 0]], [1, 2])
    v.assign_add(1.0)
    tf.Variable([True]).assign_add([True])
"""


def lines(table):
    return [line.strip() for line in table.strip().splitlines()]


def run(source, tf):
    x, v = tf.constant([[1, 2, 3], [4, 5, 6]]), tf.Variable([1.0, 2.0])
    return eval(source, {"tf": tf, "np": np, "copy": copy, "restride": restride, "x": x, "v": v})


def observed(result):
    if type(result) in (list, tuple):
        return list(map(observed, result))
    return repr(result), str(result), f"{result}", result.numpy().tobytes() if hasattr(result, "numpy") else None


@pytest.mark.parametrize("source", lines(AGREED))
def test_results_have_the_same_bits_and_print_alike(source):
    assert observed(run(source, restride.tf)) == observed(run(source, tensorflow))


@pytest.mark.parametrize("tf", [restride.tf, tensorflow])
@pytest.mark.parametrize("source", REFUSED)
def test_both_refuse(source, tf):
    with pytest.raises(REFUSED[source]):
        run(source, tf)


@pytest.mark.parametrize("source", lines(INVALID_ARGUMENTS))
def test_a_built_in_error_stands_in_for_an_invalid_argument(source):
    with pytest.raises(tensorflow.errors.InvalidArgumentError):
        run(source, tensorflow)
    with pytest.raises((RuntimeError, ValueError, IndexError, TypeError)):
        run(source, restride.tf)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32", "float64"])
def test_ranges_that_end_on_a_step(dtype):
    rng = np.random.default_rng(0)
    for start, delta, count in rng.integers((-50, -9, 1), (50, 10, 40), (300, 3)).tolist():
        if delta:
            source = f"tf.range({start / 10}, {(start + delta * count) / 10}, {delta / 10}, dtype={dtype!r})"
            assert observed(run(source, restride.tf)) == observed(run(source, tensorflow)), source


@pytest.mark.parametrize("tf", [restride.tf, tensorflow])
@pytest.mark.parametrize("own_seed", [None, 5])
def test_set_seed_restarts_every_sequence(tf, own_seed):
    def draws(seed):
        tf.random.set_seed(seed)
        return [tf.random.uniform([4], seed=own_seed).numpy().tolist() for _ in range(2)]

    first, second = draws(1)
    assert first != second
    assert draws(1) == [first, second] != draws(2)


def test_tensors_cross_in_both_directions():
    assert tensorflow.constant(restride.arange(6).view(2, 3).T).numpy().tolist() == [[0, 3], [1, 4], [2, 5]]
    assert restride.tensor(tensorflow.constant([1, 2])).dtype is restride.int32


def test_every_name_is_tensorflows():
    for ours, theirs in (restride.tf, tensorflow), (restride.tf.random, tensorflow.random):
        assert [name for name in ours.__all__ if not hasattr(theirs, name)] == []
