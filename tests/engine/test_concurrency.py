"""Threads, processes, signals and exit."""

import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from processes import run

import restride as rs

PRELUDE = """
import multiprocessing, os, signal, sys, threading, time
import numpy as np
import restride as rs

rs.set_num_threads(3)
SOURCE = np.arange(1500 * 1100, dtype=np.int32).reshape(1500, 1100)

def work(*_):
    assert np.array_equal(rs.from_numpy(SOURCE).t().contiguous().numpy(), SOURCE.T)
    return "right"

def work_in_a_fork():
    if not (child := os.fork()):
        signal.alarm(200)
        work()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""


def run_with_prelude(script, **environment):
    return run(PRELUDE + textwrap.dedent(script), **environment)


def test_sixteen_threads_at_once():
    def work(seed):
        source = np.random.default_rng(seed).integers(0, 256, (900 + seed, 800), np.uint8)
        planes = [rs.from_numpy(source).t().to(rs.float32, memory_format=rs.contiguous_format) for _ in range(8)]
        return all(np.array_equal(plane.numpy(), source.T) for plane in planes)

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(work, range(16)))


def test_fork_during_compilation_during_work_and_after_it(tmp_path):
    script = """
        stop = threading.Event()
        def keep_working():
            while not stop.is_set():
                work()
        busy = threading.Thread(target=keep_working)
        busy.start()
        for _ in range(10):
            time.sleep(0.1)
            work_in_a_fork()
        stop.set()
        busy.join()
        work_in_a_fork()
        print(work())
    """
    assert run_with_prelude(script, NUMBA_CACHE_DIR=tmp_path) == "right"


def test_spawn():
    script = """
        with multiprocessing.get_context("spawn").Pool(2) as pool:
            results = pool.map(rs.Tensor.contiguous, [rs.from_numpy(SOURCE).t()] * 2)
        print(all(np.array_equal(result.numpy(), SOURCE.T) for result in results))
    """
    assert run_with_prelude(script) == "True"


def test_pytorch_data_loader_with_workers():
    script = """
        import torch
        work()
        print(*torch.utils.data.DataLoader(range(4), batch_size=2, num_workers=2, collate_fn=work))
    """
    assert run_with_prelude(script) == "right right"


def test_no_worker_writes_after_ctrl_c():
    script = """
        source, target = np.ones((4000, 4000), np.int32), np.zeros((4000, 4000), np.int32)
        ours, theirs = rs.from_numpy(target), rs.from_numpy(source).t()
        ours.copy_(theirs)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for delay in np.geomspace(1e-5, 2e-2, 40):
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                while True:
                    ours.copy_(theirs)
            except KeyboardInterrupt:
                target[::40, ::40] = 0
                time.sleep(0.02)
                assert not target[::40, ::40].any()
        print(work())
    """
    assert run_with_prelude(script) == "right"


@pytest.mark.parametrize("before", ["", "work()"])
def test_copies_at_exit_and_on_daemon_threads(before):
    script = f"""
        import atexit
        {before}
        atexit.register(lambda: print(work()))
        if {bool(before)}:
            threading.Thread(target=lambda: [work() for _ in range(10**6)], daemon=True).start()
    """
    assert run_with_prelude(script) == "right"


def test_a_million_distinct_shapes_leave_memory_flat():
    script = """
        import sys
        import restride as rs
        item = rs.tensor([1.0])
        blocks = []
        for size in range(1, 1_000_001):
            view = item.expand(size)
            if size % 100 == 0:
                view[: size // 100].contiguous()
            if size in (300_000, 1_000_000):
                blocks.append(sys.getallocatedblocks())
        print(blocks[1] - blocks[0])
    """
    assert int(run(script)) < 20_000


@pytest.mark.parametrize(("variable", "expected"), [("5", "5"), ("3,2", "3"), ("many", "1"), ("0", "1")])
def test_the_default_thread_count_follows_the_environment(variable, expected):
    script = """
        import os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        import restride
        print(restride.get_num_threads())
    """
    assert run(script, OMP_NUM_THREADS=variable) == expected


@pytest.mark.parametrize(("count", "error"), [(0, RuntimeError), (1.5, TypeError)])
def test_a_bad_thread_count_changes_nothing(count, error):
    before = rs.get_num_threads()
    with pytest.raises(error, match=f"set_num_threads.*{count}"):
        rs.set_num_threads(count)
    assert rs.get_num_threads() == before
