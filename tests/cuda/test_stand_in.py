"""The stand-in catches what a GPU would, or the other tests would prove little. And `ptxas` accepts each kernel."""

import ctypes
import importlib.metadata
import re
import subprocess
import threading

import pytest

import restride as rs
from restride.base import assemble
from restride.engine.cuda import launch, tables
from restride.kernels import cuda as kernels
from restride.layout import dense


def assert_faults(stand_in, name):
    with pytest.raises(RuntimeError, match=name):
        rs.cuda.synchronize()
    stand_in.fault = None
    stand_in.refusals.clear()


def test_out_of_bounds(stand_in):
    x = rs.ones(100).cuda()
    assemble(rs.Tensor, x._storage, dense((101,)), 0, rs.float32).clone()
    assert_faults(stand_in, "ILLEGAL_ADDRESS")


def test_misaligned(stand_in, monkeypatch):
    monkeypatch.setattr(launch, "_aligned", lambda tensor: launch.pointer(tensor) + (tensor.dtype is rs.float32))
    rs.ones(100).cuda()[:50].half()
    assert_faults(stand_in, "MISALIGNED_ADDRESS")


def test_use_after_free(stand_in):
    x = rs.ones(100).cuda()
    x._storage._gpu.free(x.data_ptr())
    x.clone()
    assert_faults(stand_in, "ILLEGAL_ADDRESS")
    x._storage._tenure._pointer = stand_in.allocate(1)  # something for its finaliser to free


def test_a_call_without_a_context(stand_in):
    rs.ones(1).cuda()
    thread = threading.Thread(target=stand_in.library.cuCtxSynchronize)
    thread.start()
    thread.join()
    assert stand_in.refusals.pop() == "CUDA_ERROR_INVALID_CONTEXT"


def test_the_host_cannot_read_its_memory(stand_in, tmp_path):
    x = rs.ones(4).cuda()
    libc = ctypes.CDLL(None, use_errno=True)
    with open(tmp_path / "out", "wb") as file:  # the system reports a bad address, where reading it would crash
        assert libc.write(file.fileno(), ctypes.c_void_p(x.data_ptr()), 16) == -1


def test_a_missing_barrier_shows(stand_in, monkeypatch):
    from cuda_stand_in import _ptx_with_its_ir

    monkeypatch.setattr(kernels, "ptx", _ptx_with_its_ir.__wrapped__)
    monkeypatch.setattr(kernels._Thread, "_wait_for_block", lambda _: None)
    x = rs.arange(900).view(30, 30)
    assert x.cuda().t().contiguous().tolist() != x.t().tolist()


def test_ptxas_accepts_each_kind_of_kernel(monkeypatch, tmp_path):
    texts, ptx = [], kernels.ptx
    monkeypatch.setattr(kernels, "ptx", lambda variant: texts.append(ptx(variant)) or texts[-1])
    launch._loaded.cache_clear()
    for fewest in tables.FEWEST_TUNED_ITEMS, 0:
        monkeypatch.setattr(tables, "FEWEST_TUNED_ITEMS", fewest)
        launch._setup.cache_clear()
        x = rs.ones(64, 64, device="cuda").t()
        x.bool().to(rs.complex128).contiguous().long().bfloat16().to(rs.float8_e4m3fn).half().contiguous().byte().fill_(
            1
        )
        x.double().to(rs.float8_e5m2fnuz).to(rs.float8_e8m0fnu).to(rs.uint64)
        rs.convert(x, rs.int8, scale=x[0], shift=0.5, saturate=True, rounding="nearest")
    rs.empty(2**31 + 9, dtype=rs.uint8, device="cuda").as_strided((2, 2), (2**31, 1)).contiguous()
    (ptxas,) = (file.locate() for file in importlib.metadata.files("nvidia-cuda-nvcc-cu12") if file.name == "ptxas")
    assert len(texts) > 25
    for text in texts:
        # Without a rounding mode, ptxas may fuse a product and a sum, which the CPU rounds one by one.
        assert not re.search(r"\b(fma\.|mad\.\w*f|(mul|add)\.f(32|64))", text)
        (tmp_path / "kernel.ptx").write_text(text)
        command = [ptxas, "--gpu-name", "sm_75", "--warning-as-error", "--warn-on-spills", "kernel.ptx"]
        finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stderr
