"""Pooling and `fold`."""

from functools import partial

from .cases import functional_call, timing

IMAGES, SIGNALS, VOLUMES = (8, 32, 112, 112), (16, 32, 8000), (2, 4, 64, 96, 96)
CASES = {
    "max 2x2": (IMAGES, lambda f, x: f.max_pool2d(x, 2)),
    "max 3x3, padded": (IMAGES, lambda f, x: f.max_pool2d(x, 3, 2, 1)),
    "max 3x3, channels last": ((8, 112, 112, 32), lambda f, x: f.max_pool2d(x.permute(0, 3, 1, 2), 3, 2, 1)),
    "max with indices": (IMAGES, lambda f, x: f.max_pool2d(x, 3, 2, 1, return_indices=True)),
    "max 15x15 at every place": ((1, 3, 480, 640), lambda f, x: f.max_pool2d(x, 15, 1, 7)),
    "max of signals": (SIGNALS, lambda f, x: f.max_pool1d(x, 4)),
    "max of volumes": (VOLUMES, lambda f, x: f.max_pool3d(x, 2)),
    "mean 2x2": (IMAGES, lambda f, x: f.avg_pool2d(x, 2)),
    "mean 3x3 at every place": (IMAGES, lambda f, x: f.avg_pool2d(x, 3, 1, 1, count_include_pad=False)),
    "mean of signals": (SIGNALS, lambda f, x: f.avg_pool1d(x, 5, 2)),
    "mean of volumes": (VOLUMES, lambda f, x: f.avg_pool3d(x, 3, 2, 1)),
    "adaptive mean, even": (IMAGES, lambda f, x: f.adaptive_avg_pool2d(x, 7)),
    "adaptive mean, uneven": ((4, 3, 480, 640), lambda f, x: f.adaptive_avg_pool2d(x, 224)),
    "adaptive mean of signals": (SIGNALS, lambda f, x: f.adaptive_avg_pool1d(x, 300)),
    "adaptive max, uneven": (VOLUMES, lambda f, x: f.adaptive_max_pool3d(x, 10)),
    "fold of tiles": ((8, 3 * 256, 196), lambda f, x: f.fold(x, 224, 16, stride=16)),
    "fold of overlaps": ((4, 16 * 9, 112 * 112), lambda f, x: f.fold(x, 112, 3, padding=1)),
}
call_for = partial(functional_call, CASES)


class Pooling(timing(CASES, call_for)):
    """Each pooling."""
