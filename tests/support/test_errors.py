"""An error names the operation that the user called, and no other."""

import pytest

import restride
from restride import tf
from restride.nn import functional

pytestmark = pytest.mark.numpy_only

X = restride.ones(2, 3)
CALLS = {
    "half": lambda: X.half(memory_format=restride.channels_last),
    "clip": lambda: restride.clip(X),
    "subtract_": lambda: X.bool().subtract_(1),
    "concat": lambda: restride.concat([]),
    "hstack": lambda: restride.hstack([X, X.t()]),
    "swapaxes": lambda: X.swapaxes(0, 5),
    "view_as": lambda: X.t().view_as(X),
    "allclose": lambda: X.allclose(X.t()),
    "index_add": lambda: X.index_add(0, restride.tensor([7]), X[:1]),
    "zeros_like": lambda: restride.zeros_like(X, device="mps"),
    "__add__": lambda: X + X.t(),
    "__setitem__": lambda: X.__setitem__(0, X),
    "mT": lambda: X[0].mT,
    "one_hot": lambda: functional.one_hot(X),
    "Tensor": lambda: restride.Tensor(1.5),
    "LongTensor": lambda: restride.LongTensor(X),
    "finfo": lambda: restride.finfo(restride.int8),
    "linalg.norm": lambda: restride.linalg.norm(X, 3),
    "rfft": lambda: restride.fft.rfft(X, 0),
    "tf.reshape": lambda: tf.reshape(X, [5]),
    "tf.Variable": lambda: tf.Variable([1, 2], shape=[3]),
    "tf.random.uniform": lambda: tf.random.uniform([-1]),
}


@pytest.mark.parametrize("name", CALLS)
def test_an_error_begins_with_the_name_that_was_called(name):
    with pytest.raises((RuntimeError, TypeError, ValueError, IndexError)) as caught:
        CALLS[name]()
    assert str(caught.value).partition(": ")[0] == name


def test_nothing_can_be_deleted_from_a_tensor():
    with pytest.raises(TypeError, match="size never changes"):
        del X[0]


@pytest.mark.parametrize("shapes", [[(-1,)], [(2, 1), (-3,)], [-1]])
def test_broadcast_shapes_refuses_a_negative_size(shapes):
    with pytest.raises(ValueError, match="negative"):
        restride.broadcast_shapes(*shapes)
