"""Whatever happens to the cache, the answer is right, and the worst cost is a recompile."""

import os
import shutil
from pathlib import Path

import pytest
from processes import finish, run, start

import restride
from restride.kernels.cache import KEPT_GENERATIONS

COUNT_COMPILES = """
    import numpy as np
    from numba.core import event
    with event.install_recorder("numba:compile") as compiles:
        import restride as rs
        x = np.arange(600, dtype=np.int32).reshape(20, 30)
        assert np.array_equal(rs.from_numpy(x).t().contiguous().numpy(), x.T)
    print(len(compiles.buffer))
"""


def compiles(cache, **environment):
    return int(run(COUNT_COMPILES, NUMBA_CACHE_DIR=cache, **environment)) > 0


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A cache that three processes raced to fill."""
    folder = tmp_path_factory.mktemp("cache")
    assert any([int(finish(racer)) for racer in [start(COUNT_COMPILES, NUMBA_CACHE_DIR=folder) for _ in range(3)]])  # noqa: C419
    return folder


@pytest.fixture
def cache(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "cache")


def test_a_warm_cache_compiles_nothing(cache):
    assert not compiles(cache)


def test_truncated_corrupted_and_swapped_files_are_healed(cache):
    damaged = first, second, third, fourth = sorted(cache.glob("restride/*/*"))[-4:]
    fourth.write_bytes(first.read_bytes())
    first.write_bytes(first.read_bytes()[:100])
    second.write_bytes(second.read_bytes()[:-900] + bytes(900))
    third.write_bytes(b"")
    before = [path.read_bytes() for path in damaged]
    assert compiles(cache)
    assert not compiles(cache)
    assert all(path.read_bytes() != old for path, old in zip(damaged, before))


def test_no_writable_folder(tmp_path):
    (tmp_path / "file").touch()
    assert compiles(tmp_path / "file" / "cache")


def test_an_edit_to_any_kernel_source_is_a_miss(cache, tmp_path):
    package = shutil.copytree(Path(restride.__file__).parent, tmp_path / "edited" / "restride")
    assert not compiles(cache, PYTHONPATH=package.parent)
    with (package / "kernels" / "simd.py").open("a") as source:
        source.write("# edited\n")
    assert compiles(cache, PYTHONPATH=package.parent)


def test_another_cpu_is_a_miss_and_old_generations_go(cache):
    (current,) = cache.glob("restride/*")
    for age in range(1, 20):
        (old := current.with_name(f"{age:032x}")).mkdir()
        os.utime(old, (age, age))
    assert compiles(cache, NUMBA_CPU_NAME="generic")
    assert len(list(cache.glob("restride/*"))) == KEPT_GENERATIONS
    assert not compiles(cache)


@pytest.mark.parametrize(("setting", "is_miss"), [("NUMBA_OPT", True), ("NUMBA_NUM_THREADS", False)])
def test_a_setting_is_a_miss_if_it_can_change_the_code(cache, setting, is_miss):
    assert compiles(cache, **{setting: 1}) == is_miss
    assert not compiles(cache)


def test_the_default_folder_follows_xdg(tmp_path):
    run("import restride; restride.empty(1 << 16)", NUMBA_CACHE_DIR="", XDG_CACHE_HOME=tmp_path)
    assert list(tmp_path.glob("restride/*/first_gap_*"))


def test_importing_compiles_nothing_and_loads_no_heavy_library(tmp_path):
    script = """
        import sys
        from numba.core import event
        with event.install_recorder("numba:compile") as compiles:
            import restride
        print(len(compiles.buffer), *{"torch", "ml_dtypes", "dask", "einops", "safetensors"} & set(sys.modules))
    """
    assert run(script, NUMBA_CACHE_DIR=tmp_path) == "0"
    assert not list(tmp_path.iterdir())


def test_a_disabled_jit_is_a_clear_error():
    script = """
        import restride
        try:
            restride.zeros(2)
        except RuntimeError as error:
            print(error)
    """
    assert "NUMBA_DISABLE_JIT" in run(script, NUMBA_DISABLE_JIT=1)
