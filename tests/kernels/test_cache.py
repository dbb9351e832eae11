"""Whatever happens to the cache, the answer is right, and the worst cost is a recompile."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from processes import finish, run, start

import restride
from restride.kernels import cache as disk_cache
from restride.kernels.cache import KEPT_GENERATIONS
from restride.kernels.cpu import cpu_features

COUNT_COMPILES = """
    import numpy as np
    from numba.core import event
    with event.install_recorder("numba:compile") as compiles:
        import restride as rs
        from restride.kernels import native
        native.module_of = lambda *what, real=native.module_of: compiles.buffer.append(what) or real(*what)
        x = np.arange(600, dtype=np.int32).reshape(20, 30)
        assert np.array_equal(rs.from_numpy(x).t().contiguous().numpy(), x.T)
    print(len(compiles.buffer))
"""
ON_ANOTHER_CPU = """
    import llvmlite.binding as llvm
    features = llvm.get_host_cpu_features()
    features.update({changes})
    llvm.get_host_cpu_name, llvm.get_host_cpu_features = lambda: "skylake", lambda: features
"""
needs_avx2 = pytest.mark.skipif("avx2" not in cpu_features(), reason=f"{platform.machine()} here has no AVX2")


def compiles(cache, prelude="", **environment):
    return int(run(prelude + COUNT_COMPILES, NUMBA_CACHE_DIR=cache, **environment)) > 0


def copy_of_the_package(folder):
    return shutil.copytree(Path(restride.__file__).parent, folder / "restride")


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
    package = copy_of_the_package(tmp_path / "edited")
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


@needs_avx2
@pytest.mark.parametrize(
    ("changes", "is_miss"), [({"sha": False, "sse4a": False, "adx": False}, False), ({"fma": False}, True)]
)
def test_another_model_shares_the_cache_unless_it_lacks_an_instruction(cache, changes, is_miss):
    assert compiles(cache, ON_ANOTHER_CPU.format(changes=changes)) == is_miss


@needs_avx2
@pytest.mark.parametrize(("name", "has_avx"), [("x86-64-v2", False), ("x86-64-v3", True)])
def test_both_generators_keep_to_the_class(tmp_path, name, has_avx):
    script = """
        from restride.kernels import native
        from restride.kernels.stages import runs
        machine = native._machine()
        emitted = native.module_of("copy", lambda to, at: to.store(at.load("u8", 64)), 2, machine, "skylake-avx512")
        for assembly in machine.emit_assembly(emitted), runs.copy_runs.compiled().library.get_asm_str():
            print("ymm" in assembly, "zmm" in assembly)
    """
    assert run(script, NUMBA_CACHE_DIR=tmp_path, NUMBA_CPU_NAME=name).splitlines() == [f"{has_avx} False"] * 2


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """That of this process, with one file in it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    disk_cache.write("kernel", b"code")
    assert disk_cache.read("kernel") == b"code"
    return disk_cache._folder()


def test_the_files_that_were_used_last_are_kept(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "KEPT_FILES", 8)
    for number in range(50):
        disk_cache.write(str(number), b"more code")
        os.utime(folder / str(number), (number, number))
        os.utime(folder / "kernel", (0, 0))
        assert disk_cache.read("kernel")
        assert len(os.listdir(folder)) <= 8
    assert {"kernel", "49", "48", "47"} <= set(os.listdir(folder))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize("name", [".", "kernel"])
@pytest.mark.parametrize("who", ["group", "everyone", "another owner"])
def test_code_that_others_could_have_changed_is_a_miss(folder, monkeypatch, name, who):
    if who != "another owner":
        (folder / name).chmod(0o775 if who == "group" else 0o757)
    elif os.geteuid() == 0:
        os.chown(folder / name, 12345, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert disk_cache.read("kernel") is None
    if name == ".":
        disk_cache.write("another", b"code")
        assert os.listdir(folder) == ["kernel"]


def test_no_umask_opens_the_cache_to_others(folder):
    shutil.rmtree(folder)
    umask = os.umask(0)
    try:
        disk_cache.write("kernel", b"code")
    finally:
        os.umask(umask)
    assert disk_cache.read("kernel") == b"code"


def test_a_user_without_a_home_gets_no_folder_in_the_current_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(os.path, "expanduser", str)  # as it does for a user whom the system does not know
    disk_cache.write("kernel", b"code")
    assert not os.listdir(tmp_path)


def test_a_warmed_package_serves_any_user_with_no_setting(tmp_path):
    package = copy_of_the_package(tmp_path)
    (job := tmp_path / "job.py").write_text(f"if True:{COUNT_COMPILES}    raise SystemExit(7)")
    command, environment = [sys.executable, "-m", "restride.warm", sys.executable, job], {"PYTHONPATH": str(tmp_path)}
    assert subprocess.call(command, env=os.environ | environment, umask=0o077) == 7
    warmed = package / "kernels" / "warmed"
    before = {path: path.stat() for path in (warmed, *warmed.rglob("*"))}
    assert {status.st_mode & 0o777 for status in before.values()} == {0o755, 0o644}
    assert {"walk", "copy_runs", "first_gap", "view_strides", "expand_strides"} <= {path.name for path in before}
    assert not compiles("", HOME=job, XDG_CACHE_HOME=job, **environment)  # no folder can be made in a file
    assert all(path.stat().st_mtime_ns == status.st_mtime_ns for path, status in before.items())


@pytest.mark.parametrize(("setting", "is_miss"), [("NUMBA_OPT", True), ("NUMBA_NUM_THREADS", False)])
def test_a_setting_is_a_miss_if_it_can_change_the_code(cache, setting, is_miss):
    assert compiles(cache, **{setting: 1}) == is_miss
    assert not compiles(cache)


def test_the_default_folder_follows_xdg(tmp_path):
    run("import restride; restride.empty(1 << 16)", NUMBA_CACHE_DIR="", XDG_CACHE_HOME=tmp_path)
    assert list(tmp_path.glob("restride/*/first_gap"))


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
