import pytest
from regimes import REGIMES, enter, forget_passes


@pytest.fixture(params=REGIMES)
def regime(request, monkeypatch):
    enter(request.param, monkeypatch)
    yield
    forget_passes()
