"""`interpolate` on axes where float32 cannot tell the positions apart, against exact arithmetic."""

import tracemalloc

import numpy as np
import pytest
import torch

import restride as rs
import restride.nn.functional as F
from restride.ops.windows.resize_filters import LONGEST_IMAGE_SIDE

OLD, NEW = 441 * 3001, 160 * 3001  # half a minute, from 44.1 to 16 kHz


def tone(places):
    return np.sin(2 * np.pi * 1000 / 44100 * places)


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize(("old", "new"), [(OLD, NEW), (NEW, OLD)])
def test_a_tone_does_not_drift(old, new, align_corners):
    samples, index = tone(np.arange(old)), np.arange(new)
    places = index * (old - 1) / (new - 1) if align_corners else (index + 0.5) * old / new - 0.5
    result = F.interpolate(rs.from_numpy(samples).float()[None, None], new, mode="linear", align_corners=align_corners)
    assert np.abs(result[0, 0].numpy() - np.interp(places, np.arange(old), samples)).max() < 3e-7


@pytest.mark.parametrize("is_tall", [False, True])
@pytest.mark.parametrize(
    ("mode", "antialias"),
    [("bilinear", False), ("bicubic", False), ("bilinear", True), ("bicubic", True), ("lanczos", True)],
)
def test_floats_get_the_positions_of_pytorchs_doubles(mode, antialias, is_tall):
    strip = torch.from_numpy(tone(np.arange(OLD // 7))).repeat(1, 1, 2, 1)
    expected = torch.nn.functional.interpolate(strip, (2, NEW // 7), mode=mode, antialias=antialias)
    ours, size = rs.from_dlpack(strip.float()), (2, NEW // 7)
    result = F.interpolate(
        ours.mT if is_tall else ours, size[::-1] if is_tall else size, mode=mode, antialias=antialias
    )
    errors = np.abs((result.mT if is_tall else result).numpy() - expected.numpy())
    is_clear = ((np.arange(size[1]) + 0.5) * strip.shape[3] / size[1] - 0.5) % 1 < 0.98  # PyTorch floors as float32
    assert errors[..., is_clear].max() < 3e-6


@pytest.mark.parametrize("rows", [(), (1,)], ids=["signal", "image"])
@pytest.mark.parametrize("keywords", [{"size": NEW}, {"scale_factor": 16000 / 44100}], ids=str)
@pytest.mark.parametrize(("mode", "halves"), [("nearest", 0), ("nearest-exact", 1)])
def test_the_nearest_sample_is_exact(mode, halves, keywords, rows):
    numbers = rs.arange(OLD, dtype=rs.int32).view(1, 1, *rows, OLD)
    picked = F.interpolate(numbers, mode=mode, **{key: (*rows, value) for key, value in keywords.items()})
    picked = picked.view(-1).numpy()
    np.testing.assert_array_equal(picked, (2 * np.arange(len(picked)) + halves) * OLD // (2 * NEW))


def test_area_has_exact_edges():
    index = np.arange(NEW)
    first, last = index * OLD // NEW, -(-(index + 1) * OLD // NEW) - 1
    means = F.interpolate(rs.arange(OLD).float()[None, None], NEW, mode="area")
    np.testing.assert_array_equal(means[0, 0].numpy(), (first + last) / 2)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "linear"])
def test_the_longest_side_of_an_image_keeps_pytorchs_values(mode):
    row = torch.from_numpy(tone(np.arange(LONGEST_IMAGE_SIDE))).float()[None, None]
    expected = torch.nn.functional.interpolate(row, 15_001, mode=mode)
    assert np.abs(F.interpolate(rs.from_dlpack(row), 15_001, mode=mode).numpy() - expected.numpy()).max() < 3e-7


@pytest.mark.parametrize(("mode", "rows"), [("area", ()), ("linear", ()), ("nearest", (1,)), ("bilinear", (1,))])
def test_tables_do_not_grow_with_the_axis(mode, rows):
    signal = rs.ones(1, 1, *rows, 2_000_000)
    F.interpolate(signal[..., :20_000], (*rows, 30_000), mode=mode)  # compiles
    tracemalloc.start()
    try:
        result = F.interpolate(signal, (*rows, 5_000_000), mode=mode)
        assert tracemalloc.get_traced_memory()[1] - result.nbytes < 48 << 20
    finally:
        tracemalloc.stop()
