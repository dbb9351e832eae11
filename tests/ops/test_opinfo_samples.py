"""Order, selection, counting, scans and scatters, on the samples with which PyTorch tests itself."""

import pytest
import torch
from opinfo import check_errors, check_samples, supported

import restride

EXACT = dict.fromkeys(["bool", "uint8", "bfloat16", "float32"], 0)
CLOSE = {"int64": 1e-6, "bfloat16": 2e-2, "float64": 1e-12, "complex64": 1e-5}

MOVING = """
    sort argsort msort topk kthvalue median nanmedian mode searchsorted bucketize isin __getitem__ masked_fill
    masked_select masked_scatter nonzero argwhere histc cummax cummin scatter_reduce.amin scatter_reduce.amax
    index_copy index_reduce.amin index_reduce.amax tril triu nn.functional.pad.reflect unique unique_consecutive
"""
ROUNDING = """
    quantile nanquantile bincount histogram cumsum cumprod logcumsumexp logsumexp nansum nanmean var_mean
    var_mean.unbiased std_mean std_mean.unbiased scatter scatter_add scatter_reduce.sum scatter_reduce.prod
    scatter_reduce.mean index_add index_reduce.mean index_reduce.prod index_put arange linspace
    linspace.tensor_overload atan2 floor_divide div.floor_rounding remainder
"""
REFUSING = """
    kthvalue bucketize masked_fill masked_select masked_scatter logcumsumexp scatter scatter_add index_add arange
    linspace linspace.tensor_overload tril triu atan2
"""

# The dtypes and tolerances of each. Some have hundreds of samples, and `histc` finds bins of narrow floats in float32.
TOLERANCES = dict.fromkeys(MOVING.split(), EXACT) | dict.fromkeys(ROUNDING.split(), CLOSE) | {
    "unique": {"int64": 0},
    "unique_consecutive": {"float32": 0},
    "searchsorted": {"float32": 0},
    "histc": {"float32": 0, "float64": 0},
    "linspace": {"int64": 0, "float32": 1e-5, "complex64": 1e-5},
    "linspace.tensor_overload": {"float64": 1e-12},
}  # fmt: skip


def stably(operation, *args, **kwargs):
    """Our sorts are always stable, and PyTorch's on request."""
    if not torch.is_tensor(args[0]):
        return operation(*args, **kwargs)
    return operation(args[0], **dict(zip(("dim", "descending"), args[1:])) | kwargs | {"stable": True})


def with_any_tie(dim_place):
    """The values, and what the indices point at."""

    def through(operation, x, *args, **kwargs):
        values, indices = operation(x, *args, **kwargs)
        dim = args[dim_place] if len(args) > dim_place else kwargs.get("dim", -1)
        return (
            values,
            x.gather(dim, indices if indices.ndim == x.ndim else indices.unsqueeze(dim)),
            tuple(indices.shape),
        )

    return through


CALLS = {
    "sort": stably,
    "argsort": stably,
    "topk": with_any_tie(1),
    "kthvalue": with_any_tie(1),
    "mode": with_any_tie(0),
}


@pytest.mark.parametrize("name", TOLERANCES)
def test_samples(name):
    options = {"through": CALLS[name]} if name in CALLS else {}
    for dtype in supported(name, TOLERANCES[name]):
        check_samples(name, [dtype], tolerance=TOLERANCES[name][dtype], memory_order=True, **options)


def writes_over_an_input(sample):
    """We allow that, as if the input were read first."""
    outs = sample.kwargs.get("out", ())
    given = [each for each in (sample.input, *sample.args) if torch.is_tensor(each)]
    storages = {each.untyped_storage().data_ptr() for each in given}
    return any(out.untyped_storage().data_ptr() in storages for out in ([outs] if torch.is_tensor(outs) else outs))


@pytest.mark.parametrize("name", REFUSING.split())
def test_errors(name):
    check_errors(name, unless=writes_over_an_input)


def test_the_harness_fails_on_a_wrong_result_and_on_nothing_to_compare():
    with pytest.raises(AssertionError, match="no sample"):
        check_samples("quantile", ["int64"])
    with pytest.raises(AssertionError, match="no error input"):
        check_errors("sort")
    with pytest.raises(AssertionError, match="not equal"):
        check_samples("msort", ["float32"], through=lambda msort, x: msort(x) + isinstance(x, restride.Tensor))
