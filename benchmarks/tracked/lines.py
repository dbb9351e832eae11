"""Selecting, counting, scanning and scattering."""

import numpy as np

import restride as rs
from restride.ops.scans.feedback import fed_back

SHAPES = {"vector": (1 << 22,), "long rows": (1024, 4096), "rows of 8": (1 << 19, 8)}
CALLS = {
    "select": lambda x, mask, _at: x[mask],
    "masked_scatter": lambda x, mask, _at: x.masked_scatter(mask, x),
    "nonzero": lambda _x, mask, _at: mask.nonzero(),
    "histc": lambda x, _mask, _at: x.histc(64, -4, 4),
    "cumsum": lambda x, _mask, _at: x.cumsum(-1),
    "cumsum across": lambda x, _mask, _at: x.cumsum(0),
    "feedback": lambda x, _mask, _at: fed_back(x, rs.tensor([0.3, -0.8])),
    "cummax": lambda x, _mask, _at: x.cummax(-1),
    "logsumexp": lambda x, _mask, _at: x.logsumexp(-1),
    "scatter_add": lambda x, _mask, at: x.scatter_add(-1, at, x),
    "index_add": lambda x, _mask, at: x.index_add(0, at.view(-1)[: len(x)] % len(x), x),
}


class Lines:
    params = (tuple(CALLS), tuple(SHAPES))
    param_names = ("call", "lines")

    def setup(self, call, lines):
        rng, shape = np.random.default_rng(0), SHAPES[lines]
        x = rs.tensor(rng.standard_normal(shape, np.float32))
        self.operands = x, x > 0, rs.tensor(rng.integers(0, shape[-1], shape))
        self.time_call(call, lines)

    def time_call(self, call, _lines):
        CALLS[call](*self.operands)
