"""Every test here runs on a stand-in for the driver, or under `make test-gpu` on a real GPU."""

import gc
import os
import sys

import pytest

import restride as rs

IS_REAL = bool(os.environ.get("RESTRIDE_REAL_GPU"))


@pytest.fixture(autouse=True)
def _driver(monkeypatch):
    if IS_REAL:
        assert rs.cuda.device_count(), "make test-gpu needs an NVIDIA GPU"
        yield None
        rs.cuda.synchronize()
        return
    if sys.platform != "linux":
        pytest.skip("the stand-in needs Linux")
    from cuda_stand_in import forget_driver, install

    stand_in = install(monkeypatch)
    yield stand_in
    gc.collect(0)
    stand_in.reach(1)
    forget_driver()
    assert not stand_in.fault
    assert not stand_in.contexts
    assert not set(stand_in.refusals) - {"CUDA_ERROR_OUT_OF_MEMORY"}


@pytest.fixture
def stand_in(_driver):
    if IS_REAL:
        pytest.skip("it looks inside the stand-in")
    return _driver


@pytest.fixture
def real_gpu():
    if not IS_REAL:
        pytest.skip("another library must run on the GPU too")
