"""`set_default_dtype` reaches every place where a Python float gets a dtype, memoised or not."""

import pytest
import torch
from snippets import cases, compare_closely, compare_refusal

import restride

N = torch.tensor([1, 4])


@pytest.mark.parametrize("name", ["float64", "bfloat16"])
@cases("""
    torch.tensor([1.5]) ; torch.tensor(1.5) ; torch.tensor([]) ; torch.Tensor([1]) ; torch.zeros(1)
    torch.full((1,), 0.5)
    torch.arange(2.0) ; torch.linspace(0, 1, 3) ; torch.rand(1).dtype ; torch.hann_window(2) ; torch.finfo().eps
    n / 2 ; n * 0.5 ; n.sqrt() ; torch.result_type(n, 0.5) ; torch.where(n > 1, 0.5, 1.5) ; torch.get_default_dtype()
""")
def test_after_a_call_under_the_old_default(snippet, name):
    compare_closely(snippet, n=N)
    try:
        for module in torch, restride:
            module.set_default_dtype(getattr(module, name))
        compare_closely(snippet, n=N)
    finally:
        for module in torch, restride:
            module.set_default_dtype(module.float32)


def test_only_floats():
    compare_refusal("torch.set_default_dtype(torch.int32)")
