"""`restride.dask.convert` and the volume example, on real worker processes."""

import doctest
import os
import subprocess
import sys
from pathlib import Path

import dask.array as da
import ml_dtypes
import numpy as np
import pytest
import torch
import zarr
from dask import delayed
from distributed import Client, LocalCluster

import restride
from restride.dask import convert

EXAMPLE = Path(__file__).parents[1] / "examples" / "reorient_volume.py"
VOLUME = np.random.default_rng(0).integers(0, 400, (5, 6, 7), np.uint16)
CHUNKS = (2, (1, 5), 3)


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # or its status server would still claim port 8787
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def volume():
    return da.from_array(VOLUME, CHUNKS)


def assert_computes_to(client, result, expected):
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(result.compute(scheduler=client), expected, strict=True)


@pytest.mark.parametrize("dims", [None, (2, 1, 0), (1, 2, 0), [-1, 0, 1]])
@pytest.mark.parametrize("dtype", [None, restride.float32])
def test_permutes_and_casts(client, volume, dims, dtype):
    result = convert(volume, dtype, dims=dims)
    assert result.chunks == volume.transpose(dims or (0, 1, 2)).chunks
    assert_computes_to(client, result, VOLUME.transpose(dims or (0, 1, 2)).astype("float32" if dtype else "uint16"))


def test_both_workers_make_contiguous_arrays(client, volume):
    def describe(block):
        return type(block), block.flags.c_contiguous, os.getpid()

    pids = set()
    for shift, worker in enumerate(client.nthreads()):  # different work, or the second would reuse the first's results
        blocks = convert(volume, "float32", dims=(2, 1, 0), shift=shift).to_delayed().ravel()
        futures = client.compute([delayed(describe)(block) for block in blocks], workers=worker)
        for kind, is_contiguous, pid in client.gather(futures):
            assert (kind, is_contiguous) == (np.ndarray, True)
            pids.add(pid)
    assert len(pids - {os.getpid()}) == 2


def test_each_block_comes_from_one_block(volume):
    result = convert(volume, "float32", dims=(1, 2, 0))
    needs = result.dask.get_all_dependencies()
    for y, x, z in np.ndindex(result.numblocks):
        assert needs[result.name, y, x, z] == {(volume.name, z, y, x)}


def test_reads_nothing_until_computed(volume):
    def unreadable(block):
        raise OSError("the disk is gone")

    result = convert(volume.map_blocks(unreadable, meta=VOLUME[:0, :0, :0]), "float32", scale=2)
    with pytest.raises(OSError, match="the disk is gone"):
        result.compute(scheduler="sync")


@pytest.mark.parametrize("shape", [(), (6,), (7, 1, 1), (1, 5, 1), (7, 5, 6)])
@pytest.mark.parametrize("wrap", [np.asarray, np.ndarray.tolist, restride.tensor, lambda x: da.from_array(x, 4)])
def test_factors_broadcast_to_the_result(client, volume, shape, wrap):
    factor = np.asarray(np.random.default_rng(1).integers(-8, 8, shape) / 4, np.float32)
    result = convert(volume, "float32", dims=(2, 0, 1), scale=wrap(factor), shift=0.5)
    assert_computes_to(client, result, VOLUME.transpose(2, 0, 1) * factor + np.float32(0.5))


def test_saturates(client, volume):
    assert_computes_to(client, convert(volume, "uint8", saturate=True), VOLUME.clip(0, 255).astype(np.uint8))


def narrowed(name):
    expected = torch.tensor(VOLUME).float().to(getattr(torch, name))
    return expected.view(torch.uint8).numpy().view(getattr(ml_dtypes, name))


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"])
def test_narrow_floats_cross_the_cluster(client, volume, name):
    result, expected = convert(volume, name), narrowed(name)
    computed = result.rechunk(4).compute(scheduler=client)
    assert (result.dtype, computed.dtype, computed.tobytes()) == (expected.dtype, expected.dtype, expected.tobytes())
    assert_computes_to(client, convert(result, "float32"), expected.astype(np.float32))


def test_e5m2_is_refused_only_on_a_cluster(client, volume):
    result = convert(volume, "float8_e5m2")
    assert_computes_to("threads", result, narrowed("float8_e5m2"))
    with pytest.raises(TypeError, match="a cluster cannot carry float8_e5m2"):
        result.compute(scheduler=client)


def test_the_manuals_way_to_the_bits_of_e5m2_works_on_a_cluster(client, volume):
    examples = doctest.DocTestParser().get_examples((Path(__file__).parents[1] / "docs/dask.md").read_text())
    (definition,) = (example.source for example in examples if example.source.startswith("def e5m2_bits"))
    exec(definition, names := {"restride": restride})
    bits = volume.map_blocks(names["e5m2_bits"], dtype="uint8").rechunk(4)
    assert_computes_to(client, bits, narrowed("float8_e5m2").view(np.uint8))


def test_equal_work_has_one_name_and_other_work_another(volume):
    requests = [
        {}, {"dtype": "uint8"}, {"dtype": "float8_e4m3fn"}, {"dtype": "float8_e5m2"}, {"dims": (1, 0, 2)},
        {"scale": 2}, {"scale": 3}, {"shift": 2}, {"saturate": True},
    ]  # fmt: skip
    names = [convert(volume, **request).name for request in requests]
    assert len(set(names)) == len(requests)
    assert names == [convert(volume, **request).name for request in requests]


@pytest.mark.parametrize(
    "data", [np.array(3, np.uint16), VOLUME[:, :0], VOLUME[::-1, :, ::2], VOLUME.astype(">u2"), VOLUME[:1]]
)
def test_awkward_blocks(client, data):
    result = convert(da.from_array(data, 2), "float32", dims=range(data.ndim)[::-1], scale=2, shift=1)
    assert_computes_to(client, result, np.asarray(data.T * 2 + 1, np.float32))


def test_empty_blocks_in_an_axis_of_size_one(client):
    array = da.from_array(VOLUME[:1], ((0, 1), -1, -1))
    assert_computes_to(client, convert(array, "float32", scale=2, shift=1), VOLUME[:1] * np.float32(2) + 1)


def test_unknown_chunk_sizes(client, volume):
    selected = volume[volume > 200]
    result = convert(selected, "float32", scale=2, shift=1).compute(scheduler=client)
    np.testing.assert_array_equal(result, VOLUME[VOLUME > 200] * 2 + 1)
    with pytest.raises(RuntimeError, match="compute_chunk_sizes"):
        convert(selected, scale=[1, 2])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: convert(VOLUME), TypeError, "expected a Dask array"),
        (lambda x: convert(x, "float33"), TypeError, "expected a dtype"),
        (lambda x: convert(x.astype("datetime64[s]")), TypeError, "expected a dtype"),
        (lambda x: convert(da.ma.masked_less(x, 9)), TypeError, "plain NumPy arrays"),
        (lambda x: convert(x, dims=(0, 1)), RuntimeError, "each axis"),
        (lambda x: convert(x, dims=(0, 1, 1)), RuntimeError, "only once"),
        (lambda x: convert(x, dims=(0, 1, 3)), IndexError, "must lie in"),
        (lambda x: convert(x, dims=(2, 1, 0), scale=np.ones(7)), RuntimeError, r"\(7,\) cannot broadcast to \(7, 6, 5"),
        (lambda x: convert(x, shift=np.ones((1, 1, 1, 1))), RuntimeError, "cannot broadcast"),
        (lambda x: convert(x, scale=np.array(1j)), TypeError, "must be real"),
    ],
)
def test_bad_arguments_fail_before_any_work(volume, call, error, message):
    with pytest.raises(error, match=message):
        call(volume)


def run_example(folder, *arguments):
    return subprocess.run(
        [sys.executable, EXAMPLE, *arguments], cwd=folder, capture_output=True, text=True, timeout=300
    )


@pytest.fixture
def folder(tmp_path):
    description = {"attributes": {"units": "nm"}, "dimension_names": ["z", "y", "x"], "fill_value": 6}
    zarr.create_array(tmp_path / "in.zarr", data=VOLUME, chunks=(2, 4, 3), **description)
    return tmp_path


def test_example_reorients_a_volume(folder):
    run = run_example(folder, "in.zarr", "out.zarr", "--dims", "2", "0", "1", "--dtype", "float32", "--scale", "0.5")
    assert run.returncode == 0, run.stderr
    assert "18/18" in run.stderr
    result = zarr.open_array(folder / "out.zarr", mode="r")
    assert result.chunks == (3, 2, 4)
    assert (dict(result.attrs), result.metadata.dimension_names, result.fill_value) == ({"units": "nm"}, (*"xzy",), 3)
    np.testing.assert_array_equal(result[...], VOLUME.transpose(2, 0, 1) * np.float32(0.5), strict=True)
    assert sorted(os.listdir(folder)) == ["in.zarr", "out.zarr"]


def test_example_never_overwrites(folder):
    run = run_example(folder, "in.zarr", "in.zarr")
    assert (run.returncode, "exists already" in run.stderr) == (2, True)
    np.testing.assert_array_equal(zarr.open_array(folder / "in.zarr", mode="r")[...], VOLUME)


def test_example_leaves_nothing_when_a_chunk_is_corrupt(folder):
    (folder / "in.zarr/c/1/1/1").write_bytes(b"not a chunk")
    run = run_example(folder, "in.zarr", "out.zarr", "--workers", "1")
    assert (run.returncode, "Zstd" in run.stderr) == (1, True)
    assert os.listdir(folder) == ["in.zarr"]
