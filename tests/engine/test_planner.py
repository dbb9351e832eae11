"""The planner alone, on sizes and strides with no data behind them."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from restride.engine.planning import maps
from restride.engine.planning.axes import Axis, face_forward, offsets, simplify
from restride.engine.planning.maps import MapTask
from restride.engine.planning.measures import GeometryWord, Measure, most
from restride.engine.planning.outlines import axes_of
from restride.engine.planning.tasks import Pass
from restride.engine.planning.tiles import LARGEST_TILE, tile_extents
from restride.kernels.expressions.nodes import item
from restride.kernels.number_formats import Format
from restride.kernels.program import SOURCE, TARGET
from restride.layout import strided

pytestmark = pytest.mark.numpy_only


def permutation(shape, order, source_size=4, target_size=4):
    source = [source_size * math.prod(shape[axis + 1 :]) for axis in order]
    sizes = [shape[axis] for axis in order]
    target = [target_size * math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    return list(map(Axis, sizes, target, source))


def copy_of(axes, source_size=4, target_size=4):
    cast = item(0, Format("uint", 8 * source_size)).to(Format("uint", 8 * target_size))
    shape, *strides = zip(*axes)
    layouts = [strided(shape, [step // unit for step in own]) for own, unit in zip(strides, (target_size, source_size))]
    return Pass(MapTask((cast,), (target_size,), "n", True), layouts, 0)


def plan(shape, order, source_size=4, target_size=4):
    return copy_of(permutation(shape, order, source_size, target_size), source_size, target_size).plan(in_place=False)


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


@st.composite
def any_axes(draw):
    """A permutation in which axes may be reversed, stepped, broadcast or overlapping in the source."""
    axes = draw(permutations(st.integers(1, 9) | st.integers(9, 300)))
    scales = st.tuples(st.sampled_from([1, 1, -1]), st.sampled_from([1, 1, 1, -1, 0, 2, 7]))
    return [Axis(axis.size, *np.multiply(axis.strides, draw(scales)).tolist()) for axis in axes]


@given(any_axes())
def test_the_geometry_is_the_simplified_axes(axes):
    forward, starts = face_forward(axes)
    expected = np.ravel([[0, *starts], *simplify(forward)])
    assert np.array_equal(np.frombuffer(copy_of(axes)._geometry, np.int64)[: len(expected)], expected)


@given(any_axes())
def test_an_outline_is_true_of_its_geometry(axes):
    copy = copy_of(axes)
    words = np.frombuffer(copy._geometry, np.int64).tolist()

    def value(number):
        is_measure = type(number) is Measure
        return number.scale * math.prod(words[given.index] for given in number.factors) if is_measure else number

    outlined = axes_of(copy._outline, copy.task.units)
    assert [tuple(map(value, axis)) for axis in outlined] == simplify(face_forward(axes)[0])
    for axis in outlined:
        assert int(axis.size) <= value(axis.size) <= most(axis.size)
        assert (axis.source < 0) == (value(axis.source) < 0)


def test_measures_are_equal_only_if_they_always_are():
    rows, columns = Measure(16, 23, GeometryWord(0)), Measure(16, 23, GeometryWord(1))
    assert rows * columns * 4 == 2 * columns * (rows * 2) == abs(-4 * rows * columns)
    assert len({rows, columns, 16, rows + 0, rows * 1, rows + 1 - 1}) == 4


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
    assert plan(*arguments).step_names == steps


def test_scratch_and_tables_do_not_grow_with_the_tensor(monkeypatch):
    monkeypatch.setattr(maps, "CACHED_BYTES", 12 << 20)
    small, huge = plan((2**13, 2**13), (1, 0)), plan((2**25, 2**25), (1, 0))
    assert huge.tables.scratch_bytes == small.tables.scratch_bytes
    assert huge.tables.nbytes == small.tables.nbytes
