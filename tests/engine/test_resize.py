"""The resizing kernels: every way to read a row, between guard pages, against sums that NumPy computes."""

import itertools
import tracemalloc

import numpy as np
import pytest
from guards import Guarded

import restride as rs
import restride.nn.functional as F
from restride.engine import threads
from restride.engine.resize import launch, plan, windows
from restride.kernels import native
from restride.ops.windows.resize import _recipe

IMAGE_VIEWS = {  # of (N, H, W, 4)
    "RGBA": lambda x: x.transpose(0, 3, 1, 2),
    "RGB": lambda x: x[..., :3].copy().transpose(0, 3, 1, 2),
    "BGR": lambda x: x[..., :3].copy()[..., ::-1].transpose(0, 3, 1, 2),
    "alpha dropped": lambda x: x[..., :3].transpose(0, 3, 1, 2),
    "RGB to planes": lambda x: x[0, ..., :3].copy().transpose(2, 0, 1)[None],
    "flipped to planes": lambda x: x[0, :, ::-1, ::-1].transpose(2, 0, 1)[None],
    "planes": lambda x: x.transpose(0, 3, 1, 2).copy(),
    "one channel": lambda x: x[:, None, ..., 1],
    "crop": lambda x: x[:, x.shape[1] // 4 :, x.shape[2] // 3 :].transpose(0, 3, 1, 2),
    "flipped": lambda x: x[::-1, ::-1, ::-1].transpose(0, 3, 1, 2),
    "stepped": lambda x: x.transpose(0, 3, 1, 2).copy()[..., ::2, ::-3],
    "turned": lambda x: x.transpose(0, 3, 2, 1),
    "one column repeated": lambda x: np.broadcast_to(x[:, :, :1], x.shape).transpose(0, 3, 1, 2),
}
IMAGE_SIZES = [  # before and after
    ((1, 1), (3, 40)), ((3, 2), (1, 1)), ((5, 17), (9, 33)), ((70, 45), (33, 100)), ((36, 64), (18, 32)),
    ((36, 63), (12, 21)), ((9, 400), (20, 7)), ((150, 40), (4, 40)), ((20, 90), (20, 61)), ((6, 33), (6, 33)),
]  # fmt: skip
WAYS = [
    ("uint8", "bilinear", False), ("uint8", "bicubic", False), ("uint8", "lanczos", True), ("uint8", "area", False),
    ("float32", "bilinear", False), ("float32", "bicubic", True), ("float16", "bicubic", False),
    ("float64", "bilinear", True),
    *((dtype, "nearest", False) for dtype in ("uint8", "int16", "float32", "complex128")),
]  # fmt: skip


@pytest.fixture(params=["whole", "small tiles, three threads"])
def cutting(request, monkeypatch):
    """Lowers the thresholds, so that small tensors take the paths of large ones."""
    count = rs.get_num_threads()
    rs.set_num_threads(1)
    if request.param != "whole":
        for name, value in {"TILE_BYTES": 4096, "LEAST_TILE_ITEMS": 8, "STRIP_RINGS": 1, "PREFETCHED_BYTES": 0}.items():
            monkeypatch.setattr(plan, name, value)
        monkeypatch.setattr(threads, "BYTES_PER_THREAD", 1)
        rs.set_num_threads(3)
    launch._piece.cache_clear()
    yield request.param
    launch._piece.cache_clear()
    rs.set_num_threads(count)


def noise(shape, dtype):
    return np.random.default_rng(0).uniform(0, 256, shape).astype(dtype)


def expected_of(array, size, mode, antialias):
    """The same windows, applied one axis at a time, from the last."""
    x = rs.from_numpy(array)
    _, working, rules = _recipe(x._layout, x.dtype, size, None, mode, False, antialias)
    for axis, rule in reversed(list(enumerate(rules, 2))):
        first, taps, weights, bits = rule.windows(range(size[axis - 2]))
        assert (np.diff(first) >= 0).all()
        assert (np.diff(first + taps) >= 0).all()
        if weights is None:
            array = array.take(first, axis)
            continue
        matrix = np.zeros((len(first), array.shape[axis]))
        for line, start, count, values in zip(matrix, first, taps, weights):
            line[start : start + count] = values[:count]
        array = np.moveaxis(np.tensordot(array, matrix, (axis, 1)), -1, axis)
        if working is rs.uint8:
            array = np.floor(array / 2**bits + 0.5).clip(0, 255)
    return array


def check_between_guards(monkeypatch, array, size, mode, antialias=False):
    expected = expected_of(array, size, mode, antialias)
    is_exact = mode == "nearest" or (array.dtype == np.uint8 and mode not in ("area", "linear", "trilinear"))
    tolerance = 0 if is_exact else {1: 0.501, 2: 0.13, 4: 1e-3, 8: 1e-10}[array.itemsize]
    for end in "front", "back":
        source, targets = Guarded(array, end), []
        source.array[...] = array

        def guarded_target(_class, layout, _dtype, end=end, targets=targets):
            like = rs.empty(layout.numel, dtype=array.dtype).as_strided(layout.shape, layout.strides).numpy()
            targets.append(Guarded(like, end))
            return rs.from_numpy(targets[0].array)

        def guarded_scratch(_self, nbytes, end=end):
            return rs.from_numpy(Guarded(np.empty(nbytes, np.uint8), end).array).untyped_storage()

        with monkeypatch.context() as patch:
            patch.setattr(launch, "blank", guarded_target)
            patch.setattr(threads._Scratch, "reserve", guarded_scratch)
            result = F.interpolate(rs.from_numpy(source.array), size, mode=mode, antialias=antialias).numpy()
        assert np.abs(result - expected).max() <= tolerance, (array.shape, array.strides, size)
        targets[0].assert_only_the_array_was_written()


@pytest.mark.parametrize(("dtype", "mode", "antialias"), WAYS)
def test_images(monkeypatch, cutting, dtype, mode, antialias):
    for index, (old, new) in enumerate(IMAGE_SIZES):
        pixels = noise((1 + index % 2, *old, 4), dtype)
        # Each pair of a size and a view is cut in one of the two ways, and the other way for the next dtype or mode.
        turn = index + WAYS.index((dtype, mode, antialias)) + (cutting == "whole")
        for view in list(IMAGE_VIEWS.values())[turn % 2 :: 2]:
            check_between_guards(monkeypatch, view(pixels), new, mode, antialias)


@pytest.mark.usefixtures("cutting")
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_halving(monkeypatch, channels):
    for width in 15, 16, 17, 32, 45:
        image = noise((2, 14, 2 * width, channels), "uint8").transpose(0, 3, 1, 2)
        for height in 7, 5, 14, 30:
            check_between_guards(monkeypatch, image, (height, width), "bilinear")


@pytest.mark.usefixtures("cutting")
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("mode", ["nearest", "area", "trilinear"])
def test_volumes(monkeypatch, dtype, mode):
    x = noise((2, 3, 9, 21, 35), dtype)
    channels_last = np.moveaxis(np.moveaxis(x, 1, -1).copy(), -1, 1)
    for view in x, np.asfortranarray(x), channels_last, channels_last[0][None], x[:1, ::-2, ::-1, 3:, :4]:
        for size in (20, 8, 50), (4, 40, 35), (1, 21, 3), (9, 1, 35):
            check_between_guards(monkeypatch, view, size, mode)


@pytest.mark.usefixtures("cutting")
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("mode", ["nearest", "area", "linear"])
def test_signals_with_any_number_of_rows(monkeypatch, dtype, mode):
    for rows in (1, 2, 3, 7, 9, 15, 16, 17, 31, 33, 70):
        for size in 11, 130, 333:
            check_between_guards(monkeypatch, noise((1, rows, 200), dtype), (size,), mode)


@pytest.mark.usefixtures("cutting")
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64"])
@pytest.mark.parametrize("mode", ["nearest", "area", "linear"])
def test_long_signals_follow_their_windows(monkeypatch, dtype, mode):
    for old, new in (1, 17_000), (17_000, 1), (70, 16_385), (20_001, 50):
        x = noise((2, 3, old), dtype) / 256 if dtype == "float64" else noise((2, 3, old), dtype)
        for view in x, x[::-1, ::-2, ::-1], x.transpose(0, 2, 1).copy().transpose(0, 2, 1):
            check_between_guards(monkeypatch, view, (new,), mode)


@pytest.mark.parametrize(("dtype", "mode", "antialias"), WAYS)
def test_an_image_in_many_parts(monkeypatch, dtype, mode, antialias):
    monkeypatch.setattr(windows, "PART_TAPS", 60)
    monkeypatch.setattr(launch, "_boxes", launch._boxes.__wrapped__)
    for (old, new), view in zip(IMAGE_SIZES * 2, itertools.cycle(IMAGE_VIEWS.values())):
        check_between_guards(monkeypatch, view(noise((2, *old, 4), dtype)), new, mode, antialias)


@pytest.mark.parametrize(
    ("shape", "dtype", "size", "mode"),
    [
        ((1, 3, 1200, 900), "uint8", (701, 1333), "lanczos"),
        ((2, 2, 700, 600), "float32", (333, 777), "bicubic"),
        ((1, 1, 90, 130, 140), "float32", (131, 70, 99), "trilinear"),
    ],
)
def test_threads_change_no_bit(shape, dtype, size, mode):
    x, before, results = rs.from_numpy(noise(shape, dtype)), rs.get_num_threads(), []
    try:
        for count in 1, 2, 5:
            rs.set_num_threads(count)
            results.append(F.interpolate(x, size, mode=mode, antialias=len(size) == 2))
    finally:
        rs.set_num_threads(before)
    assert all(rs.equal(result, results[0]) for result in results)


@pytest.mark.parametrize(("dtype", "mode", "antialias"), WAYS)
def test_all_sizes_and_layouts_share_a_few_kernels(monkeypatch, dtype, mode, antialias):
    used, find = set(), native._find
    monkeypatch.setattr(native, "_find", lambda variant: used.add(variant) or find(variant))
    launch._piece.cache_clear()
    for (old, new), view in itertools.product(IMAGE_SIZES, IMAGE_VIEWS.values()):
        F.interpolate(rs.from_numpy(view(noise((1, *old, 4), dtype))), new, mode=mode, antialias=antialias)
    assert 6 <= sum(".resize." in variant[0] for variant in used) <= 13


def test_a_plan_keeps_its_kernels_loaded():
    image = rs.from_numpy(noise((1, 3, 50, 70), "uint8"))
    first = F.interpolate(image, (31, 45), mode="bicubic")
    native._recent.clear()
    native.generated("nothing", lambda: None, 0)  # a new kernel unloads those that nobody holds
    assert rs.equal(F.interpolate(image, (31, 45), mode="bicubic"), first)


@pytest.mark.parametrize(
    ("view", "size", "mode"),
    [
        (lambda x: x.reshape(1, 2000, 2000, 3)[..., ::-1].transpose(0, 3, 1, 2), (100, 100), "bicubic"),
        (lambda x: x.reshape(1, 1, 3000, 4000), (2, 3000), "bicubic"),
        (lambda x: x.reshape(200, 200, 300, 1, 1).T, (30, 20, 20), "trilinear"),
    ],
)
def test_no_full_size_copy_is_made(monkeypatch, view, size, mode):
    x = rs.from_numpy(view(np.ones(12_000_000, np.uint8)))
    F.interpolate(x[..., :2, :2], size, mode=mode, antialias=len(size) == 2)  # compiles
    monkeypatch.setattr(threads, "_scratch", threads._Scratch())
    monkeypatch.setattr(threads, "BYTES_PER_THREAD", x.nbytes << 10)
    tracemalloc.start()
    try:
        F.interpolate(x, size, mode=mode, antialias=len(size) == 2)
        assert tracemalloc.get_traced_memory()[1] < x.nbytes // 4
    finally:
        tracemalloc.stop()
