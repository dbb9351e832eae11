"""Pads, filters and warps fuse with the chains before and after them, and give the bits of eager code."""

import os
import random
import tracemalloc

import numpy as np
import pytest
from compiled import compare, noise

import restride as rs
from restride.engine import deferral
from restride.engine.planning import blocks
from restride.nn import functional as F

pytestmark = [pytest.mark.numpy_only, pytest.mark.soak]

SEEDS = range(2000 if os.environ.get("RESTRIDE_SOAK") == "1" else 30)
MEAN, STD = rs.tensor([0.485, 0.456, 0.406]).view(3, 1, 1), rs.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
THETA = rs.tensor([[[0.9, -0.3, 0.1], [0.4, 1.1, 0]]]).expand(2, 2, 3)
LINE = rs.softmax(-(rs.arange(-4.0, 5) ** 2) / 6, 0)
BELL = rs.outer(LINE, LINE).expand(3, 1, 9, 9)


def photographs(height=150, width=200):
    pixels = rs.randint(256, (2, height, width, 3), dtype=rs.uint8, generator=rs.Generator().manual_seed(0))
    return pixels.permute(0, 3, 1, 2)


def rotate(x, mode="bilinear", padding="zeros"):
    return F.grid_sample(x, F.affine_grid(THETA[: len(x)], x.shape), mode, padding)


def blur(x, mode="reflect"):
    return F.conv2d(F.pad(x, (4, 4, 4, 4), mode), BELL, groups=3)


def both_ways(function, make=photographs):
    """The large passes of the compiled call."""
    return [each for each in compare(function, make) if each.nbytes > 50_000]


ONE_PASS = {
    "rotate, then normalise": lambda x: (rotate(x.float() / 255) - MEAN) / STD,
    "normalise, then rotate": lambda x: rotate((x.float() / 255 - MEAN) / STD, "bicubic", "border"),
    "rotate to pixels": lambda x: rotate(x.flip(1).float()).round().byte().permute(0, 2, 3, 1).contiguous(),
    "rotate bytes": lambda x: rotate(x, "nearest").half() / 255,
    "blur": lambda x: blur(x.float()).round().byte(),
    "blur planes": lambda x: blur(x.contiguous().float(), "replicate").flip(-1),
    "pad bytes, then blur": lambda x: F.conv2d(F.pad(x, (1, 2, 3, 0)).float(), BELL, padding=2, groups=3),
    "blur as a batch": lambda x: F.conv2d(F.pad(x[0].float(), (4, 4, 4, 4), "reflect")[:, None], BELL[:1]),
    "sharpen": lambda x: (2 * x.float() - blur(x.float())).clamp(0, 255),
    "mix channels": lambda x: F.conv2d(x / 255, noise(5, 3, 3, 3), noise(5), stride=2).relu_(),
    "pad": lambda x: F.pad(x / 255, (3, 0, 2, 9), "reflect") - MEAN,
}


@pytest.mark.parametrize("function", ONE_PASS.values(), ids=ONE_PASS)
def test_one_pass(function):
    assert len(both_ways(function)) == 1


@pytest.mark.parametrize("name", ["rotate, then normalise", "blur"])
def test_nothing_large_is_stored_beside_the_result(name):
    x, function = photographs(1000, 1500), rs.compile(ONE_PASS[name])
    function(x)
    tracemalloc.start()
    try:
        result = function(x)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert result.nbytes <= peak < result.nbytes + x.nbytes // 4


def overwriting_its_input(x):
    y, weight = x.float(), BELL.clone()
    blurred, turned = F.conv2d(y, weight, groups=3), rotate(x)
    x.zero_(), y.add_(1), weight.mul_(2)
    return blurred, turned


OTHERS = {
    "writes to its inputs": overwriting_its_input,
    "added in place": lambda x: noise(2, 3, 150, 200).add_(blur(x.float())),
    "written over its input": lambda x: x.copy_(blur(x.float())),
    "two cores": lambda x: blur(x.float()) * rotate(x.float()),
    "one after another": lambda x: rotate(blur(rotate(x.float()))),
    "cropped": lambda x: blur(x.float())[..., 5:-9, ::2] + 1,
    "read two ways": lambda x: (y := blur(x.float())) - y.flip(2),
    "reduced": lambda x: (rotate(x.float()) - 1).sum(1),
    "returned and used": lambda x: (y := blur(x.float()), y + 1, y * 2),
    "a source that varies twice": lambda x: rotate(x.float() * x.flip(3)),
    "a source that NumPy computes": lambda x: F.grid_sample(
        (x / 255).double().exp(), F.affine_grid(THETA.double(), x.shape)
    ),
    "a padding that is changed": lambda x: F.conv2d(F.pad(x.float(), (4, 4)) + 1, BELL, groups=3),
    "padded channels": lambda x: F.conv2d(F.pad(x[:, :2].float(), (0, 0, 0, 0, 1, 0)), BELL, groups=3),
    "a padded axis merged": lambda x: F.conv1d(F.pad(x.contiguous().float(), (2, 2)).flatten(2), BELL[:, 0, :3]),
}


@pytest.mark.parametrize("function", OTHERS.values(), ids=OTHERS)
def test_what_cannot_fuse_is_stored(function):
    assert len(both_ways(function)) > 1


def test_memory_that_others_write_is_read_as_it_was():
    def function(x):
        turned, pixels = rotate(x).float(), x.numpy()
        blurred = blur(x.float())
        pixels[...] = 0
        return turned, blurred

    both_ways(function, lambda: rs.from_numpy(np.array(photographs().numpy())))


def random_step(choose, x):
    channels, width = x.shape[1], choose.randrange(4)
    steps = [
        lambda: x * 0.5 + 1,
        lambda: x.flip(choose.randrange(4)),
        lambda: x.transpose(2, 3),
        lambda: x.contiguous(memory_format=choose.choice([rs.channels_last, rs.contiguous_format])),
        lambda: x.bfloat16().float(),
        lambda: x - noise(channels, 1, 1),
        lambda: x[..., 1:, :],
        lambda: F.pad(
            x, [choose.randrange(min(x.shape[2:])) for _ in range(4)], choose.choice(["reflect", "replicate"])
        ),
        lambda: F.pad(x, [choose.randrange(30) for _ in range(choose.choice([2, 4]))]),
        lambda: F.conv2d(x, noise(3, channels, 2, 3), stride=choose.choice([1, (2, 1), (1, 2)]), padding=width + 1),
        lambda: F.conv2d(x, noise(1, 1, 3, 2).expand(channels, 1, 3, 2), None, 1, width + 2, 2, channels),
        lambda: rotate(x, choose.choice(["nearest", "bilinear"])),
    ]
    return choose.choice(steps)()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_chains(seed, monkeypatch):
    monkeypatch.setattr(deferral, "FEWEST_DEFERRED_ITEMS", 1)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(blocks, "MOST_LOSS", 99)

    def chain(pixels):
        choose, x = random.Random(seed), pixels.float()
        for _ in range(6):
            x = random_step(choose, x)
        return x

    try:
        both_ways(chain, lambda: photographs(21, 34))
    finally:
        blocks.plan_around.cache_clear()
