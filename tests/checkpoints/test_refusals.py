"""What `load` refuses, and that it says why."""

import argparse
import io
import os
import pickle
import struct
import zipfile

import numpy as np
import pytest
import safetensors.torch
import torch
from checkpoint_files import records_of, saved, zipped

import restride

GOOD = saved(torch, torch.arange(4))
RECORDS = records_of(GOOD)


def load_pickle(instructions):
    return restride.load(io.BytesIO(zipped(RECORDS | {"data.pkl": b"\x80\x02" + instructions + b"."})))


def text(string):
    return b"X" + struct.pack("<I", len(string)) + string.encode()


@pytest.mark.parametrize("weights_only", [None, True, False])
def test_no_code_runs(tmp_path, weights_only):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(pickle.UnpicklingError, match=r"mkdir', which is not allowed"):
        restride.load(io.BytesIO(saved(torch, MakesFolder())), weights_only=weights_only)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("obj", "name"),
    [
        (argparse.Namespace(), "argparse.Namespace"),
        (torch.nn.Linear(1, 1), "torch.nn.modules.linear.Linear"),
        (np.float64(1), "numpy"),
        (torch.eye(2).to_sparse(), "_rebuild_sparse_tensor"),
        (torch.zeros(1).to(torch.float8_e4m3fnuz), "torch.float8_e4m3fnuz"),
        (torch.Tensor, "torch.Tensor itself"),
    ],
)
def test_other_types_are_named(obj, name):
    with pytest.raises(pickle.UnpicklingError, match=name):
        restride.load(io.BytesIO(saved(torch, obj)))


BAD_FILES = {
    "it is empty": b"",
    "truncated": GOOD[:-30],
    "legacy format": saved(torch, 1, _use_new_zipfile_serialization=False),
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
    "use restride.safetensors.load_file": safetensors.torch.save({"a": torch.ones(1)}),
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
    with pytest.raises(RuntimeError, match=f"model.pt' as a PyTorch checkpoint: .*{complaint}"):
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
    "calling a class": (b"ctorch\nTensor\n)R", "calling torch.Tensor"),
    "making an instance": (b"ctorch\nTensor\n)\x81", "instruction NEWOBJ"),
}


@pytest.mark.parametrize("case", BAD_PICKLES)
def test_a_pickle_stays_within_bounds(case):
    instructions, complaint = BAD_PICKLES[case]
    with pytest.raises(pickle.UnpicklingError, match=complaint):
        load_pickle(instructions)


def test_what_lies_just_within_bounds_loads():
    assert repr(load_pickle(b"]" * 101 + b"a" * 100)) == "[" * 101 + "]" * 101
    assert load_pickle(b"K\x07r\xff\xff\xff\xff") == 7  # Python's own unpickler would size its memo by this index
