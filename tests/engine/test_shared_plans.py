"""Many shapes share a plan. It must be right for each, and what a call runs must not depend on the calls before it."""

from collections import defaultdict

import numpy as np
import pytest
from regimes import enter, forget_passes

import restride as rs
from restride.engine import passes, threads
from restride.engine.planning import plan, tiles
from restride.engine.planning.plan import Tables

pytestmark = pytest.mark.numpy_only


@pytest.fixture
def launched(monkeypatch):
    """The plan of each pass."""
    plans, launch = [], passes.launch
    monkeypatch.setattr(passes, "launch", lambda plan, *rest: plans.append(plan) or launch(plan, *rest))
    forget_passes()
    with rs.trace_passes():  # or small ones would take the quick way, with the same plan
        yield plans


@pytest.fixture
def guarded_scratch(monkeypatch):
    """A canary follows each buffer and table, and is checked after every pass. Gives how many were checked."""
    canaries, checked, reserve, run = defaultdict(list), [], Tables.reserve, threads.run

    def reserve_before_a_canary(tables, nbytes):
        start = reserve(tables, nbytes)
        canaries[tables].append(slice(start + nbytes, reserve(tables, 1000) + 1000))
        return start

    def run_and_check(plan, words):
        scratch = threads._scratch.reserve(plan.tables.scratch_bytes)._bytes()
        scratch[:] = 0xA5
        run(plan, words)
        assert all((scratch[canary] == 0xA5).all() for canary in canaries[plan.tables])
        checked.extend(canaries[plan.tables])

    monkeypatch.setattr(Tables, "reserve", reserve_before_a_canary)
    monkeypatch.setattr(threads, "run", run_and_check)
    monkeypatch.setattr(plan, "BYTES_PER_THREAD", 0)  # or small passes would have their scratch on the stack
    return checked


def test_the_size_of_the_cache_does_not_change_a_sum(monkeypatch):
    rng, sums = np.random.default_rng(0), set()
    shape = 1000, 1000
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-9, 9, shape)
    values = np.where(rng.random(shape) < 0.02, 1e22 * (-1) ** rng.integers(2, size=shape), values)
    values -= values[::-1].copy()  # the terms cancel, and leave what rounding has lost
    for roomy in 16 << 10, 64 << 10, 256 << 10:
        monkeypatch.setattr(tiles, "ROOMY_TILE", roomy)
        forget_passes()
        sums.add(rs.from_numpy(values.astype("f4"))[:, :-1].sum().item())
    assert len(sums) == 1


def everyday_calls(rows, columns):
    x = rs.from_numpy(np.arange(1.0 * rows * columns, dtype="f4").reshape(rows, columns))
    x.half(), x.t().contiguous(), x + x[0], x[:, :2].mul_(2), x.sum(), x.mean(0), x.argmax(1), x[::2].sum(1)
    x[x[:, 0].long() * 0]


@pytest.mark.parametrize("shapes", [[(1100, 3), (1101, 3), (1290, 3)], [(66, 130), (67, 131), (70, 133)]])
def test_new_shapes_of_a_class_need_no_new_plan(shapes, launched):
    everyday_calls(*shapes[0])
    first = launched.copy()
    assert len(first) >= 11
    for shape in shapes[1:]:
        launched.clear()
        everyday_calls(*shape)
        assert launched == first


def test_the_first_call_runs_what_the_thousandth_does(launched):
    x = rs.ones(20, 20).t()
    launched.clear()
    for _ in range(1000):
        x.contiguous()
    assert [plan.step_names for plan in set(launched)] == [["transpose"]]


CALLS = {
    "transpose": lambda x: (
        x.transpose(2, 1, 0).copy() if isinstance(x, np.ndarray) else x.permute(2, 1, 0).contiguous()
    ),
    "broadcast": lambda x: x + x[0, :, :1] * x[:, :1],
    "in place": lambda x: (x + 0).__iadd__(x[0]),
    "sum": lambda x: x.sum(1),
    "total": lambda x: x.sum(),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("channels", [3, 10])
def test_one_plan_is_right_at_every_size_of_its_class(name, channels, monkeypatch, guarded_scratch):
    """The last tile takes each extent that it can have, and rows have gaps of many widths."""
    enter("in small tiles", monkeypatch)
    values = np.random.default_rng(0).integers(-9, 9, (100, 200, channels))
    for height, width in zip(range(64, 96), [*range(128, 192, 3), *range(191, 170, -1)]):
        for array in values[:height, :width], values[height:0:-1, width:0:-1], values[:height, :width].copy():
            assert np.array_equal(CALLS[name](rs.from_numpy(array)).numpy(), CALLS[name](array))
    assert len(guarded_scratch) > 200
    forget_passes()
