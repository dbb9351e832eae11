"""What both formats promise about files: lazy maps, bounded scratch, and saves that lose nothing."""

import errno
import gc
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import safetensors.torch
import torch
from checkpoint_files import FIXTURES

import restride
from restride.checkpoints import streaming


class Format(NamedTuple):
    suffix: str
    save: object
    map: object
    reference_load: object


FORMATS = [
    Format("pt", restride.save, partial(restride.load, mmap=True), torch.load),
    Format(
        "safetensors",
        restride.safetensors.save_file,
        partial(restride.safetensors.load_file, backend="mmap"),
        safetensors.torch.load_file,
    ),
]


@pytest.fixture(params=FORMATS, ids=lambda format: format.suffix)
def format(request):
    return request.param


@pytest.fixture
def path(tmp_path, format):
    """A file that holds `x = [1, 2, 3]`."""
    format.save({"x": restride.tensor([1, 2, 3])}, path := tmp_path / f"model.{format.suffix}")
    return path


def test_files_from_version_0_1_still_open(format):
    for load in format.map, format.reference_load:
        tensors = load(FIXTURES / f"written_by_0.1.{format.suffix}")
        assert {name: (str(tensor.dtype).partition(".")[2], tensor.tolist()) for name, tensor in tensors.items()} == {
            "weight": ("bfloat16", [[0, 1, 2], [3, 4, 5]]),
            "transposed": ("bfloat16", [[0, 3], [1, 4], [2, 5]]),
            "scale": ("float8_e4m3fn", [0.5, -448]),
            "step": ("int64", 7),
        }


def test_writes_to_a_mapped_tensor_never_reach_the_file(format, path):
    before, mapped = path.read_bytes(), format.map(path)["x"]
    mapped[0] = 9
    assert (mapped.tolist(), format.map(path)["x"].tolist(), path.read_bytes()) == ([9, 2, 3], [1, 2, 3], before)


def test_mapping_reads_no_data_but_plain_load_does(format, path):
    mapped = format.map(path)["x"]
    read = (restride.load if format.suffix == "pt" else restride.safetensors.load_file)(path)["x"]
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(np.array([1, 2, 3]).tobytes()))
        file.write(b"\x07")
    assert (mapped.tolist(), read.tolist()) == ([7, 2, 3], [1, 2, 3])


def test_the_map_ends_with_its_last_tensor(format, path):
    gc.disable()
    try:
        mapped = format.map(path)["x"]
        assert str(path) in Path("/proc/self/maps").read_text()
        del mapped
        assert str(path) not in Path("/proc/self/maps").read_text()
    finally:
        gc.enable()


def test_saving_over_a_mapped_file(format, path):
    mapped = format.map(path)["x"]
    format.save({"x": mapped[::-1]}, path)
    assert (mapped.tolist(), format.map(path)["x"].tolist()) == ([1, 2, 3], [3, 2, 1])


@pytest.mark.parametrize("scratch_bytes", [16, 48, 200, 1000])
def test_any_view_streams_in_order(format, path, monkeypatch, scratch_bytes):
    monkeypatch.setattr(streaming, "SCRATCH_BYTES", scratch_bytes)
    array = np.arange(3 * 7 * 11, dtype=np.int32).reshape(3, 7, 11)
    views = {
        "a": array,
        "b": array.T[::-1],
        "c": array[::-1, 1:, ::3],
        "d": np.broadcast_to(array[::-1], (2, 3, 7, 11)),
    }
    format.save({name: restride.from_numpy(view) for name, view in views.items()}, path)
    for name, tensor in format.reference_load(path).items():
        assert tensor.tolist() == views.pop(name).tolist()
    assert not views


def test_saving_a_view_takes_bounded_memory(format, path):
    array = np.arange(12 << 20, dtype=np.int32).reshape(3 << 10, -1).T[::-1]
    tensors = {"x": restride.from_numpy(array)}
    format.save(tensors, path)  # compiles the kernels
    tracemalloc.start()
    try:
        format.save(tensors, path)
        assert tracemalloc.get_traced_memory()[1] < 20 << 20 < array.nbytes / 2
    finally:
        tracemalloc.stop()
    assert np.array_equal(format.reference_load(path)["x"].numpy(), array)


SAVE_PAST_A_SIZE_LIMIT = """
import resource, signal, sys, numpy, restride
path, reaction = sys.argv[1:]
save = restride.save if path.endswith(".pt") else restride.safetensors.save_file
tensors = {"x": restride.from_numpy(numpy.zeros(1 << 20))}
save(tensors, path + ".rehearsal")
signal.signal(signal.SIGXFSZ, getattr(signal, reaction))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
try:
    save(tensors, path)
except OSError as error:
    sys.exit(error.errno)
"""


@pytest.mark.parametrize(("reaction", "status"), [("SIG_IGN", errno.EFBIG), ("SIG_DFL", -signal.SIGXFSZ)])
def test_a_full_disk_or_a_kill_in_mid_save_leaves_the_old_file(path, reaction, status):
    before = path.read_bytes()
    child = subprocess.run([sys.executable, "-c", SAVE_PAST_A_SIZE_LIMIT, path, reaction], timeout=300)
    assert (child.returncode, path.read_bytes()) == (status, before)
    assert not list(path.parent.glob(".*"))


@pytest.mark.parametrize("lacking", ["nameless files", "links"])
def test_saving_on_a_system_without(format, path, monkeypatch, lacking):
    def refuse(*_arguments, **_keywords):
        raise PermissionError

    if lacking == "links":
        monkeypatch.setattr(os, "link", refuse)
    else:
        monkeypatch.delattr(os, "O_TMPFILE")
    path.chmod(0o640)
    format.save({"x": restride.tensor([4])}, path)
    with monkeypatch.context() as patch, pytest.raises(PermissionError):  # noqa: PT012
        patch.setattr(os, "replace", refuse)  # as Windows does while the file is open
        format.save({"x": restride.tensor([5])}, path)
    assert (stat.S_IMODE(path.stat().st_mode), format.map(path)["x"].tolist()) == (0o640, [4])
    assert list(path.parent.iterdir()) == [path]


def test_a_new_file_is_written_once_and_obeys_the_umask(format, path, monkeypatch):
    monkeypatch.delattr(shutil, "copyfileobj")
    before = os.umask(0o027)
    try:
        format.save({}, new := path.with_stem("new"))
    finally:
        os.umask(before)
    assert stat.S_IMODE(new.stat().st_mode) == 0o640


def test_links_and_permissions_survive(format, path):
    path.chmod(0o640)
    (link := path.with_stem("link")).symlink_to(path)
    format.save({"x": restride.tensor([4])}, link)
    assert link.is_symlink()
    assert (stat.S_IMODE(path.stat().st_mode), format.map(path)["x"].tolist()) == (0o640, [4])


def test_the_owner_and_the_group_survive(format, path):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), max(os.getgroups(), default=os.getegid()))
    os.chown(path, *owner)
    format.save({"x": restride.tensor([4])}, path)
    assert (path.stat().st_uid, path.stat().st_gid) == owner


@pytest.mark.parametrize("temporary", [tempfile.TemporaryFile, tempfile.NamedTemporaryFile])
@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd"])
def test_a_descriptors_own_file_is_written(format, tmp_path, folder, temporary):
    with temporary(dir=tmp_path) as file:
        before = list(tmp_path.iterdir())
        format.save({"x": restride.tensor([1, 2, 3])}, name := f"{folder}/{file.fileno()}")
        format.save({"x": format.map(name)["x"][::-1]}, name)
        assert (restride.load(file)["x"].tolist(), list(tmp_path.iterdir())) == ([3, 2, 1], before)


def test_a_map_holds_no_descriptor(format, path):
    before = len(os.listdir("/proc/self/fd"))
    mapped = [format.map(path)["x"] for _ in range(1100)]
    assert len(os.listdir("/proc/self/fd")) <= before
    assert mapped[0].tolist() == mapped[-1].tolist() == [1, 2, 3]


def test_a_pipe_is_written_and_not_replaced(format, path):
    os.mkfifo(pipe := path.with_stem("pipe"))
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_bytes)
        format.save(format.map(path), pipe)
    assert pipe.is_fifo()
    assert received.result() == path.read_bytes()


def test_a_missing_folder_is_reported_under_the_given_name(format, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/model'"):
        format.save({}, tmp_path / "absent" / "model")
