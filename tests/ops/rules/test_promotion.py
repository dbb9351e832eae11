"""The whole promotion table: tensors, 0-d tensors and Python numbers."""

import itertools
import operator

import pytest
import torch
from parity import DTYPES, Sweep, check_unless, sample

import restride

NUMBERS = [True, 3, 2.5, 2 + 1j]
ARITHMETIC_DTYPES = [name for name in DTYPES if not name.startswith(("float8", "uint16", "uint32", "uint64"))]


def operands(names, seed=0):
    """A tensor and a 0-d tensor of each dtype, and a number of each kind. None is zero."""
    tensors = [sample(shape, name, 1, 5, seed) for name in names for shape in [(3,), ()]]
    return tensors + NUMBERS


def pair(function, a, b):
    """`function(m, a, b)` and its tensors as the arguments of a check, where either operand may be a number."""

    def call(m, *tensors):
        tensors = iter(tensors)
        return function(m, *(next(tensors) if torch.is_tensor(operand) else operand for operand in (a, b)))

    return call, *filter(torch.is_tensor, (a, b))


def needs_narrow_complex(a, b):
    """Whether PyTorch looks for a complex dtype below complex64, which restride uses instead."""
    try:
        return torch.result_type(a, b) == torch.complex32
    except RuntimeError as error:
        return "Unknown Complex" in str(error)


@pytest.mark.parametrize("first", DTYPES)
def test_promote_types(first):
    for second in DTYPES:
        # Float8 promotes with nothing, and the wide unsigned integers only with the other floats.
        both, is_arithmetic = first + second, {first, second} <= set(ARITHMETIC_DTYPES)
        is_refused = first != second and not is_arithmetic and ("float8" in both or "float" not in both)
        check_unless(is_refused, lambda m, second=second: m.promote_types(getattr(m, first), getattr(m, second)))


def test_result_type():
    with Sweep(least_share=0.8) as sweep:
        for a, b in itertools.product(operands(DTYPES), repeat=2):
            if not needs_narrow_complex(a, b):
                sweep.check(*pair(lambda m, a, b: m.result_type(a, b), a, b))


def is_undefined(name, a, b):
    dtype = torch.result_type(a, b)
    return {
        "sub": torch.bool in (torch.as_tensor(a).dtype, torch.as_tensor(b).dtype),
        "mod": dtype.is_complex or dtype == torch.bool,
        "pow": dtype == torch.bool and torch.is_tensor(b),
        "and_": dtype.is_complex or dtype.is_floating_point,
        "lt": dtype.is_complex,
    }.get(name, False)


@pytest.mark.parametrize("name", ["sub", "mul", "truediv", "mod", "pow", "and_", "lt"])
def test_operators_promote(name):
    function = getattr(operator, name)
    for a, b in itertools.product(operands(ARITHMETIC_DTYPES), operands(ARITHMETIC_DTYPES, seed=1)):
        if (torch.is_tensor(a) or torch.is_tensor(b)) and not needs_narrow_complex(a, b):
            dtype = torch.result_type(a, b)
            is_inexact = name == "pow" or (dtype.is_complex and name in ("mul", "truediv"))
            tolerance = (
                2 * torch.finfo(dtype).eps if is_inexact and (dtype.is_floating_point or dtype.is_complex) else 0
            )
            tolerance *= 8 if dtype.is_complex else 1
            check_unless(is_undefined(name, a, b), *pair(lambda m, a, b: function(a, b), a, b), tolerance=tolerance)


@pytest.mark.parametrize("name", ["add", "div", "eq"])
def test_results_are_cast_only_within_or_above_their_category(name):
    for target, other in itertools.product(ARITHMETIC_DTYPES, ["bool", "int32", "float32", "complex64"]):
        a, b = sample((3,), target, 1, 5), sample((3,), other, 1, 5, seed=1)
        tolerance = 1e-6 if "complex" in target + other else 0
        fits_in_place, fits_out = (torch.can_cast(getattr(torch, name)(x, b).dtype, a.dtype) for x in (a, b))
        check_unless(not fits_in_place, lambda m, a, b: getattr(a, name + "_")(b), a, b, tolerance=tolerance)
        check_unless(not fits_out, lambda m, a, b: getattr(m, name)(b, b, out=a), a, b, tolerance=tolerance)


@pytest.mark.parametrize("name", ["float16", "float8_e5m2"])
def test_a_narrow_float_with_a_complex_number_is_complex64(name):
    result = restride.tensor([1.5], dtype=name) * 2j
    assert (result.dtype, result.tolist()) == (restride.complex64, [3j])


@pytest.mark.parametrize("name", sorted(set(DTYPES) - set(ARITHMETIC_DTYPES)))
def test_arithmetic_works_on_dtypes_that_pytorch_only_stores(name):
    x = restride.tensor([1, 2, 3]).to(name)
    result = (x + x) * 2 - x // 2 * 4
    assert (result.dtype, result.tolist()) == (x.dtype, [4, 4, 8])
    assert (x < 3).tolist() == [True, True, False]
