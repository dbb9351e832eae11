import pytest

from restride.engine.order import ranking


@pytest.fixture(autouse=True)
def _short_lines_count_as_long(monkeypatch, small_pieces):
    monkeypatch.setattr(ranking, "LONGEST_WHOLE", 2000)
