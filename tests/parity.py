"""Run the same lambda on PyTorch and on restride, and compare all that a program could observe."""

import warnings

import numpy as np
import torch

import restride

DTYPES = [
    "bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64", "float8_e4m3fn", "float8_e5m2",
    "float16", "bfloat16", "float32", "float64", "complex64", "complex128",
]  # fmt: skip
LAYOUTS = {
    "contiguous": lambda x: x,
    "permuted": lambda x: x.permute([*range(x.ndim)][::-1]).contiguous().permute([*range(x.ndim)][::-1]),
    "expanded": lambda x: x[:1].expand(x.shape) if x.ndim else x,
}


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


def check(function, *inputs, tolerance=0.0, memory_order=True):
    """Run `function(module, *inputs)` on both libraries, each with its own copies of the PyTorch `inputs`.

    The results, their aliasing and the inputs afterwards must agree, or else the class of the exception, in which
    case restride must have written nothing. Returns PyTorch's exception, if there was one.
    """
    their_inputs, our_inputs = zip(*map(twins, inputs)) if inputs else ((), ())
    try:
        with warnings.catch_warnings(action="ignore"):
            theirs = function(torch, *their_inputs)
    except Exception as expected:
        try:
            ours = function(restride, *our_inputs)
        except type(expected):
            assert_same(our_inputs, inputs)
            return expected
        raise AssertionError(f"PyTorch raised {expected!r}, but restride returned {ours!r}") from None
    with warnings.catch_warnings(action="error"):
        ours = function(restride, *our_inputs)
    assert_same(ours, theirs, tolerance=tolerance, memory_order=memory_order)
    assert_same(our_inputs, their_inputs, tolerance=tolerance)
    assert _aliasing(ours, our_inputs) == _aliasing(theirs, their_inputs)
    return None
