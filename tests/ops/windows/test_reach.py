"""Filters touch only their own memory, and only as much as their job needs, however far their taps reach."""

import random

import numpy as np
import pytest
import torch
from guards import Guarded
from parity import assert_same, sample, twins

import restride as rs
import restride.nn.functional as F
from restride.engine.planning.blocks import Schedule, plan_around


def guarded(tensor, rng):
    """A copy against a guard page, with its axes in any order in memory, and one of them perhaps reversed."""
    order = rng.sample(range(tensor.ndim), tensor.ndim)
    like = np.ascontiguousarray(tensor.numpy().transpose(order))[:: rng.choice([1, -1])].transpose(np.argsort(order))
    (array := Guarded(like, rng.choice(["front", "back"])).array)[...] = tensor.numpy()
    return rs.from_numpy(array)


def whole_numbers(*shape):
    return sample(shape, "int8").double()


@pytest.mark.parametrize("name", ["conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d"])
def test_convolutions_between_guard_pages(name, guarded_scratch):
    rng, rank = random.Random(name), int(name[-2])
    for _ in range(20):
        lengths, sides, stride, padding, dilation = (
            rng.choices(choices, k=rank)
            for choices in ([2, 9, [0, 200, 37, 11][rank]], [1, 2, 3], [1, 1, 2, 13], [0, 1, 4, 11], [1, 1, 2, 5, 11])
        )
        groups = rng.choice([1, 2])
        x, weight = whole_numbers(2, 2, *lengths), whole_numbers(2, 2 // groups, *sides)
        for axis, length in enumerate(lengths):  # so that something is left
            span = (sides[axis] - 1) * dilation[axis]
            if "transpose" in name:
                padding[axis] = min(padding[axis], ((length - 1) * stride[axis] + span) // 2)
            else:
                padding[axis] = max(padding[axis], (span - length) // 2 + 1)
        given = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        found = getattr(rs, name)(guarded(x, rng), guarded(weight, rng), **given)
        assert_same(found, getattr(torch, name)(x, weight, **given), memory_order=False)


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate"])
def test_padding_between_guard_pages(mode, guarded_scratch, monkeypatch):
    monkeypatch.setattr("restride.engine.deferral.FEWEST_DEFERRED_ITEMS", 1)
    rng, x, weight = random.Random(mode), whole_numbers(2, 2, 13, 29), whole_numbers(2, 2, 2, 3)
    for _ in range(8):
        widths, dilation = rng.choices([0, 1, 5, 12], k=4), rng.choices([1, 5, 12], k=2)
        image, kernel, padded = guarded(x, rng), guarded(weight, rng), torch.nn.functional.pad(x, widths, mode)
        assert_same(rs.compile(F.pad)(image, widths, mode), padded, memory_order=False)
        fused = rs.compile(lambda x, w, widths, d: F.conv2d(F.pad(x, widths, mode), w, None, 1, 3, d))
        expected = torch.conv2d(padded, weight, None, 1, 3, dilation)
        assert_same(fused(image, kernel, widths, dilation), expected, memory_order=False)


FAR_CALLS = {
    "dilated": lambda F, x, w, far: F.conv2d(x, w, padding=far, dilation=far),
    "dilated volume": lambda F, x, w, far: F.conv3d(x[None], w[None], padding=(1, far, far), dilation=(1, far, far)),
    "strided": lambda F, x, w, far: F.conv2d(x, w, padding=far, stride=far),
    "both": lambda F, x, w, far: F.conv2d(x, w, padding=3 * far, stride=far, dilation=2 * far),
    "one result": lambda F, x, w, far: F.conv2d(x, w, stride=4 * far),
    "one tap": lambda F, x, w, far: F.conv2d(x, w[..., :1, :1], dilation=4 * far),
    "transposed, dilated": lambda F, x, w, far: F.conv_transpose2d(x, w, padding=far, dilation=far),
    "transposed, strided": lambda F, x, w, far: F.conv_transpose2d(x[..., :3, :3], w, padding=far, stride=far),
    "transposed, one item": lambda F, x, w, far: F.conv_transpose2d(x[..., :1, :1], w, stride=4 * far),
    "unfold, dilated": lambda F, x, w, far: F.unfold(x, 3, padding=far, dilation=far),
    "unfold, strided": lambda F, x, w, far: F.unfold(x, 3, padding=far, stride=far),
}


@pytest.mark.parametrize("call", FAR_CALLS.values(), ids=FAR_CALLS)
@pytest.mark.parametrize("far", [20, 2**31, 2**60])
def test_what_lies_between_the_taps_costs_nothing(call, far):
    """Any distance beyond the image gives the same, and no memory could hold the larger ones."""
    theirs, ours = zip(twins(whole_numbers(2, 2, 8, 7)), twins(whole_numbers(2, 2, 3, 3)))
    assert_same(call(F, *ours, far), call(torch.nn.functional, *theirs, 20))


def test_positions_beyond_int64_are_refused():
    for convolve in F.conv1d, F.conv_transpose1d:
        with pytest.raises(RuntimeError, match="positions"):
            convolve(rs.ones(1, 1, 8), rs.ones(1, 1, 3), padding=2**62, dilation=2**62)


@pytest.mark.parametrize(
    ("shape", "given"),
    [((1, 64, 48, 48, 48), {"padding": 16, "dilation": 16}), ((1, 1, 2**27), {"stride": 2**22})],
)
def test_a_block_stays_small_within_a_large_input(shape, given, monkeypatch):
    sizes, reserve = [], Schedule.buffer
    monkeypatch.setattr(Schedule, "buffer", lambda schedule, nbytes: sizes.append(nbytes) or reserve(schedule, nbytes))
    plan_around.cache_clear()
    rank = len(shape) - 2
    sums = getattr(F, f"conv{rank}d")(rs.ones(()).expand(shape), rs.ones(1, shape[1], *[3] * rank), **given)
    assert sums.max().item() == shape[1] * 3**rank
    assert 0 < sum(sizes) < 5 << 20
