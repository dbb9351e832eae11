"""The drop-ins for NumPy's copying functions give NumPy's results and errors."""

import contextlib
import inspect
import traceback
import warnings

import ml_dtypes
import numpy as np
import pytest

import restride
from restride.support.tracing import listeners

pytestmark = pytest.mark.numpy_only

SHAPE = 20, 150, 3
PIXELS = np.random.default_rng(0).integers(0, 256, SHAPE, np.uint8)
FLOATS = np.resize([0, -0.0, -1.5, 0.1, 300, 500, 2049 + 2**-30, 7e4, 3e9, 1e300, 1e-42, np.inf, np.nan], SHAPE)
INTEGERS = np.resize([0, -1, 300, 2049, 2**24 + 1, 2**53 + 1, -(2**63)], SHAPE)
ON_THE_ENGINE = [
    (PIXELS, "uint8"), (PIXELS, "float32"), (INTEGERS, "uint8"), (INTEGERS, "float16"), (INTEGERS, "float32"),
    (FLOATS, "float64"), (FLOATS, "float32"), (FLOATS, "float16"), (FLOATS, "bool"), (FLOATS, "complex64"),
    (PIXELS.astype("float32") + 0.3, ml_dtypes.bfloat16), (PIXELS.view(ml_dtypes.float8_e4m3fn), "float32"),
    (PIXELS, ">i4"), (PIXELS.astype(">i4"), "int32"), (FLOATS.astype(">f8"), ">f8"),
]  # fmt: skip
ON_NUMPY = [
    (FLOATS, "int32"), (FLOATS, "uint8"), (FLOATS, ml_dtypes.float8_e4m3fn), (FLOATS, ml_dtypes.bfloat16),
    (PIXELS * 1j, "float32"), (PIXELS, "U3"), (PIXELS, object),
    (INTEGERS.view("m8[s]"), "m8[s]"), (np.ones(SHAPE, "u1,f4")["f1"], "float32"),
]  # fmt: skip


class Counted(np.ndarray):
    """An array that takes over NumPy's functions."""

    def __array_function__(self, function, types, arguments, keywords):
        self.seen = function


@contextlib.contextmanager
def engine_copies():
    copies = []

    def listener(event):
        if any(frame.name == "launch" for frame in traceback.extract_stack()):  # NumPy's copies are reported too
            copies.append(event.nbytes)

    token = listeners.set((listener,))
    try:
        yield copies
    finally:
        listeners.reset(token)


def assert_identical(ours, theirs):
    assert (type(ours), ours.dtype, ours.shape, ours.strides) == (
        type(theirs),
        theirs.dtype,
        theirs.shape,
        theirs.strides,
    )
    assert ours.flags == theirs.flags
    np.testing.assert_equal(np.array(ours.tolist()), np.array(theirs.tolist()))


@pytest.mark.parametrize("name", ["ascontiguousarray", "asfortranarray", "copyto"])
def test_signatures_are_numpys(name):
    numpys = ["dst", "src", "casting", "where"] if name == "copyto" else ["a", "dtype", "like"]
    assert list(inspect.signature(getattr(restride, name)).parameters) == numpys


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("source", "dtype", "is_ours"), [(*case, True) for case in ON_THE_ENGINE] + [(*case, False) for case in ON_NUMPY]
)
def test_values_are_numpys_whoever_copies(source, dtype, is_ours):
    source = source.transpose(2, 0, 1)[::-1]
    ours, theirs = np.empty(source.shape, dtype), np.empty(source.shape, dtype)
    with engine_copies() as copies:
        assert_identical(restride.ascontiguousarray(source, dtype), np.ascontiguousarray(source, dtype))
        assert_identical(restride.asfortranarray(source, dtype), np.asfortranarray(source, dtype))
        assert restride.copyto(ours, source, casting="unsafe") is None
    np.copyto(theirs, source, casting="unsafe")
    assert_identical(ours, theirs)
    assert len(copies) == 3 * is_ours


@pytest.mark.parametrize("name", ["ascontiguousarray", "asfortranarray"])
@pytest.mark.parametrize(
    "source",
    [3, [[1, 2]], np.array(2.5), np.zeros((0, 3)), PIXELS, PIXELS.T, PIXELS[:2, ::9], np.ma.array(PIXELS).T,
     np.broadcast_to(PIXELS[0], SHAPE), restride.from_numpy(PIXELS).permute(1, 0, 2)],
    ids=lambda source: type(source).__name__,
)  # fmt: skip
def test_a_copy_is_made_exactly_when_numpy_makes_one(name, source):
    ours, theirs = getattr(restride, name)(source), getattr(np, name)(source)
    assert_identical(ours, theirs)
    assert (ours is source, np.shares_memory(ours, source)) == (theirs is source, np.shares_memory(theirs, source))


@pytest.mark.parametrize(
    "call",
    [
        lambda copyto, a: copyto(a, a[::-1]),
        lambda copyto, a: copyto(a[:, 1:], a[:, :-1]),
        lambda copyto, a: copyto(a, a[3, :, :1]),
        lambda copyto, a: copyto(a, a[None, ::-1]),
        lambda copyto, a: copyto(a, 7),
        lambda copyto, a: copyto(a, [1, 2, 3], "unsafe"),
        lambda copyto, a: copyto(dst=a, src=a[::-1], where=a > 99),
        lambda copyto, a: copyto(a, a[::-1], where=False),
        lambda copyto, a: copyto(a, restride.from_numpy(PIXELS)[::-1]),
        lambda copyto, a: copyto(np.lib.stride_tricks.as_strided(a, SHAPE, (1, 1, 1)), PIXELS),
        lambda copyto, a: copyto(np.lib.stride_tricks.as_strided(a, SHAPE, (0, 3, 1)), PIXELS),
    ],
)
def test_copyto_writes_as_numpy_does(call):
    ours, theirs = PIXELS.copy(), PIXELS.copy()
    assert call(restride.copyto, ours) is call(np.copyto, theirs)
    assert ours.tobytes() == theirs.tobytes()


@pytest.mark.parametrize(
    "call",
    [
        lambda copyto, a: copyto(a, 300),
        lambda copyto, a: copyto(np.broadcast_to(a, SHAPE), PIXELS),
        lambda copyto, a: copyto(a, PIXELS.T),
        lambda copyto, a: copyto(a, INTEGERS),
        lambda copyto, a: copyto(a, PIXELS, casting="careful"),
        lambda copyto, a: copyto(a.tolist(), PIXELS),
    ],
)
def test_copyto_raises_as_numpy_does(call):
    def outcome(copyto):
        target = PIXELS.copy()
        with pytest.raises((TypeError, ValueError, OverflowError)) as refusal:
            call(copyto, target)
        return repr(refusal.value), target.tobytes()

    assert outcome(restride.copyto) == outcome(np.copyto)


def test_copyto_writes_a_memory_mapped_file_on_the_engine(tmp_path):
    target = np.memmap(tmp_path / "planes", np.uint8, "w+", shape=SHAPE[::-1])
    with engine_copies() as copies:
        restride.copyto(target, PIXELS.T)
    target.flush()
    assert (copies, (tmp_path / "planes").read_bytes()) == ([PIXELS.size], PIXELS.T.tobytes())


def test_array_function_overrides_are_honoured():
    other = PIXELS.copy().view(Counted)
    restride.copyto(other, PIXELS)
    assert other.seen is np.copyto
    restride.ascontiguousarray(PIXELS.T, like=other)
    assert other.seen is np.ascontiguousarray


def test_overflow_is_silent_unless_errstate_raises():
    with warnings.catch_warnings(action="error"):
        assert np.isinf(restride.ascontiguousarray(FLOATS, np.float32)[FLOATS == 1e300]).all()
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        restride.ascontiguousarray(FLOATS, np.float32)
