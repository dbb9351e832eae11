import pytest

import restride as rs
from restride.engine import launching, threads
from restride.engine.planning import folds, maps, plan


@pytest.fixture(params=["cached, one thread", "streamed, three threads"])
def regime(request, monkeypatch):
    """Lowers the thresholds, so that small tensors take the paths of large ones."""
    count = rs.get_num_threads()
    rs.set_num_threads(1)
    if request.param.startswith("streamed"):
        monkeypatch.setattr(maps, "CACHED_BYTES", 0)
        monkeypatch.setattr(plan, "PREFETCHED_BYTES", 0)
        monkeypatch.setattr(threads, "BYTES_PER_THREAD", 1)
        monkeypatch.setattr(folds, "SMALLEST_PIECE", 1024)
        rs.set_num_threads(3)
    launching.plan_of.cache_clear()
    yield
    launching.plan_of.cache_clear()
    rs.set_num_threads(count)
