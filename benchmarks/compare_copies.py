"""The sections of `compare.py` that move many bytes through the engine."""

import functools
import importlib.util
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from measuring import Table, race
from workloads import Workload

import restride as rs

TRANSPOSES = "matrix_|weight_|image_hwc_to_chw|image_chw_to_hwc|batch_|volume_c_to_f"
PLAIN_COPIES = "memcpy", "memcpy on two threads", "PyTorch's flat copy", "our flat copy"
_second_thread = ThreadPoolExecutor(1)


def plain_copies(nbytes):
    """Flat copies of `nbytes`: `memcpy` on one thread and on two, PyTorch's and ours. The fastest is the baseline."""
    source, target = np.ones(nbytes, np.uint8), np.ones(nbytes, np.uint8)

    def in_halves():
        other = _second_thread.submit(np.copyto, target[: nbytes // 2], source[: nbytes // 2])
        np.copyto(target[nbytes // 2 :], source[nbytes // 2 :])
        other.result()

    theirs, ours = (functools.partial(lib.from_numpy(target).copy_, lib.from_numpy(source)) for lib in (torch, rs))
    return dict(zip(PLAIN_COPIES, [lambda: np.copyto(target, source), in_halves, theirs, ours]))


def _pytorch_view(case, data):
    """A function for the view. PyTorch has no negative steps, so it has to `flip`, and that is part of its time."""
    tensor = torch.from_numpy(data.view(np.uint8)).view(getattr(torch, case.dtype))
    slices = [entry if entry is ... or entry.step != -1 else slice(None) for entry in case.slices]
    flipped = [axis for axis, stride in enumerate(data[case.slices].strides) if stride < 0]
    view = tensor[tuple(slices)]
    return lambda: (view.flip(flipped) if flipped else view).permute(case.perm)


def _contenders(case, allocating):
    data = case.data()
    array, theirs, their_dtype = case.view(data), _pytorch_view(case, data), getattr(torch, case.to)
    ours, expected = rs.from_numpy(array), array.astype(case.to, order="C")
    if allocating:
        calls = {
            "NumPy": lambda: array.astype(case.to, order="C"),
            "PyTorch": lambda: theirs().to(their_dtype, memory_format=torch.contiguous_format, copy=True),
            "restride": lambda: ours.to(case.to, memory_format=rs.contiguous_format, copy=True),
            "preallocated": functools.partial(rs.ones(array.shape, dtype=case.to).copy_, ours),
        }
    else:
        out, their_out = np.ones_like(expected), torch.ones(array.shape, dtype=their_dtype)
        our_out = rs.ones(array.shape, dtype=case.to)
        calls = {
            "NumPy": lambda: np.copyto(out, array, "unsafe"),
            "PyTorch": lambda: their_out.copy_(theirs()),
            "restride": lambda: our_out.copy_(ours),
        }
    for name, module in ("PyTorch", torch), ("restride", rs):
        result = calls[name]().view(-1).view(module.uint8).numpy()
        assert np.array_equal(result, expected.ravel().view(np.uint8)), (case.name, name)
    if importlib.util.find_spec("jax"):
        calls["JAX"] = _jax_call(case, data, expected, allocating)
    return calls | plain_copies((array.nbytes + expected.nbytes) // 2)


def _jax_call(case, data, expected, allocating):
    """JAX's form of a preallocated output is a donated buffer."""
    import jax

    jax.config.update("jax_enable_x64", True)
    donated = () if allocating else (1,)
    compiled = jax.jit(lambda x, _out: case.view(x).astype(case.to), donate_argnums=donated, keep_unused=True)
    source, outputs = jax.numpy.array(data), [jax.numpy.zeros(expected.shape, case.to)]

    def call():
        outputs[0] = compiled(source, outputs[0]).block_until_ready()

    call()
    assert np.array_equal(np.array(outputs[0].copy()), expected), (case.name, "JAX")
    return call


def copies(title, cases, rounds, allocating):
    rivals = ["NumPy", "PyTorch", *(["JAX"] if importlib.util.find_spec("jax") else [])]
    ratios = {
        "Share of a plain copy": ("{:.0%}", lambda times: times["plain copy"] / times["restride"]),
        "Over NumPy and PyTorch": ("{:.2f}x", lambda times: min(times["NumPy"], times["PyTorch"]) / times["restride"]),
    }
    if "JAX" in rivals:
        ratios["Over JAX"] = "{:.2f}x", lambda times: times["JAX"] / times["restride"]
    if allocating:
        ratios["Share of our preallocated speed"] = "{:.0%}", lambda times: times["preallocated"] / times["restride"]
    table = Table(title + ", allocating" * allocating, ["plain copy", *rivals, "restride"], ratios)
    for case in cases:
        times = race(_contenders(case, allocating), rounds)
        table.add(case.name, times | {"plain copy": min(map(times.get, PLAIN_COPIES))})
    if transposes := [name for name in table.rows if re.match(TRANSPOSES, name)]:
        table.summarise("Matrices, weights, HWC and CHW, batch, C to F", transposes)
    table.summarise()
    return table


def conversions():
    ratio = {"Time over the bare copy": ("{:.2f}x", lambda times: times["convert"] / times["bare copy"])}
    table = Table("`convert`", ["bare copy", "convert"], ratio)
    channels = np.float32([0.017, 0.018, 0.019])
    for case, factor in [
        (
            Workload("NHWC uint8 to normalised NCHW float32", [64, 360, 640, 3], "uint8", [0, 3, 1, 2], "float32"),
            channels[:, None, None],
        ),
        (Workload("and back, saturating", [64, 3, 360, 640], "float32", [0, 2, 3, 1], "uint8"), channels),
        (
            Workload("float8 to bfloat16, by row", [8192, 4096], "float8_e4m3fn", [0, 1], "bfloat16"),
            np.linspace(1, 2, 8192, dtype="f4")[:, None],
        ),
    ]:
        table.add(case.name, _race_conversion(case, factor))


def _race_conversion(case, factor):
    array = case.view(case.data())
    source, out = rs.from_numpy(array), rs.ones(array.shape, dtype=case.to)
    keywords = {"scale": factor, "shift": factor, "saturate": case.to == "uint8", "out": out}
    times = race({"bare copy": lambda: out.copy_(source), "convert": lambda: rs.convert(source, **keywords)}, 15)
    assert np.array_equal(out.numpy(), (array.astype(np.float32) * factor + factor).astype(case.to))
    return times


def scaling():
    ratio = {"Time for ten times the bytes": ("{:.1f}x", lambda times: times["large"] / times["small"])}
    table = Table("Ten times the bytes", ["small", "large"], ratio)
    for name, shapes, dtype, perm in [
        ("float32 matrix, 128 MB and 1.28 GB", [(5657, 5657), (17889, 17889)], "float32", (1, 0)),
        ("uint8 NHWC to NCHW, 133 MB and 1.33 GB", [(192, 360, 640, 3), (1920, 360, 640, 3)], "uint8", (0, 3, 1, 2)),
    ]:
        sources = [rs.ones(shape, dtype=dtype).permute(perm) for shape in shapes]
        calls = [functools.partial(source.contiguous().copy_, source) for source in sources]
        table.add(name, race(dict(zip(["small", "large"], calls)), seconds=0.1))
