"""Under `compile`, a step sees memory that others can write as it was at that step."""

import ctypes
import mmap
import pickle

import numba
import numpy as np
import pytest
import torch

import restride as rs
from restride import tf
from restride.engine.sharing import is_shared

SIZE = 1 << 16


def imported():
    array = np.zeros(SIZE, np.uint8)
    return rs.from_numpy(array), array


def read_only_view():
    array = np.zeros(SIZE, np.uint8)
    return rs.from_numpy(np.broadcast_to(array, SIZE)), array


def from_torch():
    tensor = torch.zeros(SIZE, dtype=torch.uint8)
    return rs.from_dlpack(tensor), tensor


def from_a_buffer():
    view = memoryview(bytearray(SIZE))
    return rs.frombuffer(view, dtype=rs.uint8), np.asarray(view)


def from_a_map():
    region = mmap.mmap(-1, SIZE)
    return rs.frombuffer(region, dtype=rs.uint8), np.frombuffer(region, np.uint8)


def unpickled_array():
    array = pickle.loads(pickle.dumps(np.zeros(SIZE, np.uint8), protocol=4))
    assert type(array.base) is bytes
    return rs.from_numpy(array), array


def exported_by(export, size=SIZE):
    def share():
        tensor = rs.zeros(size, dtype=rs.uint8)
        return tensor.expand(SIZE) if size == 1 else tensor, export(tensor)

    return share


def at(address):
    """Memory that is reached with no reference to its owner, as C code does."""
    return np.frombuffer((ctypes.c_uint8 * SIZE).from_address(address), np.uint8)


def imported_by_address():
    array = np.zeros(SIZE, np.uint8)
    return rs.from_numpy(array), at(array.ctypes.data)


def out_of_band(tensor):
    pickle.dumps(tensor, 5, buffer_callback=(buffers := []).append)
    return np.asarray(buffers[0].raw())


def imported_and_exported():
    tensor = rs.from_numpy(np.zeros(SIZE, np.uint8))
    return tensor, tensor.numpy()[:]


def a_tf_constant():
    array = np.zeros(SIZE, np.uint8)
    return tf.values.read_only(rs.Tensor, rs.from_numpy(array)), array


SHARES = {
    "from_numpy": imported,
    "read-only view": read_only_view,
    "from_dlpack": from_torch,
    "frombuffer": from_a_buffer,
    "mmap": from_a_map,
    "unpickled": unpickled_array,
    "numpy": exported_by(rs.Tensor.numpy),
    "numpy, small": exported_by(rs.Tensor.numpy, 1),
    "numpy, pooled": exported_by(rs.Tensor.numpy, 1 << 20),
    "asarray": exported_by(np.asarray),
    "to_dlpack": exported_by(torch.from_dlpack),
    "data_ptr": exported_by(lambda tensor: at(tensor.data_ptr())),
    "an export's address": exported_by(lambda tensor: at(tensor.numpy().ctypes.data)),
    "an import's address": imported_by_address,
    "a function of NumPy's": exported_by(np.ravel),
    "a drop-in": exported_by(rs.ascontiguousarray),
    "Numba": exported_by(numba.njit(lambda array: array[:])),
    "pickle": exported_by(out_of_band),
    "both ways": imported_and_exported,
    "read-only tensor": a_tf_constant,
}
STEPS = {"clone": rs.clone, "widen": lambda x: x.float(), "in place": lambda x: (rs.ones(len(x)) * 0).add_(x)}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("share", SHARES)
def test_a_step_sees_shared_memory_as_it_was(share, step):
    tensor, memory = SHARES[share]()

    @rs.compile
    def refill():
        kept = []
        for value in 1, 2, 3:
            memory[:] = value
            kept.append(STEPS[step](tensor))
        return kept

    assert [each.unique().tolist() for each in refill()] == [[1], [2], [3]]


def bytes_written(function, *arguments, **keywords):
    with rs.trace_passes() as passes:
        rs.compile(**keywords)(function)(*arguments)
    return [each.nbytes // SIZE for each in passes]


def test_a_snapshot_or_the_result_is_stored_whichever_is_smaller():
    narrow, wide = np.zeros(SIZE, np.uint8), np.zeros(SIZE, np.float64)
    assert bytes_written(lambda x: x.float() * 2, rs.from_numpy(narrow)) == [1, 4]
    assert bytes_written(lambda x: x.half() * 2, rs.from_numpy(wide)) == [2, 2]


CONSTANT = bytes(SIZE)
PRIVATE = {
    "bytes": lambda: rs.frombuffer(CONSTANT, dtype=rs.uint8),
    "an array over bytes": lambda: rs.from_numpy(np.frombuffer(CONSTANT, np.uint8)),
    "a result that NumPy made": lambda: rs.zeros(SIZE, dtype=rs.uint8).sort().values,
    "a copy of an import": lambda: rs.tensor(np.zeros(SIZE, np.uint8)),
}


@pytest.mark.parametrize("source", PRIVATE)
def test_memory_that_nobody_can_write_needs_no_snapshot(source):
    assert bytes_written(lambda x: x.float() * 2, PRIVATE[source]()) == [4]


def test_a_promise_saves_the_snapshot():
    tensor, _array = imported()
    assert bytes_written(lambda x: x.float() * 2, tensor, assume_unchanged=True) == [4]


@pytest.mark.parametrize("promise", [False, True])
def test_a_write_through_another_import_is_restrides_own(promise):
    tensor = rs.ones(SIZE)
    alias = rs.from_numpy(tensor.numpy()[::-1])

    @rs.compile(assume_unchanged=promise)
    def job():
        doubled = tensor * 2
        alias.zero_()
        return doubled

    assert job().unique().tolist() == [2]


def test_a_promise_ends_with_its_function():
    tensor, array = imported()
    widen = rs.compile(lambda: tensor.float(), assume_unchanged=True)

    @rs.compile
    def job():
        first = widen()
        array[:] = 1
        second = tensor.float()
        array[:] = 2
        return first, second

    assert [each.max().item() for each in job()] == [0, 1]


@pytest.mark.parametrize(
    "look",
    [rs.explain, lambda x: rs.asarray(x, copy=False), lambda x: repr(x.storage())],
    ids=["explain", "asarray", "repr"],
)
def test_our_own_look_at_an_address_lends_nothing(look):
    look(x := rs.ones(5000))
    assert not is_shared(x._storage)
