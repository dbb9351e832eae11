"""Convolutions and their transposes."""

import random

import numpy as np
import pytest
import torch
from opinfo import check_errors, check_samples
from parity import LAYOUTS, Sweep, check, sample
from snippets import cases, compare_closely, compare_refusal

import restride as rs
from restride.ops.windows.separating import factors_of

NAMES = [f"conv{kind}{rank}d" for kind in ("", "_transpose") for rank in (1, 2, 3)]


@pytest.mark.parametrize("name", NAMES)
def test_pytorchs_samples(name):
    check_samples(f"nn.functional.{name}", ["float32"], tolerance=1e-3)
    check_samples(f"nn.functional.{name}", ["int64", "complex128"], tolerance=1e-11)


@pytest.mark.parametrize("name", NAMES[:3])
def test_pytorchs_errors(name):
    check_errors(f"nn.functional.{name}")


def channels_last(x):
    return x.movedim(1, -1).contiguous().movedim(-1, 1)


@pytest.mark.parametrize("name", NAMES)
def test_random_arguments(name, blocks):
    choose, rank, is_transposed = random.Random(name), int(name[-2]), "transpose" in name

    def each(*values):
        return tuple(choose.choice(values) for _ in range(rank))

    with Sweep(least_share=0.6) as sweep:
        for seed in range(25):
            groups, channels, outputs = (choose.choice([1, 1, 2, 3, 5]) for _ in range(3))
            shape = (
                choose.choice([1, 2]),
                groups * channels,
                *each(5 if is_transposed else 1, 6, 9, 13, [0, 300, 37, 11][rank]),
            )
            kernel = (groups * channels, outputs) if is_transposed else (groups * outputs, channels)
            given = {
                "stride": each(1, 1, 2, 3, 6),
                "padding": each(0, 1, 2, 1 if is_transposed else 7),
                "dilation": each(1, 1, 2, 4),
            }
            given |= {"output_padding": each(0, 0, 0, 1)} if is_transposed else {}
            arrange = choose.choice([*LAYOUTS.values(), channels_last])
            sweep.check(
                lambda m, *tensors, given=given, groups=groups: getattr(m, name)(*tensors, groups=groups, **given),
                arrange(sample(shape, seed=seed)),
                sample((*kernel, *each(1, 2, 3, 4))),
                *[sample((groups * outputs,))] * (seed % 2),
                tolerance=3e-5,
                memory_order=rank < 3,
            )


@cases("""
    F.conv2d(x, w) ; F.conv2d(last, w) ; F.conv2d(x, w.contiguous(memory_format=torch.channels_last))
    F.conv2d(last[0], w, padding="same") ; F.conv2d(x, w, None, 1, "valid", 2) ; F.conv2d(x, w[..., :2], padding="same")
    F.conv2d(last, w[:3, :1], groups=3) ; F.conv2d(x.transpose(2, 3), w, stride=[2])
    F.conv1d(x[0].transpose(1, 2)[:, :3], w[:, :, 0])
    F.conv_transpose2d(last, w.transpose(0, 1), stride=2)
    F.conv_transpose2d(x, w.transpose(0, 1), w[:, 0, 0, 0], 3, 2, 1)
    F.conv3d(torch.stack([x.movedim(1, -1)] * 4, 1).movedim(-1, 1), w[:, :, None])
    F.conv2d(x[:0], w) ; F.conv2d(x[:, :0], w[:, :0]) ; F.conv_transpose2d(x[:0], w.transpose(0, 1))
    F.conv2d(x.double(), w.double(), padding=40) ; F.conv2d(x, w, stride=1000) ; F.conv2d(x, x)
    F.conv2d((x * 99).byte(), (w * 9).byte()) ; F.conv2d((x * 1e4).int(), (w * 1e6).int(), padding=1)
    F.conv2d(x.where(x < 2, torch.inf), w.where(w > 0, 0))
    F.conv_transpose2d(x.where(x < 2, torch.nan), w.transpose(0, 1), stride=2)
""")
def test_formats_edges_and_dtypes(snippet):
    x = sample((2, 3, 9, 11))
    compare_closely(snippet, x=x, last=channels_last(x), w=sample((4, 3, 3, 3)))


@cases("""
    F.conv1d(x, w) ; F.conv1d(x[0], w) ; F.conv1d(last, w.contiguous()) ; F.conv1d(x * 1j, w * 1j)
    F.conv_transpose1d(x, w[:4]) ; F.conv_transpose1d(x[0], w[:4], stride=2)
    F.conv_transpose1d(last, w[:4].contiguous())
""")
def test_the_weight_decides_the_format_of_a_signal(snippet):
    x = sample((2, 4, 9))
    compare_closely(snippet, x=x, last=channels_last(x), w=sample((5, 3, 4)).transpose(1, 2))


@cases("""
    F.conv_transpose1d(x[0, :1, :1], w[:1, :1, 0]) ; F.conv_transpose2d(x, w, w[:, 0, 0, 0], 2, 1, 1)
    F.conv_transpose2d(x, w, dilation=(2, 7)) ; F.conv_transpose2d(x, w.where(w.isfinite(), torch.nan))
""")
def test_a_transposed_weight_that_is_not_finite_reaches_only_its_own_results(snippet):
    w = sample((2, 2, 3, 3), "float64")
    w[0, 0, 0, 2] = torch.inf
    compare_closely(snippet, x=sample((2, 2, 4, 5), "float64"), w=w)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "uint64", "int32", "float8_e4m3fn", "float8_e5m2"])
@pytest.mark.parametrize("name", ["conv2d", "conv_transpose2d"])
def test_dtypes_that_pytorch_refuses(name, dtype):
    tensors = [rs.tensor(sample(shape, "uint8", 0, 3).numpy()) for shape in [(1, 2, 7, 8), (2, 2, 2, 3), (2,)]]
    found, exact = (getattr(rs, name)(*(x.to(kind) for x in tensors), dilation=2) for kind in (dtype, rs.float32))
    assert found.dtype is getattr(rs, dtype)
    assert found.tolist() == exact.to(dtype).tolist()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("name", ["conv2d", "conv_transpose2d"])
def test_narrow_floats_round_once(name, dtype):
    x, w, b = (rs.tensor(sample(shape).numpy(), dtype=dtype) for shape in [(2, 3, 9, 11), (3, 3, 4, 4), (3,)])
    convolve = getattr(rs, name)
    assert rs.equal(convolve(x, w, b, 2, 1), convolve(x.float(), w.float(), b.float(), 2, 1).to(dtype))


@cases("""
    F.conv2d(x, w.double()) ; F.conv2d(x > 0, w > 0) ; F.conv2d(x, w[:0]) ; F.conv2d(x, w[..., :0])
    F.conv2d(x[..., :0], w, padding=3)
    F.conv2d(x, w, padding="full") ; F.conv2d(x, w, stride=(1, 1, 1)) ; F.conv2d(x, w, dilation=5)
    F.conv2d(x, w, stride=1.5)
    F.conv2d(x, None) ; F.conv_transpose2d(x, w) ; F.conv_transpose2d(x, w[:3], output_padding=1)
    F.conv_transpose2d(x, w[:3], padding=6)
    F.conv_transpose2d(x, w[:3], padding="same") ; F.conv_transpose2d(x, w[:3], w[:, 0, 0, 0])
""")
def test_refusals(snippet):
    compare_refusal(snippet, x=sample((2, 3, 9, 11)), w=sample((4, 3, 3, 3)))


def bell(taps, sigma):
    return torch.softmax(-0.5 * ((torch.arange(taps) - taps // 2) / sigma) ** 2, 0)


@pytest.mark.parametrize(
    ("kernel", "stride", "tolerance"),
    [
        (torch.outer(bell(9, 1.7), bell(7, 1)), 1, 1e-6),
        (torch.outer(bell(9, 1.7), bell(7, 1)), (2, 3), 1e-6),
        (torch.einsum("i,j,k", bell(5, 1), bell(3, 2), bell(4, 1)), 1, 1e-6),
        (torch.outer(bell(9, 1.7), bell(7, 1))[:, None], 2, 1e-6),
        (torch.outer(torch.tensor([1.0, 4, 6, 4, 1]), torch.tensor([-1.0, -4, -5, 0, 5, 4, 1])), 1, 0),
    ],
)
def test_an_outer_product_is_applied_one_axis_at_a_time(kernel, stride, tolerance, blocks):
    weight = torch.stack([kernel, -2 * kernel.flip(0)])[:, None]
    assert factors_of(weight.squeeze().numpy()) is not None
    image = sample((2, 2, *[11, 14, 43][-kernel.ndim :]), "int8").float()
    convolve = f"conv{kernel.ndim}d"
    check(lambda m, x, w: getattr(m, convolve)(x, w, None, stride, 2, 1, 2), image, weight, tolerance=9 * tolerance)


@pytest.mark.parametrize(
    "kernel",
    [
        [[1, 0], [0, 1e-9]],
        [[9, 15], [15, 25]],
        [[0, 0], [0, 0]],
        [[1, np.nan], [1, 1]],
        [[np.inf, 1], [1, 0]],
        [[3.3e-39, 0], [0, 3.3e-39]],
    ],
)
def test_other_kernels_are_not_separated(kernel):
    assert factors_of(np.array([kernel], np.float32)) is None


def test_a_kernel_of_long_integers_gives_exact_sums():
    line = torch.tensor([9.0, 15, 21, 35, 77, 35, 21, 15, 9])
    check(lambda m, x, w: m.conv2d(x, w), sample((1, 1, 300, 300), "uint8").float(), line.outer(line)[None, None])


@pytest.mark.parametrize("sigma", [0.3, 0.5, 0.6])
def test_a_bell_whose_corners_underflow_is_separated(sigma):
    assert factors_of(torch.outer(bell(13, sigma), bell(13, sigma))[None].numpy()) is not None


def test_a_blur_has_the_same_bits_in_any_batch_or_crop():
    x, w = (rs.tensor(each.numpy()) for each in (sample((40, 1, 64, 64)), bell(9, 1.7).outer(bell(9, 1.7))[None, None]))
    assert rs.equal(rs.conv2d(x[:1, :, :12, :12], w), rs.conv2d(x, w)[:1, :, :4, :4])


def test_no_bit_depends_on_the_layout_or_the_threads(monkeypatch):
    x, w = (rs.tensor(sample(shape).numpy()) for shape in [(2, 3, 200, 700), (5, 3, 3, 4)])
    expected = rs.conv2d(x, w, padding=2)
    monkeypatch.setattr("restride.engine.threads._pool.thread_count", 1)
    assert rs.equal(rs.conv2d(channels_last(x), w, padding=2), expected)
    assert rs.equal(rs.conv2d(x.flip(2, 3)[..., ::-1, ::-1], w.flip(0)[::-1], padding=2), expected)
    assert rs.equal(rs.conv2d(x[1, :, :20, :30], w), expected[1, :, 2:20, 2:29])
