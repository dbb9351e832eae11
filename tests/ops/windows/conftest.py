import pytest

from restride.engine.planning.blocks import plan_around


@pytest.fixture(params=["in one block", "in small blocks"])
def blocks(request, monkeypatch):
    """Small tensors are cut into blocks, and shared among three threads, as large ones are."""
    if "small" in request.param:
        monkeypatch.setattr("restride.engine.planning.blocks.BLOCK_BYTES", 600)
        monkeypatch.setattr("restride.engine.planning.blocks.MOST_LOSS", 99)
        monkeypatch.setattr("restride.engine.threads.BYTES_PER_THREAD", 1)
        monkeypatch.setattr("restride.engine.planning.plan.BYTES_PER_THREAD", 0)
        monkeypatch.setattr("restride.engine.threads._pool.thread_count", 3)
    plan_around.cache_clear()
    yield
    plan_around.cache_clear()
