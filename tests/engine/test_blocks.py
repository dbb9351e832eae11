"""Blocks of Python work on the engine's threads."""

import threading

import processes
import pytest

import restride as rs
from restride.engine import run_blocks

pytestmark = pytest.mark.numpy_only


@pytest.fixture(autouse=True)
def three_threads():
    before = rs.get_num_threads()
    rs.set_num_threads(3)
    yield
    rs.set_num_threads(before)


@pytest.mark.parametrize("count", [0, 1, 2, 500])
def test_each_block_runs_once_even_within_another(count):
    seen = []
    run_blocks(lambda outer: run_blocks(seen.append, range(3 * outer, 3 * outer + 3)), range(count))
    assert sorted(seen) == list(range(3 * count))


@pytest.mark.parametrize("is_callers", [False, True])
def test_an_exception_reaches_the_caller_from_any_thread(is_callers):
    meeting, caller = threading.Barrier(3, timeout=60), threading.current_thread()

    def work(block):
        meeting.wait()
        if (threading.current_thread() is caller) == is_callers:
            raise IndexError(block)

    with pytest.raises(IndexError):
        run_blocks(work, range(3))
    run_blocks(lambda _: meeting.wait(), range(3))  # the workers live on


def test_ctrl_c_waits_for_the_workers_and_a_handler_or_a_fork_may_use_them():
    script = """
        import os, signal, threading, time
        import restride as rs
        from restride.engine import run_blocks
        rs.set_num_threads(2)
        meeting, log = threading.Barrier(2, timeout=60), []

        def interrupt(*_):
            run_blocks(log.append, ["handler"] * 2)
            raise KeyboardInterrupt

        def work(_):
            meeting.wait()
            if threading.current_thread() is not threading.main_thread():
                time.sleep(0.05)  # for the caller to leave the barrier
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                time.sleep(0.2)
                log.append("worker")

        signal.signal(signal.SIGINT, interrupt)
        try:
            run_blocks(work, range(2))
        except KeyboardInterrupt:
            log.append("caller")
        if not (child := os.fork()):
            meeting = threading.Barrier(2, timeout=60)
            run_blocks(lambda _: meeting.wait(), range(2))
            os._exit(0)
        print(log.count("handler"), "worker" in log[:-1], log[-1], os.waitpid(child, 0)[1])
    """
    assert processes.run(script) == "2 True caller 0"
