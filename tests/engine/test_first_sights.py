"""A shape's first uses are sketched, and special kernels wait until they have earned compiling. Neither may show."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from processes import run
from regimes import enter, forget_passes

import restride as rs
from restride.engine import passes
from restride.engine.planning import tiles

pytestmark = pytest.mark.numpy_only

REDUCTIONS = "sum", "mean", "var", "std", "prod", "amax", "argmin"


@pytest.fixture
def planned(monkeypatch):
    """The tasks that were given a true plan."""
    tasks, best_plan = [], passes.best_plan
    monkeypatch.setattr(passes, "best_plan", lambda task, in_place: tasks.append(task) or best_plan(task, in_place))
    forget_passes()
    return tasks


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
@settings(max_examples=150)
@given(views_and_dims())
def test_a_sketch_folds_in_the_order_of_a_plan(name, case):
    array, dims = case
    results = []
    for regime in "sketched", "planned, with the plain copy":
        with pytest.MonkeyPatch.context() as patch:
            enter(regime, patch)
            results.append(getattr(rs.from_numpy(array), name)(dim=dims[0] if name == "argmin" else dims).numpy())
    forget_passes()
    assert results[0].tobytes() == results[1].tobytes()


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_nan_keeps_its_bits_when_a_plan_takes_over(dtype, planned):
    x = rs.from_numpy(np.array([[np.inf] * 40, [-np.inf] * 40, [0] * 40, [np.nan] * 40], dtype))
    assert len({x.sum(0).tobytes() + x.prod(0).tobytes() + x.norm(2, 0).tobytes() for _ in range(120)}) == 1
    assert planned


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


def test_new_shapes_need_no_plan(planned):
    for size in range(1000, 1005):
        x = rs.from_numpy(np.arange(3.0 * size, dtype="f4").reshape(size, 3))
        x.half(), x.t().contiguous(), x + x[0], x[:, :2].mul_(2), x.sum(), x.mean(0), x.argmax(1), x[::2].sum(1)
    assert not planned


def test_a_shape_that_repeats_gets_a_plan_and_the_same_values(planned):
    x = rs.from_numpy(np.random.default_rng(0).random((70, 50), "f4"))
    results = {((x.t() * 3 + x.t().contiguous()).sum(0)).numpy().tobytes() for _ in range(200)}
    assert len(set(planned)) == 4
    assert len(results) == 1


EARNING = """
    import numpy as np, restride as rs
    from restride.engine.planning import earning
    from restride.kernels import jit

    compiled, compile = [], jit.Kernel._compile
    jit.Kernel._compile = lambda self: compiled.append(self.function.__name__) or compile(self)
    image = np.random.default_rng(0).integers(0, 256, (1024, 1024, 3), np.uint8)
    for _ in range(4):
        assert np.array_equal(rs.from_numpy(image).permute(2, 0, 1).contiguous().numpy(), image.transpose(2, 0, 1))
        print("weave" in compiled, end=" ")
"""


def test_a_special_kernel_is_compiled_once_it_has_earned_it_and_then_loaded_at_once(tmp_path):
    assert run(EARNING, NUMBA_CACHE_DIR=str(tmp_path)) == "False False True True"
    assert run(EARNING, NUMBA_CACHE_DIR=str(tmp_path)) == "True True True True"
