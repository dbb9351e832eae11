"""`grid_sample` and `affine_grid`."""

import numpy as np

from .cases import timing

# The input's shape, the mode and the padding. The grid turns it by about 17 degrees.
CASES = {
    "2-D, a batch": ((16, 3, 512, 512), "bilinear", "zeros"),
    "2-D, one photograph": ((1, 3, 1500, 2000), "bilinear", "zeros"),
    "2-D, channels last": ((4, 3, 720, 1280), "bilinear", "border"),
    "2-D, grey, reflected": ((8, 1, 720, 1280), "bilinear", "reflection"),
    "2-D, nearest": ((16, 3, 512, 512), "nearest", "zeros"),
    "2-D, bicubic": ((4, 3, 512, 512), "bicubic", "zeros"),
    "2-D, 64 channels": ((4, 64, 128, 128), "bilinear", "zeros"),
    "2-D, scattered points": ((4, 3, 512, 512), "bilinear", "zeros"),
    "3-D, one volume": ((1, 1, 128, 192, 192), "bilinear", "zeros"),
    "3-D, a batch": ((2, 4, 96, 96, 96), "bilinear", "border"),
    "3-D, nearest": ((2, 1, 128, 128, 128), "nearest", "zeros"),
    "affine_grid": ((16, 3, 512, 512), None, None),
}


def call_for(library, case):
    (shape, mode, padding), rng, F = CASES[case], np.random.default_rng(0), library.nn.functional
    theta = np.eye(rank := len(shape) - 2, rank + 1, dtype=np.float32)
    theta[:, :rank] = np.linalg.qr(theta[:, :rank] + 0.3 * (np.tri(rank, k=-1) - np.tri(rank, k=-1).T))[0]
    theta = library.tensor(theta * np.sign(theta.diagonal())[:, None]).expand(shape[0], -1, -1)
    if mode is None:
        return lambda: F.affine_grid(theta, shape, align_corners=False)
    x, grid = library.tensor(rng.random(shape, np.float32)), F.affine_grid(theta, shape, align_corners=False)
    x = x.contiguous(memory_format=library.channels_last) if "last" in case else x
    grid = library.tensor(rng.random(tuple(grid.shape), np.float32) * 2 - 1) if "scattered" in case else grid
    return lambda: F.grid_sample(x, grid, mode, padding, align_corners=False)


class Warps(timing(CASES, call_for)):
    """Each warp."""
