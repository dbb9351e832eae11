"""Other libraries' arrays as input, and tensors as input to other libraries."""

import array
import io
from types import SimpleNamespace

import h5py
import jax.numpy as jnp
import nibabel
import numpy as np
import pandas as pd
import pytest
import scipy.ndimage
import torch
import xarray
import zarr
from PIL import Image

import restride as rs
from restride import safetensors

VALUES = np.array([[1, 2, 3], [4, 5, 60000]], np.uint16)


class Counting:
    reads = 0

    def __array__(self, dtype=None, copy=None):
        self.reads += 1
        return VALUES


def in_hdf5(folder):
    return h5py.File(folder / "values.h5", "w").create_dataset("values", data=VALUES.astype(">u2"))


def in_nifti(folder):
    nibabel.save(nibabel.Nifti1Image(VALUES, np.eye(4)), folder / "values.nii")
    return nibabel.load(folder / "values.nii").dataobj


SOURCES = {
    "pandas": lambda _: pd.DataFrame(VALUES),
    "xarray": lambda _: xarray.DataArray(VALUES),
    "h5py": in_hdf5,
    "nibabel": in_nifti,
    "zarr": lambda _: zarr.array(VALUES),
    "pillow": lambda _: Image.fromarray(VALUES),
    "memoryview": lambda _: memoryview(VALUES),
    "__array__": lambda _: Counting(),
    "interface": lambda _: SimpleNamespace(__array_interface__=VALUES.__array_interface__),
}


def assert_holds(tensor, expected):
    assert type(tensor) is rs.Tensor
    np.testing.assert_array_equal(tensor.numpy(), expected, strict=True)


@pytest.mark.parametrize("name", SOURCES)
def test_whatever_numpy_reads_as_an_array_is_one(name, tmp_path):
    source = SOURCES[name](tmp_path)
    assert_holds(rs.as_tensor(source), VALUES)
    assert_holds(rs.tensor(source).zero_(), VALUES * 0)
    assert_holds(rs.tensor([[source, source], [VALUES, source]]), np.broadcast_to(VALUES, (2, 2, 2, 3)))
    for floats in rs.tensor(source, dtype=rs.float32), rs.Tensor(source), rs.convert(source, rs.float32):
        assert_holds(floats, VALUES.astype(np.float32))
    assert VALUES.all()


def test_pandas_gives_values_in_their_own_precision():
    assert_holds(rs.tensor(pd.Series([1700000000.5], index=[7])), np.array([1700000000.5]))
    assert_holds(rs.tensor(pd.DataFrame({"time": [1700000000.5], "seen": [True]})), np.array([[1700000000.5, 1]]))
    assert_holds(rs.as_tensor(pd.Series([1, 2])).add_(1), np.array([2, 3]))
    with pytest.raises(TypeError, match="dtype"):
        rs.tensor(pd.DataFrame({"name": ["a"], "size": [1]}))


def test_a_source_is_read_once_and_shared_if_it_can_be():
    first, second = Counting(), Counting()
    rs.tensor([first, second])
    assert (first.reads, second.reads) == (1, 1)
    assert rs.shares_memory(rs.as_tensor(first), VALUES)


def test_flat_buffers_are_sequences():
    flat = bytearray(b"ab"), memoryview(b"ab"), array.array("h", [1]), array.array("d", [1])
    assert [rs.tensor(each).dtype for each in flat] == [rs.int64, rs.int64, rs.int64, rs.float32]


def test_convert_takes_and_writes_arrays():
    out = np.zeros((3, 2), np.float32)
    assert rs.convert(VALUES.T, scale=2, out=out) is out
    np.testing.assert_array_equal(out, VALUES.T * 2.0)
    out.flags.writeable = False
    with pytest.raises(RuntimeError, match="read-only"):
        rs.convert(VALUES.T, out=out)


def test_the_savers_take_arrays(tmp_path):
    arrays = {"strided": VALUES.T[::-1], "big-endian": VALUES.astype(">f4"), "0-d": np.array(True)}
    tensors = {name: rs.tensor(values) for name, values in arrays.items()}
    assert safetensors.save(arrays) == safetensors.save(tensors)
    safetensors.save_file(arrays, tmp_path / "one.safetensors")
    safetensors.save_sharded(iter(arrays.items()), tmp_path / "model", max_shard_size=16)
    rs.save(arrays, tmp_path / "one.pt")
    for path in "one.safetensors", "model", "one.pt":
        loaded = rs.load(tmp_path / path)
        assert all(rs.equal(rs.as_tensor(loaded[name]), tensors[name]) for name in arrays)
    with pytest.raises(ValueError, match="'text'"):
        safetensors.save({"text": np.array(["a"])})


TAKERS = {
    "pillow": Image.fromarray,
    "pandas": pd.DataFrame,
    "jax": jnp.asarray,
    "torch": torch.from_dlpack,
    "scipy": lambda x: scipy.ndimage.shift(x, 0, order=0),
    "torch.tensor": lambda x: torch.tensor(x),
    "h5py": lambda x: h5py.File(io.BytesIO(), "w").create_dataset("x", data=x)[:],
    "nibabel": lambda x: nibabel.Nifti1Image(x, np.eye(4)).dataobj,
}


@pytest.mark.parametrize("name", TAKERS)
def test_other_libraries_take_a_tensor(name):
    x = rs.arange(6, dtype=rs.uint8).view(2, 3)
    for view in x, x.T, x[::-1]:
        np.testing.assert_array_equal(np.asarray(TAKERS[name](view)), view.numpy(), strict=True)


def test_xarray_holds_an_array_and_not_the_tensor():
    assert type(xarray.DataArray(rs.ones(2)).data) is np.ndarray


def test_from_dlpack_passes_the_device_and_copy_on():
    class OnGpu:
        def __dlpack_device__(self):
            return 10, 0

        def __dlpack__(self, **request):
            self.request, self.moved = request, VALUES.copy()
            return self.moved.__dlpack__(max_version=request["max_version"])

    producer = OnGpu()
    for copy in None, False, True:
        result = rs.from_dlpack(producer, device="cpu", copy=copy)
        assert_holds(result, VALUES)
        assert (producer.request["dl_device"], producer.request["copy"]) == ((1, 0), copy)
        assert rs.shares_memory(result, producer.moved) == (not copy)  # it did not say that it had copied
    with pytest.raises(RuntimeError, match="rocm"):
        rs.from_dlpack(producer)
