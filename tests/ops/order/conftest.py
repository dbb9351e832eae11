import pytest

from restride.engine import lines, threads
from restride.engine.order import ranking
from restride.engine.planning import plan


@pytest.fixture(autouse=True)
def _short_lines_count_as_long(monkeypatch):
    monkeypatch.setattr(ranking, "LONGEST_WHOLE", 2000)
    monkeypatch.setattr(lines, "SMALLEST_PIECE", 256)
    monkeypatch.setattr(threads, "BYTES_PER_THREAD", 1)
    monkeypatch.setattr(plan, "BYTES_PER_THREAD", 0)
    monkeypatch.setattr(threads._pool, "thread_count", 3)
