"""Tensors under `pickle`, `copy` and `multiprocessing`."""

import copy
import multiprocessing
import pickle
from pathlib import Path

import numpy as np
import pytest
from parity import DTYPES, assert_same, check, sample, twins

import restride
from restride.pickling import rebuild_tensor

FIXTURES = Path(__file__).parent / "fixtures"
PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
DENSE_VIEWS = {
    "contiguous": lambda x: x,
    "permuted": lambda x: x.permute(2, 0, 1),
    "offset": lambda x: x[1],
    "expanded": lambda x: x[1:].expand(5, 3, 4),
    "0-d": lambda x: x[1, 2, 3],
    "empty": lambda x: x[1:, :0],
}
OTHER_VIEWS = {
    "sliced": lambda x: x[:, ::2, 1:3].mT,
    "windows": lambda x: x.unfold(2, 2, 1),
    "sliced and expanded": lambda x: x[:, :1, ::2].expand(2, 5, 2),
}
VIEWS = DENSE_VIEWS | OTHER_VIEWS


def counting(*shape):
    return restride.from_numpy(np.arange(np.prod(shape), dtype=np.float32).reshape(shape))


def out_of_band(tensor):
    buffers = []
    return pickle.dumps(tensor, 5, buffer_callback=buffers.append), buffers


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", VIEWS)
def test_round_trip(name, protocol):
    theirs, ours = map(VIEWS[name], twins(sample((2, 3, 4))))
    assert_same(pickle.loads(pickle.dumps(ours, protocol)), theirs, memory_order=name in DENSE_VIEWS)


@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_keeps_its_bits(dtype, protocol):
    bits = restride.from_numpy(np.arange(255, -1, -1, dtype=np.uint8))
    back = pickle.loads(pickle.dumps(bits.view(getattr(restride, dtype)), protocol))
    assert (back.dtype, back.view(restride.uint8).tolist()) == (getattr(restride, dtype), bits.tolist())


def test_a_reversed_view():
    tensor = counting(3, 4)[::-1, ::-1]
    assert pickle.loads(pickle.dumps(tensor)).tolist() == tensor.tolist()


@pytest.mark.parametrize("protocol", [4, 5])
@pytest.mark.parametrize("view", [lambda x: x[500, :8], lambda x: x[:8, 500], lambda x: x[5, :8].expand(10**6, 8)])
def test_a_small_view_pickles_only_what_it_shows(view, protocol):
    assert len(pickle.dumps(view(counting(1000, 1000)), protocol)) < 256


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_in_band_gives_an_independent_writable_tensor(protocol):
    for tensor in restride.tensor([0, 0]), restride.from_numpy(np.frombuffer(bytes(2), np.uint8)):
        assert pickle.loads(pickle.dumps(tensor, protocol)).fill_(1).tolist() == [1, 1]
        assert tensor.tolist() == [0, 0]


@pytest.mark.parametrize("dtype", [restride.float32, restride.bfloat16])
def test_out_of_band_copies_nothing(dtype):
    tensor = counting(4, 100, 50).view(dtype)[1:].permute(2, 0, 1)
    header, buffers = out_of_band(tensor)
    assert (len(header) < 256, [buffer.raw().nbytes for buffer in buffers]) == (True, [tensor.nbytes])
    back = pickle.loads(header, buffers=buffers)
    assert (back.data_ptr(), back.shape, back.stride()) == (tensor.data_ptr(), tensor.shape, tensor.stride())


def test_out_of_band_keeps_read_only_memory_read_only():
    header, buffers = out_of_band(restride.from_numpy(np.frombuffer(bytes(2), np.uint8)))
    with pytest.raises(RuntimeError, match="read-only"):
        pickle.loads(header, buffers=buffers).fill_(1)


def test_a_short_buffer_is_refused():
    header, _ = out_of_band(counting(4))
    with pytest.raises(RuntimeError, match="out of bounds"):
        pickle.loads(header, buffers=[bytearray(15)])


@pytest.mark.parametrize(
    ("dtype", "shape", "strides", "error"),
    [
        ("int8", (2,), (-1,), RuntimeError),
        ("int8", (2, 9), (1,), RuntimeError),
        ("int8", (-1,), (1,), RuntimeError),
        ("int8", (2.0,), (1,), TypeError),
        ("int7", (2,), (1,), TypeError),
    ],
)
def test_damaged_arguments_are_refused(dtype, shape, strides, error):
    with pytest.raises(error, match="unpickle"):
        rebuild_tensor(restride.Tensor, dtype, shape, strides, bytes(4))


def test_a_typed_storage_is_still_one_memory():
    storage = pickle.loads(pickle.dumps(restride.tensor([1, 2], dtype=restride.uint8).storage()))
    storage[0] = 9
    assert storage.tolist() == storage.untyped().tolist() == [9, 2]


@pytest.mark.parametrize("protocol", [2, 5])
def test_pickles_of_release_0_1_still_open(protocol):
    """Never regenerate these files: they stand for the pickles that users have kept."""
    kept = pickle.loads((FIXTURES / f"tensors-0.1-protocol{protocol}.pickle").read_bytes())
    assert {name: (tensor.dtype, tensor.stride(), tensor.tolist()) for name, tensor in kept.items()} == {
        "transposed": (restride.int16, (1, 3), [[1, 4], [2, 5], [3, 6]]),
        "expanded": (restride.bfloat16, (0, 1), [[1.5, -2.0], [1.5, -2.0]]),
        "0-d": (restride.complex64, (), 1 + 2j),
        "empty": (restride.float32, (1,), []),
    }


def test_metadata_pickles():
    values = [restride.bfloat16, restride.Size([2, 3]), restride.channels_last, restride.device("cpu")]
    assert pickle.loads(pickle.dumps(values)) == copy.deepcopy(values) == values


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_copies_match_pytorch(view, copier):
    def program(_, x):
        twin = copier(tensor := view(x))
        return twin, twin is tensor, twin.storage_offset(), twin.untyped_storage().nbytes()

    check(program, sample((2, 3, 4)))


def test_views_that_are_deep_copied_together_still_share():
    def program(_, x):
        whole, row, again = copy.deepcopy([x, x[1], x])
        row.fill_(7)
        return whole, again is whole

    check(program, sample((2, 3)))


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_subclass_keeps_its_class_and_attributes(copier, monkeypatch):
    labelled = type("Labelled", (restride.Tensor,), {"__module__": "restride"})
    monkeypatch.setattr(restride, "Labelled", labelled, raising=False)  # where pickle can find it
    tensor = rebuild_tensor(labelled, "uint8", (2,), (1,), b"\1\2")
    tensor.labels = ["a", "b"]
    twin = copier(tensor)
    assert (type(twin), twin.tolist(), twin.labels) == (labelled, [1, 2], ["a", "b"])
    assert (twin.labels is tensor.labels) == (copier is copy.copy)


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_python_attributes_go_where_pytorchs_do(copier):
    def program(_, x):
        x.labels = ["a", "b"]
        twin, others = copier(x), (x[0], x + 1, x.clone(), x.detach(), x.contiguous(), x.add_(0))
        return vars(twin) == vars(x), twin.labels is x.labels, [hasattr(other, "labels") for other in others]

    check(program, sample((2, 3)))
    (variable := restride.tf.Variable([1])).labels = ["a"]
    assert copier(variable).labels == ["a"]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_tensors_cross_a_pool(method):
    pieces = counting(4, 3).bfloat16().T.unbind()
    with multiprocessing.get_context(method).Pool(2) as pool:
        results = pool.map_async(restride.clone, pieces).get(timeout=120)
    assert [(result.dtype, result.tolist()) for result in results] == [(x.dtype, x.tolist()) for x in pieces]
