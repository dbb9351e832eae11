"""Filters, warps, pooling and transforms, beside PyTorch's and OpenCV's."""

import math
from functools import partial

import numpy as np
import torch
from compare_draws import OVER_PYTORCH
from measuring import Table, race

import restride as rs
from restride.nn import functional as F


def beside_pytorch(title, suite, matches, rounds):
    """The `suite` is a module of `tracked`. Cases with the same first word are also summed up, if there are several."""
    table = Table(title, ["PyTorch", "restride"], OVER_PYTORCH)
    for case in filter(matches, suite.CASES):
        calls = {"PyTorch": suite.call_for(torch, case), "restride": suite.call_for(rs, case)}
        theirs, ours = (result[0] if isinstance(result := call(), tuple) else result for call in calls.values())
        assert np.mean(abs(ours.numpy() - theirs.numpy()) > 1e-3 * theirs.abs().max().item()) < 1e-3, case
        table.add(case, race(calls, rounds))
    for kind in "2-D", "3-D", "stft", "softmax", "many":
        if names := [name for name in table.rows if name.startswith(kind)]:
            table.summarise(kind, names)
    if names := [name for name in table.rows if not name.startswith("many")]:
        table.summarise("Geometric mean" + ", without many" * (len(names) < len(table.rows)), names)


@rs.compile
def blur(photograph, taps, sigma):
    line = rs.softmax(-0.5 * ((rs.arange(taps) - taps // 2) / sigma) ** 2, 0)
    padded = F.pad(photograph.permute(2, 0, 1)[None].float(), [taps // 2] * 4, "reflect")
    blurred = F.conv2d(padded, rs.outer(line, line).expand(3, 1, taps, taps), groups=3)
    return blurred[0].permute(1, 2, 0).round().byte().contiguous()


@rs.compile
def rotate(photograph, degrees):
    (height, width, _), cos, sin = photograph.shape, math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    theta = rs.tensor([[[cos, -sin * height / width, 0], [sin * width / height, cos, 0]]])
    turned = F.grid_sample(photograph.permute(2, 0, 1)[None].float(), F.affine_grid(theta, (1, 3, height, width)))
    return turned[0].permute(1, 2, 0).round().byte().contiguous()


def beside_opencv(matches, rounds):
    import cv2

    def in_opencv(pixels, degrees):
        height, width, _ = pixels.shape
        return cv2.warpAffine(
            pixels, cv2.getRotationMatrix2D((width / 2 - 0.5, height / 2 - 0.5), degrees, 1), (width, height)
        )

    cv2.setNumThreads(rs.get_num_threads())
    ratio = {"Over OpenCV": ("{:.2f}", lambda times: times["OpenCV"] / times["compiled"])}
    table = Table("RGB bytes, compiled, beside OpenCV", ["OpenCV", "compiled"], ratio)
    for shape in (960, 1280), (3000, 4000):
        pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
        cases = {
            **{f"blur of {k} x {k}": (cv2.GaussianBlur, [(k, k), k / 5], blur, [k, k / 5]) for k in (5, 9, 21)},
            **{f"rotation by {degrees}": (in_opencv, [degrees], rotate, [degrees]) for degrees in (10, 45)},
        }
        for name, (theirs, their_arguments, ours, arguments) in cases.items():
            if matches(title := f"{name}, {shape[1]} x {shape[0]}"):
                calls = {
                    "OpenCV": partial(theirs, pixels, *their_arguments),
                    "compiled": partial(ours, rs.tensor(pixels), *arguments),
                }
                assert np.abs(calls["OpenCV"]().astype(int) - calls["compiled"]().numpy()).mean() < 1, title
                table.add(title, race(calls, rounds))
    for kind in "blur", "rotation":
        if names := [name for name in table.rows if name.startswith(kind)]:
            table.summarise(kind, names)
