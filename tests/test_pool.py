"""Large dead buffers are reused, within a bound, and never while anything still holds them."""

import gc

import numpy as np
import pytest
import torch

import restride
from restride import pool

MIB = 1 << 20


@pytest.fixture(autouse=True)
def _empty_pool():
    limit = restride.get_cache_limit()
    gc.collect()
    restride.empty_cache()
    yield
    restride.set_cache_limit(limit)


def sevens(mebibytes=4):
    return restride.full((mebibytes * MIB,), 7, dtype=restride.uint8)


def idle_bytes():
    return sum(map(len, pool._pool._idle.values()))


def test_a_dead_buffer_is_reused_but_zeros_stay_zero():
    address = sevens().data_ptr()
    assert not restride.zeros(4 * MIB, dtype=restride.uint8).any()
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
