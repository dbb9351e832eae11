"""Every kind of layout, against NumPy, between guard pages."""

import tracemalloc

import numpy as np
import pytest
from guards import Guarded
from regimes import forget_passes

import restride as rs

pytestmark = pytest.mark.numpy_only

ITEMS = ["uint8", "int16", "float32", "int64", "complex128"]
EDGES = [1, 2, 7, 15, 16, 17, 31, 33, 63, 64, 65, 129, 300, 1025]


def noise(shape, dtype="uint8"):
    return np.random.default_rng(0).integers(0, 128, shape, np.uint8).astype(dtype)


def check_copy(source, dtype=None, target=None):
    like = np.empty(source.shape, dtype or source.dtype) if target is None else target
    for end, gap in ("front", 0), ("back", 0), ("back", 3):
        guarded_source, guarded_target = Guarded(source, end, gap), Guarded(like, end, gap)
        guarded_source.array[...] = source
        rs.from_numpy(guarded_target.array).copy_(rs.from_numpy(guarded_source.array))
        assert np.array_equal(guarded_target.array, source), (source.shape, source.strides, like.strides)
        guarded_target.assert_only_the_array_was_written()


@pytest.mark.parametrize("dtype", ITEMS)
def test_flat(regime, dtype):
    for length in [*range(1, 70), 511, 513, 16383, 32769, 100_003]:
        check_copy(noise(length, dtype))


@pytest.mark.parametrize("dtype", ITEMS)
def test_matrices_across_every_block_and_tile_edge(regime, dtype):
    for size in EDGES:
        check_copy(noise((size, 257), dtype).T)
        check_copy(noise((257, size), dtype).T)
    check_copy(noise((2100, 700 // np.dtype(dtype).itemsize * 2), dtype).T)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("channels", [2, 3, 4, 5, 6, 7, 8, 31])
def test_channels(regime, channels, dtype):
    for pixels in 64, 127, 20_001:
        check_copy(noise((pixels, channels), dtype).T)
        check_copy(noise((channels, pixels), dtype).T)
    check_copy(noise((5001, channels), dtype)[:, ::-1])


LAYOUTS = {
    "swap height and width": lambda image: image.transpose(1, 0, 2),
    "rotate": lambda image: np.rot90(image),
    "rotate a plane": lambda image: np.rot90(image[..., 0].copy()),
    "mirror": lambda image: image[:, ::-1],
    "reverse all": lambda image: image[::-1, ::-1, ::-1],
    "BGR to planar RGB": lambda image: image[..., ::-1].transpose(2, 0, 1),
    "crop to planes": lambda image: image[3:-2, 5:-70].transpose(2, 0, 1),
    "drop a channel": lambda image: image[..., :2],
    "one channel": lambda image: image[..., 1],
    "every other pixel": lambda image: image[::2, ::2],
    "stepped and transposed": lambda image: image[..., 0].T,
    "far apart": lambda image: image[:, ::19, 0],
    "patches": lambda image: image[:128, :192].reshape(8, 16, 12, 16, 3).transpose(0, 2, 4, 1, 3),
    "broadcast an item": lambda image: np.broadcast_to(image[0, 0, 0], image.shape),
    "broadcast a pixel": lambda image: np.broadcast_to(image[0, 0], image.shape),
    "broadcast a row": lambda image: np.broadcast_to(image[0], image.shape),
    "broadcast a column": lambda image: np.broadcast_to(image[:, :1, :1], image.shape),
    "grey to colour": lambda image: np.broadcast_to(image[..., :1].copy(), image.shape),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("dtype", "to"), [("uint8", None), ("uint8", "float32"), ("float32", "int16")])
def test_image_layouts(regime, layout, dtype, to):
    check_copy(LAYOUTS[layout](noise((131, 397, 3), dtype)), to)


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if "broadcast" not in name and "grey" not in name])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_strided_targets(regime, layout, dtype):
    target = LAYOUTS[layout](np.empty((131, 397, 3), "uint8"))
    check_copy(noise(target.shape, dtype), target=target)


def test_rows_of_every_short_width(regime):
    for width in [*range(1, 19), 31, 32, 33, 63, 64, 65, 200, 512, 700]:
        check_copy(noise((90, width + 40))[:, :width])
        check_copy(noise((37, 41, width)).transpose(1, 0, 2))


@pytest.mark.parametrize("seed", range(30))
def test_random_layouts(regime, seed):
    rng = np.random.default_rng(seed)
    shape = []
    while np.prod(shape) < 20_000:
        shape.append(rng.choice([2, 2, 3, 4, 5, 8, 13, 40]))
    steps = tuple(slice(None, None, rng.choice([1, 1, 1, 1, 1, -1, 2])) for _ in shape)
    source = noise(shape, rng.choice(ITEMS[:4]))[steps].transpose(rng.permutation(len(shape)))
    check_copy(source, rng.choice([None, "float32"]))


def test_a_matrix_that_is_walked_in_bands(regime):
    check_copy(noise((300, 2900), "int64").T)


def test_gaps_and_tiny_axes_that_are_packed_before_a_transpose(regime):
    check_copy(noise((77, 2001), "float32")[:, ::2].T, "float64")
    check_copy(noise((21, 35, 136, 4, 3))[:, :, :, ::2].transpose(2, 4, 1, 3, 0))


@pytest.mark.parametrize("step", [1, 2])
def test_windows_copied_onto_overlapping_windows(regime, step):
    source, target = noise((31, 32 * step), "float32")[:, ::step].T, rs.zeros(32, 31)
    target.unfold(1, 16, 1).copy_(rs.from_numpy(source).unfold(1, 16, 1))
    assert np.array_equal(target.numpy(), source)


def test_memoised_plans_stay_small():
    matrix = rs.zeros(32768, 20, dtype=rs.uint8)
    tracemalloc.start()
    for length in range(32468, 32768):
        matrix[:length, 0].clone()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64 << 20


def test_many_tiny_axes(regime):
    check_copy(noise((2,) * 17, "complex64").T)


@pytest.mark.parametrize("widths", [[1, 1, 1], [3, 1], [0, 5, 63, 64, 65, 200], [22] * 300])
def test_joins(regime, widths):
    pieces = [noise((777, width)) + np.uint8(index % 100) for index, width in enumerate(widths)]
    for end in "front", "back":
        guarded = [Guarded(piece, end).array if piece.size else piece for piece in pieces]
        target = Guarded(np.hstack(pieces), end)
        for array, piece in zip(guarded, pieces):
            array[...] = piece
        tensors = list(map(rs.from_numpy, guarded))
        rs.engine.Join([tensor._layout for tensor in tensors], 1, 777).write(rs.from_numpy(target.array), tensors)
        assert np.array_equal(target.array, np.hstack(pieces))
        target.assert_only_the_array_was_written()


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_a_large_copy_needs_only_scratch(dtype):
    source = noise((4001, 3999)).T
    target = np.empty(source.shape, dtype)
    rs.from_numpy(target).copy_(rs.from_numpy(source))
    forget_passes()
    rs.engine.threads._scratch.memory = None
    tracemalloc.start()
    rs.from_numpy(target).copy_(rs.from_numpy(source))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(target, source)
    assert peak < 2 << 20
