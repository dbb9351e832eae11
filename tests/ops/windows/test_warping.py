"""`grid_sample` and `affine_grid`."""

import itertools
import math

import numpy as np
import pytest
import torch
from guards import Guarded
from opinfo import check_samples
from parity import check, sample
from snippets import cases, compare_refusal

import restride as rs
from restride.nn import functional as F

PADDINGS = ["zeros", "border", "reflection"]
each_mode = pytest.mark.parametrize(
    ("rank", "mode"), [(2, "nearest"), (2, "bilinear"), (2, "bicubic"), (3, "nearest"), (3, "bilinear")]
)
ARRANGEMENTS = [
    lambda x: x,
    lambda x: x.movedim(1, -1).contiguous().movedim(-1, 1),
    lambda x: x.movedim(1, -1).contiguous().movedim(-1, 1)[:, :2],
    lambda x: x.transpose(-1, -2).contiguous().transpose(-1, -2),
    lambda x: x[..., ::2],
    lambda x: x[:1, :, ..., :1].expand(x.shape),
]


def turned(rank, shape, batch=2):
    """A grid with points well inside, across the edges and far outside."""
    theta = 1.4 * torch.eye(rank, rank + 1) + 0.3 * sample((batch, rank, rank + 1))
    return torch.nn.functional.affine_grid(theta, (batch, 1, *shape[-rank:]), align_corners=False)


def test_pytorchs_samples():
    check_samples("nn.functional.grid_sample", ["float32"], tolerance=1e-4, memory_order=True)


@each_mode
@pytest.mark.parametrize("padding", PADDINGS)
def test_every_mode_and_padding(rank, mode, padding, blocks):
    image, grid = sample((2, 3, *(6, 13, 21)[-rank:])), turned(rank, (5, 9, 67))
    for corners in False, True:
        check(
            lambda m, x, g, c=corners: m.nn.functional.grid_sample(x, g, mode, padding, c), image, grid, tolerance=2e-5
        )


@each_mode
def test_no_bit_depends_on_the_layout(rank, mode):
    image, grid = rs.tensor(sample((2, 3, *(6, 13, 21)[-rank:])).numpy()), rs.tensor(turned(rank, (5, 9, 67)).numpy())
    for arrange in *ARRANGEMENTS, lambda x: x[..., ::-1, ::-1], lambda x: ARRANGEMENTS[1](x)[:, ::-1]:
        x = arrange(image)
        assert rs.equal(F.grid_sample(x, grid[:, ::-1], mode), F.grid_sample(x.contiguous(), grid, mode).flip(2))


@each_mode
@pytest.mark.parametrize("padding", PADDINGS)
def test_coordinates_that_are_not_finite(rank, mode, padding):
    odd = [math.nan, math.inf, -math.inf, 0.1, *([1e30, -1e30, 3e9] if padding != "reflection" else [])]
    grid = (
        torch.tensor(list(itertools.product(odd, repeat=rank)))
        .repeat_interleave(9, 0)
        .view(1, *[1] * (rank - 1), -1, rank)
    )
    check(
        lambda m, x, g: m.nn.functional.grid_sample(x, g, mode, padding, False),
        sample((1, 2, *[5] * rank)),
        grid,
        tolerance=1e-5,
    )


@each_mode
@pytest.mark.parametrize("channels", [1, 3])
def test_nothing_outside_the_input_is_read(rank, mode, channels):
    """Unreadable pages lie before and after the bytes."""
    values = np.random.default_rng(0).integers(0, 256, (1, *(4, 16, 250)[-rank:], channels), np.uint8)
    edges = [-1e30, -1.01, -1, -0.99, 0.97, 0.98, 0.99, 0.994, 1, 1.01, math.nan]
    grid = (
        rs.tensor(list(itertools.product(edges, repeat=rank)))
        .repeat_interleave(8, 0)
        .view(1, *[1] * (rank - 1), -1, rank)
    )
    for padding, end in ("zeros", "front"), ("zeros", "back"), ("reflection", "back"):
        (guarded := Guarded(values, end).array)[...] = values
        inside = F.grid_sample(rs.from_numpy(guarded).movedim(-1, 1), grid, mode, padding)
        assert rs.equal(inside, F.grid_sample(rs.tensor(values).movedim(-1, 1).contiguous(), grid, mode, padding))


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "bfloat16"])
def test_narrow_dtypes_are_blended_as_floats_and_rounded_once(dtype, mode):
    image = rs.tensor(sample((2, 3, 13, 21), "uint8", 0, 256).numpy(), dtype=dtype)
    grid = rs.tensor(turned(2, (9, 67)).numpy(), dtype=dtype if "float" in dtype else "float32")
    expected = F.grid_sample(image.float(), grid.float(), mode)
    expected = expected if "float" in dtype else expected.round().clamp(*(0, 255) if dtype == "uint8" else (-999, 999))
    for arrange in ARRANGEMENTS[:2]:
        assert rs.equal(F.grid_sample(arrange(image), grid, mode), expected.to(dtype))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64"])
def test_labels_keep_their_bits(dtype):
    places, grid = rs.arange(1, 2 * 6 * 13 * 21 + 1).view(2, 1, 6, 13, 21), rs.tensor(turned(3, (5, 9, 67)).numpy())

    def label(x):
        return (x % 3 * (2**61 + 2**29 + 1)).to(dtype)

    assert rs.equal(
        F.grid_sample(label(places), grid, "nearest"), label(F.grid_sample(places.float(), grid, "nearest").long())
    )


def test_float64_many_channels_and_empty_results():
    def call(m, x, g):
        return m.nn.functional.grid_sample(x, g, align_corners=False)

    check(call, sample((2, 37, 50, 60), "float64"), turned(2, (70, 90)).double(), tolerance=1e-13)
    check(call, sample((2, 1, 1, 1)), turned(2, (3, 30)), tolerance=1e-6)
    for shape, points in ((0, 3, 4, 4), (0, 2, 2, 2)), ((1, 0, 4, 4), (1, 2, 2, 2)), ((1, 3, 4, 4), (1, 0, 2, 2)):
        check(call, sample(shape), sample(points))


@pytest.mark.parametrize("size", [(2, 3, 5, 70), (2, 1, 2, 4), (2, 1, 4, 5, 6)])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 3e-7), ("float64", 1e-15), ("bfloat16", 1e-2)])
@pytest.mark.parametrize("corners", [False, True])
def test_affine_grid(size, dtype, tolerance, corners):
    theta = sample((2, len(size) - 1, len(size) - 2), dtype).transpose(1, 2)
    check(lambda m, t: m.nn.functional.affine_grid(t, size, corners), theta, tolerance=tolerance)


def test_an_axis_of_one_position_lies_at_0():
    check(lambda m, t: m.nn.functional.affine_grid(t, (2, 1, 1, 4), False), sample((2, 2, 3)), tolerance=3e-7)


@cases("""
    F.grid_sample(x, g, "cubic") ; F.grid_sample(x, g, padding_mode="wrap") ; F.grid_sample(x[0], g)
    F.grid_sample(x[:1], g)
    F.grid_sample(x, g[..., :1]) ; F.grid_sample(x[..., :0], g) ; F.grid_sample(x, g.double())
    F.grid_sample(x.long(), g.long()) ; F.grid_sample(x, g.long())
    F.grid_sample(x[:, None], x[..., None].expand(2, 3, 4, 5, 3), "bicubic") ; F.grid_sample(x * 1j, g * 1j)
    F.affine_grid(t.long(), x.shape) ; F.affine_grid(t[0], x.shape) ; F.affine_grid(t, x.shape[1:])
    F.affine_grid(t, (2, 1, 0, 4))
    F.affine_grid(t, (2, 1, 3, 4, 5)) ; F.affine_grid(t, (3, 1, 4, 5))
""")
def test_refusals(snippet):
    compare_refusal(snippet, x=sample((2, 3, 4, 5)), g=sample((2, 3, 3, 2)), t=sample((2, 2, 3)))


def test_wide_integers_are_not_blended():
    with pytest.raises(NotImplementedError, match=r"grid_sample: .*int64; labels take 'nearest'"):
        F.grid_sample(rs.zeros(1, 1, 2, 2, dtype=rs.int64), rs.zeros(1, 1, 1, 2))


def test_float8_is_computed_in_float32():
    x, theta = (rs.tensor(sample(shape).numpy(), dtype=rs.float8_e4m3fn) for shape in [(1, 2, 4, 5), (1, 2, 3)])
    grid = F.affine_grid(theta, (1, 2, 3, 3), align_corners=True)
    assert grid.tolist() == F.affine_grid(theta.float(), (1, 2, 3, 3), align_corners=True).to(x.dtype).tolist()
    assert F.grid_sample(x, grid).tolist() == F.grid_sample(x.float(), grid.float()).to(x.dtype).tolist()
