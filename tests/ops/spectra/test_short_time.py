"""`stft` and `istft`, against PyTorch."""

import tracemalloc
import warnings

import pytest
import torch
from opinfo import check_samples
from parity import LAYOUTS, check, sample
from snippets import cases, compare_closely, compare_refusal

import restride as rs

TENSORS = {
    "x": sample((3, 40)),
    "t": LAYOUTS["permuted"](sample((3, 40))),
    "c": sample((2, 40), "complex64"),
    "w": sample((8,), low=1, high=2),
    "z": sample((8,), "complex64", 1, 2),
    "half": sample((2, 5, 9), "complex64"),
    "whole": sample((8, 9), "complex128"),
}


def unwarned(operation, *args, **kwargs):
    """PyTorch warns of a `length` beyond the frames too, but only once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the frames hold")
        return operation(*args, **kwargs)


@pytest.mark.parametrize("name", ["stft", "istft"])
def test_opinfo(name):
    check_samples(name, ["float64", "complex128"], tolerance=1e-9, memory_order=True, through=unwarned)


@cases("""
    t.stft(8, 2, center=False, return_complex=True) ; t.stft(8, 2, window=w, center=False, return_complex=False)
    t.stft(8, 3, 4, center=False, return_complex=True, align_to_window=True) ; x.stft(8, window=z) ; c.stft(7, 9, 4)
    x.stft(8, window=w.double(), return_complex=True) ; x.half().stft(8, window=w, return_complex=True)
    t.stft(7, 1, onesided=False, normalized=True, return_complex=True) ; x[0, :8].stft(8, center=False, window=z)
    half.istft(8) ; half.istft(9, 3, 8, w) ; half[0].istft(8, 8, window=w.double(), length=21)
    whole.istft(8, 3, normalized=True) ; whole.istft(8, window=z, return_complex=True)
    half[..., :1].istft(8, length=4) ; half.istft(8, 3, window=w, center=False)
""")
def test_calls(snippet):
    compare_closely(snippet, **TENSORS)


@cases("""
    x.stft(8, return_complex=True, align_to_window=True) ; c.stft(8, onesided=True) ; c.stft(41, center=False)
    c.stft(80) ; c.stft(8, 0) ; c.stft(8, 2, 9) ; c.stft(8, pad_mode="mirror") ; x.half().stft(8, return_complex=True)
    x.istft(4) ; z.istft(8) ; half[None].istft(8) ; half[:0].istft(8) ; half.istft(10) ; half.istft(8, onesided=False)
    half.istft(8, 5, 4) ; half.istft(8, 2, 9) ; half.istft(8, window=w[1:]) ; half.istft(8, return_complex=True)
    half.istft(8, window=z) ; half.istft(8, window=torch.hann_window(8), center=False) ; half.istft(8, length=0)
""")
def test_refusals(snippet):
    compare_refusal(snippet, **TENSORS)


@pytest.mark.parametrize("mode", ["reflect", "constant", "replicate", "circular"])
@pytest.mark.parametrize(("size", "hop"), [(400, 160), (63, 21), (32, 100), (64, 64)])
def test_a_long_signal_is_padded_at_its_ends_only(mode, size, hop):
    x, window = sample((3, 90_001)), torch.hann_window(size)
    check(lambda m, x, w: m.stft(x, size, hop, window=w, pad_mode=mode, return_complex=True), x, window, tolerance=1e-4)


def test_no_temporary_is_as_large_as_the_signal():
    x, window = rs.ones(1 << 22), rs.hann_window(64)
    call = lambda: rs.stft(x, 64, 1024, window=window, return_complex=True)  # noqa: E731
    call()
    tracemalloc.start()
    try:
        with rs.trace_copies() as trace:
            call()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak + sum(copy.nbytes for copy in trace) < x.nbytes // 2


def test_there_and_back_with_zeros_to_make_up_the_length():
    x, window = rs.tensor(sample((2, 4000)).numpy()), rs.hann_window(256)
    with pytest.warns(UserWarning, match="length=5000"):
        back = rs.istft(rs.stft(x, 256, window=window, return_complex=True), 256, window=window, length=5000)
    rs.testing.assert_close(back[:, :4000], x)
    assert not back[:, 4096:].any()
