"""`assert_close`, print options, and the switches that change nothing."""

import pickle

import pytest
import torch
from parity import sample, twins
from snippets import cases, compare, compare_refusal

import restride

X = sample((2, 3))


@cases("""
    torch.testing.assert_close(x, x + 1e-6) ; torch.testing.assert_close({"a": [x, 1, None]}, {"a": (x, 1, None)})
    torch.testing.assert_close(x, x.half(), check_dtype=False) ; torch.testing.assert_close(x, x + 1, rtol=0, atol=2)
    torch.testing.assert_close(x / 0 * 0, x / 0 * 0, equal_nan=True) ; torch.testing.assert_close(x.numpy(), x.numpy())
    torch.compiler.disable(lambda: 1)() ; torch.compiler.disable(recursive=False)(lambda: 1)()
""")
def test_accepted(snippet):
    compare(snippet, x=X)


@cases("x, x + 1e-3 ; x, x[:1] ; x, x.double() ; [x], [x, x] ; {1: x}, {2: x} ; 1, 2 ; x / 0 * 0, x / 0 * 0 ; 1, 1.0")
def test_assert_close_fails_where_pytorch_does(snippet):
    for module, x in zip((torch, restride), twins(X)):
        with pytest.raises(AssertionError):
            module.testing.assert_close(*eval(snippet, {"x": x}))


@cases("torch.testing.assert_close(x, x, rtol=1) ; torch.testing.assert_close(x, 'x')")
def test_refused(snippet):
    compare_refusal(snippet, x=X)


@pytest.mark.parametrize(
    "options",
    [{"precision": 2}, {"threshold": 5, "edgeitems": 1}, {"linewidth": 40}, {"profile": "short"}, {"sci_mode": True}],
)
def test_print_options(options):
    texts = []
    for module, x in zip((torch, restride), twins(sample((3, 9), low=1, high=9))):
        try:
            module.set_printoptions(**options)
            texts.append(repr(x))
        finally:
            module.set_printoptions(profile="default")
    assert texts[0] == texts[1]


def test_contexts_that_change_nothing():
    with restride.set_grad_enabled(False), restride.device("cpu") as device:
        assert restride.ones(1).device == device
    assert restride.set_grad_enabled(False)(lambda: 3)() == 3


def test_another_device_survives_pickle_and_save(tmp_path):
    device = restride.device("cuda:1")
    restride.save(device, tmp_path / "device.pt")
    assert pickle.loads(pickle.dumps(device)) == device
    assert torch.load(tmp_path / "device.pt") == torch.device("cuda:1")


def test_what_pytorch_lacks_or_does_otherwise():
    x = restride.tensor([1, 2])
    assert restride.stack([x, x], dtype=restride.float16).dtype is restride.float16
    assert x.astype(x.dtype, copy=False) is x is not x.astype(x.dtype)
    with pytest.raises(RuntimeError, match="out of range"):
        x.take_along_dim(x, 0)
    with pytest.raises(restride.linalg.LinAlgError, match="singular"):
        restride.linalg.inv(restride.zeros(2, 2))
