import pytest

import restride as rs
from restride.engine import copying, threads
from restride.engine.planning import plan


@pytest.fixture(params=["cached, one thread", "streamed, three threads"])
def regime(request, monkeypatch):
    """Lowers the thresholds, so that small tensors take the paths of large ones."""
    count = rs.get_num_threads()
    rs.set_num_threads(1)
    if request.param.startswith("streamed"):
        monkeypatch.setattr(plan, "CACHED_BYTES", 0)
        monkeypatch.setattr(plan, "PREFETCHED_BYTES", 0)
        monkeypatch.setattr(threads, "BYTES_PER_THREAD", 1)
        rs.set_num_threads(3)
    copying._plan.cache_clear()
    yield
    copying._plan.cache_clear()
    rs.set_num_threads(count)
