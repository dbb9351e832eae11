"""One short use of every kind of kernel, against NumPy. `make test-arm` runs this under emulation."""

import ml_dtypes
import numpy as np
import pytest
from regimes import enter, forget_passes

import restride as rs
from restride.nn.functional import affine_grid, grid_sample, interpolate, pad

pytestmark = pytest.mark.numpy_only

PIXELS = np.random.default_rng(0).integers(0, 256, (70, 130, 3), np.uint8)
FLOATS = np.random.default_rng(1).uniform(0.1, 9, (70, 130)).astype(np.float32)
WIDE = FLOATS.astype(np.float64)
EXACT = {
    "weave": (lambda p, f: p.permute(2, 0, 1).contiguous(), PIXELS.transpose(2, 0, 1)),
    "transposed pixels": (lambda p, f: p.transpose(0, 1).contiguous(), PIXELS.transpose(1, 0, 2)),
    "transposed floats": (lambda p, f: f.t().contiguous(), FLOATS.T),
    "runs": (lambda p, f: f[:, 3:50].clone(), FLOATS[:, 3:50]),
    "join": (lambda p, f: rs.cat([p, p], 2), np.concatenate([PIXELS, PIXELS], 2)),
    "float16": (lambda p, f: f.half(), FLOATS.astype(np.float16)),
    "float8": (lambda p, f: f.to(rs.float8_e4m3fn), FLOATS.astype(ml_dtypes.float8_e4m3fn)),
    "from float8": (lambda p, f: f.to(rs.float8_e4m3fn).float(), FLOATS.astype(ml_dtypes.float8_e4m3fn).astype("f4")),
    "bfloat16": (lambda p, f: f.bfloat16() * 3, FLOATS.astype(ml_dtypes.bfloat16) * ml_dtypes.bfloat16(3)),
    "rounding": (lambda p, f: (f * 9).round().clamp(2, 70).byte(), np.rint(FLOATS * 9).clip(2, 70)),
    "in place": (lambda p, f: f.clone().mul_(2), FLOATS * 2),
    "integer division": (lambda p, f: p // 7, PIXELS // 7),
    "remainder": (lambda p, f: f.fmod(0.75), np.fmod(FLOATS, np.float32(0.75))),
    "NumPy's loop": (lambda p, f: f.double().exp(), np.exp(WIDE)),
    "swapped bytes": (lambda p, f: rs.tensor(FLOATS.astype(">f4")), FLOATS),
    "fold along": (lambda p, f: p.sum((0, 1)), PIXELS.sum((0, 1))),
    "fold across": (lambda p, f: f.amax(0), FLOATS.max(0)),
    "argmax": (lambda p, f: f.argmax(1), FLOATS.argmax(1)),
    "gather": (lambda p, f: p[0][p[..., 0].long() // 2], PIXELS[0][PIXELS[..., 0] // 2]),
    "nearest": (lambda p, f: interpolate(f[None, None], scale_factor=2)[0, 0], FLOATS.repeat(2, 0).repeat(2, 1)),
    "short sort": (lambda p, f: p.sort().values, np.sort(PIXELS)),
    "sort": (lambda p, f: f.argsort(), FLOATS.argsort(stable=True)),
    "selection": (lambda p, f: f.view(-1).kthvalue(99).values, np.sort(FLOATS, None)[98]),
    "search": (lambda p, f: rs.bucketize(f, f[0].sort().values), np.sort(FLOATS[0]).searchsorted(FLOATS)),
    "unique": (lambda p, f: f.unique(), np.unique(FLOATS)),
    "mask": (lambda p, f: f[f > 4], FLOATS[FLOATS > 4]),
    "nonzero": (lambda p, f: p.nonzero(), np.argwhere(PIXELS)),
    "scan along": (lambda p, f: p.view(-1).cumsum(0), PIXELS.cumsum()),
    "scan across": (lambda p, f: f.cummax(0).values, np.maximum.accumulate(FLOATS)),
    "scatter": (lambda p, f: p.view(-1).bincount(p.view(-1)), np.bincount(PIXELS.ravel(), PIXELS.ravel())),
    "draw": (
        lambda p, f: rs.randint(256, (700,), generator=rs.Generator().manual_seed(1)),
        np.random.RandomState(1).randint(2**32, size=700, dtype="u4") % 256,
    ),
    "filter": (
        lambda p, f: rs.conv1d(p[None, :, :, 0].float(), rs.ones(7, 70, 2), padding=1)[0, 6],
        np.convolve(PIXELS[..., 0].sum(0), [1, 1]),
    ),
    "borders": (lambda p, f: pad(f.expand(8, -1, -1), (2, 2, 2, 2), "reflect")[7], np.pad(FLOATS, 2, "reflect")),
    "warp": (
        lambda p, f: grid_sample(p.permute(2, 0, 1)[None], affine_grid(-rs.eye(2, 3)[None], (1, 3, 70, 130)))[0],
        PIXELS[::-1, ::-1].transpose(2, 0, 1),
    ),
    "fused": (
        rs.compile(lambda p, f: f[0][p.repeat(3, 1, 1).long() % 130] * 2),
        FLOATS[0][np.tile(PIXELS, (3, 1, 1)) % 130] * 2,
    ),
}
HALVED = PIXELS.reshape(35, 2, 65, 2, 3).mean((1, 3)).transpose(2, 0, 1)
CLOSE = {
    "elementary": (lambda p, f: (f.log().exp() ** 1.5).sqrt().sin().tanh(), np.tanh(np.sin(WIDE**0.75)), 1e-5),
    "variance": (lambda p, f: f.var(1), WIDE.var(1, ddof=1), 1e-6),
    "float resize": (
        lambda p, f: interpolate(p.permute(2, 0, 1)[None].float(), (35, 65), mode="area")[0],
        HALVED,
        1e-4,
    ),
    "halving": (lambda p, f: interpolate(p.permute(2, 0, 1)[None], (35, 65), mode="bilinear")[0], HALVED, 1),
    "byte resize": (
        lambda p, f: interpolate(rs.full((1, 3, 70, 130), 9).byte(), (31, 47), mode="bicubic", antialias=True),
        9,
        0,
    ),
}


@pytest.fixture(autouse=True, params=["as they are", "streamed on three threads"])
def _regime(request, monkeypatch):
    enter(request.param, monkeypatch)
    yield
    forget_passes()


@pytest.mark.parametrize("kind", EXACT)
def test_exact(kind):
    function, expected = EXACT[kind]
    assert np.array_equal(function(rs.from_numpy(PIXELS), rs.from_numpy(FLOATS)).numpy(), expected)


@pytest.mark.parametrize("kind", CLOSE)
def test_close(kind):
    function, expected, tolerance = CLOSE[kind]
    assert np.abs(function(rs.from_numpy(PIXELS), rs.from_numpy(FLOATS)).numpy() - expected).max() <= tolerance
