"""Ways to make small tensors take the paths of large ones, or of ones that have often been seen."""

import restride as rs
from restride.engine import launching, mapping, threads
from restride.engine.planning import earning, folds, maps, plan, route, sketches
from restride.ops.pointwise import recipes
from restride.ops.reduce import extrema, reduction

REGIMES = "sketched", "planned, with the plain copy", "planned, with special kernels", "streamed on three threads"


def forget_passes():
    memos = [launching.plan_of, mapping._copy, mapping._map, recipes._recipe, recipes._conjunction, extrema._finder]
    for memo in *memos, reduction.Reduction.reducer:
        memo.cache_clear()


def enter(regime, monkeypatch):
    monkeypatch.setattr(threads._pool, "thread_count", 1)
    if regime != "sketched":
        monkeypatch.setattr(sketches, "PLANNING", 0)
    if "plain" in regime:
        monkeypatch.setattr(route, "has_earned", lambda _: False)
    elif regime != "sketched":
        monkeypatch.setattr(earning, "ITEMS_TO_EARN", 0)
    if "streamed" in regime:
        monkeypatch.setattr(maps, "CACHED_BYTES", 0)
        monkeypatch.setattr(plan, "PREFETCHED_BYTES", 0)
        monkeypatch.setattr(threads, "BYTES_PER_THREAD", 1)
        monkeypatch.setattr(folds, "SMALLEST_PIECE", 1024)
        rs.set_num_threads(3)
    forget_passes()
