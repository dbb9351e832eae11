"""A way to make small tensors take the paths of large ones."""

import restride as rs
from restride.engine import mapping, threads
from restride.engine.planning import folds, fusion, maps, plan, programs, tasks, tiles
from restride.ops.pointwise import recipes
from restride.ops.reduce import extrema, reduction

REGIMES = "as they are", "in small tiles", "streamed on three threads"


def forget_passes():
    memos = [
        mapping.copier,
        mapping.map_over,
        recipes._recipe,
        recipes._recipe_into,
        recipes._conjunction,
        fusion.fused,
    ]
    for memo in *memos, extrema._finder, reduction.Reduction.reducer, tasks.plan_for:
        memo.cache_clear()


def enter(regime, monkeypatch):
    monkeypatch.setattr(threads._pool, "thread_count", 1)
    if "tiles" in regime:
        monkeypatch.setattr(maps, "SMALLEST_TILE", 256)
        monkeypatch.setattr(tiles, "RUN", 128)
        monkeypatch.setattr(tiles, "STRIPE", 2)
    if "streamed" in regime:
        monkeypatch.setattr(maps, "CACHED_BYTES", 0)
        monkeypatch.setattr(programs, "PREFETCHED_BYTES", 0)
        monkeypatch.setattr(plan, "BYTES_PER_THREAD", 0)
        monkeypatch.setattr(threads, "BYTES_PER_THREAD", 1)
        monkeypatch.setattr(folds, "SMALLEST_PIECE", 1024)
        rs.set_num_threads(3)
    forget_passes()
