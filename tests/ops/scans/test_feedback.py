import numpy as np
import pytest

import restride
from restride.ops.scans.feedback import fed_back


def step_by_step(signal, weights):
    order = weights.shape[-1]
    result = np.concatenate([np.zeros((*signal.shape[:-1], order), signal.dtype), signal], -1)
    for at in range(signal.shape[-1]):
        for term in range(order):
            result[..., at + order] -= result[..., at + term] * weights[..., term]
    return result[..., order:]


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(40,), (2, 3, 50), (3, 2), (0, 4), (3, 0)])
@pytest.mark.parametrize("order", [0, 1, 5])
def test_each_term_is_rounded_in_turn(dtype, shape, order):
    rng = np.random.default_rng(0)
    signal, weights = rng.standard_normal(shape[::-1], dtype).T, rng.random((*shape[-2:-1], order), dtype) / 5
    result = fed_back(restride.from_numpy(signal), restride.from_numpy(weights))
    np.testing.assert_array_equal(result.numpy(), step_by_step(signal, weights), strict=True)


@pytest.mark.parametrize(
    ("signal", "weights"),
    [
        (np.ones(3), np.ones(1, np.float32)),
        (np.ones(3, int), np.ones(1, int)),
        (np.ones(()), np.ones(1)),
        (np.ones((2, 3)), np.ones((3, 1))),
    ],
)
def test_bad_operands_are_refused(signal, weights):
    with pytest.raises(RuntimeError):
        fed_back(restride.from_numpy(signal), restride.from_numpy(weights))
