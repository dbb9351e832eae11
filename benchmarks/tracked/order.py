"""Sorting, selecting, searching and grouping: a case for each of their kernels."""

import numpy as np

import restride as rs

CASES = {
    "sort short lines": lambda x, labels: x.view(-1, 8).sort(),
    "sort whole lines": lambda x, labels: x.view(-1, 4096).sort(),
    "sort a long line": lambda x, labels: x.sort(),
    "topk of lines": lambda x, labels: x.view(32, -1).topk(50),
    "topk of a third": lambda x, labels: x.view(-1).topk(x.numel() // 3),
    "median of a long line": lambda x, labels: x.median(),
    "msort of rows": lambda x, labels: x.view(64, -1).msort(),
    "sort of equal values": lambda x, labels: labels.new_ones(labels.shape).sort(),
    "mode": lambda x, labels: labels.view(-1, 4096).mode(),
    "bucketize": lambda x, labels: rs.bucketize(x, rs.linspace(-3, 3, 200)),
    "unique by table": lambda x, labels: labels.unique(return_inverse=True),
    "unique by counting codes": lambda x, labels: x.half().unique(),
    "unique rows": lambda x, labels: labels.view(-1, 16).unique(dim=0),
    "unique_consecutive": lambda x, labels: labels.unique_consecutive(return_counts=True),
}


class Order:
    params = (tuple(CASES),)
    param_names = ("case",)

    def setup(self, case):
        rng = np.random.default_rng(0)
        self.values = rs.from_numpy(rng.standard_normal(1 << 22, np.float32))
        self.labels = rs.from_numpy(rng.integers(0, 1000, 1 << 22))
        self.time_order(case)

    def time_order(self, case):
        CASES[case](self.values, self.labels)

    peakmem_order = time_order
