"""PyTorch's format from before version 1.6."""

import io
import pickle
import struct
from argparse import Namespace

import numpy as np
import pytest
import torch
from checkpoint_files import FIXTURES, STORED_DTYPES, bits, bits_by_name, loaded, noise, saved

import restride
from restride.checkpoints.torch import legacy

# Written by Python 2.7 and its NumPy, with stand-ins that pickle as the first versions of PyTorch did.
FROM_PYTHON_2 = FIXTURES / "legacy-python2.pt"


def saved_as_legacy(obj, **options):
    return saved(torch, obj, _use_new_zipfile_serialization=False, **options)


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("dtype", STORED_DTYPES)
def test_views_keep_their_storages_strides_and_offsets(tmp_path, dtype, mmap):
    base = noise((3, 4), dtype)
    theirs = {"base": base, "T": base.T, "part": base[1:, 1::2], "other": torch.arange(3), "empty": torch.zeros(0)}
    (path := tmp_path / "model.pt").write_bytes(saved_as_legacy(theirs))
    ours = restride.load(path, mmap=mmap)
    assert bits_by_name(ours) == bits_by_name(theirs)
    assert [(t.stride(), t.storage_offset()) for t in ours.values()] == [
        (t.stride(), t.storage_offset()) for t in theirs.values()
    ]
    assert len({ours[name].untyped_storage().data_ptr() for name in ("base", "T", "part")}) == 1


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_a_long_pickle_of_any_protocol(protocol):
    data, conjugate = loaded(saved_as_legacy([[*range(40_000)], torch.tensor([1j]).conj()], pickle_protocol=protocol))
    assert (data, conjugate.tolist()) == ([*range(40_000)], [-1j])


def test_checkpoints_in_a_row_are_read_in_turn():
    file = io.BytesIO(b"prefix" + saved_as_legacy(torch.tensor([1])) + saved_as_legacy(torch.tensor([2])) + b"rest")
    file.seek(6)
    assert (restride.load(file).tolist(), restride.load(file).tolist(), file.read()) == ([1], [2], b"rest")


def test_a_module_saved_with_its_source_code():
    model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.Linear(3, 1))
    layers = loaded(saved_as_legacy(model), weights_only=False).state["_modules"].values()
    assert [layer.name for layer in layers] == ["torch.nn.modules.linear.Linear"] * 2
    assert [bits(layer.state["_parameters"]["weight"]) for layer in layers] == [bits(x.weight.data) for x in model]


def test_a_stored_file():
    tensors = restride.load(FIXTURES / "legacy-torch-2.13.pt")
    assert bits_by_name(tensors) == bits_by_name(torch.load(FIXTURES / "legacy-torch-2.13.pt"))
    assert tensors["transposed"].tolist() == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.parametrize(("encoding", "name"), [("utf-8", "né"), ("latin1", "nÃ©"), ("bytes", "né".encode())])
def test_python_2_and_the_first_rebuild_functions(encoding, name):
    ours = restride.load(FROM_PYTHON_2, encoding=encoding)
    assert {type(key) for key in ours} == {type(name)}
    ours = {key if isinstance(key, str) else key.decode(): value for key, value in ours.items()}
    theirs = torch.load(FROM_PYTHON_2, "cpu", weights_only=False, encoding="latin1")
    assert [*map(bits, ours["model"].values())] == [bits(tensor.data) for tensor in theirs["model"].values()]
    assert (ours["args"], ours["loss"], ours["buffer"]) == (Namespace(name=name, seed=2**40), 0.1, bytearray(b"\xff"))
    for key in "mean", "ascii":
        np.testing.assert_array_equal(ours[key], theirs[key], strict=True)


def test_a_part_of_a_storage_shares_its_memory():
    model = restride.load(FROM_PYTHON_2)["model"]
    model["window"][0] = 9
    assert model["weight"].tolist() == [[0, 1, 2], [9, 4, 5]]


def test_a_part_cannot_reach_past_its_storage():
    longer = FROM_PYTHON_2.read_bytes().replace(b"K\x02K\x03\x87", b"K\x02K\x05\x87")
    with pytest.raises(pickle.UnpicklingError, match="must lie inside it"):
        loaded(longer)


GOOD = saved_as_legacy(torch.arange(4))
BEFORE_KEYS, DATA = GOOD[: GOOD.rindex(b"\x80\x02]")], GOOD[-40:]
KEYS = pickle.loads(GOOD[len(BEFORE_KEYS) :])
BAD_FILES = {
    "truncated or damaged after byte": GOOD[:150],
    "truncated: the storage": GOOD[:-1],
    "the version 1001": GOOD.replace(b"M\xe9\x03", b"M\xea\x03", 1),
    "needs 32 bytes, and it has 24": GOOD[:-40] + struct.pack("<q", 3) + DATA[8:],
    "lacks the storage": BEFORE_KEYS + pickle.dumps([], 2),
    "listed twice": BEFORE_KEYS + pickle.dumps(KEYS * 2, 2) + DATA * 2,
    "never used": BEFORE_KEYS + pickle.dumps(["other"], 2) + DATA,
    "a list of strings": BEFORE_KEYS + pickle.dumps([0], 2) + DATA,
}


@pytest.mark.parametrize("complaint", BAD_FILES)
def test_a_bad_file_gets_a_reason(complaint):
    with pytest.raises(RuntimeError, match=f"as a PyTorch checkpoint: .*{complaint}"):
        loaded(BAD_FILES[complaint])


def test_an_oversized_pickle_is_refused(monkeypatch):
    monkeypatch.setattr(legacy, "MAX_HEADER_BYTES", 100_000)
    assert len(loaded(saved_as_legacy("a" * 99_000))) == 99_000
    with pytest.raises(RuntimeError, match="the limit of 100000"):
        loaded(saved_as_legacy("a" * 100_000))
