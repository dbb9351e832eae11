"""What an operation holds at its peak, beyond its result, is no larger than its inputs and its result together."""

import tracemalloc

import numpy as np
import pytest

import restride as rs

ITEMS = 1 << 21
ALLOWANCE = 1 << 20  # bytes, for tables and blocks whose size does not follow the input's

# A call names its inputs: `x`; `few` sorted values; a `mask` and `places` of its shape; and `rows`, as many as it has.
# `equal` and `sparse` are `x` with zeros for all of its items and for most; `holed` has NaN for some.
ANY_DTYPE = {
    "sort": lambda x: x.sort(),
    "argsort": lambda x: x.argsort(0),
    "msort": lambda x: x.msort(),
    "topk": lambda x: x.topk(3),
    "topk of a third": lambda x: x.view(-1).topk(ITEMS // 3),
    "topk among ties": lambda sparse: sparse.view(-1).topk(ITEMS // 3),
    "kthvalue": lambda x: x.kthvalue(2),
    "median": lambda x: x.median(),
    "nanmedian": lambda x: x.nanmedian(-1),
    "mode": lambda x: x.mode(),
    "mode across": lambda x: x.mode(0),
    "unique": lambda x: x.unique(),
    "unique with all": lambda x: x.unique(return_inverse=True, return_counts=True),
    "unique rows": lambda equal: equal.view(-1, 8).unique(dim=0),
    "unique_consecutive": lambda x: x.unique_consecutive(),
    "bucketize": lambda x, few: rs.bucketize(x, few),
    "isin few": lambda x, few: rs.isin(x, few),
    "isin many": lambda x, few: rs.isin(few, x),
    "searchsorted by wider": lambda equal, few: rs.searchsorted(equal.view(-1), few.double()),
    "isin by wider": lambda x, few: rs.isin(few.double(), x),
    "masked_select": lambda x, mask: x.masked_select(mask),
    "masked_scatter": lambda x, mask: x.masked_scatter(mask, x),
    "nonzero": lambda x: x.nonzero(),
    "cumsum": lambda x: x.cumsum(-1),
    "cumprod": lambda x: x.cumprod(0),
    "cummax": lambda x: x.cummax(-1),
    "logsumexp": lambda x: x.logsumexp(-1),
    "nansum": lambda x: x.nansum(-1),
    "scatter": lambda x, places: x.scatter(-1, places, x),
    "scatter_reduce": lambda x, places: x.scatter_reduce(-1, places, x, "amax"),
    "index_copy": lambda x, rows: x.index_copy(0, rows, x),
    "tril": lambda x: x.view(-1, x.shape[-1]).tril(),
    "pad": lambda x: rs.nn.functional.pad(x.view(-1, x.shape[-1]), (2, 2), "reflect"),
    "atan2": lambda x: x.atan2(x),
    "floor_divide": lambda x: x // 7,
    "arange": lambda x: rs.arange(ITEMS, dtype=x.dtype),
}
FLOATS = {
    "histc": lambda x: x.histc(),
    "histogram": lambda x: x.histogram(),
    "logcumsumexp": lambda x: x.logcumsumexp(-1),
    "nanmean": lambda x: x.nanmean(-1),
    "var_mean": lambda x: rs.var_mean(x, -1),
    "nanmedian across": lambda holed: holed.nanmedian(0),
}
QUANTILES = {
    "quantiles": lambda x: x.quantile(rs.linspace(0, 1, 11), -1),
    "quantiles across": lambda x: x.quantile(rs.linspace(0, 1, 11), 0),
    "nanquantiles": lambda holed: holed.nanquantile(rs.linspace(0, 1, 11), -1),
}
SUMS = {
    "scatter_add": lambda x, places: x.scatter_add(-1, places, x),
    "index_add": lambda x, rows: x.index_add(0, rows, x),
    "scatter by multiplying": lambda x, places: x.scatter(-1, places, 2, reduce="multiply"),
    "index_add of some": lambda x, rows: x.index_add(0, rows[::16], x[::16]),
    "index_reduce": lambda x, rows: x.index_reduce(0, rows, x, "mean"),
    "index_put": lambda x, rows: x.index_put((rows,), x, accumulate=True),
}
CALLS = {
    "uint8": ANY_DTYPE | SUMS | {"bincount": lambda x: x.view(-1).bincount()},
    "float16": ANY_DTYPE | FLOATS | SUMS,
    "bfloat16": SUMS,
    "float32": ANY_DTYPE | FLOATS | SUMS | QUANTILES,
}


def nbytes(result):
    return result.nbytes if isinstance(result, rs.Tensor) else sum(map(nbytes, result))


def excess(call, operands):
    inputs = [operands[name] for name in call.__code__.co_varnames]
    call(*inputs)  # which compiles, and takes the few MiB of scratch memory that a thread keeps
    tracemalloc.start()
    try:
        result = nbytes(call(*inputs))
        return tracemalloc.get_traced_memory()[1] - result - (nbytes(inputs) + result)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("shape", [(ITEMS,), (ITEMS // 4096, 4096), (ITEMS // 8, 8)], ids=str)
@pytest.mark.parametrize("dtype", CALLS)
def test_peak(monkeypatch, dtype, shape):
    monkeypatch.setattr("restride.engine.threads._pool.thread_count", 1)  # another may take its scratch at any time
    rng = np.random.default_rng(0)
    operands = {
        "x": (x := rs.tensor(rng.uniform(0, 200, shape)).to(getattr(rs, dtype))),
        "few": x.view(-1)[:100].sort().values,
        "mask": x < 100,
        "equal": x * 0,
        "sparse": x * (x > 190),
        "holed": x.where(x > 20, np.nan),
        "places": rs.tensor(rng.integers(0, shape[-1], shape)),
        "rows": rs.tensor(rng.integers(0, shape[0], shape[0])),
    }
    assert not {name: over for name, call in CALLS[dtype].items() if (over := excess(call, operands)) > ALLOWANCE}
