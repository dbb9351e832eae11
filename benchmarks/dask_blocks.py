"""Permute and cast a Dask array with restride and with Dask alone, and print the times as a Markdown table.

The input is held in the memory of a cluster of worker processes, and each result block is dropped once it is made.
"""

import argparse
import statistics
import time
from typing import NamedTuple

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import restride.dask


class Case(NamedTuple):
    name: str
    slab: tuple[int, ...]  # the shape of a block, but for its first axis
    dims: tuple[int, ...]
    source: str
    target: str


CASES = [
    Case("volume, ZYX to XYZ", (256, 256), (2, 1, 0), "uint16", "float32"),
    Case("volume, ZYX to ZXY", (512, 512), (0, 2, 1), "float32", "float16"),
    Case("images, NHWC to NCHW", (224, 224, 3), (0, 3, 1, 2), "uint8", "float32"),
]


def make_input(case: Case, mebibytes: int, block_mebibytes: int) -> da.Array:
    slab_bytes = int(np.prod(case.slab)) * np.dtype(case.source).itemsize
    depth = max(1, (block_mebibytes << 20) // slab_bytes)
    shape = (depth * max(1, mebibytes // block_mebibytes), *case.slab)
    return da.random.default_rng(0).integers(0, 256, shape, np.uint8, chunks=(depth, *case.slab)).astype(case.source)


def with_dask(array: da.Array, case: Case) -> da.Array:
    return array.transpose(case.dims).astype(case.target).map_blocks(np.ascontiguousarray)


def with_restride(array: da.Array, case: Case) -> da.Array:
    return restride.dask.convert(array, case.target, dims=case.dims)


def corner(block: np.ndarray) -> np.ndarray:
    return block[(slice(1),) * block.ndim].copy()


def seconds(result: da.Array) -> float:
    corners = result.map_blocks(corner, chunks=(1,) * result.ndim, dtype=result.dtype)
    start = time.perf_counter()
    corners.compute()
    return time.perf_counter() - start


def measure(case: Case, options: argparse.Namespace) -> str:
    array = make_input(case, options.size, options.block).persist()
    wait(array)
    theirs, ours = with_dask(array, case), with_restride(array, case)
    if not (theirs == ours).all().compute():  # this also compiles the kernels on every worker
        raise SystemExit(f"{case.name}: the results differ")
    rounds = [(seconds(theirs), seconds(ours)) for _ in range(options.repeat)]
    dask_time, restride_time = map(statistics.median, zip(*rounds))
    speedup = dask_time / restride_time
    return (
        f"| {case.name}, {case.source} to {case.target} | {array.nbytes / 2**20:.0f} MiB in {array.npartitions} blocks "
        f"| {dask_time:.3f} s | {restride_time:.3f} s | {speedup:.1f}x |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1024, help="MiB of input (default: %(default)s)")
    parser.add_argument("--block", type=int, default=32, help="MiB of input in a block (default: %(default)s)")
    parser.add_argument("--workers", type=int, default=2, help="processes of one thread (default: %(default)s)")
    parser.add_argument("--repeat", type=int, default=5, help="runs to take the median of (default: %(default)s)")
    options = parser.parse_args()
    if min(vars(options).values()) < 1:
        parser.error("every option must be at least 1")
    cluster = LocalCluster(
        n_workers=options.workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # or its status server would still claim port 8787
    )
    with cluster, Client(cluster):
        print("| Case | Input | Dask alone | restride | Speed-up |")
        print("|---|---|--:|--:|--:|")
        for case in CASES:
            print(measure(case, options), flush=True)


if __name__ == "__main__":
    main()
