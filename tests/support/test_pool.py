"""Large dead buffers are reused, within a bound, and never while anything still holds them."""

import gc
import subprocess
import sys

import numpy as np
import pytest
import torch

import restride
from restride.support import pool

MIB = 1 << 20


@pytest.fixture(autouse=True)
def _empty_pool(monkeypatch):
    monkeypatch.setattr(pool._pool._janitor, "_chore", lambda since: None)  # however slow the machine is
    limit = restride.get_cache_limit()
    gc.collect()
    restride.empty_cache()
    yield
    restride.set_cache_limit(limit)


def sevens(mebibytes=4):
    return restride.full((mebibytes * MIB,), 7, dtype=restride.uint8)


def idle_bytes():
    return sum(len(block) for block, _ in pool._pool._idle.copy().values())


def test_a_dead_buffer_is_reused_but_zeros_stay_zero():
    address = sevens().data_ptr()
    zeros = restride.zeros(4 * MIB, dtype=restride.uint8)
    assert (zeros.data_ptr(), bool(zeros.any())) == (address, False)
    del zeros
    others = [sevens(), sevens()]
    assert address in [other.data_ptr() for other in others]


HOLDERS = {
    "a view": lambda x: x[5:9],
    "a storage": lambda x: x.untyped_storage(),
    "a slice of an array": lambda x: x.numpy()[::2][:3],
    "a memoryview": lambda x: memoryview(x.numpy()),
    "a capsule": lambda x: x.__dlpack__(),
    "PyTorch": torch.from_dlpack,
    "a tensor over an array": lambda x: restride.from_numpy(np.asarray(x)),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_memory_that_something_holds_is_not_reused(holder):
    held = HOLDERS[holder](sevens())
    assert idle_bytes() == 0
    del held
    assert idle_bytes() >= 4 * MIB


def test_the_limit_holds_and_zero_turns_reuse_off():
    restride.set_cache_limit(10 * MIB)
    tensors = [sevens() for _ in range(5)]
    del tensors
    assert 8 * MIB <= idle_bytes() <= 10 * MIB
    restride.set_cache_limit(0)
    sevens()
    assert idle_bytes() == restride.get_cache_limit() == 0


def test_empty_cache_gives_all_back():
    sevens()
    assert idle_bytes()
    restride.empty_cache()
    assert not idle_bytes()


def test_ever_new_sizes_do_not_pile_up():
    for mebibytes in range(40, 200, 20):
        restride.empty(mebibytes * MIB, dtype=restride.uint8)
    assert idle_bytes() <= (128 + 200) * MIB


def test_a_bad_limit_is_refused():
    with pytest.raises(ValueError, match=r"set_cache_limit: .*-1"):
        restride.set_cache_limit(-1)


IDLING = """
import os, time, restride
from restride.support import janitor

def resident():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20

def drop_and_idle(size):
    before = resident()
    tensors = [restride.ones(size) for _ in range((48 << 20) // size)]
    pin = bytearray(20 << 20)  # above them in the heap
    assert resident() > before + 150
    del tensors
    deadline = time.monotonic() + 60
    while resident() > before + 60 or janitor_of_the_pool._on_duty.locked():
        assert time.monotonic() < deadline, resident() - before
        time.sleep(0.01)

janitor.IDLE_SECONDS, janitor_of_the_pool = 0.05, restride.support.pool._pool._janitor
restride.ones(1 << 20), restride.empty(6 << 20), restride.empty_cache()  # from now on glibc serves these from its heap
drop_and_idle(1 << 20), drop_and_idle(1 << 14)
restride.ones(1 << 20)
if not os.fork():
    drop_and_idle(1 << 20)
    os._exit(0)
assert os.wait()[1] == 0
alive_at_exit = restride.ones(1 << 20)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_idle_memory_goes_back_to_the_system_also_in_a_forked_child():
    run = subprocess.run([sys.executable, "-W", "ignore", "-c", IDLING], capture_output=True, text=True, timeout=300)
    assert (run.returncode, run.stderr) == (0, "")


def test_only_what_has_lain_idle_goes_back():
    old, new = sevens(4), sevens(8)
    del old
    since = pool._pool._janitor.now()
    del new
    pool._pool.release(since)
    assert 8 * MIB <= idle_bytes() < 12 * MIB


def test_the_limit_follows_the_usable_memory(monkeypatch):
    monkeypatch.setattr(pool, "usable_memory", lambda: 512 * MIB)
    assert pool._Pool().limit == 64 * MIB
