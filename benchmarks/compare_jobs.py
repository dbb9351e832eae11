"""The sections of `compare.py` about arithmetic: whole jobs, single operations, small calls, memory and cold starts."""

import os
import subprocess
import sys
import tempfile
import timeit
import tracemalloc
from functools import partial
from pathlib import Path

import jobs
import numpy as np
import torch
from measuring import Table, race

import restride as rs

OPERATIONS = [
    "a + b", "a * 3", "a + b.t()", "a + row", "a * column", "pixels - colour", "a.add_(b)", "a.add(b, alpha=2)",
    "a > b", "lib.where(mask, a, b)", "a.masked_fill(mask, 0)", "a.clamp(1, 5)", "a / b", "a // b", "a % 3",
    "a.sum()", "a.sum(0)", "a.sum(1)", "pixels.sum(2)", "pixels.amax((0, 1))", "a.amax(1)", "a.argmax(0)",
    "a.argmax(1)", "a.max(1).values", "a.any(1)", "a.equal(same)", "a[rows]", "a[:, rows]", "a.gather(1, places)",
]  # fmt: skip
FLOAT_OPERATIONS = [
    "a.lerp(b, 0.25)", "a.sqrt()", "a.exp()", "a.log()", "a.tanh()", "a.sigmoid()", "a.sin()", "a**1.7", "a.mean(0)",
    "a.var(1)", "a.norm()", "a.allclose(same)",
]  # fmt: skip
SMALL_CALLS = [
    "x + y", "x * 2", "x / y", "x.add_(y)", "x > y", "-x", "x.exp()", "x.clamp(0, 1)", "lib.where(mask, x, y)",
    "x.sum()", "x.mean(1)", "x.amax(0)", "x.argmax(1)", "x[3]", "x[3, 2:]", "x[mask]", "lib.cat([x, y])",
    "y.fill_(1.0)", "x[3, 4] = 1.0", "lib.tensor([1.0, 2.0, 3.0])", "x.view(lib.int32)",
]  # fmt: skip
COLD_START = """
import sys, time, restride as rs
from compare_jobs import cold_cases, uniform
job = cold_cases()[sys.argv[1]]
inputs = [uniform(*description) for description in job.inputs]
start = time.perf_counter()
(rs.compile(job) if sys.argv[2] == "compiled" else job)(rs, *map(rs.from_dlpack, inputs))
print(time.perf_counter() - start)
"""
COLD_RESIZES = {
    "photograph, antialiased": ((1, 3, 1080, 1920), "uint8", (224, 398), "bicubic", True),
    "mask, nearest": ((1, 1, 1080, 1920), "uint8", (224, 398), "nearest", False),
    "float16 features": ((4, 256, 32, 32), "float16", (64, 64), "bilinear", False),
    "volume": ((1, 4, 64, 64, 64), "float32", (128, 128, 128), "trilinear", False),
    "signal": ((1, 2, 441_000), "float32", (160_000,), "linear", False),
}


def over(slower, faster, format="{:.2f}x"):
    return format, lambda times: times[slower] / times[faster]


def uniform(shape, dtype, low, high, seed=0):
    rng = np.random.default_rng(seed)
    kind = getattr(torch, dtype)
    values = (
        rng.random(shape, np.float32) * (high - low) + low if kind.is_floating_point else rng.integers(low, high, shape)
    )
    return torch.from_numpy(values).to(kind)


def make_inputs(job):
    """PyTorch's inputs, and copies that restride owns."""
    theirs = [uniform(*description, seed) for seed, description in enumerate(job.inputs)]
    return theirs, [rs.from_dlpack(tensor).clone() for tensor in theirs]


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


def check_agreement(ours, theirs, tolerance, outliers=0):
    """So many values may differ by more, where a rounding can move an item across a threshold."""
    for our, their in zip(as_tuple(ours), as_tuple(theirs), strict=True):
        our, their = (torch.from_dlpack(our), their) if isinstance(our, rs.Tensor) else map(torch.tensor, (our, their))
        assert our.dtype == their.dtype
        if outliers:
            assert (~torch.isclose(our.float(), their.float(), tolerance, tolerance)).sum() <= outliers
        elif tolerance or not torch.equal(our.float(), their.float()):
            torch.testing.assert_close(our.float(), their.float(), rtol=tolerance, atol=tolerance)


def plain_copy(tensors):
    """A flat copy that moves as many bytes as reading the inputs and writing the results does."""
    source = rs.ones(sum(tensor.nbytes for tensor in tensors) // 2, dtype=rs.uint8)
    return partial(rs.empty_like(source).copy_, source)


def whole_jobs(title, chosen, rounds, peers):
    """`peers` maps a name to a function that makes a call of a job on PyTorch's inputs."""
    ratios = {"Eager over PyTorch": over("PyTorch", "restride"), "Compiled over PyTorch": over("PyTorch", "compiled")}
    ratios |= {f"Compiled over {name}": over(name, "compiled") for name in peers}
    ratios["Compiled on shared memory, over PyTorch"] = over("PyTorch", "shared")
    ratios["Compiled, share of a copy"] = over("copy", "compiled", "{:.0%}")
    table = Table(title, ["PyTorch", *peers, "restride", "compiled", "shared"], ratios)
    for job in chosen:
        theirs, ours = make_inputs(job)
        calls = {"PyTorch": partial(job, torch, *theirs), "restride": partial(job, rs, *ours)}
        calls["compiled"] = rs.compile(calls["restride"])
        calls["shared"] = rs.compile(partial(job, rs, *map(rs.from_dlpack, theirs)))
        expected = calls["PyTorch"]()
        for name in "restride", "compiled", "shared":
            check_agreement(calls[name](), expected, job.tolerance, getattr(job, "outliers", 0))
        calls["copy"] = plain_copy([*theirs, *as_tuple(expected)])
        calls |= {name: prepare(job, theirs) for name, prepare in peers.items()}
        table.add(job.__name__, race(calls, rounds))
    table.summarise()
    return table


def with_torch_compile(job, inputs):
    return partial(torch.compile(job, fullgraph=True), torch, *inputs)


def with_jax(job, inputs):
    import jax
    import jobs_in_jax

    jitted, arrays = jax.jit(getattr(jobs_in_jax, job.__name__)), list(map(jax.dlpack.from_dlpack, inputs))
    for ours, theirs in zip(as_tuple(jitted(*arrays)), as_tuple(job(torch, *inputs)), strict=True):
        assert (ours.shape, str(ours.dtype)) == (theirs.shape, str(theirs.dtype).removeprefix("torch."))
    return lambda: jax.block_until_ready(jitted(*arrays))


def _calls(source, namespaces, number):
    timers = {name: timeit.Timer(source, globals=namespace) for name, namespace in namespaces.items()}
    return {name: partial(timer.timeit, number) for name, timer in timers.items()}


def _namespaces(tensors):
    return {
        "PyTorch": {"lib": torch, **tensors},
        "restride": {"lib": rs, **{name: rs.from_dlpack(tensor).clone() for name, tensor in tensors.items()}},
    }


def operations(matches, rounds, side=4096):
    table = Table(
        f"Single operations on {side} x {side}",
        ["PyTorch", "restride"],
        {"Speed over PyTorch": over("PyTorch", "restride")},
    )
    square = side, side
    indices = {
        "rows": uniform(side, "int64", 0, side),
        "places": uniform(square, "int64", 0, side),
        "mask": uniform(square, "uint8", 0, 2).bool(),
    }
    shapes = {
        "a": square,
        "b": square,
        "row": side,
        "column": (side, 1),
        "pixels": (side // 2, side // 2, 3),
        "colour": 3,
    }
    for dtype in "float32", "bfloat16", "uint8":
        tensors = {name: uniform(shape, dtype, 1, 9, seed) for seed, (name, shape) in enumerate(shapes.items())}
        for source in OPERATIONS + (FLOAT_OPERATIONS if "float" in dtype else []):
            if matches(label := f"`{source}`, {dtype}"):
                given = indices | tensors | {"same": tensors["a"]}
                namespaces = _namespaces(
                    {name: given[name].clone() for name in compile(source, "", "eval").co_names if name in given}
                )
                theirs, ours = (eval(source, namespace) for namespace in namespaces.values())
                check_agreement(ours, theirs, {"float32": 1e-3, "bfloat16": 2e-2}.get(dtype, 0))
                table.add(label, race(_calls(source, namespaces, 1), rounds))
    table.summarise()


def small_calls(number=200):
    table = Table(
        "Calls on (16, 16) tensors", ["PyTorch", "restride"], {"Speed over PyTorch": over("PyTorch", "restride")}, "µs"
    )
    x, y = (uniform((16, 16), "float32", 0, 1, seed) for seed in range(2))
    for source in SMALL_CALLS:
        times = race(_calls(source, _namespaces({"x": x.clone(), "y": y.clone(), "mask": x > y}), number), rounds=100)
        table.add(f"`{source}`", {name: seconds / number for name, seconds in times.items()})
    table.summarise()

    def chain(x, y):
        return ((x - y) * 2).clamp(0, 1).sum(1)

    table = Table("A small chain", ["eager", "compiled"], {"Time over eager": over("compiled", "eager")}, "µs")
    x, y = rs.from_dlpack(x), rs.from_dlpack(y)
    table.add(
        "Four operations", race({"eager": partial(chain, x, y), "compiled": partial(rs.compile(chain), x, y)}, 100)
    )


def memory(chosen):
    print("\n### Peak memory beyond inputs and results\n\n| Job | Eager, MiB | Compiled, MiB |\n| --- | ---: | ---: |")
    for job in chosen:
        inputs, peaks = make_inputs(job)[1], []
        for call in job, rs.compile(job):
            call(rs, *inputs)
            tracemalloc.start()
            kept = sum(result.nbytes for result in as_tuple(call(rs, *inputs)))
            peaks.append((tracemalloc.get_traced_memory()[1] - kept) / 2**20)
            tracemalloc.stop()
        print(f"| {job.__name__} | {peaks[0]:.1f} | {peaks[1]:.1f} |", flush=True)


def cold_cases():
    def resize(shape, dtype, size, mode, antialias):
        @jobs.job((shape, dtype, 0, 256), into=[])
        def job(library, x):
            return library.nn.functional.interpolate(x, size, mode=mode, antialias=antialias)

        return job

    resizes = {f"resize: {name}": resize(*case) for name, case in COLD_RESIZES.items()}
    return {job.__name__: job for job in jobs.JOBS} | resizes


def cold_starts(matches):
    table = Table("A first call with an empty kernel cache, Numba's start included", ["eager", "compiled"], {}, "s")
    for name in filter(matches, cold_cases()):
        times = {}
        for mode in "eager", "compiled":
            with tempfile.TemporaryDirectory() as cache:
                command = [sys.executable, "-c", COLD_START, name, mode]
                environment = os.environ | {"NUMBA_CACHE_DIR": cache}
                times[mode] = float(subprocess.check_output(command, env=environment, cwd=Path(__file__).parent))
        table.add(name, times)
