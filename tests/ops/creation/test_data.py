"""`tensor`, `as_tensor`, `from_numpy`, `frombuffer` and the legacy constructors."""

import array
import collections
import decimal
import enum
import fractions
import gc
import math

import ml_dtypes
import numpy as np
import pytest
import torch
from parity import DTYPES, assert_same, check, check_refusal, check_unless, sample

import restride

NUMPY_DTYPES = [name for name in DTYPES if "float8" not in name and name != "bfloat16"]
LEGACY_TYPES = ["Bool", "Byte", "Char", "Short", "Int", "Long", "Half", "BFloat16", "Float", "Double"]
Level = enum.IntEnum("Level", "LOW HIGH")


class Squares:
    """A sequence by its methods alone."""

    def __len__(self):
        return 3

    def __getitem__(self, index):
        return range(3)[index] ** 2


DATA = [
    True, 3, 2.5, [], [[]], [[], []], (1, 2), range(4), [range(2), (3, 4)], [True, 2], [1, 2.5], [True, False],
    [[1, 2], [3, 4]], [[[1.0]]], [-1], [255], [Level.HIGH], Squares(), collections.deque([1, 2]),
    array.array("h", [1, 2]), bytearray(b"ab"), memoryview(b"ab"), np.float64(2.5), np.array(2.5), [np.float64(1), 2],
    [np.int8(1), np.uint8(2)], [np.int32(1), True], [np.arange(2), np.arange(2)], [np.arange(2.0), [3, 4]],
    [[3, 4], np.arange(2, dtype=np.int16)], [np.ones((2, 3), np.int8), np.ones((3, 2)).T], [np.ones(1)] * 2,
    [np.arange(2, dtype=">i4")] * 2, [np.zeros(0, np.int16)], [np.zeros((0, 3))], [[np.arange(2)] * 3] * 2,
]  # fmt: skip
DATA_AND_DTYPES_TOO_NARROW = [
    (1j, ["uint8", "int64", "float32"]),
    ([1.5, 2j], ["uint8", "int64", "float32"]),
    ([math.nan, math.inf, -0.0], ["uint8", "int64"]),
    ([1e39], ["uint8", "int64"]),
    ([np.array([math.nan])], ["uint8", "int64"]),
    ([256], ["uint8"]),
    ([-256], ["uint8"]),
    ([300.0], ["uint8"]),
    ([-1.5], ["uint8"]),
    ([2**63 - 1], ["uint8"]),
    ([-(2**63)], ["uint8"]),
    ([2**60 + 1, 1.5], ["uint8"]),
    (np.int16(300), ["uint8"]),
    ([np.arange(9000, dtype=np.int16)[::-1]] * 2, ["uint8"]),
    ([np.array([1, 300])], ["uint8"]),
    ([2**63], [None, "uint8", "int64"]),
    ([2**64], [None, "uint8", "int64"]),
]
BAD_DATA = [
    np.array([1, None]), np.array(["a"]), np.zeros(2, "M8[s]"), np.zeros(2, "i2,i4"), [[1, 2], [3]], [[1], [2, 3]],
    [[1], 2], [1, [2]], [np.ones(2), np.ones(3)], None, [None], "ab", ["ab"], [1, "a"], b"ab", {1: 2}, {1},
]  # fmt: skip
each_dtype = pytest.mark.parametrize("dtype", [None, "uint8", "int64", "float32"])


def label(data):
    return f"{data!r:.40}".partition(" at ")[0]


def tensor_of(data, dtype):
    return lambda m: m.tensor(data, dtype=dtype and getattr(m, dtype))


@pytest.mark.parametrize("data", DATA, ids=label)
@each_dtype
def test_tensor_reads_data_as_pytorch_does(data, dtype):
    check(tensor_of(data, dtype))


@pytest.mark.parametrize(("data", "too_narrow"), DATA_AND_DTYPES_TOO_NARROW, ids=label)
@each_dtype
def test_tensor_reads_data_only_into_a_dtype_that_holds_it(data, too_narrow, dtype):
    check_unless(dtype in too_narrow, tensor_of(data, dtype))


@pytest.mark.parametrize("data", BAD_DATA, ids=label)
@each_dtype
def test_tensor_refuses_data_as_pytorch_does(data, dtype):
    check_refusal(tensor_of(data, dtype))


@pytest.mark.parametrize("data", [np.True_, [np.float16(1), 2.5], [fractions.Fraction(3, 2)], [decimal.Decimal(2)]])
def test_other_kinds_of_number(data):
    has_no_dtype = isinstance(np.ravel(data)[0], fractions.Fraction | decimal.Decimal)
    check_unless(has_no_dtype, lambda m: m.tensor(data))
    check(lambda m: m.tensor(data, dtype=m.float32))
    # PyTorch makes integers of Python's floats, but of none of these.
    assert_same(restride.tensor(data, dtype=restride.int64), torch.tensor(data, dtype=torch.float32).long())


@pytest.mark.parametrize("dtype", DTYPES)
def test_tensor_makes_every_dtype(dtype):
    check(lambda m: m.tensor([[0, 1], [3, True]], dtype=getattr(m, dtype)))


def test_a_one_element_tensor_in_a_list_is_a_number():
    check(lambda m, a, b: m.tensor([[a, b], [b, 2]]), sample((), "int16"), sample((1, 1), "float64"))
    check_refusal(lambda m, a, b: m.tensor([a, b]), sample(()), sample((2,)), raises=ValueError)


@pytest.mark.parametrize("shape", [(3,), (2, 1), (1, 2), (100, 100)])
def test_larger_tensors_in_a_list_are_stacked(shape):
    a, b = sample(shape), sample(shape, "float64", seed=1)
    expected = torch.stack([a, b])
    assert_same(restride.tensor([restride.tensor(a), restride.tensor(b)]), expected)
    assert_same(restride.tensor([a, b.numpy()]), expected)
    assert_same(restride.tensor([restride.tensor(a), b.numpy(), b.tolist()])[:2], expected)


def test_arrays_of_different_dtypes_in_a_list_lose_no_digits():
    arrays = [np.array([2**60 + 1]), np.array([1.0])]
    assert restride.tensor(arrays, dtype=restride.int64).tolist() == [[2**60 + 1], [1]]


def test_a_ragged_list_is_refused_even_after_an_empty_entry():
    with pytest.raises(ValueError, match="length 0 at dim 1, got 1"):
        restride.tensor([[], [1]])


def test_lists_that_contain_themselves_are_refused():
    first, later = [], [1]
    first.append(first)
    later.append(later)
    with pytest.raises(ValueError, match="cannot contain themselves"):
        restride.tensor(first)
    with pytest.raises(TypeError, match="expected a number"):
        restride.tensor(later)


def test_lists_nest_up_to_the_largest_rank():
    deepest = np.ones((1,) * 64).tolist()
    assert restride.tensor(deepest).ndim == 64
    with pytest.raises(ValueError, match="at most 64"):
        restride.tensor([deepest])


@pytest.mark.parametrize("leaf", [0.0, []])
def test_shared_lists_that_describe_too_much_are_refused_at_once(leaf):
    with pytest.raises(RuntimeError, match="cannot provide"):
        restride.tensor([[[[leaf] * 20_000] * 20_000] * 20_000] * 20_000)


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_an_impossible_copy_is_refused(dtype):
    with pytest.raises(RuntimeError, match="cannot provide"):
        restride.tensor(np.broadcast_to(np.zeros((), dtype), (2**29, 2**29)))


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
@pytest.mark.parametrize("name", ["tensor", "as_tensor", "from_numpy"])
def test_arrays_keep_dtype_and_order_and_only_tensor_copies(name, dtype):
    source = sample((4, 6), dtype).numpy()[1:, ::2].T
    check(lambda m: getattr(m, name)(source))
    assert np.shares_memory(getattr(restride, name)(source).numpy(), source) == (name != "tensor")


def test_as_tensor_copies_a_tensor_only_to_cast_it():
    check(lambda m, x: (m.as_tensor(x), m.as_tensor(x, dtype=m.float64), m.tensor(x)), sample((2, 3)).T)


def test_from_numpy_shares_reversed_and_narrow_arrays_and_keeps_them_alive():
    shared = restride.from_numpy(np.arange(6).astype(ml_dtypes.bfloat16)[::-2])
    gc.collect()
    assert (shared.dtype, shared.stride(), shared.tolist()) == (restride.bfloat16, (-2,), [5, 3, 1])


def test_from_numpy_takes_only_arrays():
    check_refusal(lambda m: m.from_numpy([1]), raises=TypeError)
    check_refusal(lambda m: m.from_numpy(np.float32(1)), raises=TypeError)
    with pytest.raises(TypeError, match="dtype must be one of"):
        restride.from_numpy(np.array(["a"], np.dtypes.StringDType()))


def packed_field():
    records = np.zeros((2, 3), "u1,f4")
    records["f1"] = np.arange(6).reshape(2, 3)
    return records["f1"]


@pytest.mark.parametrize(
    "source", [np.arange(6, dtype=">i4").reshape(2, 3).T, np.array([1 + 2j], ">c8"), np.array(3, ">f8"), packed_field()]
)
def test_big_endian_arrays_and_odd_strides_are_copied_but_never_shared(source):
    for copy in (restride.tensor(source), restride.as_tensor(source), restride.tensor([source])[0]):
        assert copy.tolist() == source.tolist()
        assert not np.shares_memory(copy.numpy(), source)
    with pytest.raises(ValueError, match="`tensor` and `as_tensor` copy it"):
        restride.from_numpy(source)


def test_a_copy_of_a_read_only_array_is_writable():
    source = np.frombuffer(bytes(8), np.int32)
    assert restride.tensor(source).fill_(1).tolist() == [1, 1]
    with pytest.raises(RuntimeError, match="read-only"):
        restride.as_tensor(source).fill_(1)


def test_as_tensor_shares_and_tensor_copies_what_has_dlpack():
    theirs = sample((2, 3), "bfloat16").T
    assert restride.as_tensor(theirs).data_ptr() == theirs.data_ptr() != restride.tensor(theirs).data_ptr()
    assert_same(restride.tensor(theirs), theirs)
    assert_same(restride.as_tensor(theirs, restride.float32), theirs.float())


@pytest.mark.parametrize("keywords", [{}, {"count": 2}, {"offset": 4}, {"offset": 1, "count": 3}, {"count": -2}])
def test_frombuffer(keywords):
    check(lambda m: m.frombuffer(bytearray(range(16)), dtype=m.int32, **keywords))


@pytest.mark.parametrize(
    "keywords", [{"count": 0}, {"count": 5}, {"offset": 1}, {"offset": 16}, {"offset": -4}, {"count": 1.0}]
)
def test_frombuffer_refuses_bad_counts_and_offsets(keywords):
    check_refusal(lambda m: m.frombuffer(bytearray(range(16)), dtype=m.int32, **keywords))


@pytest.mark.parametrize("buffer", [np.ones((2, 2), np.uint8), array.array("f", [1])])
def test_frombuffer_takes_what_pytorch_takes(buffer):
    check(lambda m: m.frombuffer(buffer, dtype=m.uint8))


@pytest.mark.parametrize("buffer", [b"", [1], "ab"])
def test_frombuffer_refuses_what_pytorch_refuses(buffer):
    check_refusal(lambda m: m.frombuffer(buffer, dtype=m.uint8))


@pytest.mark.parametrize("buffer", [memoryview(b"abcd")[::2], np.array([None]), np.zeros(1, "i8,O")])
def test_frombuffer_refuses_gaps_and_object_pointers(buffer):
    with pytest.raises(ValueError, match="frombuffer"):
        restride.frombuffer(buffer, dtype=restride.uint8)


def test_frombuffer_shares_and_pins_its_buffer():
    buffer = bytearray(4)
    shared = restride.frombuffer(buffer, dtype=restride.uint8, offset=2).fill_(7)
    assert buffer == b"\0\0\7\7"
    with pytest.raises(BufferError):
        buffer.clear()
    assert shared.tolist() == [7, 7]
    with pytest.raises(RuntimeError, match="read-only"):
        restride.frombuffer(b"ab", dtype=restride.uint8).zero_()


@pytest.mark.parametrize("name", ["Tensor", "FloatTensor", "LongTensor"])
@pytest.mark.parametrize(
    "call",
    [
        lambda m, new: new(),
        lambda m, new: new(2, 3).zero_(),
        lambda m, new: new(np.int64(2)).zero_(),
        lambda m, new: new(m.Size([2, 3])).zero_(),
        lambda m, new: new(m.Size([])).zero_(),
        lambda m, new: new(size=(1, 2)).zero_(),
        lambda m, new: new((2, 3)),
        lambda m, new: new([[1, 2.5]], device="cpu"),
        lambda m, new: new(data=[1]),
        lambda m, new: new(np.array([2.5, 3])),
        lambda m, new: new(np.array(2.0)),
        lambda m, new: new(m.ones(2).untyped_storage()),
    ],
)
def test_legacy_constructors(name, call):
    check(lambda m: call(m, getattr(m, name)))


@pytest.mark.parametrize("name", ["Tensor", "FloatTensor", "LongTensor"])
@pytest.mark.parametrize(
    "call",
    [
        lambda m, new: new(2.5),
        lambda m, new: new(True),
        lambda m, new: new(-1),
        lambda m, new: new(None),
        lambda m, new: new("a"),
        lambda m, new: new([1], [2]),
        lambda m, new: new([1], dtype=m.float32),
    ],
)
def test_bad_arguments_of_legacy_constructors(name, call):
    check_refusal(lambda m: call(m, getattr(m, name)))


@pytest.mark.parametrize("name", ["Tensor", "FloatTensor", "LongTensor"])
def test_legacy_constructors_take_a_storage_of_their_own_dtype(name):
    check_unless(name == "LongTensor", lambda m: getattr(m, name)(m.ones(2).storage()))


@pytest.mark.parametrize("name", ["Tensor", "FloatTensor", "LongTensor"])
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_legacy_constructors_alias_a_tensor(name, dtype):
    is_refused = (name, dtype) in [("FloatTensor", "int64"), ("LongTensor", "float32")]
    check_unless(is_refused, lambda m, x: getattr(m, name)(x), sample((2, 3), dtype).T)


@pytest.mark.parametrize("name", [f"{prefix}Tensor" for prefix in LEGACY_TYPES])
def test_legacy_types_stand_for_a_dtype(name):
    def use(m, x):
        kind = getattr(m, name)
        instances = [isinstance(value, kind) for value in (x, x.long(), kind([1]), [1])]
        return kind([1, 0]), kind.dtype, x.type(kind), instances, type(kind()) is m.Tensor

    check(use, sample((2,), low=0, high=9))


def test_a_subclass_constructs_itself():
    class Image(restride.Tensor):
        pass

    assert type(Image([1])) is type(Image(2, 3)) is type(Image(restride.ones(1))) is Image
