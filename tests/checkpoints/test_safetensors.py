"""`restride.safetensors` against the safetensors library."""

import gc
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors
import safetensors.torch
import torch
from checkpoint_files import STORED_DTYPES, bits, bits_by_name, noise, safetensors_bytes, saved
from parity import twins

import restride
from restride.checkpoints import reading
from restride.safetensors import SafetensorError, load, load_file, safe_open, save, save_file

STORABLE = [dtype for dtype in STORED_DTYPES if dtype != "complex128"]

each_backend = pytest.mark.parametrize("backend", ["mmap", "pread"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.fixture
def model():
    tensors = {dtype: noise((3, 5), dtype) for dtype in STORABLE}
    return tensors | {"scalar": torch.tensor(1.5), "empty": torch.zeros(0, 3), 'né "\n': torch.arange(4)}


def entry(dtype="U8", shape=(1,), offsets=(0, 1)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@each_backend
def test_reads_what_the_library_wrote(path, model, backend):
    safetensors.torch.save_file(model, path)
    loaded = load_file(path, backend=backend)
    assert bits_by_name(loaded) == bits_by_name(model)
    assert list(loaded) == list(safetensors.torch.load_file(path))


@pytest.mark.parametrize("metadata", [None, {"format": "pt"}])
def test_writes_the_same_bytes_as_the_library(path, model, metadata):
    save_file({name: twins(tensor)[1] for name, tensor in model.items()}, path, metadata)
    assert path.read_bytes() == safetensors.torch.save(model, metadata)


def test_bytes_in_memory(model):
    data = safetensors.torch.save(model, {"a": "b"})
    for given in data, bytearray(data), memoryview(data):
        tensors = load(given)
        assert bits_by_name(tensors) == bits_by_name(model)
        assert save(tensors, {"a": "b"}) == data
        tensors["scalar"].zero_()
        assert given == safetensors.torch.save(model, {"a": "b"})
    with pytest.raises(SafetensorError, match="truncated") as caught:
        load(data[:-1])
    assert b"restride.safetensors" in pickle.dumps(caught.value)


@each_backend
def test_the_numpy_framework(path, backend):
    safetensors.torch.save_file({"a": noise((3, 4), "int32"), "half": torch.ones(2).bfloat16()}, path)
    with safe_open(path, "np", backend=backend) as ours, safetensors.safe_open(path, "np") as theirs:
        for read in lambda file: file.get_tensors()["a"], lambda file: file.get_slice("a")[1:, 2]:
            assert type(read(ours)) is np.ndarray
            np.testing.assert_array_equal(read(ours), read(theirs), strict=True)
        assert (ours.get_tensor("half").dtype.name, ours.get_tensor("half").tolist()) == ("bfloat16", [1, 1])


@each_backend
@pytest.mark.parametrize("dtype", ["int16", "float4_e2m1fn_x2"])
def test_a_slice_outlives_its_block(path, backend, dtype):
    safetensors.torch.save_file({"matrix": (matrix := noise((5, 4), dtype)), "row": matrix[0].clone()}, path)
    descriptors = len(os.listdir("/proc/self/fd"))
    with safe_open(path, backend=backend) as file:
        parts = {name: file.get_slice(name) for name in ("matrix", "row")}
    for index in np.s_[1, -1, 1:4, ::2, 3:1, -2:, ..., (), None, (slice(1, None, 3), ...)]:
        assert bits(parts["matrix"][index]) == bits(matrix[index])
        assert bits(parts["row"][index]) == bits(matrix[0][index])
    assert bits(parts["matrix"][::-1, 1]) == bits(matrix.flip(0)[:, 1])
    with pytest.raises(IndexError):
        parts["matrix"][5]
    del parts
    gc.collect()
    assert len(os.listdir("/proc/self/fd")) <= descriptors


def test_a_slice_reads_only_what_is_asked_and_survives_truncation(path):
    array = np.arange(1 << 20, dtype=np.int32).reshape(256, -1)
    save_file({"a": restride.from_numpy(array)}, path)
    with safe_open(path) as file, ThreadPoolExecutor(4) as pool:
        part = file.get_slice("a")
        rows = list(pool.map(part.__getitem__, range(256)))
        assert {row.untyped_storage().nbytes() for row in rows} == {array[0].nbytes}
        assert [piece.untyped_storage().nbytes() for piece in (part[3:4, :9], part[:, 1])] == [4 * 9, 4 * 256]
        path.write_bytes(b"")
        assert np.array_equal([row.numpy() for row in rows], array)
        with pytest.raises(SafetensorError, match="truncated while open"):
            file.get_tensor("a")


@pytest.mark.parametrize("piece_bytes", [1 << 20, 9999])
def test_large_tensors_are_read_whole_and_outlast_their_file(path, monkeypatch, piece_bytes):
    monkeypatch.setattr(reading, "_PIECE_BYTES", piece_bytes)
    small = {f"small.{size}": torch.arange(size, dtype=torch.int16) + size for size in range(600)}
    safetensors.torch.save_file(model := small | {"b": noise((9 << 20 | 7,), "uint8")}, path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "preadv", None)  # so the threads must do it all
        tensors = load_file(path)
    with safe_open(path) as file:
        os.truncate(path, 5 << 20)
        with pytest.raises(SafetensorError, match=r"truncated while open: the last \d+ bytes are missing"):
            file.get_tensor("b")
    assert bits_by_name(tensors) == bits_by_name(model)


def test_an_open_file_never_gives_the_tensors_of_another(path):
    save_file({"a": restride.zeros(2)}, path)
    with safe_open(path) as file:
        save_file({"a": restride.ones(2)}, path)
        assert file.get_tensor("a").tolist() == [0, 0]
    os.utime(path, (0, 0))  # the clock of files may tick too slowly for this test
    with safe_open(path) as file:
        path.write_bytes(save({"a": restride.zeros(2)}))
        with pytest.raises(SafetensorError, match=r"may have been overwritten.*time of modification is new"):
            file.get_tensor("a")


def test_slices_keep_no_file_open_and_never_read_another(path, monkeypatch):
    save_file({"a": restride.zeros(2)}, path)
    monkeypatch.chdir(path.parent)
    descriptors, parts = len(os.listdir("/proc/self/fd")), []
    for _ in range(20):
        with safe_open(path.name) as file:
            parts.append(file.get_slice("a"))
    monkeypatch.chdir("/")
    assert [part[1].item() for part in parts] == [0] * 20
    assert len(os.listdir("/proc/self/fd")) <= descriptors
    with safe_open(path) as file:
        save_file({"a": restride.ones(2)}, path)
        assert file.get_slice("a")[1].item() == 0
    for _ in "replaced", "deleted":
        with pytest.raises(SafetensorError, match="has changed, moved or gone"):
            parts[0][1]
        path.unlink(missing_ok=True)


def test_threads_share_a_file_on_a_system_without_preadv(path, monkeypatch):
    monkeypatch.delattr(os, "preadv")
    save_file({str(number): np.full(5000, number) for number in range(20)}, path)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with safe_open(path, "np") as file, ThreadPoolExecutor(4) as pool:
            assert all(pool.map(lambda name: (file.get_tensor(name) == int(name)).all(), file.keys() * 50))
    finally:
        sys.setswitchinterval(interval)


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
    wide = load_file(path, backend="mmap")["wide"]
    assert wide.data_ptr() % 8
    assert wide.T.contiguous().tolist() == [[0, 2], [1, 3]]


def test_an_unknown_dtype_spoils_only_its_own_tensor(path):
    header = {
        "odd": entry("F6_E2M3", [4], [0, 3]),
        "halves": entry("F4", [2, 1], [3, 4]),
        "plain": entry(offsets=[4, 5]),
    }
    path.write_bytes(safetensors_bytes(header, b"abcd\x01"))
    with safe_open(path) as file:
        assert file.get_tensor("plain").tolist() == [1]
        with pytest.raises(SafetensorError, match="'odd' has the dtype F6_E2M3"):
            file.get_tensor("odd")
        with pytest.raises(SafetensorError, match="'halves' must fill whole bytes"):
            file.get_tensor("halves")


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
    with pytest.raises(SafetensorError, match="backend"):
        load_file(path, backend="other")
    with pytest.raises(TypeError, match="load_file takes a path"):
        load(path)


@pytest.mark.parametrize(
    ("tensors", "metadata", "error", "complaint"),
    [
        ([], None, ValueError, "dict of tensors"),
        ({"a": torch.ones(1)}, None, ValueError, "got torch.Tensor"),
        ({1: restride.tensor(1)}, None, TypeError, "must be a string"),
        ({"__metadata__": restride.tensor(1)}, None, ValueError, "reserves"),
        ({"a": restride.tensor(1j, dtype=restride.complex128)}, None, ValueError, "view_as_real"),
        ({"a": restride.zeros((), dtype=restride.float4_e2m1fn_x2)}, None, ValueError, "has no axis"),
        ({}, {"step": 1}, TypeError, "strings to strings"),
    ],
)
def test_bad_arguments_write_nothing(path, tensors, metadata, error, complaint):
    with pytest.raises(error, match=complaint):
        save_file(tensors, path, metadata)
    assert not list(path.parent.iterdir())
