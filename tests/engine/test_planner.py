"""The planner alone, on sizes and strides with no data behind them."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from restride.engine.planning import earning, maps
from restride.engine.planning.axes import Axis, face_forward, offsets, simplify
from restride.engine.planning.maps import MapTask
from restride.engine.planning.tiles import LARGEST_TILE, tile_extents
from restride.kernels.expressions.nodes import item
from restride.kernels.number_formats import Format
from restride.kernels.program import SOURCE, TARGET

pytestmark = pytest.mark.numpy_only


def permutation(shape, order, source_size=4, target_size=4):
    source = [source_size * math.prod(shape[axis + 1 :]) for axis in order]
    sizes = [shape[axis] for axis in order]
    target = [target_size * math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    return list(map(Axis, sizes, target, source))


def plan(shape, order, source_size=4, target_size=4):
    cast = item(0, Format("uint", 8 * source_size)).to(Format("uint", 8 * target_size))
    return MapTask((cast,), permutation(shape, order, source_size, target_size), 1, "q").planned(in_place=False)


def permutations(sizes):
    shapes = st.lists(sizes, min_size=1, max_size=5)
    return shapes.flatmap(lambda shape: st.permutations(range(len(shape))).map(lambda order: permutation(shape, order)))


def test_neighbours_fuse_and_size_one_axes_go():
    assert simplify(permutation((2, 1, 3, 4), (0, 1, 2, 3))) == [Axis(24, 4, 4)]
    assert simplify(permutation((5, 6, 3), (2, 0, 1))) == [Axis(30, 4, 12), Axis(3, 120, 4)]


def test_a_factor_that_varies_keeps_axes_apart():
    assert len(simplify([Axis(3, 4, 4, 4), Axis(10, 12, 12, 0)])) == 2


@given(permutations(st.integers(1, 5)), st.lists(st.sampled_from([1, -1]), min_size=5, max_size=5))
def test_simplifying_keeps_every_pair_of_addresses(axes, signs):
    axes = [Axis(axis.size, axis.target * sign, axis.source) for axis, sign in zip(axes, signs)]
    forward, starts = face_forward(axes)
    simple = simplify(forward)
    after = zip(offsets(simple, TARGET) + starts[TARGET], offsets(simple, SOURCE) + starts[SOURCE])
    assert list(after) == sorted(zip(offsets(axes, TARGET), offsets(axes, SOURCE)))


@given(permutations(st.integers(1, 3000)))
def test_a_tile_fits_its_axes_and_the_cache(axes):
    axes = simplify(axes)
    extents = tile_extents(axes, {TARGET: 4, SOURCE: 4}, 4)
    assert all(1 <= extent <= axis.size for axis, extent in zip(axes, extents))
    assert 4 * np.prod(extents) <= 3 * LARGEST_TILE


@pytest.mark.parametrize(
    ("arguments", "steps"),
    [
        (((1000,), (0,)), ["copy"]),
        (((10**8,), (0,)), ["stream"]),
        (((200, 200), (1, 0)), ["transpose"]),
        (((9000, 9000), (1, 0)), ["transpose", "stream"]),
        (((2,) * 24, range(23, -1, -1)), ["transpose", "stream"]),
        (((300, 400, 3), (2, 0, 1), 1, 1), ["weave"]),
        (((300, 400, 3), (1, 0, 2), 1, 1), ["transpose"]),
        (((300, 400, 3), (2, 0, 1), 1, 4), ["weave", "compute"]),
        (((3, 300, 400), (1, 2, 0), 4, 1), ["compute", "weave"]),
    ],
)
def test_named_cases(arguments, steps, monkeypatch):
    monkeypatch.setattr(maps, "CACHED_BYTES", 12 << 20)
    monkeypatch.setattr(earning, "ITEMS_TO_EARN", 0)
    assert plan(*arguments).step_names == steps


def test_scratch_and_tables_do_not_grow_with_the_tensor(monkeypatch):
    monkeypatch.setattr(maps, "CACHED_BYTES", 12 << 20)
    small, huge = plan((2**13, 2**13), (1, 0)), plan((2**25, 2**25), (1, 0))
    assert huge.scratch_bytes == small.scratch_bytes
    assert huge.table_bytes == small.table_bytes
