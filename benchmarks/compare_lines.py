"""Selecting, counting, scanning and scattering, beside the faster of PyTorch and NumPy."""

from types import SimpleNamespace

import numpy as np
import torch
from compare_order import SHAPES
from measuring import Table, race

import restride as rs

# The call in PyTorch's words, and NumPy's way to as much, if it has one.
ALONG_LINES = {
    "x[mask]": (lambda t: t.x[t.mask],) * 2,
    "masked_scatter": (lambda t: t.x.masked_scatter(t.mask, t.x), None),
    "nonzero": (lambda t: t.mask.nonzero(),) * 2,
    "cumsum": (lambda t: t.x.cumsum(-1),) * 2,
    "cumsum of integers": (lambda t: t.at.cumsum(-1),) * 2,
    "cumsum across lines": (lambda t: t.x.cumsum(0),) * 2,
    "cumprod": (lambda t: t.near_one.cumprod(-1),) * 2,
    "cummax": (lambda t: t.x.cummax(-1).values, None),
    "logcumsumexp": (lambda t: t.x.logcumsumexp(-1), lambda a: np.logaddexp.accumulate(a.x, -1)),
    "logsumexp": (lambda t: t.x.logsumexp(-1), None),
    "nanmean": (lambda t: t.x.nanmean(-1), lambda a: np.nanmean(a.x, -1)),
    "scatter": (lambda t: t.x.scatter(-1, t.at, t.x), None),
    "scatter_add": (lambda t: t.x.scatter_add(-1, t.at, t.x), None),
    "scatter_add_": (lambda t: t.library.zeros_like(t.x).scatter_add_(-1, t.at, t.x), None),
    "scatter_reduce": (lambda t: t.x.scatter_reduce(-1, t.at, t.x, "amax"), None),
    "index_add": (lambda t: t.x.index_add(0, t.rows, t.x), None),
}
OF_A_VECTOR = {
    "arange": (lambda t: t.library.arange(len(t.x)), lambda a: np.arange(len(a.x))),
    "linspace": (lambda t: t.library.linspace(0, 1, len(t.x)), lambda a: np.linspace(0, 1, len(a.x), dtype="f4")),
    "tril": (lambda t: t.x.view(2048, -1).tril(), lambda a: np.tril(a.x.reshape(2048, -1))),
    "reflecting pad": (
        lambda t: t.library.nn.functional.pad(t.x.view(-1, 512, 512), [4] * 4, "reflect"),
        lambda a: np.pad(a.x.reshape(-1, 512, 512), [(0, 0), (4, 4), (4, 4)], "reflect"),
    ),
    "atan2": (lambda t: t.x.atan2(t.near_one), lambda a: np.arctan2(a.x, a.near_one)),
    "ids // 7": (lambda t: t.labels // 7,) * 2,
    "bincount": (lambda t: t.labels.bincount(), lambda a: np.bincount(a.labels)),
    "bincount with weights": (lambda t: t.labels.bincount(t.x), lambda a: np.bincount(a.labels, a.x)),
    "histc": (lambda t: t.x.histc(64, -4, 4), lambda a: np.histogram(a.x, 64, (-4, 4))),
    "histogram": (lambda t: t.x.histogram(64, range=(-4, 4)).hist, lambda a: np.histogram(a.x, 64, (-4, 4))),
}


def _operands(shape):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(shape, np.float32)
    at, rows, labels = rng.integers(0, shape[-1], shape), rng.integers(0, len(x), len(x)), rng.integers(0, 1000, shape)
    return {"x": x, "mask": x > 0, "near_one": 1 + x / 4096, "at": at, "rows": rows, "labels": labels}


def lines(matches, rounds):
    def over_the_faster(times):
        return min(time for name, time in times.items() if name != "restride") / times["restride"]

    ratio = {"Over the faster": ("{:.2f}", over_the_faster)}
    table = Table("Selection, counts, scans and scatters", ["NumPy", "PyTorch", "restride"], ratio)
    for kind, shape in SHAPES.items():
        arrays = _operands(shape)
        for name, case in (ALONG_LINES | (OF_A_VECTOR if len(shape) == 1 else {})).items():
            if matches(title := f"{name}, {kind}"):
                table.add(title, race(_contenders(arrays, *case), rounds))
    if table.rows:
        table.summarise()


def _contenders(arrays, call, in_numpy):
    plain, theirs, ours = (
        SimpleNamespace(library=library, **{name: library.asarray(array) for name, array in arrays.items()})
        for library in (np, torch, rs)
    )
    assert np.allclose(call(ours).numpy(), call(theirs).numpy(), atol=1e-4, rtol=1e-4)
    calls = {"PyTorch": lambda: call(theirs), "restride": lambda: call(ours)}
    return calls | ({"NumPy": lambda: in_numpy(plain)} if in_numpy else {})
