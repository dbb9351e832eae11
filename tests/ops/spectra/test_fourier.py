"""The transforms of `fft` and the windows, against PyTorch."""

import numpy as np
import pytest
import torch
from opinfo import check_errors, check_samples, has_errors
from parity import LAYOUTS, check, check_unless, sample
from snippets import cases, compare_closely, compare_refusal

import restride as rs

KINDS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
TRANSFORMS = [kind + axes for kind in KINDS for axes in ("", "2", "n")]
TENSORS = {"x": sample((3, 4, 5)), "c": sample((4, 6), "complex64"), "one": sample(())}


def resolved(operation, *args, **kwargs):
    """PyTorch puts off conjugating."""
    result = operation(*args, **kwargs)
    return result.resolve_conj() if torch.is_tensor(result) else result


@pytest.mark.parametrize("name", [f"fft.{name}" for name in [*TRANSFORMS, "fftshift", "ifftshift"]])
def test_opinfo(name):
    check_samples(name, ["float32", "complex128", "int16"], tolerance=2e-3, memory_order=True, through=resolved)
    if has_errors(name):
        check_errors(name)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_values_and_strides_for_any_layout(kind, dtype):
    x, is_refused = sample((3, 4, 5, 6), dtype), dtype == "complex64" and kind in ("rfft", "ihfft")
    calls = [("", 7, 1, "ortho"), ("", 2, -1, None), ("2", None, (3, 1), "forward"), ("n", (6, 3, -1), (0, 3, 2), None)]
    for each in x, LAYOUTS["permuted"](x), x.contiguous(memory_format=torch.channels_last):
        for axes, *arguments in calls:
            call = lambda m, x: resolved(getattr(m.fft, kind + axes), x, *arguments)  # noqa: B023, E731
            check_unless(is_refused, call, each, tolerance=1e-12 if dtype == "float64" else 2e-5)


@pytest.mark.parametrize("name", [f"{kind}2" for kind in KINDS])
def test_many_blocks_give_the_same_bits_on_any_threads(name):
    x, before = sample((3, 301, 200)), rs.get_num_threads()
    check(lambda m, x: resolved(getattr(m.fft, name), x, norm="ortho"), x, tolerance=2e-5)
    results = []
    try:
        for count in (1, 3):
            rs.set_num_threads(count)
            results.append(getattr(rs.fft, name)(rs.tensor(x.numpy())).numpy())
    finally:
        rs.set_num_threads(before)
    np.testing.assert_array_equal(*results)


def test_overflow_is_silent_on_every_thread():
    with np.errstate(all="raise"):
        assert not rs.fft.rfft(rs.full((2000, 256), 3e38)).real[:, 0].isfinite().any()


def test_an_empty_batch_gives_an_empty_result():
    assert rs.fft.rfft2(rs.ones(0, 4, 6)).shape == (0, 4, 4)


@cases("""
    torch.fft.fftn(x, dim=()) ; torch.fft.ifftn(one) ; torch.fft.fftn(x, 7) ; torch.fft.irfft(c[:, :0], 4)
    torch.fft.fft2(c, out=c) ; torch.fft.hfft2(c, (3, 5), out=x[:, 0]) ; torch.fft.ifftshift(x, -1)
    torch.fft.fftfreq(5) ; torch.fft.fftfreq(4, 0.1, dtype=torch.float64) ; torch.fft.fftfreq(0)
    torch.fft.rfftfreq(5, d=2) ; torch.fft.rfftfreq(8, out=x[0, 0])
""")
def test_calls(snippet):
    compare_closely(snippet, **TENSORS)


@cases("""
    torch.fft.fft2(x[0, 0]) ; torch.fft.fftn(x, (2, 2), (0,)) ; torch.fft.fftn(x, (2,) * 4) ; torch.fft.rfftn(one)
    torch.fft.fftn(x, dim=(0, -3)) ; torch.fft.irfftn(c[:, :1]) ; torch.fft.hfftn(c, dim=()) ; torch.fft.fft2(x.half())
    torch.fft.fftn(x, (0, 2)) ; torch.fft.fft2(x, norm="up") ; torch.fft.fftshift(one) ; torch.fft.fftshift(x, 3)
    torch.fft.fftfreq(-1) ; torch.fft.rfftfreq(4, dtype=torch.int32) ; torch.fft.fftfreq(2.0)
    torch.fft.fftfreq(3, dtype=torch.complex64)
    torch.blackman_window(-1) ; torch.bartlett_window(4, dtype=torch.int64) ; torch.kaiser_window(-2)
""")
def test_refusals(snippet):
    compare_refusal(snippet, **TENSORS)


@pytest.mark.parametrize("name", ["hann", "hamming", "blackman", "bartlett", "kaiser"])
@pytest.mark.parametrize("length", [0, 1, 2, 7, 400])
@pytest.mark.parametrize("periodic", [False, True])
def test_windows(name, length, periodic):
    more = [3.5] if name == "kaiser" and periodic else []
    check(lambda m: getattr(m, f"{name}_window")(length, periodic, *more, dtype=m.float64), tolerance=1e-13)
    check(lambda m: getattr(m, f"{name}_window")(length), tolerance=1e-5)
