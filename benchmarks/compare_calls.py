"""The sections of `compare.py` that run the same code on restride and on another library."""

import functools
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import torch
from measuring import Table, race

import restride as rs

OVER_PYTORCH = {"Speed over PyTorch": ("{:.2f}x", lambda times: times["PyTorch"] / times["restride"])}
MODULES = {"PyTorch": torch, "restride": rs}

JOINS = [
    "lib.cat([x, x], 1)",
    "x.flip(-1)",
    "x.roll((5, 7), (2, 3))",
    "x.repeat(1, 1, 2, 2)",
    "x.repeat_interleave(2, -1)",
    "lib.stack(vectors, -1)",
    "lib.stack(rows)",
]
VIEWS = [
    "x.view(16, 256)",
    "x.reshape(-1)",
    "x.permute(1, 0)",
    "x.transpose(0, 1)",
    "x.expand(2, 64, 64)",
    "x.unsqueeze(0)",
    "x[3]",
    "x[1, 2:5]",
]
SMALL_COPIES = ["y.contiguous()", "x.half()", "x.clone()", "y.reshape(-1)"]
FIRST_SIGHT = [
    "flat[:size]",
    "flat[: 2 * size].view(size, 2).t()",
    "flat[: 2 * size].view(size, 2).t().contiguous()",
    "flat[:size].half()",
    "flat[:size] + flat[1 : size + 1]",
    "flat[:size].sum()",
]
STALL = 0.05  # seconds in one step
STARTUP = "import {} as lib; lib.ones(64, 64, 3, dtype=lib.uint8).permute(2, 0, 1).contiguous().float()"


def _race_source(source, namespaces, number=1, rounds=7):
    """Each library's time for one expression, whose results must agree."""
    results = [np.asarray(eval(source, namespace)) for namespace in namespaces.values()]
    np.testing.assert_allclose(*results, rtol=1e-5)
    timers = {name: timeit.Timer(source, globals=namespace) for name, namespace in namespaces.items()}
    times = race({name: lambda timer=timer: timer.timeit(number) for name, timer in timers.items()}, rounds)
    return {name: seconds / number for name, seconds in times.items()}


def _random(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def joins():
    namespaces = {
        name: {
            "lib": lib,
            "x": lib.tensor(_random(16, 3, 512, 512)),
            "vectors": [lib.tensor(vector) for vector in _random(3, 1 << 22)],
            "rows": [lib.tensor(row) for row in _random(10_000, 22)],
        }
        for name, lib in MODULES.items()
    }
    table = Table("Joins", list(MODULES), OVER_PYTORCH)
    for source in JOINS:
        table.add(f"`{source}`", _race_source(source, namespaces))
    table.summarise()


def overhead():
    namespaces = {name: {"x": (x := lib.tensor(_random(64, 64))), "y": x.t()} for name, lib in MODULES.items()}
    for title, sources in ("Repeated views", VIEWS), ("Copies of 4,096 elements", SMALL_COPIES):
        table = Table(title, list(MODULES), OVER_PYTORCH, "µs")
        for source in sources:
            table.add(f"`{source}`", _race_source(source, namespaces, number=2000, rounds=30))
        table.summarise()
    table = Table("A shape not seen before", list(MODULES), OVER_PYTORCH, "µs")
    sizes = iter(range(1000, 10_000))
    for source in FIRST_SIGHT:
        table.add(f"`{source}`", _first_sights(source, sizes))
    table.summarise()


def _first_sights(source, sizes, rounds=7, count=100):
    """Each library's lowest median over a batch of sizes that neither has seen."""
    call, times = eval(f"lambda flat, size: {source}"), {name: [] for name in MODULES}
    for _ in range(rounds):
        batch = list(itertools.islice(sizes, count))
        for name, lib in MODULES.items():
            flat = lib.zeros(20_000)
            timers = [timeit.Timer(functools.partial(call, flat, size)) for size in batch]
            times[name].append(statistics.median(timer.timeit(1) for timer in timers))
    return {name: min(medians) for name, medians in times.items()}


def stalls():
    """Each run is a new process."""
    print("\n### 1,500 token batches of random shapes\n")
    print("| Kernel cache | Median step, ms | All steps, s | Stalls | Stalled, s | Last stall, step |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as cache:
        for state in "empty", "warm":
            command = [sys.executable, Path(__file__).with_name("token_batches.py")]
            times = json.loads(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}))
            slow = {step: seconds for step, seconds in enumerate(times) if seconds > STALL}
            cells = f"{statistics.median(times) * 1e3:.2f}", f"{sum(times):.2f}", len(slow), f"{sum(slow.values()):.2f}"
            print("|", " | ".join(map(str, [state, *cells, max(slow, default="")])), "|", flush=True)


def startup():
    def process(module, cache):
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        subprocess.run([sys.executable, "-c", STARTUP.format(module)], env=environment, check=True)

    with tempfile.TemporaryDirectory() as folder:
        contenders = {
            "PyTorch": lambda: process("torch", folder),
            "warm": lambda: process("restride", folder),
            "empty": lambda: process("restride", tempfile.mkdtemp(dir=folder)),
        }
        times = race(contenders, rounds=2)
    table = Table("A new process that imports, permutes, copies and casts", list(MODULES), OVER_PYTORCH, "s")
    for cache in "warm", "empty":
        table.add(f"{cache} kernel cache", {"PyTorch": times["PyTorch"], "restride": times[cache]})
