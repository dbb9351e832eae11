"""Which kernels are Numba's, and the loops and branches of those that are emitted."""

import ctypes
import gc
import importlib
import pkgutil

import pytest
from numba.core.registry import CPUDispatcher
from processes import run

import restride
from restride.kernels import jit, native, strides, walk
from restride.kernels.flow import Variable, cases, loop, loop_while, when
from restride.kernels.stages import runs

pytestmark = pytest.mark.numpy_only

NUMBAS = walk.walk, runs.copy_runs, strides.first_gap, strides.view_strides, strides.expand_strides


@pytest.mark.parametrize("kernel", NUMBAS, ids=lambda kernel: kernel.function.__name__)
def test_the_walk_the_general_copy_and_the_stride_rules_are_njit(kernel):
    kernel.compiled()
    assert isinstance(kernel.dispatcher, CPUDispatcher)
    assert kernel.dispatcher.nopython_signatures


@pytest.mark.parametrize("order", ["ours, theirs", "theirs, ours"])
def test_a_users_own_functions_have_all_of_numba(order, tmp_path):
    script = f"""
        import numba, numpy as np, restride as rs
        def ours():
            assert rs.ones(4, 6).view(2, 12).expand(3, 2, 12).sum().item() == 72
        def theirs():
            function = numba.njit(lambda x: np.sort(x * 2).reshape(2, -1).sum(axis=0).max() + len({{1: str(x.size)}}))
            assert function(np.arange(4.0)) == 9
            assert function.targetctx.codegen() is numba.core.registry.cpu_target.target_context.codegen()
        for step in {order}:
            step()
    """
    run(script, NUMBA_CACHE_DIR=tmp_path)


def test_a_first_call_does_not_start_the_whole_of_numba(tmp_path):
    script = """
        import sys, restride as rs
        rs.ones(40, 60).view(2, -1).expand(3, -1, -1).clone()
        print(*{"numba.np.arraymath", "numba.np.linalg", "scipy.linalg"} & set(sys.modules))
    """
    assert not run(script, NUMBA_CACHE_DIR=tmp_path)


def test_there_are_no_others():
    for module in pkgutil.walk_packages(restride.__path__, "restride."):
        if module.name.startswith(("restride.kernels", "restride.engine", "restride.ops")):
            importlib.import_module(module.name)
    image = restride.ones(1, 3, 40, 50)
    restride.nn.functional.interpolate(image, (30, 20), mode="bicubic").permute(0, 2, 3, 1).contiguous().sum()
    declared = {found for found in gc.get_objects() if type(found) is jit.Kernel}
    jitted = {found.py_func for found in gc.get_objects() if issubclass(type(found), CPUDispatcher)}
    assert declared == set(NUMBAS)
    assert {each for each in jitted if each.__module__.startswith("restride")} <= {kernel.function for kernel in NUMBAS}


def collatz_steps(count):
    steps = 0
    for number in range(1, count, 3):
        while number > 1:
            number, steps = 3 * number + 1 if number % 2 else number // 2, steps + (number > 8)
    return steps


@native.emitted
def emitted_collatz_steps(_variant, *, count):
    steps = Variable(count.like(0))
    for first in loop(count, 3, start=1):
        number = Variable(first)
        for _ in loop_while(lambda number=number: number.value > 1, count):
            with when(number.value > 8):
                steps.value += 1
            for is_odd in cases(number.value % 2):
                number.value = number.value * 3 + 1 if is_odd else number.value // 2
    return steps.value


def as_function(code):
    return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(code.address)


@pytest.mark.parametrize("count", [-1, 1, 2, 100])
def test_variables_follow_nested_loops_and_branches(count):
    code = emitted_collatz_steps(0)
    assert as_function(code)(count) == collatz_steps(count)


def test_a_kernel_is_unloaded_once_it_is_neither_held_nor_recent():
    held, dropped = emitted_collatz_steps("held"), emitted_collatz_steps("dropped")
    del dropped
    native._recent.clear()
    emitted_collatz_steps("next")
    assert {key[-1] for key in native._loaded if key[1] == "emitted_collatz_steps"} == {"held", "next"}
    assert as_function(held)(100) == collatz_steps(100)
