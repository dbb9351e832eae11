"""Sorting, selecting and searching, beside the faster of PyTorch and NumPy."""

import numpy as np
import torch
from measuring import Table, race

import restride as rs

SHAPES = {"a long vector": (1 << 22,), "rows of 4,096": (1024, 4096), "rows of 8": (1 << 19, 8)}
EDGES = np.linspace(-3, 3, 200, dtype=np.float32)


def _sort(array):
    indices = array.argsort()
    return np.take_along_axis(array, indices, -1), indices


def _top(array):
    best = np.argpartition(array, -_few(array))[..., -_few(array) :]
    return np.take_along_axis(best, np.take_along_axis(array, best, -1).argsort(), -1)


def _few(x):
    return min(50, x.shape[-1] // 4)


def _at_rank(share):
    return lambda array: np.argpartition(array, int(array.shape[-1] * share))


# The kind of values, the call in PyTorch's words, and NumPy's way to as much, if it has one.
ALONG_LINES = {
    "sort": ("float32", lambda m, x: x.sort().values, _sort),
    "sort of float64": ("float64", lambda m, x: x.sort().values, _sort),
    "stable argsort of labels": ("labels", lambda m, x: x.argsort(stable=True), lambda a: a.argsort(stable=True)),
    "stable argsort of bytes": ("bytes", lambda m, x: x.argsort(stable=True), lambda a: a.argsort(stable=True)),
    "topk": ("float32", lambda m, x: x.topk(_few(x)).values, _top),
    "kthvalue": ("float32", lambda m, x: x.kthvalue(x.shape[-1] // 4).values, _at_rank(0.25)),
    "median": ("float32", lambda m, x: x.median(-1).values, _at_rank(0.5)),
    "quantile": ("float32", lambda m, x: x.quantile(0.9, -1), lambda a: np.quantile(a, 0.9, -1)),
    "mode": ("labels", lambda m, x: x.mode().values, None),
    "searchsorted": ("sorted", lambda m, x: m.searchsorted(x, x.flip(0) * 0.9), None),
}
OF_A_VECTOR = {
    "unique": ("float32", lambda m, x: x.unique(), np.unique),
    "unique of labels": ("labels", lambda m, x: x.unique(), np.unique),
    "unique of bytes, counted": ("bytes", lambda m, x: x.unique(return_counts=True)[1], np.unique_counts),
    "unique with the inverse": ("float32", lambda m, x: x.unique(return_inverse=True)[1], np.unique_inverse),
    "unique rows of 4": ("bytes", lambda m, x: x[: 1 << 18].view(-1, 4).unique(dim=0), None),
    "unique_consecutive": ("labels", lambda m, x: x.unique_consecutive(return_counts=True)[1], None),
    "bucketize": ("float32", lambda m, x: m.bucketize(x, m.from_numpy(EDGES)), EDGES.searchsorted),
    "isin of labels": ("labels", lambda m, x: m.isin(x, x[:100]), lambda a: np.isin(a, a[:100])),
    "isin": ("float32", lambda m, x: m.isin(x, x[:1000]), lambda a: np.isin(a, a[:1000])),
    "sort of sorted values": ("sorted", *ALONG_LINES["sort"][1:]),
    "sort of reversed values": ("reversed", *ALONG_LINES["sort"][1:]),
    "sort of equal values": ("equal", *ALONG_LINES["sort"][1:]),
}


def _values(kind, shape):
    rng = np.random.default_rng(0)
    if kind in ("labels", "bytes"):
        return rng.integers(0, 1000, shape) if kind == "labels" else rng.integers(0, 256, shape, np.uint8)
    values = rng.standard_normal(shape, np.float64 if kind == "float64" else np.float32)
    if kind in ("sorted", "reversed"):
        return np.sort(values) if kind == "sorted" else -np.sort(values)
    return np.ones_like(values) if kind == "equal" else values


def order(matches, rounds):
    def over_the_faster(times):
        return min(time for name, time in times.items() if name != "restride") / times["restride"]

    table = Table("Order", ["NumPy", "PyTorch", "restride"], {"Over the faster": ("{:.2f}", over_the_faster)})
    cases = [(f"{name}, {lines}", SHAPES[lines], *case) for name, case in ALONG_LINES.items() for lines in SHAPES]
    cases += [(name, SHAPES["a long vector"], *case) for name, case in OF_A_VECTOR.items()]
    for name, shape, kind, call, in_numpy in cases:
        if matches(name):
            table.add(name, race(_contenders(_values(kind, shape), call, in_numpy), rounds))
    if table.rows:
        table.summarise()


def _contenders(array, call, in_numpy):
    theirs, ours = torch.from_numpy(array), rs.from_numpy(array)
    assert np.allclose(call(rs, ours).numpy(), call(torch, theirs).numpy(), atol=1e-6, rtol=0)
    calls = {"PyTorch": lambda: call(torch, theirs), "restride": lambda: call(rs, ours)}
    return calls | ({"NumPy": lambda: in_numpy(array)} if in_numpy else {})
