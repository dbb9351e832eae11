"""Who shares memory with whom, as the tutorials show it."""

import copy
import gc
import weakref

import numpy as np
import pytest

import restride

pytestmark = pytest.mark.numpy_only


@pytest.fixture
def x():
    return restride.tensor([[1, 2, 3], [4, 5, 6]])


def shares_storage(a, b):
    return a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()


def test_a_write_through_one_view_shows_in_the_others(x):
    flat, transposed = x.view(6), x.t()
    x[0][0] = 0
    transposed[2].fill_(9)
    assert x.tolist() == [[0, 2, 9], [4, 5, 9]]
    assert flat.tolist() == [0, 2, 9, 4, 5, 9]
    assert transposed.tolist() == [[0, 4], [2, 5], [9, 9]]


def test_a_transpose_changes_only_the_strides(x):
    transposed = x.t()
    assert (x.stride(), x.is_contiguous()) == ((3, 1), True)
    assert (transposed.stride(), transposed.is_contiguous()) == ((1, 3), False)
    assert transposed.storage().tolist() == [1, 2, 3, 4, 5, 6]


def test_contiguous_copies_only_when_it_must(x):
    assert x.contiguous() is x
    copied = x.t().contiguous()
    assert not shares_storage(copied, x)
    assert copied.stride() == (2, 1)
    assert copied.storage().tolist() == [1, 4, 2, 5, 3, 6]


def test_reshape_shares_when_it_can_and_copies_when_it_must(x):
    shared, copied = x.reshape(3, 2), x.t().reshape(6)
    x.zero_()
    assert shared.tolist() == [[0, 0], [0, 0], [0, 0]]
    assert copied.tolist() == [1, 4, 2, 5, 3, 6]


def test_a_cast_copies_unless_the_dtype_stays(x):
    assert x.long() is x
    assert x.to(restride.int64) is x
    assert not shares_storage(x.float(), x)
    assert not shares_storage(x.to(restride.int64, copy=True), x)


def test_a_clone_keeps_the_strides_but_not_the_memory(x):
    cloned = x.t().clone()
    x.zero_()
    assert (cloned.tolist(), cloned.stride()) == ([[1, 4], [2, 5], [3, 6]], (1, 3))


def test_expand_repeats_without_memory(x):
    repeated = x[0].expand(1000, 3)
    x[0, 1] = 7
    assert repeated.stride() == (0, 1)
    assert repeated[999].tolist() == [1, 7, 3]
    assert repeated.untyped_storage().nbytes() == x.nbytes


def test_addresses_step_by_the_item_size_when_contiguous_and_else_by_the_strides():
    def distances(y):
        return [y[i][j][k].data_ptr() - y.data_ptr() for i, j, k in np.ndindex(y.shape)]

    y = restride.tensor(range(12), dtype=restride.int32).view(2, 3, 2)
    assert distances(y) == list(range(0, 48, 4))
    assert distances(y.transpose(0, 1)) == [0, 4, 24, 28, 8, 12, 32, 36, 16, 20, 40, 44]


def test_the_storages_address_tells_who_shares_and_the_tensors_does_not(x):
    row = x[1]
    assert row.storage_offset() == 3
    assert row.data_ptr() == x.data_ptr() + 3 * x.element_size()
    assert row.storage().data_ptr() == row.untyped_storage().data_ptr() == x.data_ptr()
    assert row.clone().storage().data_ptr() != x.storage().data_ptr()


def test_a_write_to_the_storage_shows_in_the_tensor(x):
    x.t().storage()[1] = 0
    assert x.tolist() == [[1, 0, 3], [4, 5, 6]]


def test_an_untyped_storage_is_a_sequence_of_bytes():
    storage = restride.tensor([1, 2, 255], dtype=restride.uint8)[1:].untyped_storage()
    assert (len(storage), storage[-1], storage.tolist(), bytes(storage)) == (3, 255, [1, 2, 255], b"\x01\x02\xff")


def test_a_copied_storage_has_its_own_memory(x):
    copied = copy.deepcopy(x.untyped_storage())
    assert copied.data_ptr() != x.data_ptr()
    assert bytes(copied) == x.numpy().tobytes()


def test_numpy_shares_in_both_directions():
    array = np.zeros((2, 3), np.int64)
    tensor = restride.from_numpy(array)
    array[0, 1] = 1
    tensor[1, 0] = 2
    tensor.t().numpy()[2, 1] = 3
    assert array.tolist() == tensor.tolist() == [[0, 1, 0], [2, 0, 3]]


def test_memory_lives_as_long_as_its_last_view():
    array = np.arange(6)
    owner, last = weakref.ref(array), restride.from_numpy(array).view(2, 3)[1].numpy()
    del array
    gc.collect()
    assert owner() is not None
    assert last.tolist() == [3, 4, 5]
    del last
    assert owner() is None


def test_new_memory_starts_on_a_cache_line(x):
    assert all(x[:, :width].clone().data_ptr() % 64 == 0 for width in (1, 2, 3))


class TestWhatTutorialsGetWrong:
    def test_only_an_axis_of_size_one_expands(self, x):
        with pytest.raises(RuntimeError, match="only a size of 1 can grow"):
            x.expand_as(restride.zeros(2, 7))

    def test_contiguous_keeps_the_permuted_order(self, x):
        assert x.permute(1, 0).contiguous().view(-1).tolist() == [1, 4, 2, 5, 3, 6]

    def test_view_needs_compatible_strides_and_not_contiguity(self):
        columns = restride.arange(12).view(3, 4).t()
        assert not columns.is_contiguous()
        assert shares_storage(columns.view(2, 2, 3), columns)
        with pytest.raises(RuntimeError, match="use reshape"):
            columns.view(12)
