"""Many shapes share a plan. It must be right for each, and what a call runs must not depend on the calls before it."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from regimes import enter, forget_passes

import restride as rs
from restride.engine import passes
from restride.engine.planning import tasks, tiles

pytestmark = pytest.mark.numpy_only

REDUCTIONS = "sum", "mean", "var", "std", "prod", "amax", "argmin"


@pytest.fixture
def launched(monkeypatch):
    """The plan of each pass."""
    plans, launch = [], passes.launch
    monkeypatch.setattr(passes, "launch", lambda plan, *rest: plans.append(plan) or launch(plan, *rest))
    forget_passes()
    with rs.trace_passes():  # or small ones would take the quick way, with the same plan
        yield plans


@st.composite
def views_and_dims(draw):
    shape = draw(st.lists(st.sampled_from([1, 2, 3, 15, 16, 17, 31, 33, 70, 500]), min_size=1, max_size=3))
    while np.prod(shape) > 20_000:
        shape.pop()
    rng = np.random.default_rng(draw(st.integers(0, 9)))
    # Terms of such different sizes that even a float64 sum of float32s shows its order.
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-9, 9, shape)
    values = np.where(rng.random(shape) < 0.2, 1e18 * (-1) ** rng.integers(2, size=shape), values)
    steps = tuple(slice(None, None, draw(st.sampled_from([1, 1, 1, 1, 2, -1]))) for _ in shape)
    order = draw(st.just(range(len(shape))) | st.permutations(range(len(shape))))
    dims = draw(st.lists(st.integers(0, len(shape) - 1), min_size=1, unique=True))
    return values.astype(draw(st.sampled_from(["f4", "f8"])))[steps].transpose(order), dims


@pytest.mark.parametrize("name", REDUCTIONS)
@settings(max_examples=40)
@given(views_and_dims())
def test_a_reduction_has_the_same_bits_whichever_shape_was_planned_first(name, case):
    array, dims = case

    def reduced():
        return getattr(rs.from_numpy(array), name)(dim=dims[0] if name == "argmin" else dims).tobytes()

    after_others = reduced()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "plan_for", tasks.plan_for.__wrapped__)
        forget_passes(keeping_plans=True)
        assert reduced() == after_others


def test_the_size_of_the_cache_does_not_change_a_sum(monkeypatch):
    rng, sums = np.random.default_rng(0), set()
    shape = 1000, 1000
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-9, 9, shape)
    values = np.where(rng.random(shape) < 0.02, 1e22 * (-1) ** rng.integers(2, size=shape), values)
    values -= values[::-1].copy()  # the terms cancel, and leave what rounding has lost
    for roomy in 64 << 10, 256 << 10:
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
def test_one_plan_is_right_at_every_size_of_its_class(name, channels, monkeypatch):
    """The last tile takes each extent that it can have, and rows have gaps of many widths."""
    enter("in small tiles", monkeypatch)
    values = np.random.default_rng(0).integers(-9, 9, (100, 200, channels))
    for height, width in zip(range(64, 96), [*range(128, 192, 3), *range(191, 170, -1)]):
        for array in values[:height, :width], values[height:0:-1, width:0:-1], values[:height, :width].copy():
            assert np.array_equal(CALLS[name](rs.from_numpy(array)).numpy(), CALLS[name](array))
    forget_passes()
