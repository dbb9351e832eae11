"""What `load` refuses, and that it says why."""

import io
import os
import pickle
import struct
import zipfile

import numpy as np
import pytest
import torch
from checkpoint_files import Call, loaded, records_of, saved, zipped

import restride

GOOD = saved(torch, torch.arange(4))
RECORDS = records_of(GOOD)


def with_pickle(instructions):
    return zipped(RECORDS | {"data.pkl": b"\x80\x02" + instructions + b"."})


def load_pickle(instructions, **options):
    return loaded(with_pickle(instructions), **options)


def text(string):
    return b"X" + struct.pack("<I", len(string)) + string.encode()


def test_no_code_runs_and_nothing_is_imported(tmp_path, monkeypatch):
    (tmp_path / "bait.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    makes_folder = saved(torch, Call(os.mkdir, str(tmp_path / "made")))
    for checkpoint, name in (makes_folder, "posix.mkdir"), (with_pickle(b"cbait\nrun\n)R"), "bait.run"):
        for weights_only in None, True:
            with pytest.raises(pickle.UnpicklingError, match=f"asks for '{name}', which restride does not rebuild"):
                loaded(checkpoint, weights_only=weights_only)
        assert loaded(checkpoint, weights_only=False).name == name
    assert [path.name for path in tmp_path.iterdir()] == ["bait.py"]


BAD_FILES = {
    "it is empty": b"",
    "truncated": GOOD[:-30],
    "tar archive": bytes(257) + b"ustar",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
    "plain pickle": pickle.dumps({}),
    "web page": b"<!DOCTYPE html>",
    "starts with b'hello'": b"hello",
    "without a data.pkl": zipped({"a.npy": b""}),
    "TorchScript": zipped(RECORDS | {"constants.pkl": b""}),
    "little-endian": zipped(RECORDS | {"byteorder": b"big"}),
    "lacks the record 'data/0'": zipped({"data.pkl": RECORDS["data.pkl"]}),
    "needs 32 bytes, and its record has 31": zipped(RECORDS | {"data/0": bytes(31)}),
    "fails its checksum": GOOD.replace(b"Long", b"Char"),
    "more follows it": GOOD + GOOD,
    "another method than deflate": zipped(RECORDS, zipfile.ZIP_BZIP2),
    "limit is 100 times its size": zipped(RECORDS | {"data/0": bytes(4 << 20)}, zipfile.ZIP_DEFLATED),
}


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("complaint", BAD_FILES)
def test_a_bad_file_gets_a_reason(tmp_path, complaint, mmap):
    (path := tmp_path / "model.pt").write_bytes(BAD_FILES[complaint])
    with pytest.raises(RuntimeError, match=f"model.pt' as a (PyTorch )?checkpoint: .*{complaint}"):
        restride.load(path, mmap=mmap)


def test_an_oversized_pickle_is_refused_unread():
    with pytest.raises(RuntimeError, match="the limit is 100000000"):
        restride.load(io.BytesIO(zipped({"data.pkl": bytes(100_000_001)})))


def test_a_view_cannot_reach_past_its_storage():
    longer = RECORDS["data.pkl"].replace(b"K\x04\x85", b"K\x05\x85")
    with pytest.raises(RuntimeError, match="out of bounds for a storage of 32 bytes"):
        restride.load(io.BytesIO(zipped(RECORDS | {"data.pkl": longer})))


ORDERED_DICT = b"ccollections\nOrderedDict\n)R"
COPY_AS_SET = b"c__builtin__\nset\nh\x00\x85R"
BAD_PICKLES = {
    "deep lists": (b"]" * 102 + b"a" * 101, "limit of 100"),
    "deep marks": (b"(" * 1000, "limit of 100"),
    "deep key": (b"})" + b"\x85" * 50_000 + b"Ns", "limit of 100"),
    "key of 2**60 shared parts": (b"})" + b"q\x00h\x00\x86" * 60 + b"Ns", "100 times its size"),
    "endless copies": (b"]q\x00(" + b"N" * 5000 + b"e" + COPY_AS_SET * 5000, "100 times its size"),
    "huge bytearray": (b"c__builtin__\nbytearray\nJ\xff\xff\xff\x7f\x85R", "expected bytes, got int"),
    "changing a dtype": (b"ctorch\nint8\nN}" + text("itemsize") + b"K\x08s\x86b", "damaged"),
    "changing a method": (ORDERED_DICT + b"}" + text("items") + b"Nsb", "attribute 'items'"),
    "writing to a tensor": (RECORDS["data.pkl"][2:-1] + b"K\x00K\x01s", "expected dict, got Tensor"),
    "calling a class": (b"ctorch\nTensor\n)R", "calls 'torch.Tensor'"),
    "making an instance": (b"ctorch\nTensor\n)\x81", "calls 'torch.Tensor'"),
    "an extension code": (b"\x82\x01", "instruction EXT1"),
}


@pytest.mark.parametrize("case", BAD_PICKLES)
def test_a_pickle_stays_within_bounds(case):
    instructions, complaint = BAD_PICKLES[case]
    with pytest.raises(pickle.UnpicklingError, match=complaint):
        load_pickle(instructions)


@pytest.mark.parametrize(
    ("instructions", "complaint"),
    [
        (b"ca\nb\n" + b")R" * 200, "limit of 100"),
        (b"ca\nb\nq\x01(" + b"N" * 5000 + b"tq\x00" + b"h\x01h\x00R" * 5000, "100 times its size"),
        (b"(" + b"N" * 5000 + b"t\x85q\x00" + b"c__builtin__\nset\nh\x00R" * 5000, "100 times its size"),
        (text("a" * 50_000) + b"q\x00" + b"h\x00h\x00\x93" * 5000, "100 times its size"),
    ],
    ids=["deep calls", "long calls", "failing calls", "long names"],
)
def test_placeholders_stay_within_bounds(instructions, complaint):
    with pytest.raises(pickle.UnpicklingError, match=complaint):
        load_pickle(instructions, weights_only=False)


SCALAR, RECONSTRUCT = np.float64(0).__reduce__()[0], np.zeros(0).__reduce__()[0]


def dtype(code, names=None, fields=None, itemsize=-1):
    """Its last field says that it holds no pointers."""
    return Call(np.dtype, code, False, True, state=(3, "|", None, names, fields, itemsize, -1, 0))


def array(shape, of, data):
    return Call(RECONSTRUCT, np.ndarray, (0,), b"b", state=(1, shape, of, False, data))


def doubled(depth):
    inner = doubled(depth - 1) if depth else dtype("u1")
    return dtype("V1", ("a", "b"), {"a": (inner, 0), "b": (inner, 0)}, 1)


BAD_ARRAYS = {
    "pointers from bytes": (array((1,), dtype("O8"), b"A" * 8), "got the code 'O8'"),
    "a field past its record": (dtype("V1", ("a",), {"a": (dtype("f8"), 9)}, 1), "damaged"),
    "2**30 shared fields": (doubled(30), "100 times its size"),
    "too few bytes": (array((2**40,), dtype("u1"), b"A"), "its 1 bytes fill"),
    "no code point": (Call(SCALAR, np.dtype("<U1"), b"\xff" * 4), "damaged"),
    "endless copies": ([array((9999,), np.dtype("u1"), data) for data in [bytes(9999)] * 2000], "100 times its size"),
}


@pytest.mark.parametrize("case", BAD_ARRAYS)
def test_numpys_objects_are_checked(case):
    obj, complaint = BAD_ARRAYS[case]
    with pytest.raises(pickle.UnpicklingError, match=complaint):
        loaded(saved(torch, obj, pickle_protocol=4))


def test_what_lies_just_within_bounds_loads():
    assert repr(load_pickle(b"]" * 101 + b"a" * 100)) == "[" * 101 + "]" * 101
    assert load_pickle(b"K\x07r\xff\xff\xff\xff") == 7  # Python's own unpickler would size its memo by this index
