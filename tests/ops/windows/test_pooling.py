"""The poolings and `fold`, against PyTorch."""

import math
import random

import pytest
from opinfo import check_errors, check_samples, has_errors
from parity import LAYOUTS, Sweep, check, sample
from snippets import cases, compare, compare_closely, compare_refusal

import restride as rs
import restride.nn.functional as F

POOLS = [f"{how}{what}_pool{rank}d" for how in ("", "adaptive_") for what in ("avg", "max") for rank in (1, 2, 3)]


@pytest.mark.parametrize("name", [f"nn.functional.{name}" for name in POOLS])
def test_opinfo(name):
    rng, share = random.Random(0), 0.05 if ".max" in name else 1  # those have thousands of samples
    tolerance = 0 if "max" in name else 1e-5
    check_samples(name, ["float32"], tolerance=tolerance, memory_order=True, unless=lambda _: rng.random() > share)
    if has_errors(name):
        check_errors(name, unless=lambda sample: sample.input.requires_grad)


def awkward(rng, rank):
    """Ties, NaN and infinities, in any layout, with or without a batch."""
    x = sample((*rng.choice([(2,), (2, 3)]), *(rng.randint(3, 9) for _ in range(rank))), seed=rng.randrange(99)).round()
    x[x == 2], x[x == -1] = math.nan, -math.inf
    if x.ndim == rank + 2 and rng.random() < 0.4:
        return x.movedim(1, -1).contiguous().movedim(-1, 1)
    return rng.choice(list(LAYOUTS.values()))(x)


def call(name, *arguments):
    return lambda m, x: getattr(m.nn.functional, name)(x, *arguments)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_random_calls(rank):
    rng = random.Random(rank)

    def some(*choices):
        return rng.choices(choices, k=rank)

    with Sweep(least_share=0.6) as sweep:
        for _ in range(30):
            x, is_wide, (ceil, flag) = awkward(rng, rank), rng.random() < 0.2, rng.choices([False, True], k=2)
            slides = some(2, 3, 3, 5), some(1, 2, 3), some(0, 1)
            if is_wide:
                slides = some(40, 41), some(1, 7, 15, 22), some(19, 20)
            sweep.check(call(f"max_pool{rank}d", *slides, some(1, 1, 1, 1, 2), ceil, flag), x)
            sweep.check(call(f"adaptive_max_pool{rank}d", some(1, 2, 3, 4, 11), flag), x)
            x = x.nan_to_num(0.5, neginf=0.25) if rng.random() < 0.7 else x
            sweep.check(call(f"avg_pool{rank}d", *slides, ceil, flag), x, tolerance=1e-6)
            sweep.check(call(f"adaptive_avg_pool{rank}d", some(1, 2, 3, 4, 11)), x, tolerance=1e-6)


def test_random_folds():
    rng = random.Random(0)
    with Sweep(least_share=0.5) as sweep:
        for _ in range(80):
            choices = (4, 9, 30), (1, 2, 3, 20), (1, 1, 2, 3), (0, 1, 4), (1, 2, 3, 7)
            arguments = [rng.choices(each, k=2) for each in choices]
            counts = [max((n + 2 * p - d * (k - 1) - 1) // s + 1, 1) for n, k, d, p, s in zip(*arguments)]
            x = sample((*rng.choice([(), (2,)]), 2 * math.prod(arguments[1]), math.prod(counts)))
            sweep.check(call("fold", *arguments), rng.choice(list(LAYOUTS.values()))(x), tolerance=1e-5)


TENSORS = {"im": sample((2, 3, 7, 8)), "vol": sample((2, 2, 4, 5, 6)), "n": sample((1, 2, 5, 6, 7), "int64")}


@cases("""
    F.max_pool3d(n, 3, 2, 1, return_indices=True) ; F.max_pool2d(n[0].byte(), 3, 1, 1, return_indices=True)
    F.max_pool1d(im[0].half(), 3, return_indices=True) ; F.adaptive_max_pool2d(im.bfloat16(), (None, 3), True)
    F.avg_pool3d(n, 3, 2, 1, True, False) ; F.avg_pool1d(n[0, 0], 2) ; F.max_pool3d(vol[:0], 2, return_indices=True)
    F.adaptive_avg_pool2d(im, (0, 3)) ; F.adaptive_max_pool1d(im[0], 0, True) ; F.adaptive_avg_pool3d(vol[:0], 3)
    F.max_pool2d(im, 10**6, 1, 10**6 // 2, return_indices=True) ; F.max_pool2d(im, 1, 10**9, 0, 10**9)
    F.max_pool3d(vol, 10**6, 10**6 // 2, 10**6 // 2, ceil_mode=True) ; F.fold(F.unfold(im, 3, 1, 1), (7, 8), 3, 1, 1)
    F.fold(im.view(-1)[:81].view(9, 9), 4, 3, 10**6, 2 * 10**6 - 1, 10**6) ; F.fold(im[0, :, :4, :6] > 0, (3, 4), 2)
""")
def test_exact_calls(snippet):
    compare(snippet, **TENSORS)


@cases("""
    F.avg_pool2d(im, 40_000, 1, 20_000, count_include_pad=False) ; F.avg_pool3d(vol, 2, divisor_override=-3)
    F.adaptive_avg_pool2d(vol, 1) ; F.adaptive_avg_pool3d(vol.double(), (None, 3, 7)) ; F.adaptive_avg_pool1d(im[0], 1)
    F.fold(im[:0, 0, :4, :6], (3, 4), 2) ; F.fold(im[0, :, :4, :6] * 1j, (3, 4), 2)
""")
def test_close_calls(snippet):
    compare_closely(snippet, **TENSORS)


@cases("""
    F.max_pool1d(im, 2) ; F.max_pool3d(vol, (2, 2)) ; F.max_pool3d(vol, 2, padding=2) ; F.max_pool2d(im * 1j, 2)
    F.avg_pool3d(vol, 5, padding=2) ; F.avg_pool2d(im[0, 0], 2) ; F.avg_pool3d(n.int(), 2) ; F.avg_pool1d(im[0], 9)
    F.adaptive_avg_pool2d(n[0], 2) ; F.adaptive_avg_pool2d(im, None) ; F.adaptive_max_pool2d(im[:, :0], 2)
    F.adaptive_max_pool2d(im[0, 0], (2, 2)) ; F.adaptive_avg_pool2d(im, (2,)) ; F.adaptive_max_pool3d(vol, -1)
    F.fold(im, 4, 2) ; F.fold(im[0], (3, 5), 2) ; F.fold(im[0, :, :4], 4, 2) ; F.fold(im[0], 2, 3)
    F.fold(im[0, :, :4], (3, 5), 2, stride=0) ; F.fold(im[0, :, :0], (3, 5), 2) ; F.fold(im[0, :, :1], (0, 2), 1, 1, 1)
""")
def test_refusals(snippet):
    compare_refusal(snippet, **TENSORS)


@pytest.mark.parametrize("name", ["max_pool2d", "avg_pool2d"])
def test_a_large_window_is_pooled_one_axis_at_a_time(name):
    check(call(name, (9, 12), 1, 4), sample((2, 70, 90)), tolerance=1e-6)
    assert getattr(F, name)(rs.ones(1, 901, 901), 901, 1, 450).amax() == 1  # 10**12 taps if both at once


def test_a_window_wholly_in_the_padding_has_a_place_outside_the_input():
    peaks, places = F.max_pool1d(rs.ones(1, 2), 2, 1, 1, 3, return_indices=True)
    assert peaks.item() == -math.inf
    assert places.item() >= 2


def test_integers_where_pytorch_takes_none():
    assert F.max_pool1d(rs.tensor([[1, 3, 2, 0]]), 2).tolist() == [[3, 2]]
    assert F.fold(rs.tensor([[1, 2], [3, 4]]), (1, 3), (1, 2)).tolist() == [[[1, 5, 4]]]


def test_under_compile():
    def job(x):
        peaks, places = F.max_pool2d(x * 2, 3, 2, 1, return_indices=True)
        spectra = rs.stft(F.adaptive_avg_pool2d(x + 1, (299, 200)).view(-1) * 3, 64, return_complex=True)
        return peaks + places, (spectra * 2).istft(64), F.fold(F.unfold(x - 1, 2) * 2, (300, 400), 2) + 1

    x = rs.tensor(sample((6, 300, 400)).numpy())
    rs.testing.assert_close(rs.compile(job)(x), job(x), rtol=0, atol=0)


@cases("""
    F.max_pool1d_with_indices(x[0], 2) ; F.max_pool2d_with_indices(x, 3, 2, 1) ; F.max_pool3d_with_indices(x, 2)
    F.adaptive_max_pool1d_with_indices(x[0], 2) ; F.adaptive_max_pool2d_with_indices(x, (3, None))
    F.adaptive_max_pool3d_with_indices(x, 2) ; torch.max_pool1d(x[0], 2) ; torch.max_pool2d(x, 3, 2, 1, 1, True)
    torch.max_pool3d(x, 2) ; torch.max_pool1d_with_indices(x[0], 3, 1) ; torch.avg_pool1d(x[0], 3, 2, 1)
    torch.adaptive_avg_pool1d(x[0], 3) ; torch.adaptive_max_pool1d(x[0], 3)
""")
def test_other_names(snippet):
    compare_closely(snippet, x=sample((2, 3, 6, 7)))


def test_a_mask_is_dilated_as_its_numbers_are():
    mask = rs.tensor(sample((1, 2, 6, 7)).numpy()) > 1
    assert rs.equal(F.max_pool2d(mask, 3, 1, 1), F.max_pool2d(mask.float(), 3, 1, 1) > 0)
