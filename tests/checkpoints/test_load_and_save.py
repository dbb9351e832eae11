"""`restride.load` and `restride.save` against PyTorch's."""

import argparse
import functools
import gzip
import io
import zipfile
from collections import Counter, OrderedDict
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from checkpoint_files import STORED_DTYPES, Call, bits, bits_by_name, loaded, noise, records_of, saved, zipped
from parity import assert_same, twins

import restride
from restride.engine.sharing import is_shared

PLAIN_DATA = {
    "numbers": [None, True, -1, 300, 70_000, 2**80, -0.5, 1 + 2j],
    "text": ("né", b"", b"\x00\xff", bytearray(b"ab"), bytearray()),
    ("tuple", 1): [{1, (2, 3)}, frozenset("a"), Counter("aab"), OrderedDict(b=1, a=(1, 2, 3, 4))],
    "long": list(range(2500)),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.pt"


def views_of(base):
    return {"base": base, "T": base.T, "part": base[1:, ::2], "wide": base[0].expand(2, 4), "scalar": base[1, 1]}


def assert_same_views(ours, theirs):
    assert bits_by_name(ours) == bits_by_name(theirs)
    for views in ours, theirs:
        assert len({view.untyped_storage().data_ptr() for view in views.values()}) == 1
    for our, their in zip(ours.values(), theirs.values()):
        assert (our.stride(), our.storage_offset()) == (their.stride(), their.storage_offset())


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("dtype", STORED_DTYPES)
def test_views_cross_both_ways_with_their_storage(path, dtype, mmap):
    theirs, ours = map(views_of, twins(noise((3, 4), dtype)))
    torch.save(theirs, path)
    assert_same_views(restride.load(path, mmap=mmap), theirs)
    restride.save(ours, path)
    back = torch.load(path, mmap=mmap, weights_only=True)
    assert_same_views(ours, back)
    assert back["base"].data_ptr() % 64 == restride.load(path, mmap=mmap)["base"].data_ptr() % 64 == 0


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_plain_data_crosses_both_ways(protocol):
    theirs = loaded(saved(torch, [PLAIN_DATA, torch.ones(2)], pickle_protocol=protocol))
    ours = saved(restride, theirs, pickle_protocol=protocol)
    for data, tensor in theirs, loaded(ours), torch.load(io.BytesIO(ours), weights_only=False):
        assert repr(data) == repr(PLAIN_DATA)
        assert tensor.tolist() == [1, 1]


def test_a_training_checkpoint_returns_to_pytorch():
    def network():
        return torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))

    model, copy = network(), network()
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.rand(4, 3)).sum().backward()
    optimizer.step()
    ours = loaded(saved(torch, {"model": model.state_dict(), "optimizer": optimizer.state_dict()}))
    back = torch.load(io.BytesIO(saved(restride, ours)))
    assert back["model"]._metadata == model.state_dict()._metadata
    copy.load_state_dict(back["model"])
    assert bits_by_name(copy.state_dict()) == bits_by_name(model.state_dict())
    assert bits_by_name(back["optimizer"]["state"][0]) == bits_by_name(optimizer.state_dict()["state"][0])


def test_parameters_become_tensors_and_attributes_cross_both_ways():
    tensors = [torch.nn.Parameter(torch.ones(2)), torch.nn.Parameter(torch.ones(3)), torch.ones(4)]
    tensors[1].partition_dim, tensors[2].scale = 1, torch.tensor(0.5)
    tensors.append(torch.ones(5, requires_grad=True))
    assert_same(ours := loaded(saved(torch, tensors)), [tensor.detach() for tensor in tensors])
    checkpoint = saved(restride, ours)
    for back in ours, loaded(checkpoint), torch.load(io.BytesIO(checkpoint), weights_only=True):
        assert [list(vars(tensor)) for tensor in back] == [[], ["partition_dim"], ["scale"], []]
        assert (back[1].partition_dim, back[2].scale.item()) == (1, 0.5)


def test_attributes_cannot_change_what_a_tensor_shows():
    (tensor := torch.ones(2))._offset = 10**9
    assert loaded(saved(torch, tensor)).tolist() == [1, 1]


@pytest.mark.parametrize(
    "name", ["__array_interface__", "__array_struct__", "__cuda_array_interface__", "__dlpack__", "__deepcopy__"]
)
def test_a_name_that_others_trust_is_neither_loaded_nor_saved(name):
    theirs, ours = torch.ones(2), restride.ones(2)
    vars(theirs)[name] = vars(ours)[name] = {"data": (8, False)}
    theirs.__is_sharded__ = True
    assert vars(loaded(saved(restride, loaded(saved(torch, theirs))))) == {"__is_sharded__": True}
    with pytest.raises(ValueError, match=f"^save: .*reserved name '{name}'"):
        saved(restride, ours)


@pytest.mark.parametrize("link", [lambda tensor: tensor, lambda tensor: {"owners": [tensor]}])
def test_attributes_that_lead_back_to_their_tensor_are_refused(link):
    tensor = restride.ones(2)
    tensor.me = link(tensor)
    with pytest.raises(ValueError, match=r"^save: .*lead back to it.*'me'"):
        saved(restride, tensor)
    tensor.me = None
    first, second = loaded(saved(restride, [tensor, tensor]))
    assert (first is second, vars(first)) == (True, {"me": None})


def test_devices_cross_both_ways():
    theirs = [torch.device("cuda", 3), torch.device("cuda", 0), torch.device("cuda"), torch.device("mps")]
    assert (ours := loaded(saved(torch, theirs))) == [restride.device(str(device)) for device in theirs]
    assert torch.load(io.BytesIO(saved(restride, ours))) == theirs
    from_a_plug_in = loaded(saved(torch, Call(torch.device, "npu", 1)))
    assert str(loaded(saved(restride, from_a_plug_in))) == "npu:1"


def test_saving_does_not_mark_memory_as_shared():
    saved(restride, tensor := restride.ones(1 << 16))
    assert not is_shared(tensor._storage)


@pytest.mark.parametrize("library", [restride, torch])
def test_a_flipped_bit_in_a_tensor_is_found(path, library):
    (damaged := bytearray(saved(library, library.zeros(5000))))[10_000] ^= 1
    path.write_bytes(damaged)
    for source in path, io.BytesIO(damaged):
        with pytest.raises(RuntimeError, match="data/0' fails its checksum"):
            restride.load(source)


def test_sizes_dtypes_devices_and_storages_change_library():
    theirs = [torch.Size([2, 3]), torch.bfloat16, torch.device("cpu"), torch.ByteTensor([1, 2]).untyped_storage()]
    size, dtype, device, storage = ours = loaded(saved(torch, theirs))
    assert (repr(size), dtype, device) == ("restride.Size([2, 3])", restride.bfloat16, restride.device("cpu"))
    *back, typed, untyped = torch.load(io.BytesIO(saved(restride, [*ours, storage.untyped()])))
    assert repr(back) == repr(theirs[:3])
    assert storage.tolist() == typed._untyped_storage.tolist() == untyped._untyped_storage.tolist() == [1, 2]


def test_identity_and_cycles_are_kept():
    cycle = [tensor := restride.tensor([1]), tensor]
    cycle.append(cycle)
    back = loaded(saved(restride, cycle))
    assert back[0] is back[1]
    assert back[2] is back


@pytest.mark.parametrize("mmap", [False, True])
def test_lazy_conjugates_and_negations_are_resolved(path, mmap):
    z = torch.tensor([[1 + 2j, 3 - 4j], [0, 5j]])
    lazy = [z, z.conj().T, z.clone().conj().imag, z._neg_view(), z.conj()._neg_view(), torch.arange(3)._neg_view()]
    torch.save(lazy, path)
    assert [tensor.tolist() for tensor in restride.load(path, mmap=mmap)] == [tensor.tolist() for tensor in lazy]


def test_views_that_pytorch_cannot_express_are_saved_by_value():
    base = restride.tensor(np.arange(6, dtype=np.int16).reshape(2, 3))
    unaligned = restride.from_numpy(np.frombuffer(bytes(range(9)), np.int32, offset=1))
    views = [base, base[:, ::-1], base[:1][::-1], base[2:], base.view(restride.uint8), unaligned]
    assert list(map(bits, torch.load(io.BytesIO(saved(restride, views))))) == list(map(bits, views))


def test_empty_tensors():
    theirs = [torch.zeros(0), torch.zeros(2, 0, dtype=torch.int8), torch.ones(3)[3:]]
    assert_same(loaded(saved(torch, theirs)), theirs)


def test_a_file_from_a_gpu_lands_on_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:1")
    checkpoint, locations = saved(torch, torch.arange(3)), []
    assert b"cuda:1" in checkpoint

    def keep(storage, location):
        locations.append(location)
        return storage

    for map_location in None, "cpu", restride.device("cpu"), torch.device("cpu"), {"cuda:1": "cpu"}, keep:
        assert loaded(checkpoint, map_location=map_location).tolist() == [0, 1, 2]
    assert locations == ["cuda:1"]
    for map_location in "cuda", {"cuda:1": "cuda:0"}:
        with pytest.raises(RuntimeError, match="out of scope"):
            loaded(checkpoint, map_location=map_location)


def test_a_file_without_checksums():
    with torch.utils.serialization.config.patch({"save.compute_crc32": False}):
        checkpoint = saved(torch, torch.arange(3))
    assert loaded(checkpoint).tolist() == [0, 1, 2]


@pytest.mark.parametrize("mmap", [False, True])
def test_a_recompressed_file(path, mmap):
    path.write_bytes(zipped(records_of(saved(torch, torch.arange(300))), zipfile.ZIP_DEFLATED))
    assert restride.load(path, mmap=mmap).tolist() == list(range(300))


def test_file_objects_are_used_from_their_position(path):
    with path.open("wb") as file:
        file.write(b"prefix")
        restride.save(restride.tensor([1, 2]), file)
    for library in restride, torch:
        with path.open("rb") as file:
            file.seek(6)
            assert library.load(file).tolist() == [1, 2]


def test_compressing_and_minimal_file_objects(path):
    with gzip.open(path, "wb") as file:
        restride.save(restride.tensor([1, 2]), file)
    with gzip.open(path) as file:
        assert restride.load(file).tolist() == [1, 2]
    buffer = io.BytesIO()
    restride.save(restride.tensor([3, 4]), SimpleNamespace(write=lambda data: buffer.write(data[:5])))
    buffer.seek(0)
    assert restride.load(SimpleNamespace(read=buffer.read, seek=buffer.seek, tell=buffer.tell)).tolist() == [3, 4]


def test_a_file_past_four_gibibytes(path):
    huge = restride.from_numpy(np.zeros(2**32 + 1, np.uint8))  # untouched pages take no memory
    huge[-1] = 9
    with path.open("wb") as file:

        def write_sparsely(data):
            if len(data) > 1 << 20:
                file.seek(len(data), io.SEEK_CUR)
            else:
                file.write(data)

        restride.save([huge, restride.tensor([1, 2])], SimpleNamespace(write=write_sparsely))
    for library in restride, torch:
        first, second = library.load(path, mmap=True)
        assert (len(first), first[-2:].tolist(), second.tolist()) == (2**32 + 1, [0, 9], [1, 2])
        assert first.data_ptr() % 64 == second.data_ptr() % 64 == 0


def test_other_objects_are_saved_for_pytorch_to_read():
    checkpoint = saved(restride, argparse.Namespace(weight=restride.tensor([1])))
    assert torch.load(io.BytesIO(checkpoint), weights_only=False).weight.tolist() == [1]


@pytest.mark.parametrize("library", [restride, torch])
def test_bad_arguments_raise_as_in_pytorch(path, library):
    with pytest.raises(FileNotFoundError):
        library.load(path)
    with pytest.raises(ValueError, match="mmap"):
        library.load(io.BytesIO(saved(torch, 1)), mmap=True)
    with pytest.raises(AttributeError):
        library.load(b"PK")
    with pytest.raises(AttributeError):
        library.save(1, None)


def nested(depth):
    return functools.reduce(lambda inner, _: [inner], range(depth), restride.tensor(1))


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: nested(101), "limit of 100"),
        (lambda: nested(5000), "the limit is 100"),
        (lambda: bytes(100_000_000), "the limit is 100000000"),
        (lambda: [{key} for key in ["a" * 1_000_000] * 1000], "100 times its size"),
    ],
)
def test_an_object_past_a_limit_leaves_the_old_file(path, make, complaint):
    restride.save(nested(100), path)
    with pytest.raises(ValueError, match=f"^save: .*{complaint}"):
        restride.save(make(), path, pickle_protocol=4)
    assert repr(restride.load(path)) == repr(nested(100))


def test_what_save_cannot_do_writes_nothing(path):
    with pytest.raises(TypeError, match="PyTorch's; convert it"):
        restride.save({"weight": torch.ones(1)}, path)
    with pytest.raises(RuntimeError, match="legacy"):
        restride.save(1, path, _use_new_zipfile_serialization=False)
    with pytest.raises(RuntimeError, match="pickle_module"):
        restride.save(1, path, pickle_module=gzip)
    with pytest.raises(ValueError, match="at least 2"):
        restride.save(1, path, pickle_protocol=1)
    assert not list(path.parent.iterdir())
