"""Random chains of views, valid or not, leave the same layout or raise the same class as in PyTorch."""

import math

import pytest
import torch
from hypothesis import given, note, settings, strategies as st
from parity import Sweep, assert_same, twins

import restride

FORMATS = "contiguous_format", "channels_last", "channels_last_3d", "preserve_format"
SIZES = 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 6, 0


def factorisation(random, count):
    """A shape with `count` elements, some axes of size 1, and perhaps one size left to infer."""
    sizes = [1] * random.randint(0, 2)
    while count > 1:
        sizes.append(random.choice([size for size in range(2, count + 1) if count % size == 0]))
        count //= sizes[-1]
    sizes += [0, random.choice(SIZES)] if count == 0 else []
    random.shuffle(sizes)
    if sizes and random.random() < 0.3:
        sizes[random.randrange(len(sizes))] = -1
    return sizes


def random_step(random, shape):
    """The source of an expression in `x`, which usually suits `shape`."""
    rank, numel = len(shape), math.prod(shape)

    def dim():
        return random.randint(-rank, rank)

    def valid_dim():  # of two faults in one call, either may be reported
        return random.randrange(rank or 1)

    def small():
        return random.randint(-1, 3)

    def entry():
        bounds = [random.choice([None, random.randint(-4, 4)]) for _ in range(2)]
        return random.choice([small(), None, slice(None), slice(*bounds, random.randint(1, 3))])

    def index():
        entries = [entry() for _ in range(random.randint(0, rank + 1))]
        if random.random() < 0.4:
            entries.insert(random.randint(0, len(entries)), ...)
        return tuple(entries)

    def grown():
        added = [random.choice(SIZES) for _ in range(random.randint(0, 1))]
        return added + [random.choice(SIZES if size == 1 else (size, -1)) for size in shape]

    def split_axis():
        axis = valid_dim()
        return f"{axis}, {factorisation(random, shape[axis] if shape else 1)}"

    def any_layout():
        axes = range(random.randint(0, 5))
        return f"{[random.choice(SIZES) for _ in axes]}, {[random.randint(0, 6) for _ in axes]}, {small()}"

    steps = [
        lambda: f"x.view({factorisation(random, numel)})",
        lambda: f"x.reshape({factorisation(random, numel)})",
        lambda: f"x.permute({random.sample(range(rank), rank)})",
        lambda: f"x.transpose({dim()}, {dim()})",
        lambda: f"x.movedim({dim()}, {dim()})",
        lambda: f"x.flatten({dim()}, {dim()})",
        lambda: f"x.unflatten({split_axis()})",
        lambda: f"x.squeeze({random.choice(['', dim()])})",
        lambda: f"x.unsqueeze({dim()})",
        lambda: f"x.expand({grown()})",
        lambda: f"x[{index()}]",
        lambda: f"x.narrow({valid_dim()}, {small()}, {small()})",
        lambda: f"x.select({dim()}, {small()})",
        lambda: f"x.diagonal({small()}, {dim()}, {dim()})",
        lambda: f"x.unfold({dim()}, {small()}, {small()})",
        lambda: f"x.as_strided({any_layout()})",
        lambda: f"x.{random.choice(['split', 'chunk', 'tensor_split'])}({small()}, {valid_dim()})[-1]",
        lambda: f"x.{random.choice(['ravel()', 't()', 'mT', 'contiguous()', 'clone()'])}",
    ]
    return random.choice(steps)()


def assert_step_matches(sweep, step, ours, theirs):
    """Take one step in both libraries, and return the results, or the inputs if both refuse."""
    note(f"{step} on shape {tuple(theirs.shape)} and strides {theirs.stride()}")
    try:
        their_result = eval(step, {"torch": torch, "x": theirs})
    except (RuntimeError, IndexError) as error:
        with pytest.raises(type(error)):
            eval(step, {"torch": restride, "x": ours})
        sweep.record(is_compared=False)
        return ours, theirs
    our_result = eval(step, {"torch": restride, "x": ours})
    assert describe(restride, our_result, ours) == describe(torch, their_result, theirs)
    assert_same(our_result, their_result)
    sweep.record(is_compared=True)
    return our_result, their_result


def describe(module, tensor, parent):
    return {
        "strides": tensor.stride(),
        "offset": tensor.storage_offset(),
        "shares": tensor.untyped_storage() is parent.untyped_storage(),
        "formats": [tensor.is_contiguous(memory_format=getattr(module, name)) for name in FORMATS],
    }


def random_chain(sweep, random):
    shape = [random.choice(SIZES) for _ in range(random.randint(0, 5))]
    theirs, ours = twins(torch.arange(math.prod(shape), dtype=torch.float32).view(shape))
    for _ in range(random.randint(1, 8)):
        ours, theirs = assert_step_matches(sweep, random_step(random, theirs.shape), ours, theirs)
    return ours, theirs


def test_chains_of_views_match():
    @settings(max_examples=600)
    @given(st.randoms(use_true_random=True))
    def follow(random):
        random_chain(sweep, random)

    with Sweep(least_share=0.5) as sweep:
        follow()


def test_copies_of_any_view_have_pytorchs_strides():
    @settings(max_examples=200)
    @given(st.randoms(use_true_random=True))
    def copy(random):
        ours, theirs = random_chain(chains, random)
        for name in FORMATS:
            for call in "clone(", "contiguous(", "to(torch.float64, ", "to(copy=True, ":
                assert_step_matches(copies, f"x.{call}memory_format=torch.{name})", ours, theirs)

    # Each of the two channels-last formats suits one rank only.
    with Sweep(least_share=0.5) as chains, Sweep(least_share=0.45) as copies:
        copy()
