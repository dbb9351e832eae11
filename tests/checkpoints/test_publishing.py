"""Wherever `save_sharded` stops, the folder holds one whole model."""

import contextlib
import errno
import itertools
import os
import shutil
import stat
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from processes import start

import restride
from restride.safetensors import save_file, save_sharded

CHANGES = "replace", "link", "unlink"
each_transition = pytest.mark.parametrize(("old", "new"), [(1, 1), (1, 2), (2, 1), (2, 2), (2, 4)])


def model(value):
    return {name: restride.tensor([value], dtype=restride.uint8) for name in "abcd"}


def save(folder, value, shards):
    save_sharded(model(value), folder, 4 // shards)


def value_in(folder):
    tensors = restride.load(folder)
    (value,) = {tensor.item() for tensor in tensors.values()}
    assert list(tensors) == list("abcd")
    return value


def usual_names(shards):
    numbered = {f"model-{number + 1:05}-of-{shards:05}.safetensors" for number in range(shards)}
    return {"model.safetensors"} if shards == 1 else {*numbered, "model.safetensors.index.json"}


@contextlib.contextmanager
def before_each_change(action):
    def preceded(change):
        def call(*arguments, **keywords):
            if "dir_fd" not in keywords:  # which is how the staging folder is emptied
                action()
            return change(*arguments, **keywords)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in CHANGES:
            patch.setattr(os, name, preceded(getattr(os, name)))
        yield


@each_transition
def test_what_a_kill_would_leave_at_any_instant(tmp_path, old, new):
    save(folder := tmp_path / "model", 1, old)
    instants = []
    with before_each_change(lambda: instants.append(shutil.copytree(folder, tmp_path / str(len(instants))))):
        save(folder, 2, new)
    values = [*map(value_in, [*instants, folder])]
    assert [value for value, _ in itertools.groupby(values)] == [1, 2]
    for left in *instants, folder:
        save(left, 3, new)
        assert (value_in(left), set(os.listdir(left))) == (3, usual_names(new))


def test_an_older_model_of_another_name_loads_until_the_commit(tmp_path):
    (folder := tmp_path / "model").mkdir()
    save_file(model(1), folder / "weights.safetensors")
    killed = []

    def stop():
        killed.append(shutil.copytree(folder, tmp_path / str(len(killed))))
        if len(killed) == 3:  # both shards are in place, and the index is next
            raise KeyboardInterrupt

    with before_each_change(stop), pytest.raises(KeyboardInterrupt):
        save(folder, 2, 2)
    assert len(list(killed[2].glob("model-*"))) == 2
    assert (set(map(value_in, killed)), os.listdir(folder)) == ({1}, ["weights.safetensors"])


@each_transition
def test_a_refused_rename_or_removal(tmp_path, old, new):
    """Windows refuses either while the file is open. The call then fails and changes nothing, or it succeeds."""
    for refused in itertools.count():
        save(folder := tmp_path / str(refused), 1, old)
        calls = itertools.count()

        def refuse(calls=calls, refused=refused):
            if next(calls) == refused:
                raise PermissionError(errno.EACCES, "in use")

        try:
            with before_each_change(refuse), warnings.catch_warnings(action="ignore"):
                save(folder, 2, new)
        except PermissionError:
            assert (value_in(folder), set(os.listdir(folder))) == (1, usual_names(old))
        else:
            assert value_in(folder) == 2
        if next(calls) <= refused:
            break
    assert refused


def test_the_next_save_removes_what_a_killed_one_staged(tmp_path):
    save(tmp_path, 1, 2)
    script = f"""
        import os, signal, numpy, restride.safetensors
        def pairs():
            yield from dict.fromkeys("abc", numpy.ones(1)).items()
            os.kill(os.getpid(), signal.SIGKILL)
        restride.safetensors.save_sharded(pairs(), {str(tmp_path)!r}, 1)
    """
    start(script).communicate(timeout=180)
    assert (value_in(tmp_path), len(list(tmp_path.glob(".*")))) == (1, 1)
    save(tmp_path, 2, 2)
    assert set(os.listdir(tmp_path)) == usual_names(2)


def test_savers_take_turns(tmp_path):
    together = threading.Barrier(4)

    def save_often(value):
        together.wait()
        for _ in range(3):
            save(tmp_path, value, 2)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save_often, range(4)))
    assert (value_in(tmp_path) in range(4), set(os.listdir(tmp_path))) == (True, usual_names(2))


def test_the_staging_folder_is_closed_but_lacks_the_mode_that_windows_takes_for_owner_only(tmp_path, monkeypatch):
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: (modes.append(mode), mkdir(path, mode)))
    save(tmp_path, 1, 2)
    assert modes[-1] != stat.S_IRWXU
    assert not modes[-1] & (stat.S_IXGRP | stat.S_IXOTH)
