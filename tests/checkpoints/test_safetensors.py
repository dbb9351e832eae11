"""`restride.safetensors` against the safetensors library."""

import gc

import numpy as np
import pytest
import safetensors
import safetensors.torch
import torch
from checkpoint_files import bits, bits_by_name, noise, safetensors_bytes, saved
from parity import DTYPES, twins

import restride
from restride.safetensors import SafetensorError, load_file, safe_open, save_file

STORABLE = [dtype for dtype in DTYPES if dtype != "complex128"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.fixture
def model():
    tensors = {dtype: noise((3, 5), dtype) for dtype in STORABLE}
    return tensors | {"scalar": torch.tensor(1.5), "empty": torch.zeros(0, 3), 'né "\n': torch.arange(4)}


def entry(dtype="U8", shape=(1,), offsets=(0, 1)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


def test_reads_what_the_library_wrote(path, model):
    safetensors.torch.save_file(model, path)
    loaded = load_file(path)
    assert bits_by_name(loaded) == bits_by_name(model)
    assert list(loaded) == list(safetensors.torch.load_file(path))


@pytest.mark.parametrize("metadata", [None, {"format": "pt"}])
def test_writes_the_same_bytes_as_the_library(path, model, metadata):
    save_file({name: twins(tensor)[1] for name, tensor in model.items()}, path, metadata)
    assert path.read_bytes() == safetensors.torch.save(model, metadata)


def test_no_tensors(path):
    save_file({}, path)
    assert load_file(path) == safetensors.torch.load_file(path) == {}


def test_views_and_shared_memory_are_saved_as_they_read(path):
    array = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
    views = {"all": array, "T": array.T, "back": array[::-1, :, ::-2], "wide": np.broadcast_to(array[0, 0], (5, 4))}
    save_file({name: restride.from_numpy(view) for name, view in views.items()}, path)
    loaded = safetensors.torch.load_file(path)
    assert {name: loaded[name].tolist() for name in loaded} == {name: view.tolist() for name, view in views.items()}


def test_safe_open_answers_as_the_library_does(path, model):
    safetensors.torch.save_file(model, path, {"a": "b"})
    with safe_open(path, framework="pt", device="cpu") as ours, safetensors.safe_open(path, "pt") as theirs:
        assert (ours.keys(), ours.offset_keys()) == (theirs.keys(), theirs.offset_keys())
        assert ours.metadata() == theirs.metadata()
        assert bits(ours.get_tensor("bfloat16")) == bits(theirs.get_tensor("bfloat16"))
        our_slice, their_slice = ours.get_slice("int16"), theirs.get_slice("int16")
        assert (our_slice.get_shape(), our_slice.get_dtype()) == (their_slice.get_shape(), their_slice.get_dtype())
        assert bits(our_slice[1:, :2]) == bits(their_slice[1:, :2])
        with pytest.raises(SafetensorError, match="no tensor named 'absent'"):
            ours.get_tensor("absent")
        kept = ours.get_tensor("scalar")
    with pytest.raises(SafetensorError, match="closed"):
        ours.get_tensor("scalar")
    del ours, our_slice
    gc.collect()
    assert kept.item() == 1.5


def test_misaligned_tensors_are_mapped_too(path):
    header = {"byte": entry(), "wide": entry("F64", [2, 2], [1, 33])}
    path.write_bytes(safetensors_bytes(header, b"\x07" + np.arange(4.0).tobytes()))
    wide = load_file(path)["wide"]
    assert wide.data_ptr() % 8
    assert wide.T.contiguous().tolist() == [[0, 2], [1, 3]]


def test_an_unknown_dtype_spoils_only_its_own_tensor(path):
    safetensors.torch.save_file({"odd": torch.zeros(2).to(torch.float8_e4m3fnuz), "plain": torch.ones(1)}, path)
    with safe_open(path) as file:
        assert file.get_tensor("plain").tolist() == [1]
        with pytest.raises(SafetensorError, match="'odd' has the dtype F8_E4M3FNUZ"):
            file.get_tensor("odd")


BAD_FILES = {
    "empty": b"",
    "LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
    "use restride.load": saved(torch, {}),
    "legacy format": saved(torch, {}, _use_new_zipfile_serialization=False),
    "truncated: its header needs": safetensors_bytes({"a": entry()})[:20],
    "truncated: its header describes": safetensors_bytes({"a": entry()}),
    "belong to no tensor": safetensors_bytes({"a": entry()}, b"ab"),
    "the limit is 100000000": (100_000_001).to_bytes(8, "little") + b"{}",
    "not valid JSON": safetensors_bytes(b'{"\xff"'),
    "must be a JSON object": safetensors_bytes([]),
    "nests too deeply": safetensors_bytes(b'{"a":' + b"[" * 100_000),
    "strings to strings": safetensors_bytes({"__metadata__": {"a": 1}}),
    "needs a dtype": safetensors_bytes({"a": entry(offsets=[0, 1.0])}, b"a"),
    "shape of 'a' must be": safetensors_bytes({"a": entry(shape=[-1, -1])}, b"a"),
    "as must their product": safetensors_bytes({"a": entry(shape=[2**62, 2**62, 0], offsets=[0, 0])}),
    "cannot fill bytes": safetensors_bytes({"a": entry("F32")}, b"a"),
    "overlap or leave gaps": safetensors_bytes({"a": entry(), "b": entry()}, b"a"),
}


@pytest.mark.parametrize("complaint", BAD_FILES)
def test_a_file_that_the_library_refuses_gets_a_reason(path, complaint):
    path.write_bytes(BAD_FILES[complaint])
    with pytest.raises(safetensors.SafetensorError):
        safetensors.torch.load_file(path)
    with pytest.raises(SafetensorError, match=f"as safetensors: .*{complaint}"):
        load_file(path)


def test_a_repeated_name_is_refused(path):
    path.write_bytes(safetensors_bytes({"a": entry(), "b": entry("I8")}, b"\xff").replace(b'"b"', b'"a"'))
    with pytest.raises(SafetensorError, match="'a' appears twice"):
        load_file(path)


def test_other_devices_and_frameworks_are_refused(path):
    save_file({}, path)
    with pytest.raises(RuntimeError, match="out of scope"):
        load_file(path, device="cuda")
    with pytest.raises(SafetensorError, match="framework"):
        safe_open(path, framework="tf")


@pytest.mark.parametrize(
    ("tensors", "metadata", "error", "complaint"),
    [
        ([], None, ValueError, "dict of tensors"),
        ({"a": torch.ones(1)}, None, ValueError, "got torch.Tensor"),
        ({1: restride.tensor(1)}, None, TypeError, "must be a string"),
        ({"__metadata__": restride.tensor(1)}, None, ValueError, "reserves"),
        ({"a": restride.tensor(1j, dtype=restride.complex128)}, None, ValueError, "view_as_real"),
        ({}, {"step": 1}, TypeError, "strings to strings"),
    ],
)
def test_bad_arguments_write_nothing(path, tensors, metadata, error, complaint):
    with pytest.raises(error, match=complaint):
        save_file(tensors, path, metadata)
    assert not list(path.parent.iterdir())
