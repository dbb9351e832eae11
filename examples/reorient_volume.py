"""Permute the axes of a Zarr volume and cast it, on a local Dask cluster. The volume need not fit in memory.

For example, from (z, y, x) uint16 to (x, y, z) float32 between 0 and 1:

    python examples/reorient_volume.py scan.zarr reoriented.zarr --dims 2 1 0 --dtype float32 --scale 1.5259e-5

The names of the axes follow them. Other attributes are copied as they are.
"""

import argparse
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import zarr
from distributed import Client, LocalCluster, as_completed, futures_of
from tqdm import tqdm

import restride.dask

# Zarr has no bfloat16 or float8.
DTYPES = [
    "bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64",
    "float16", "float32", "float64", "complex64", "complex128",
]  # fmt: skip


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="a Zarr array")
    parser.add_argument("target", type=Path, help="the Zarr array to create, which must not exist")
    parser.add_argument("--dims", type=int, nargs="+", help="the source's axes in their new order (default: reversed)")
    parser.add_argument("--dtype", choices=DTYPES, metavar="DTYPE", help="such as float32 (default: the source's)")
    parser.add_argument("--scale", type=float, help="multiply by this before the cast")
    parser.add_argument("--shift", type=float, help="then add this")
    parser.add_argument("--saturate", action="store_true", help="then clamp to the range of the dtype")
    parser.add_argument("--workers", type=int, default=2, help="worker processes (default: %(default)s)")
    parser.add_argument("--memory-limit", default="auto", help="for each worker, such as 500MB (default: a fair share)")
    return parser


def describe(source: zarr.Array, dims: Sequence[int], options: argparse.Namespace) -> dict[str, Any]:
    """What the target keeps besides the values. The fill value often marks missing data, so it is converted too."""
    attributes = source.attrs.asdict()
    names = attributes.pop("_ARRAY_DIMENSIONS", None)  # where xarray puts them in Zarr's format 2
    names = getattr(source.metadata, "dimension_names", None) or names
    description = {"attributes": attributes, "dimension_names": names and [names[dim] for dim in dims]}
    if source.fill_value is not None:
        fill = da.from_array(np.full(1, source.fill_value, source.dtype))
        description["fill_value"] = converted(fill, [0], options).compute()[0]
    return description


def converted(volume: da.Array, dims: Sequence[int], options: argparse.Namespace) -> da.Array:
    return restride.dask.convert(
        volume, options.dtype, dims=dims, scale=options.scale, shift=options.shift, saturate=options.saturate
    )


def write(volume: da.Array, description: dict[str, Any], path: Path, client: Client) -> None:
    # One Zarr chunk for each block, so that no two workers write the same file.
    target = zarr.create_array(path, shape=volume.shape, chunks=volume.chunksize, dtype=volume.dtype, **description)
    writes = client.persist(da.store(volume, target, lock=False, compute=False))
    blocks = futures_of(writes)
    for block in tqdm(as_completed(blocks), total=len(blocks), unit="block"):
        block.result()  # raises what the worker raised


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    if options.target.exists():
        parser.error(f"{options.target} exists already")
    if options.workers < 1:
        parser.error(f"--workers must be at least 1, got {options.workers}")
    try:
        source = zarr.open_array(options.source, mode="r")
        dims = options.dims or range(source.ndim)[::-1]
        volume = converted(da.from_zarr(source), dims, options)
        description = describe(source, dims, options)
        # Zarr reads a missing chunk as zeros, so a half-written volume must never appear under the target's name.
        # Not through `tempfile`, whose folders on Windows give their files owner-only rights.
        (scratch := options.target.with_name(f"{options.target.name}.partial-{os.urandom(6).hex()}")).mkdir()
    except (OSError, ValueError, TypeError, IndexError, RuntimeError) as error:
        parser.error(str(error))
    try:
        with (
            LocalCluster(
                n_workers=options.workers,
                threads_per_worker=1,
                memory_limit=options.memory_limit,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={
                    "dashboard_address": "127.0.0.1:0"
                },  # or its status server would still claim port 8787
            ) as cluster,
            Client(cluster) as client,
        ):
            write(volume, description, scratch / "volume", client)
        (scratch / "volume").rename(options.target)
    finally:
        shutil.rmtree(scratch)
    print(f"Wrote {options.target}: shape {volume.shape}, {volume.dtype}, {volume.nbytes / 1e6:,.1f} MB uncompressed")


if __name__ == "__main__":
    main()
