"""Softmax and its kin give PyTorch's values, in steps on small tensors and fused on large ones."""

import opinfo
import pytest
import torch
from parity import check, check_refusal, sample

import restride

TOLERANCES = {"float64": 1e-12, "float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2}
NAMES = (
    "softmax",
    "log_softmax",
    "nn.functional.layer_norm",
    "nn.functional.normalize",
    "nn.functional.cosine_similarity",
)
LARGE = {
    "softmax": lambda lib, x: x.softmax(-1),
    "log_softmax": lambda lib, x: x.log_softmax(1),
    "logsumexp": lambda lib, x: x.logsumexp((0, 2)),
    "normalize": lambda lib, x: lib.nn.functional.normalize(x.mT, dim=1),
    "layer_norm": lambda lib, x: lib.nn.functional.layer_norm(x.mT, [70], x[0, :, 0], x[1, :, 0]),
    "cosine_similarity": lambda lib, x: lib.nn.functional.cosine_similarity(x, x[0], -1),
}


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("name", NAMES)
def test_samples(name, dtype):
    opinfo.check_samples(name, [dtype], tolerance=TOLERANCES[dtype])


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", LARGE)
def test_large_tensors(name, dtype):
    check(LARGE[name], sample((120, 70, 501), dtype, -4, 4), tolerance=TOLERANCES[dtype])


def test_strides():
    def results(lib, x, y):
        functional, y = lib.nn.functional, y.permute(2, 0, 1)
        return functional.normalize(x.transpose(1, 2), dim=-1), y.softmax(1), functional.layer_norm(y, [6])

    x, y = sample((32, 128, 8, 128), "float32"), sample((4, 6, 1), "float32")
    ours = results(restride, restride.from_dlpack(x), restride.from_dlpack(y))
    assert [each.stride() for each in ours] == [each.stride() for each in results(torch, x, y)]


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("odd", [torch.nan, torch.inf])
def test_normalize_of_a_line_that_is_not_finite(odd, dtype):
    x = sample((2, 3, 4, 5), dtype).contiguous(memory_format=torch.channels_last)
    x[0, 0, 0, 0] = odd
    check(lambda lib, x: lib.nn.functional.normalize(x, dim=3)[..., 1:], x, tolerance=1e-6)


def test_layer_norm_of_values_whose_squares_overflow():
    scores = restride.nn.functional.layer_norm(restride.tensor([1e25, -1e25]), [2])
    assert scores.tolist() == pytest.approx([1, -1])


def test_layer_norm_takes_float32_weights_for_narrow_floats():
    x, weight = sample((4, 6), "bfloat16", -4, 4), sample((6,), "float32", -1, 1)
    check(lambda lib, x, weight: lib.nn.functional.layer_norm(x, [6], weight), x, weight, tolerance=1e-2)


@pytest.mark.parametrize(
    "arguments",
    [
        lambda x: (x, []),
        lambda x: (x, [4]),
        lambda x: (x, [1, 4, 6]),
        lambda x: (x, [6], x),
        lambda x: (x, [6], None, x[0, :5]),
        lambda x: (x, [6], x[0].double()),
        lambda x: (x.half(), [6], x[0], x[0].half()),
        lambda x: (x.long(), [6]),
    ],
)
def test_layer_norm_refuses(arguments):
    check_refusal(lambda lib, x: lib.nn.functional.layer_norm(*arguments(x)), torch.ones(4, 6))
