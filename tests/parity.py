"""Run the same lambda on PyTorch and on restride, and compare all that a program could observe.

A refusal passes only where the test says that it expects one: `check_refusal`, `check_unless` or a `Sweep`.
"""

import warnings

import numpy as np
import torch

import restride

DTYPES = [
    "bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64", "float8_e4m3fn", "float8_e5m2",
    "float16", "bfloat16", "float32", "float64", "complex64", "complex128",
]  # fmt: skip
ORDERED = [name for name in DTYPES if "complex" not in name] + ["float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]
LAYOUTS = {
    "contiguous": lambda x: x,
    "permuted": lambda x: x.permute([*range(x.ndim)][::-1]).contiguous().permute([*range(x.ndim)][::-1]),
    "expanded": lambda x: x[:1].expand(x.shape) if x.ndim else x,
}
# Both libraries raise these alike when the test itself is at fault, so they never count as a refusal.
MISTAKES = NameError, AttributeError, SyntaxError, ImportError, AssertionError


def name_of(dtype):
    return str(dtype).partition(".")[2]


def sample(shape, dtype="float32", low=None, high=None, seed=0):
    """A seeded, contiguous PyTorch tensor with `low <= x < high`; standard normal, or small integers, by default."""
    rng, kind = np.random.default_rng(seed), getattr(torch, dtype)
    if kind.is_floating_point or kind.is_complex:
        real, imaginary = rng.standard_normal((2, *shape)) if low is None else rng.uniform(low, high, (2, *shape))
        values = real + 1j * imaginary if kind.is_complex else real
    else:
        default = (0, 2) if dtype == "bool" else (-9 if kind.is_signed else 0, 10)
        values = rng.integers(*(default if low is None else (low, high)), shape)
    return torch.tensor(np.asarray(values)).to(kind)


def any_bits(shape, dtype):
    """All codes are as likely, but for many at the ends of the range: both zeros, NaNs of both signs, extremes."""
    rng, kind = np.random.default_rng(0), getattr(torch, dtype)
    ends = np.iinfo(f"i{kind.itemsize}")
    codes = rng.integers(ends.min, ends.max, shape, ends.dtype, endpoint=True)
    codes = np.where(rng.random(shape) < 0.2, rng.choice([0, -1, ends.min, ends.max], shape), codes).astype(ends.dtype)
    return torch.from_numpy(codes & 1 if dtype == "bool" else codes).view(kind)


def twins(tensor):
    """Independent PyTorch and restride copies of a PyTorch tensor, with its storage, strides and offset."""
    storage = tensor.untyped_storage().clone()
    layout = tuple(tensor.shape), tensor.stride(), tensor.storage_offset()
    theirs = torch.empty(0, dtype=tensor.dtype).set_(storage, layout[2], *layout[:2])
    raw = restride.tensor(torch.empty(0, dtype=torch.uint8).set_(storage).numpy())
    return theirs, raw.view(getattr(restride, name_of(tensor.dtype))).as_strided(*layout)


def values_of(tensor):
    """A NumPy array of either library's tensor, with bfloat16 and float8 widened."""
    return (tensor.float() if "float8" in str(tensor.dtype) or "bfloat" in str(tensor.dtype) else tensor).numpy()


def assert_same(ours, theirs, *, tolerance=0.0, memory_order=True):
    """Compare dtype, shape and values, and the strides that are ever followed."""
    if isinstance(theirs, torch.Tensor):
        assert isinstance(ours, restride.Tensor)
        assert (name_of(ours.dtype), tuple(ours.shape)) == (name_of(theirs.dtype), tuple(theirs.shape))
        if tolerance:
            np.testing.assert_allclose(values_of(ours), values_of(theirs), rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(values_of(ours), values_of(theirs))
        if memory_order and theirs.numel():
            axes = [axis for axis, size in enumerate(theirs.shape) if size > 1]
            assert [ours.stride(axis) for axis in axes] == [theirs.stride(axis) for axis in axes]
    elif isinstance(theirs, tuple | list):
        assert len(ours) == len(theirs)
        for our, their in zip(ours, theirs):
            assert_same(our, their, tolerance=tolerance, memory_order=memory_order)
    elif isinstance(theirs, torch.dtype):
        assert name_of(ours) == name_of(theirs)
    else:
        assert type(ours) is type(theirs)
        np.testing.assert_equal(ours, theirs)


def _tensors_in(result):
    if isinstance(result, tuple | list):
        return [tensor for entry in result for tensor in _tensors_in(entry)]
    return [result] if isinstance(result, torch.Tensor | restride.Tensor) else []


def _aliasing(result, inputs):
    """For each result and each input that it shares memory with, the result's strides and offset."""
    return [
        (index, position, tensor.stride(), tensor.storage_offset())
        for index, tensor in enumerate(_tensors_in(result))
        for position, given in enumerate(inputs)
        if given.untyped_storage().nbytes()
        and tensor.untyped_storage().data_ptr() == given.untyped_storage().data_ptr()
    ]


def _copies(inputs):
    return zip(*map(twins, inputs)) if inputs else ((), ())


def _run_pytorch(function, inputs):
    with warnings.catch_warnings(action="ignore"):
        return function(torch, *inputs)


def _refusal_by_pytorch(function, inputs):
    """The exception with which PyTorch refuses copies of `inputs`, or None."""
    their_inputs, _ = _copies(inputs)
    try:
        _run_pytorch(function, their_inputs)
    except MISTAKES:
        raise
    except Exception as refusal:
        return refusal
    return None


def _assert_refused_alike(function, inputs, expected):
    _, our_inputs = _copies(inputs)
    try:
        ours = function(restride, *our_inputs)
    except type(expected):
        assert_same(our_inputs, inputs)
    else:
        raise AssertionError(f"PyTorch raised {expected!r}, but restride returned {ours!r}")


def check(function, *inputs, tolerance=0.0, memory_order=True):
    """Run `function(module, *inputs)` on both libraries, each with its own copies of the PyTorch `inputs`.

    Neither may raise. The results, their aliasing and the inputs afterwards must agree.
    """
    their_inputs, our_inputs = _copies(inputs)
    theirs = _run_pytorch(function, their_inputs)
    with warnings.catch_warnings(action="error"):
        ours = function(restride, *our_inputs)
    assert_same(ours, theirs, tolerance=tolerance, memory_order=memory_order)
    assert_same(our_inputs, their_inputs, tolerance=tolerance)
    assert _aliasing(ours, our_inputs) == _aliasing(theirs, their_inputs)


def check_refusal(function, *inputs, raises=Exception):
    """PyTorch must refuse the call with `raises`, and restride with PyTorch's class, having written nothing."""
    expected = _refusal_by_pytorch(function, inputs)
    assert expected is not None, "expected a refusal, but PyTorch accepts this"
    assert isinstance(expected, raises), f"expected {raises.__name__}, but PyTorch raised {expected!r}"
    _assert_refused_alike(function, inputs, expected)


def check_unless(is_refused, function, *inputs, **options):
    """`check`, or `check_refusal` for the combinations that the test's own rule says are refused."""
    if is_refused:
        check_refusal(function, *inputs)
    else:
        check(function, *inputs, **options)


class Sweep:
    """A block of checks in which PyTorch decides what is refused, for where a rule would restate the operation.

    The block fails unless at least `least_share` of its checks compared results.
    """

    def __init__(self, *, least_share):
        assert least_share > 0, "a sweep that may compare nothing cannot fail"
        self.least_share, self.compared, self.total = least_share, 0, 0

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure is None:
            is_enough = self.compared and self.compared / self.total >= self.least_share
            assert is_enough, f"only {self.compared} of {self.total} checks compared results"

    def record(self, *, is_compared):
        self.compared += is_compared
        self.total += 1

    def check(self, function, *inputs, **options):
        """`check` or `check_refusal`, whichever PyTorch calls for. Returns whether results were compared."""
        expected = _refusal_by_pytorch(function, inputs)
        if expected is None:
            check(function, *inputs, **options)
        else:
            _assert_refused_alike(function, inputs, expected)
        self.record(is_compared=expected is None)
        return expected is None
