"""The whole promotion table: tensors, 0-d tensors and Python numbers."""

import itertools
import operator

import pytest
import torch
from parity import DTYPES, check, sample

import restride

NUMBERS = [True, 3, 2.5, 2 + 1j]
ARITHMETIC_DTYPES = [name for name in DTYPES if not name.startswith(("float8", "uint16", "uint32", "uint64"))]


def operands(names, seed=0):
    """A tensor and a 0-d tensor of each dtype, and a number of each kind. None is zero."""
    tensors = [sample(shape, name, 1, 5, seed) for name in names for shape in [(3,), ()]]
    return tensors + NUMBERS


def check_pair(function, a, b, **options):
    """`check`, where either operand may be a number."""

    def call(m, *tensors):
        tensors = iter(tensors)
        return function(m, *(next(tensors) if torch.is_tensor(operand) else operand for operand in (a, b)))

    return check(call, *filter(torch.is_tensor, (a, b)), **options)


def needs_narrow_complex(a, b):
    """Whether PyTorch looks for a complex dtype below complex64, which restride uses instead."""
    try:
        return torch.result_type(a, b) == torch.complex32
    except RuntimeError as error:
        return "Unknown Complex" in str(error)


@pytest.mark.parametrize("first", DTYPES)
def test_promote_types(first):
    for second in DTYPES:
        check(lambda m, second=second: m.promote_types(getattr(m, first), getattr(m, second)))


def test_result_type():
    for a, b in itertools.product(operands(DTYPES), repeat=2):
        if not needs_narrow_complex(a, b):
            check_pair(lambda m, a, b: m.result_type(a, b), a, b)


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
            check_pair(lambda m, a, b: function(a, b), a, b, tolerance=tolerance * (8 if dtype.is_complex else 1))


@pytest.mark.parametrize("name", ["add", "div", "eq"])
def test_results_are_cast_only_within_or_above_their_category(name):
    for target, other in itertools.product(ARITHMETIC_DTYPES, ["bool", "int32", "float32", "complex64"]):
        a, b = sample((3,), target, 1, 5), sample((3,), other, 1, 5, seed=1)
        tolerance = 1e-6 if "complex" in target + other else 0
        check(lambda m, a, b: getattr(a, name + "_")(b), a, b, tolerance=tolerance)
        check(lambda m, a, b: getattr(m, name)(b, b, out=a), a, b, tolerance=tolerance)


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
