"""Indexing by tensors, lists, arrays, masks and bools, against PyTorch."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from parity import LAYOUTS, Sweep, check, check_refusal, check_unless, sample

import restride


def spelled(module, index):
    """An index with each PyTorch tensor in it as a tensor of `module`."""
    if isinstance(index, torch.Tensor):
        return module.from_numpy(index.numpy())
    return type(index)(spelled(module, entry) for entry in index) if isinstance(index, tuple | list) else index


def assign(x, index, value):
    x[index] = value


T = torch.tensor
PAIR, MASK = T([1, 0]), sample((2, 3, 4), "bool")
INDICES = [
    PAIR, PAIR.int(), T([-1]), T(1), T(1).short(), T([[0], [1]]), T([[0, 1, 1], [1, 0, 0]]).t(), [1, 0], [],
    [True, False], [1.0], range(2), np.s_[(0, 1),], [[0, 1], [2, 0]], [slice(None), 0], [PAIR, PAIR], [np.int64(1), 0],
    [T(1), T(0)], np.array([1, 0], np.int16), np.array(1), np.array([False, True]), np.int32(1), True, False, T(True),
    T(False), np.s_[True, PAIR], np.s_[:, True, PAIR], np.s_[0, ..., False], np.s_[True, :, True], MASK, MASK[:, :, 0],
    np.s_[:, MASK[0]], np.s_[..., MASK[0, 0]], np.s_[1, MASK[0]], np.s_[MASK[:, 0, 0], :, [3]], np.s_[1, :, [0, 2]],
    np.s_[PAIR, :, PAIR], np.s_[:, PAIR, PAIR], np.s_[PAIR, None, PAIR], np.s_[PAIR, 1, PAIR],
    np.s_[:, PAIR, ..., PAIR], np.s_[PAIR[:, None], [0, 2]], np.s_[T(1), T(0) : T(2), PAIR], np.s_[[5], []],
]  # fmt: skip
BAD_INDICES = [MASK[0], T([True]), np.s_[PAIR, [0, 1, 2]], PAIR.short(), PAIR.float(), T(1.0), 1.0, "a", {0}]
SHAPE, OTHER_SHAPES = (2, 3, 4), [(2, 3, 4, 2), (2, 3, 0), (0, 3, 4), (2,)]


def read(index):
    return lambda m, x: x[spelled(m, index)]


def writes(index):
    """Assign a number, a tensor of the selection's shape, and a row of four."""
    return [
        lambda m, x: assign(x, spelled(m, index), 7),
        lambda m, x: assign(x, spelled(m, index), x.flip(-1)[spelled(m, index)][None]),
        lambda m, x: assign(x, spelled(m, index), m.tensor([1.0, 2.0, 3.0, 4.0])),
    ]


def assert_writes_are_refused(index):
    for layout in ("contiguous", "permuted"):
        for write in writes(index):
            check_refusal(write, LAYOUTS[layout](sample(SHAPE)))


@pytest.mark.parametrize("index", INDICES)
def test_read(index):
    with Sweep(least_share=0.25) as sweep:  # every index suits SHAPE, and at least one of the four others
        for arrange in LAYOUTS.values():
            check(read(index), arrange(sample(SHAPE)))
            for shape in OTHER_SHAPES:
                sweep.check(read(index), arrange(sample(shape)))


@pytest.mark.filterwarnings("ignore:Using a non-tuple sequence")
@pytest.mark.parametrize("index", INDICES)
def test_write(index):
    number, selection, row = writes(index)
    for layout in ("contiguous", "permuted"):
        x = LAYOUTS[layout](sample(SHAPE))
        check(number, x)
        check(selection, x)
        check_unless(x[index].shape[-1:] != (4,), row, x)


@pytest.mark.parametrize("index", BAD_INDICES)
def test_a_bad_index_is_refused(index):
    for shape in [SHAPE, *OTHER_SHAPES]:
        for arrange in LAYOUTS.values():
            check_refusal(read(index), arrange(sample(shape)))
    assert_writes_are_refused(index)


@pytest.mark.parametrize(
    ("index", "suited"),
    [(T([2]), [(3, 2), (2, 3, 0)]), (T([-3]), [(3, 2), (2, 3, 0)]), (np.s_[0, 0, 0, PAIR], [(2, 3, 4, 2)])],
)
def test_an_index_beyond_the_shape_is_refused_unless_there_is_nothing_to_read(index, suited):
    for shape in [SHAPE, *OTHER_SHAPES, (3, 2)]:
        for arrange in LAYOUTS.values():
            check_unless(shape not in suited, read(index), arrange(sample(shape)))
    assert_writes_are_refused(index)


@st.composite
def indexed(draw):
    """A tensor in any order of memory, and a mostly valid index for it."""
    shape = draw(st.lists(st.sampled_from([2, 3, 4, 1, 2, 3, 0]), max_size=5))
    order = draw(st.permutations(range(len(shape))))
    x = sample([shape[axis] for axis in order]).permute(np.argsort(order).tolist())
    block = draw(st.sampled_from([(2,), (1,), (3, 2), (2, 1), (0,)]))
    entries, axis = [], 0
    while axis < len(shape) and draw(st.integers(0, 7)) < 7:
        size, seed = shape[axis], draw(st.integers(0, 99))
        positions = sample(block[draw(st.integers(0, len(block) - 1)) :], "int64", -size, size or 1, seed)
        mask = sample(shape[axis : axis + draw(st.integers(1, 2))], "bool", seed=seed)
        kinds = [positions, LAYOUTS["permuted"](positions), positions.tolist(), mask, seed % 3 - 1, None, True]
        entry = draw(st.sampled_from([*kinds, slice(None), slice(None), slice(1, None), slice(None, None, 2)]))
        entries.append(entry)
        axis += mask.ndim if entry is mask else entry is not None and entry is not True
    if draw(st.booleans()):
        entries.insert(draw(st.integers(0, len(entries))), ...)
    return x, tuple(entries)


def test_any_index_reads_and_writes_as_in_pytorch():
    @settings(max_examples=300)
    @given(indexed())
    def read_and_write(case):
        x, index = case
        if sweep.check(read(index), x):
            check(lambda m, x: assign(x, spelled(m, index), -1), x)
            # A position that repeats gets the same value each time, so the order of the writes cannot matter.
            other = sample(x.shape, seed=1)
            check(lambda m, x, y: assign(x, spelled(m, index), y[spelled(m, index)]), x, other)

    with Sweep(least_share=0.6) as sweep:
        read_and_write()


def test_an_integer_takes_no_part_in_broadcasting():
    assert restride.tensor(np.zeros((2, 3, 4)))[1, :, [0, 2]].shape == (3, 2)


def test_a_pytorch_tensor_is_an_index_too():
    assert restride.tensor([[1, 2], [3, 4]])[torch.tensor([1])].tolist() == [[3, 4]]


def test_values_of_another_dtype():
    x = sample((2, 3))
    check_refusal(lambda m, x: assign(x, [0], x[1].double()), x, raises=RuntimeError)
    check_refusal(lambda m, x: assign(x, [0], 300), sample((2, 3), "uint8"), raises=RuntimeError)
    check(lambda m, x: assign(x, m.tensor([True, False]), m.tensor(3)), x)
    check(lambda m, x: assign(x, True, x[1].double()), x)


def test_lists_and_arrays_can_be_assigned():
    x = restride.tensor([[0.0, 0.0], [0.0, 0.0]])
    x[[0]], x[[1]] = [1, 2], np.array([3.0, 4.0])
    assert x.tolist() == [[1, 2], [3, 4]]


def test_one_bad_index_writes_nothing():
    x = restride.tensor([1, 2, 3])
    with pytest.raises(IndexError, match="index 3 is out of range for dim 0, which has size 3"):
        x[[0, 1, 3]] = 0
    assert x.tolist() == [1, 2, 3]


@pytest.mark.parametrize("index", [restride.tensor([1, 0], dtype=restride.uint8), np.array([1, 0], np.uint8)])
def test_a_uint8_index_is_refused(index):
    with pytest.raises(IndexError, match=r"\.bool\(\) or \.long\(\)"):
        restride.tensor([1, 2])[index]


@pytest.mark.parametrize("index", [[0.5], np.array([np.nan]), np.array([2**64 - 1], np.uint64)])
def test_positions_are_never_rounded_or_wrapped(index):
    with pytest.raises(IndexError, match="whole numbers"):
        restride.tensor([1, 2])[index]


def test_values_positions_and_masks_that_overlap_the_target_are_read_first():
    x = restride.tensor([1, 2, 3, 0])
    x[[1, 2, 3]] = x[:3]
    assert x.tolist() == [1, 1, 2, 3]
    x[x] = restride.tensor([50, 50, 60, 70])
    assert x.tolist() == [1, 50, 60, 70]
    flags = restride.tensor([True, False, False])
    flags[1:][flags[:2]] = True
    assert flags.tolist() == [True, True, False]


def test_negative_steps_mix_with_positions():
    values = np.arange(24).reshape(2, 3, 4)
    x, index = restride.tensor(values), np.s_[::-1, [2, 0], ::-2]
    assert x[index].tolist() == values[index].tolist()
    x[index] = values[index] = -values[index]
    assert x.tolist() == values.tolist()


def test_any_byte_but_zero_is_true_in_a_mask():
    mask = restride.tensor([2, 0, 255, 0] * 10, dtype=restride.uint8).view(restride.bool)
    x = restride.tensor(range(40))
    assert x[mask].tolist() == x[:, None][mask].flatten().tolist() == list(range(0, 40, 2))
    x[mask] = 0
    assert x.tolist() == [position % 2 * position for position in range(40)]


@pytest.mark.parametrize("index", [[0], [True, False]])
def test_read_only_and_expanded_targets(index):
    frozen = restride.from_numpy(np.frombuffer(bytes(16), np.int64))
    with pytest.raises(RuntimeError, match="read-only"):
        frozen[index] = 1
    column = restride.tensor([[1], [2]])
    with pytest.raises(RuntimeError, match="expanded"):
        column.expand(2, 3)[index] = restride.tensor([4, 5, 6])
    column.expand(2, 3)[index] = 9
    assert column.tolist() == [[9], [2]]
