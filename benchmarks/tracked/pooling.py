"""Pooling and `fold`. A case is a shape, and a call on a library's `nn.functional` and a tensor of that shape."""

import numpy as np

import restride as rs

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


def call_for(library, case):
    shape, call = CASES[case]
    x = library.tensor(np.random.default_rng(0).standard_normal(shape, np.float32))
    return lambda: call(library.nn.functional, x)


class Pooling:
    params = (tuple(CASES),)
    param_names = ("case",)

    def setup(self, case):
        self.call = call_for(rs, case)
        self.call()

    def time_call(self, _case):
        self.call()
