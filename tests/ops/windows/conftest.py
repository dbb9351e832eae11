import itertools

import numpy as np
import pytest
from guards import Guarded

from restride.engine.planning.blocks import NOTHING, Place, Schedule, plan_around


@pytest.fixture(params=["in one block", "in small blocks"])
def blocks(request, monkeypatch):
    """Small tensors are cut into blocks, and shared among three threads, as large ones are."""
    if "small" in request.param:
        monkeypatch.setattr("restride.engine.planning.blocks.BLOCK_BYTES", 600)
        monkeypatch.setattr("restride.engine.planning.blocks.MOST_LOSS", 99)
        monkeypatch.setattr("restride.engine.windows.filters._LARGEST_BLOCK", 600)
        monkeypatch.setattr("restride.engine.windows.filters._LONGEST_GAP", 16)
        monkeypatch.setattr("restride.engine.threads.BYTES_PER_THREAD", 1)
        monkeypatch.setattr("restride.engine.planning.plan.BYTES_PER_THREAD", 0)
        monkeypatch.setattr("restride.engine.threads._pool.thread_count", 3)
    plan_around.cache_clear()
    yield
    plan_around.cache_clear()


@pytest.fixture
def guarded_scratch(blocks, monkeypatch):
    """Each buffer of a core starts as NaNs, and lies against a guard page. Threads would share it, so there is one."""
    ends = itertools.cycle(["back", "back", "front"])

    def buffer(schedule, nbytes):
        memory = schedule.tables.hold(Guarded(np.empty(-(-nbytes // 32) * 32, np.uint8), next(ends)).array)
        memory[:] = 255
        return Place(NOTHING, memory.ctypes.data)

    monkeypatch.setattr("restride.engine.threads._pool.thread_count", 1)
    monkeypatch.setattr(Schedule, "buffer", buffer)
