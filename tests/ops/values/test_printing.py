"""`repr`, `str` and `format` give PyTorch's text, under restride's name."""

import math

import numpy as np
import pytest
import torch
from parity import DTYPES, check, check_unless, sample, twins

import restride
from restride.base import TensorBase
from restride.ops.creation.construct import construct
from restride.ops.values.printing import as_text

SPECIAL = [0.0, -0.0, math.nan, math.inf, -math.inf]


def assert_prints_alike(tensor):
    ours = twins(tensor)[1]
    assert repr(ours) == str(ours) == f"{ours!s}" == repr(tensor).replace("torch.", "restride.")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (3,), (30,), (2, 1, 9), (1001,), (7, 2, 80)])
def test_every_dtype(dtype, shape):
    assert_prints_alike(sample(shape, dtype))


@pytest.mark.parametrize("shape", [(1000,), (6, 200), (200, 6), (7, 7, 7, 3), (1,) * 64, (0,) + (1,) * 30, (2,) * 10])
def test_shapes_round_the_summary_threshold(shape):
    assert_prints_alike(torch.arange(math.prod(shape), dtype=torch.int32).view(shape))


@pytest.mark.parametrize(
    "values",
    [SPECIAL, [0.0] * 40, [1.0, *SPECIAL], [-0.5, *SPECIAL], [1e9, *SPECIAL], [1, 1000], [1, 1001], [1e8], [1.1e8],
     [1e-4], [9e-5], [0.1, 100.01], [1e300, 1e-300], [5e-324], [0.99999, 9.99999]],
)  # fmt: skip
def test_choice_of_notation(values):
    real = torch.tensor(values, dtype=torch.float64)
    for tensor in (real, real.float(), torch.complex(real, real.flip(0))):
        assert_prints_alike(tensor)


def test_lines_break_in_the_same_places():
    rng = np.random.default_rng(0)
    for length in range(1, 40):
        values = torch.tensor(rng.normal(size=(2, length)) * 10.0 ** rng.integers(-3, 6))
        for tensor in (values, values[0].round(), values.int(), values.T, values.to(torch.complex128)):
            assert_prints_alike(tensor)


def test_a_reversed_tensor():
    assert repr(restride.arange(2000)[::-1]) == repr(torch.arange(2000).flip(0))


def test_only_the_shown_elements_are_read():
    huge = sample((1, 8, 1), "bfloat16").expand(10**8, 8, 10**8)
    assert_prints_alike(huge)


def test_too_many_edges_are_left_out():
    text = repr(restride.ones(1).long().expand((10,) * 9))
    assert text == "tensor(..., size=(10, 10, 10, 10, 10, 10, 10, 10, 10), dtype=restride.int64)"


def test_a_subclass_prints_its_name():
    check(lambda m: repr(type("Photograph", (m.Tensor,), {})([[1, 2], [3, 4]])))


def test_the_base_class_prints():
    assert as_text(construct(TensorBase, [1.5])) == "tensor([1.5000])"


@pytest.mark.parametrize("spec", ["", ".2f", ">6", "d"])
@pytest.mark.parametrize("tensor", [sample(()), sample((), "int64"), sample((), "bool"), sample((1,))])
def test_format(tensor, spec):
    is_refused = (tensor.ndim and spec) or (tensor.is_floating_point() and spec == "d")
    check_unless(is_refused, lambda m, x: format(x, spec), tensor)
