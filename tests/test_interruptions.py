"""Calls stay right when other code runs in the middle of them: threads, forks, signal handlers and finalisers."""

import processes
import pytest

pytestmark = pytest.mark.numpy_only


@pytest.mark.parametrize(
    "call",
    [
        "restride.stack(rows)",
        "restride.cat(rows)",
        "restride.vstack(rows)",
        "restride.tensor([numbers])",
        "table[numbers]",
    ],
)
def test_a_list_that_another_thread_changes_is_read_once(call):
    script = f"""
        import sys, threading, restride
        one, table = restride.ones(8), restride.ones(2)
        rows, numbers, is_done = [one] * 20_000, [1] * 20_000, False

        def churn():
            while not is_done:
                for changing, entry in (rows, one), (numbers, 1):
                    if len(changing) > 25_000:
                        del changing[15_000:]
                    changing.extend([entry] * 50)

        sys.setswitchinterval(1e-5)
        threading.Thread(target=churn, daemon=True).start()
        for _ in range(20):
            try:
                assert ({call}).numpy().min() == 1
            except ValueError as error:  # the shape of nested lists is judged before they are read
                assert "expected a sequence of length" in str(error)
        is_done = True
        print("whole")
    """
    assert processes.run(script) == "whole"


def test_each_forked_child_draws_its_own_numbers_and_a_seed_repeats_them():
    script = """
        import multiprocessing, restride

        def draw(results):
            results.put(restride.rand(1, dtype=restride.float64).item())

        def draws(children):
            restride.manual_seed(7)
            context = multiprocessing.get_context("fork")
            results, drawn = context.SimpleQueue(), []
            for _ in range(children):
                context.Process(target=draw, args=(results,)).start()
                drawn.append(results.get())
            draw(results)
            return [*drawn, results.get()]

        first = draws(3)
        print(len(set(first)), first == draws(3), first[-1:] == draws(0))
    """
    assert processes.run(script) == "4 True True"


INTERRUPTERS = {
    "signal": """
        signal.signal(signal.SIGALRM, lambda *_: (interrupt(), signal.setitimer(signal.ITIMER_REAL, 0.002)))
        signal.setitimer(signal.ITIMER_REAL, 0.002)
    """,
    "finaliser": """
        class Cycle:
            def __init__(self):
                self.itself = self

            def __del__(self):
                interrupt()

        gc.set_threshold(20)
        gc.callbacks.append(lambda phase, _: phase == "stop" and len(verdicts) < 100 and Cycle())
    """,
}


@pytest.mark.parametrize("kind", INTERRUPTERS)
def test_a_handler_may_copy_while_a_copy_is_compiled_or_run(kind, tmp_path):
    script = f"""
        import gc, signal, numpy as np, restride
        restride.set_num_threads(3)
        values, verdicts = np.arange(1 << 20, dtype=np.int32).reshape(1024, 1024), []
        source, target = restride.from_numpy(values), restride.empty(1024, 1024)

        def interrupt():
            verdicts.append(np.array_equal(source.t().double().contiguous().numpy(), values.T))
        {INTERRUPTERS[kind]}
        while len(verdicts) < 30:
            assert np.array_equal(target.copy_(source.t()).numpy(), values.T)
            gc.collect(0)
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        print(all(verdicts))
    """
    assert processes.run(script, NUMBA_CACHE_DIR=tmp_path) == "True"
