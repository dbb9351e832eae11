"""From complex numbers to real ones: their sizes, and the warning of a cast that drops an imaginary part."""

import warnings

import pytest
import torch
from parity import check
from snippets import cases

import restride


def warnings_of(snippet, module):
    names = {"torch": module, "c": module.tensor([1 + 2j, 3j]), "r": module.zeros(2)}
    with warnings.catch_warnings(record=True, action="always") as caught:
        exec(compile(snippet, "yours.py", "exec"), names)
    return [each for each in caught if str(each.message).startswith("Casting complex values to real discards")]


@pytest.fixture(autouse=True)
def _pytorch_warns_always():
    torch.set_warn_always(True)
    yield
    torch.set_warn_always(False)


@cases("""
    c.float() ; c.long() ; c.type_as(r) ; r.copy_(c) ; r.copy_(1j) ; r[0] = c[0] ; r[:] = c ; r.fill_(c[0])
    torch.tensor(c.numpy(), dtype=torch.float32) ; torch.as_tensor(c, dtype=torch.float32) ; r.new_tensor(c.numpy())
    torch.FloatTensor(c.numpy()) ; c.sum(dtype=torch.float32) ; c.prod(dtype=torch.float32)
    c.cumsum(0, dtype=torch.float32) ; c.softmax(0, dtype=torch.float32) ; torch.sum(c, 0, out=r[0])
    c.bool() ; c.any() ; c.abs() ; c.real ; c.to(torch.cdouble) ; c.norm() ; c.std() ; c.count_nonzero() ; c.isfinite()
    c.mean(dtype=torch.float32) ; repr(c)
    torch.abs(c, out=r) ; c.logical_not() ; c.isclose(c) ; c.nonzero() ; torch.fft.irfft(c) ; c.uniform_()
""")
def test_it_warns_where_pytorch_does(snippet):
    ours = warnings_of(snippet, restride)
    assert {(each.category, each.filename) for each in ours} == {
        (UserWarning, "yours.py") for _ in warnings_of(snippet, torch)
    }


@cases("torch.convert(c, torch.float32) ; torch.cat([c, r], dtype=torch.float32)")
def test_our_own_casts_warn_too(snippet):
    assert warnings_of(snippet, restride)


def test_as_an_error_it_writes_nothing():
    target = restride.zeros(1)
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match=r"\(in copy_\)"):
        target.copy_(restride.tensor([1 + 2j]))
    assert target.item() == 0


def test_the_size_of_a_complex64_has_pytorchs_bits():
    sides = torch.cat([torch.tensor([0, -0.0, 1e-45, 3e38, -torch.inf, torch.nan]), torch.linspace(-9, 9, 90)])
    check(lambda _, z: z.abs(), torch.complex(*torch.meshgrid(sides, sides, indexing="ij")))
