"""`interpolate`, against PyTorch and Pillow."""

import functools

import numpy as np
import pytest
import torch
from parity import DTYPES, LAYOUTS, assert_same, check, sample, twins
from PIL import Image
from skimage import data

import restride as rs
import restride.nn.functional as F

theirs = torch.nn.functional.interpolate

NEAREST = ["nearest", "nearest-exact"]
IMAGE_FILTERS = [("bilinear", False), ("bicubic", False), ("bilinear", True), ("bicubic", True), ("lanczos", True)]
EVERY_WAY = [
    *((mode, False, axes) for mode in (*NEAREST, "area") for axes in (1, 2, 3)),
    *((mode, antialias, 2) for mode, antialias in IMAGE_FILTERS),
    ("linear", False, 1),
    ("trilinear", False, 3),
]
PILLOW_FILTERS = {name.lower(): Image.Resampling[name] for name in ("BILINEAR", "BICUBIC", "LANCZOS")}
LONGEST_SIDE = {1: 3000, 2: 200, 3: 20}


def agree(x, *arguments, tolerance=0.0, **keywords):
    assert check(lambda m, x: m.nn.functional.interpolate(x, *arguments, **keywords), x, tolerance=tolerance) is None


def random_calls(mode, antialias, axes, dtype, count):
    """Shrinking, enlarging and keeping, mixed over the axes; sides from 1; every argument and order in memory."""
    rng = np.random.default_rng([len(mode), antialias, axes])

    def sides():
        lengths = np.exp(rng.uniform(0, np.log(LONGEST_SIDE[axes]), axes)).astype(int)
        lengths[-1] += axes == 2 and mode not in (*NEAREST, "area")  # see test_an_image_one_pixel_wide
        return lengths.tolist()

    for seed in range(count):
        shape = [int(rng.integers(1, 3)), int(rng.integers(1, 6)), *sides()]
        order = [range(axes + 2), [0, *range(2, axes + 2), 1], rng.permutation(axes + 2)][seed % 3]
        x = sample([shape[axis] for axis in order], dtype, 0, 256 if dtype == "uint8" else 1, seed)
        new = [side if rng.random() < 0.8 else old for side, old in zip(sides(), shape[2:])]
        keywords = {"mode": mode, "antialias": antialias}
        if rng.random() < 0.5:
            keywords["size"] = new
        else:
            keywords["scale_factor"] = [(side + rng.uniform(0.01, 0.99)) / old for side, old in zip(new, shape[2:])]
            keywords["recompute_scale_factor"] = [None, False, True][rng.integers(3)]
        if mode not in (*NEAREST, "area", "lanczos"):
            keywords["align_corners"] = [None, False, True][rng.integers(3)]
        yield x.permute(np.argsort(order).tolist()), keywords


@functools.cache
def photograph(name):
    return getattr(data, name)()


def as_batch(library, pixels):
    return library.from_numpy(pixels.reshape(1, *pixels.shape[:2], -1)).permute(0, 3, 1, 2)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 3e-6), ("float64", 1e-12)])
@pytest.mark.parametrize(("mode", "antialias", "axes"), EVERY_WAY)
def test_floats(mode, antialias, axes, dtype, tolerance):
    for x, keywords in random_calls(mode, antialias, axes, dtype, 18):
        agree(x, tolerance=0 if mode in NEAREST else tolerance, **keywords)


@pytest.mark.parametrize(("mode", "antialias"), [*IMAGE_FILTERS, *((mode, False) for mode in NEAREST)])
def test_bytes_are_exact(mode, antialias):
    for x, keywords in random_calls(mode, antialias, 2, "uint8", 60):
        agree(x, **keywords)


@pytest.mark.parametrize("mode", NEAREST)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nearest_rounds_positions_as_each_of_pytorchs_kernels_does(mode, dtype):
    for old in (2, 26, 58):
        line = torch.arange(old, dtype=getattr(torch, dtype))
        planar, interleaved = line.view(1, 1, 1, old), line.repeat_interleave(4).view(1, 1, old, 4).permute(0, 3, 1, 2)
        for new in range(1, 180, 4):
            agree(planar, (1, new), mode=mode)
            agree(interleaved, (1, new), mode=mode)
        for factor in (1.01, 2.01):  # sizes for which one kernel ignores the factor
            agree(planar, scale_factor=(1, factor), mode=mode)
            agree(planar[0], scale_factor=factor, mode=mode)


@pytest.mark.parametrize("dtype", DTYPES)
def test_nearest_keeps_the_bits_of_any_dtype(dtype):
    kind = getattr(rs, dtype)
    raw = np.random.default_rng(0).integers(
        0, 2 if dtype == "bool" else 256, (2 * 3 * 37 * 41, kind.itemsize), np.uint8
    )
    x, numbers = rs.from_numpy(raw).view(kind).view(2, 3, 37, 41), torch.arange(len(raw)).float().view(2, 3, 37, 41)
    for mode in NEAREST:
        picked = theirs(numbers, (50, 17), mode=mode).long().view(-1).numpy()
        result = F.interpolate(x, (50, 17), mode=mode)
        assert result.dtype is kind
        np.testing.assert_array_equal(result.view(-1, 1).view(rs.uint8).numpy(), raw[picked])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize(("mode", "antialias", "axes"), [way for way in EVERY_WAY if way[0] not in NEAREST])
def test_narrow_floats_are_rounded_once(mode, antialias, axes, dtype):
    for x, keywords in random_calls(mode, antialias, axes, dtype, 6):
        ours = twins(x)[1]
        result, wide = F.interpolate(ours, **keywords), F.interpolate(ours.float(), **keywords)
        assert rs.equal(result, wide.to(dtype))
        assert_same(result, theirs(x.float(), **keywords).to(x.dtype), tolerance=torch.finfo(x.dtype).eps)


@pytest.mark.parametrize(("mode", "axes"), [("linear", 1), ("trilinear", 3), ("area", 1), ("area", 2), ("area", 3)])
def test_bytes_that_pytorch_refuses_are_rounded_once(mode, axes):
    for x, keywords in random_calls(mode, False, axes, "uint8", 10):
        ours = twins(x)[1]
        result = F.interpolate(ours, **keywords)
        assert result.dtype is rs.uint8
        assert rs.equal(result, F.interpolate(ours.float(), **keywords).round().to(rs.uint8))
        assert np.abs(result.numpy() - theirs(x.float(), **keywords).numpy()).max() < 0.501


@pytest.mark.parametrize("name", ["astronaut", "camera"])
@pytest.mark.parametrize(("mode", "antialias"), IMAGE_FILTERS)
def test_photographs(name, mode, antialias):
    pixels = photograph(name)
    height, width = pixels.shape[:2]
    for size in (224, 224), (37, 900), (height // 2, width // 2), (height // 3, width // 3), (700, width), (height, 99):
        ours = F.interpolate(as_batch(rs, pixels), size, mode=mode, antialias=antialias)
        assert_same(ours, theirs(as_batch(torch, pixels), size, mode=mode, antialias=antialias))
        if antialias:
            # Left to itself, Pillow 13 begins with the height if that shrinks more.
            narrowed = Image.fromarray(pixels).resize((size[1], height), PILLOW_FILTERS[mode])
            pillow = np.array(narrowed.resize(size[::-1], PILLOW_FILTERS[mode]))
            assert np.abs(ours.numpy().astype(int) - as_batch(rs, pillow).numpy()).max() <= 2


@pytest.mark.parametrize("mode", PILLOW_FILTERS)
@pytest.mark.parametrize(("old", "new"), [((40, 9), (23, 1)), ((40, 1), (57, 1)), ((40, 1), (23, 6)), ((1, 1), (3, 2))])
def test_an_image_one_pixel_wide(mode, old, new):
    """PyTorch's vertical pass can go wrong here, so Pillow is the judge."""
    for dtype, tolerance in (np.float32, 1e-3), (np.uint8, 1):
        pixels = np.random.default_rng(0).uniform(0, 256, old).astype(dtype)
        expected = np.array(Image.fromarray(pixels).resize(new[::-1], PILLOW_FILTERS[mode]), float)
        ours = F.interpolate(as_batch(rs, pixels), new, mode=mode, antialias=True)
        np.testing.assert_allclose(ours[0, 0].numpy(), expected, atol=tolerance)


def test_pytorch_differs_from_pillow_on_an_image_one_pixel_wide():
    pixels = np.random.default_rng(0).random((40, 9), np.float32)
    pillow = np.array(Image.fromarray(pixels).resize((1, 23), Image.Resampling.BILINEAR))
    pytorch = theirs(torch.from_numpy(pixels)[None, None], (23, 1), mode="bilinear", antialias=True)
    assert np.abs(pytorch[0, 0].numpy() - pillow).max() > 0.01


@pytest.mark.parametrize(("mode", "antialias"), [*IMAGE_FILTERS, ("area", False), ("nearest", False)])
def test_a_thousandfold_shrink(mode, antialias):
    for shape, size in ((1, 3, 3000, 40), (3, 50)), ((1, 3, 40, 3000), (50, 3)), ((1, 1, 1000, 2000), (1, 2)):
        agree(
            sample(shape, low=0, high=1),
            size,
            mode=mode,
            antialias=antialias,
            tolerance=1e-3 if mode == "area" else 1e-5,
        )
        if mode != "area":
            agree(sample(shape, "uint8", 0, 256), size, mode=mode, antialias=antialias)


def test_the_mean_of_a_long_signal_is_accurate():
    assert F.interpolate(rs.full((1, 1, 1_000_000), 0.1), 2, mode="area").tolist() == rs.full((1, 1, 2), 0.1).tolist()


@pytest.mark.parametrize(("mode", "antialias"), [("bicubic", False), ("bicubic", True), ("lanczos", True)])
def test_hard_edges_overshoot_as_floats_and_saturate_as_bytes(mode, antialias):
    squares = torch.tensor(np.indices((40, 40)) // 5).sum(0).remainder(2).mul(255)[None, None]
    for size in 97, 29:
        floats = F.interpolate(twins(squares.float())[1], size, mode=mode, antialias=antialias)
        assert floats.min() < -1
        assert floats.max() > 256
        agree(squares.float() / 255, size, mode=mode, antialias=antialias, tolerance=3e-6)
        agree(squares.byte(), size, mode=mode, antialias=antialias)


@pytest.mark.parametrize(("mode", "antialias", "axes"), EVERY_WAY)
def test_nan_spreads_no_further_than_in_pytorch(mode, antialias, axes):
    x = sample((1, 2, *[13] * axes))
    x.view(-1)[[0, 20, -1]] = torch.nan
    for size in 5, 30:
        agree(x, size, mode=mode, antialias=antialias, tolerance=1e-5)


@pytest.mark.parametrize(("mode", "antialias", "axes"), EVERY_WAY)
def test_views_and_empty_batches(mode, antialias, axes):
    x = sample((2, 3, *[11] * axes))
    for view in [*(arrange(x) for arrange in LAYOUTS.values()), x[:0], x[:, :1].expand(x.shape), x[:, 1:, ..., 1::2]]:
        agree(view, 7, mode=mode, antialias=antialias, tolerance=1e-5)


def test_the_result_is_new_and_of_the_input_class():
    class Picture(rs.Tensor):
        pass

    x = Picture(rs.ones(1, 1, 2, 2))
    result = F.interpolate(x, 2)
    assert type(result) is Picture
    assert result.data_ptr() != x.data_ptr()


@pytest.mark.parametrize(
    "keywords",
    [
        {"size": np.int64(3)}, {"size": [np.int32(3), 5]}, {"size": (2, True)}, {"scale_factor": 2},
        {"scale_factor": np.float32(1.5)}, {"scale_factor": True}, {"size": 3, "recompute_scale_factor": False},
        {"size": 0, "mode": "area"}, {"scale_factor": 0.1, "mode": "area"},
    ],
    ids=str,
)  # fmt: skip
def test_spellings(keywords):
    agree(sample((1, 2, 4, 4)), **keywords)


def assert_refused_alike(x, **keywords):
    with pytest.raises(Exception) as expected:
        theirs(x, **keywords)
    with pytest.raises(Exception, match=r"^interpolate: ") as raised:
        F.interpolate(twins(x)[1], **keywords)
    assert raised.type is expected.type


@pytest.mark.parametrize("mode", ["nearest", "area", "bilinear"])
@pytest.mark.parametrize(
    "keywords",
    [
        {}, {"size": 2, "scale_factor": 2}, {"size": 2, "recompute_scale_factor": True},
        {"size": 2, "align_corners": 1},
        *({"size": size} for size in (-1, 2.0, True, "a", (2,), (2, 2, 2), (2, 2.0), range(2, 4), 2**62, 2**70)),
        *({"scale_factor": factor} for factor in (-1, 1j, (2,), (2, None), float("nan"), float("inf"), 1e30)),
    ],
    ids=str,
)  # fmt: skip
def test_bad_sizes(mode, keywords):
    assert_refused_alike(torch.ones(1, 2, 4, 4), mode=mode, **keywords)


@pytest.mark.parametrize(
    ("shape", "keywords"),
    [
        *((shape, {}) for shape in [(), (4, 4), (1,) * 6, (1, 0, 4), (1, 2, 0), (0, 2, 0, 4)]),
        *(((1, 2, 4, 4), {"mode": mode}) for mode in ("linear", "trilinear", "lanczos", "cubic", None)),
        *(((1, 2, 4), {"mode": mode}) for mode in ("bilinear", "bicubic", "lanczos")),
        ((1, 2, 4, 4), {"size": 0}),
        ((1, 2, 0, 4), {"mode": "area"}),
        ((1, 2, 4, 4), {"align_corners": False}),
        ((1, 2, 4, 4), {"antialias": True}),
        ((1, 2, 4), {"mode": "linear", "antialias": True}),
        ((1, 2, 4, 4), {"mode": "lanczos", "antialias": True, "align_corners": True}),
    ],
    ids=str,
)
def test_bad_shapes_and_modes(shape, keywords):
    assert_refused_alike(torch.ones(shape), **{"size": 2} | keywords)


@pytest.mark.parametrize("mode", ["area", "bilinear"])
@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "uint16", "float8_e5m2", "complex64"])
def test_dtypes_that_cannot_be_blended(mode, dtype):
    assert_refused_alike(sample((1, 2, 4, 4), dtype), size=3, mode=mode)


def test_differences_on_infinity_and_empty_axes():
    x = torch.tensor([[[torch.inf, 1.0]]])
    assert theirs(x, 2, mode="linear")[0, 0, 0].isnan()
    assert F.interpolate(twins(x)[1], 2, mode="linear").tolist() == x.tolist()
    assert theirs(torch.ones(1, 1, 0), 1, mode="area").isnan().all()
    with pytest.raises(RuntimeError, match="empty"):
        F.interpolate(rs.ones(1, 1, 0), 1, mode="area")
    with pytest.raises(RuntimeError):
        theirs(torch.ones(1, 0, 4, 4, 4), 2, mode="area")
    assert F.interpolate(rs.ones(1, 0, 4, 4, 4), 2, mode="area").shape == (1, 0, 2, 2, 2)
