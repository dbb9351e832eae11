"""What a GPU cannot do is an error that says what to do, and never a crash or a quiet move to the CPU."""

import contextlib
import ctypes
import gc
import inspect
import os
import runpy
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
from snippets import cases

import restride as rs
from restride.engine.cuda import driver, launch
from restride.support import janitor

MODULES = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "write_api.py"))["MODULES"]
CALLS = """
    x ; x, x ; x, 0 ; x, 1 ; x, 0, 1 ; x, x, x ; x, (0, 1) ; x, (4, 4) ; x, 0, i ; x, 0, i, x ; x, 0, m ; x, 0, m, x
    x, 0, i, 1 ; x, b ; x, b, 1 ; x, b, x ; b, x, x ; x, i ; x, i, v ; [x, x] ; v ; v, v
    i ; i, i ; b ; b, b ; x, 0, 1, 1
    x, rs.half ; "ij->j", x ; c ; image ; image, 2 ; image, (2, 2) ; v, 2
    x, (2, 2), (2, 1) ; x, 0, (2, 2) ; v[0] ; x, 0.5
    v, v, 1 ; x, [1, 0] ; (4,), v[0] ; v[0], v[1], 3 ; x, x, 0 ; x, v, 0
    x, 1, 2, 1 ; image, 2, 2 ; x, i, 0 ; x, x, 0, 1
"""
TAKING_NUMBERS = "arange empty empty_strided full linspace logspace ones rand randn zeros tf.random.uniform tf.Variable"
ON_THE_CPU = {"Tensor.cpu", *TAKING_NUMBERS.split()}
"""The only names that may answer with a tensor on the CPU. To a factory, a tensor may be a size, a number or a flag."""

_GRID = rs.arange(16).view(4, 4)
_X = _GRID % 5 / 8 + rs.eye(4) / 2
TENSORS = {"x": _X, "v": _X[1], "i": _GRID[0], "m": _GRID % 4, "b": _GRID > 7, "c": _X * 1j}
TENSORS["image"] = _X.repeat(1, 4, 1, 1)


def public_callables():
    found = {}
    for name, member in inspect.getmembers(rs.Tensor):
        if isinstance(member, property):
            found[f"Tensor.{name}"] = member.fget
        elif inspect.isfunction(member):
            found[f"Tensor.{name}"] = member
    for prefix in "", *MODULES:
        module = __import__(f"restride.{prefix}".rstrip("."), fromlist=["__all__"])
        found |= {f"{prefix}.{name}".lstrip("."): getattr(module, name) for name in module.__all__}
    changes_settings = ("set_", "manual_seed", "tf.random.set_", "Tensor.__class_getitem")
    return {name: each for name, each in found.items() if callable(each) and not name.startswith(changes_settings)}


def tensors_in(result):
    if isinstance(result, rs.Tensor):
        return [result]
    return [each for part in result for each in tensors_in(part)] if isinstance(result, tuple | list) else []


def outcome(function, arguments, device):
    code = compile(f"({arguments},)", "", "eval")
    copies = {name: TENSORS[name].to(device, copy=True) for name in code.co_names if name in TENSORS}
    rs.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        return function(*eval(code, copies | {"rs": rs}))


def test_every_public_name_works_or_says_to_call_cpu():
    calls = [call.strip() for line in CALLS.strip().splitlines() for call in line.split(" ; ")]
    worked, refused, wrong = set(), set(), []
    for name, function in public_callables().items():
        for arguments in calls:
            try:
                expected = outcome(function, arguments, "cpu")
            except Exception:
                continue  # not a way to call it
            try:
                result = outcome(function, arguments, "cuda")
            except Exception as error:
                is_clear = type(error) is RuntimeError and "call .cpu()" in str(error)
                refused.add(name) if is_clear else wrong.append((name, arguments, error))
                continue
            worked.add(name)
            for got, wanted in zip(tensors_in(result), tensors_in(expected), strict=True):
                is_random = any(word in name.lower() for word in ("empty", "random", "new"))
                if not (is_random or got.cpu().tobytes() == wanted.cpu().tobytes()):
                    wrong.append((name, arguments, "other values"))
                if not got.is_cuda and name not in ON_THE_CPU:
                    wrong.append((name, arguments, "landed on the CPU"))
    assert not wrong, "\n".join(map(str, wrong))
    assert {"Tensor.view", "cat", "convert", "nn.functional.pad", "Tensor.__repr__"} <= worked
    assert {"add", "Tensor.sum", "Tensor.__matmul__", "nn.functional.interpolate", "Tensor.numpy"} <= refused
    assert len(worked) > 150
    assert len(refused) > 400


@cases("""
    x[[]] ; x[False] ; x[:0].any(1) ; x.index_select(0, host[0, :0].long())
    x + 1 ; host + x ; x[:0] * 2 ; x.add_(1) ; x.sum() ; x[x[0].long()] ; x[[0, 1]] ; host[x[0].long()] ; np.asarray(x)
    np.sin(x) ; rs.cat([x, host]) ; rs.cat([host, x])
    rs.stack([x[0, 0], host[0, 0]]) ; rs.cat([host[:1], x[1:]], out=host)
    rs.cat([host[:1], host[1:]], out=x) ; rs.add(host, 1, out=x) ; rs.sum(host, 0, out=x[0]) ; rs.convert(x, out=host)
    rs.convert(host, out=x) ; rs.convert(host, scale=x) ; host.fill_(x[0, 0]) ; rs.compile(lambda: big + 1)()
""")
def test_other_work_and_mixed_devices_write_nothing(snippet):
    host = rs.zeros(3, 3)
    names = {"rs": rs, "np": np, "host": host, "x": (x := rs.ones(3, 3).cuda()), "big": x[0, 0].expand(99_999)}
    with pytest.raises(RuntimeError, match=r"cuda:0.*call \.cpu\(\)"):
        eval(snippet, names)
    assert (x.cpu() == 1).all()
    assert not host.any()


def test_the_cpus_rules_hold():
    x = rs.ones(3, 3, device="cuda")
    for source in x, x.cpu():
        with pytest.raises(RuntimeError, match=r"copy_: .*expanded"):
            x[:1].expand(3, 3).copy_(source)
        with pytest.raises(RuntimeError, match=r"copy_: .*broadcast"):
            x[:2].copy_(source)
        with pytest.raises(NotImplementedError, match="packs two"):
            x.copy_(source.byte().view(rs.float4_e2m1fn_x2))
    with pytest.raises(RuntimeError, match="read-only"):
        rs.frombuffer(bytes(36), dtype=rs.float32).view(3, 3).copy_(x)
    with pytest.raises(RuntimeError, match="device must be that of out"):
        rs.ones(3, 3, out=x, device="cpu")


def test_no_driver(stand_in, monkeypatch):
    monkeypatch.setattr(driver, "open_library", lambda: ctypes.CDLL("libcuda-that-is-not-installed.so"))
    assert rs.cuda.device_count() == 0
    rs.cuda.synchronize(), rs.cuda.empty_cache()
    with pytest.raises(RuntimeError, match=r"^cuda: a GPU needs NVIDIA's driver"):
        rs.ones(2).cuda()


def test_a_driver_without_a_gpu(stand_in):
    stand_in.gpus = 0
    assert rs.cuda.device_count() == 0
    with pytest.raises(RuntimeError, match=r"^zeros: there is no cuda:0, .* 0 GPUs"):
        rs.zeros(2, device="cuda")
    assert stand_in.refusals.pop() == "CUDA_ERROR_NO_DEVICE"


def test_no_such_gpu():
    with pytest.raises(RuntimeError, match=f"^to: there is no cuda:99, .* {rs.cuda.device_count()} GPUs"):
        rs.ones(2).to("cuda:99")
    for call in rs.ones(2).cuda, rs.cuda.synchronize:
        with pytest.raises((RuntimeError, ValueError), match="expected a GPU"):
            call("cpu")


@pytest.mark.parametrize("items", [2**45, 2**62])
def test_exhausted_memory(items):
    with pytest.raises(RuntimeError, match=f"^empty: cuda:0 is out of memory, .* {4 * items} bytes"):
        rs.empty(items, device="cuda")
    assert rs.ones(2, device="cuda").tolist() == [1, 1]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_is_refused_and_frees_nothing():
    x = rs.ones(3).cuda()
    if not (child := os.fork()):
        status = 1
        with contextlib.suppress(BaseException):
            with pytest.raises(RuntimeError, match=r"forked child.*spawn"):
                x.tolist()
            x.untyped_storage()._gpu._driver.call = lambda *_: os._exit(2)
            x.untyped_storage()._tenure.end()
            status = 0
        os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert x.tolist() == [1, 1, 1]


def test_any_thread_may_use_and_drop_a_tensor():
    tensors, results = [rs.arange(6).cuda()], []
    thread = threading.Thread(target=lambda: results.append(tensors.pop().flip(0).tolist()))
    thread.start()
    thread.join()
    assert results == [[5, 4, 3, 2, 1, 0]]


def test_memory_is_given_back(stand_in):
    rs.cat([rs.ones(9, 9, device="cuda").t(), rs.ones(9, 9).cuda()]).half().cpu()
    launch._setup.cache_clear()
    gc.collect()
    rs.cuda.empty_cache()
    assert (stand_in.memory, stand_in.pooled_bytes) == ({}, 0)


def test_idle_memory_is_given_back_unasked(stand_in, monkeypatch):
    done = threading.Event()
    monkeypatch.setattr(janitor, "IDLE_SECONDS", 0.01)
    monkeypatch.setattr(driver, "_janitor", janitor.Janitor(lambda since: (driver._trim_all(since), done.set())))
    x = rs.empty(1000, device="cuda:1")
    assert stand_in.memory
    del x
    assert done.wait(60)
    assert (stand_in.memory, stand_in.pooled_bytes) == ({}, 0)


def test_no_call_changes_the_callers_context(stand_in):
    stand_in.contexts.append(0)
    x = rs.ones(3, 3, device="cuda:1").t().half()
    x.tolist(), x.__dlpack__(stream=7), rs.cuda.synchronize(), rs.cuda.empty_cache()
    with pytest.raises(RuntimeError, match="out of memory"):
        rs.empty(2**45, device="cuda:1")
    del x
    assert stand_in.contexts.pop() == 0
    assert not stand_in.contexts


@pytest.mark.parametrize(("attributes", "reason"), [({76: 0}, "capability is 7.0"), ({115: 0}, "no memory pools")])
@pytest.mark.parametrize("unfit", [0, 1])
def test_a_gpu_that_cannot_be_used_is_not_counted(stand_in, unfit, attributes, reason):
    stand_in.attributes[unfit] |= attributes
    assert rs.cuda.device_count() == unfit
    with pytest.raises(RuntimeError, match=f"^ones: cuda:{unfit} cannot be used, .*{reason}"):
        rs.ones(2, device=f"cuda:{unfit}")
    assert rs.ones(2, device=f"cuda:{1 - unfit}").tolist() == [1, 1]


def test_the_driver_is_not_loaded_until_a_gpu_is_asked_for(stand_in):
    rs.ones(3).to("cpu", rs.half).tolist(), rs.cuda.is_available(), rs.cuda.synchronize(), rs.cuda.empty_cache()
    assert not driver._driver.cache_info().currsize


def test_a_finaliser_does_not_switch_the_gpu_under_a_call(stand_in):
    thresholds = gc.get_threshold()
    try:
        for allocations in range(1, 60):
            gc.collect(0)
            cycle = [rs.empty(4, device="cuda:1")]
            cycle.append(cycle)
            del cycle
            gc.set_threshold(gc.get_count()[0] + allocations)
            x = rs.empty(4, device="cuda:0")
            gc.set_threshold(*thresholds)
            assert x.fill_(1).tolist() == [1] * 4
    finally:
        gc.set_threshold(*thresholds)
