"""Pointwise operations against PyTorch: values, memory order, forms and refusals."""

import itertools
import math
import operator
import tracemalloc
import weakref

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from parity import LAYOUTS, assert_same, check, check_refusal, check_unless, name_of, sample, twins, values_of

import restride

EXACT_UNARY = ["neg", "abs", "sign", "floor", "ceil", "round", "bitwise_not", "logical_not"]
INEXACT_UNARY = ["sqrt", "rsqrt", "exp", "log", "log2", "log10", "sin", "cos", "tanh", "sigmoid"]
PREDICATES = ["isnan", "isinf", "isfinite"]
BINARY = [
    "add", "sub", "mul", "div", "true_divide", "floor_divide", "remainder", "fmod",
    "pow", "ldexp", "minimum", "maximum", "clamp", "clamp_min", "clamp_max",
    "bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift",
    "logical_and", "logical_or", "logical_xor",
    "eq", "ne", "lt", "le", "gt", "ge",
]  # fmt: skip
UNARY_ALIASES = ["negative", "absolute"]
BINARY_ALIASES = [
    "subtract",
    "multiply",
    "divide",
    "clip",
    "not_equal",
    "less",
    "less_equal",
    "greater",
    "greater_equal",
]
OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
SPECIAL = torch.tensor([0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.5, -4.0, 2.0, 1e30, math.inf, -math.inf, math.nan])
FLOATS = ["float16", "bfloat16", "float32", "float64"]
REFUSED_DTYPES = {
    **{name: [*FLOATS, "complex64"] for name in ["bitwise_not", *BINARY] if name.startswith("bitwise")},
    **{name: ["bool", "complex64"] for name in ["floor", "ceil", "round"]},
    "neg": ["bool"],
    "abs": ["bool"],
    "sign": ["complex64"],
}


def inputs(dtype, low=None, high=None, seed=0):
    """A tensor in each layout, then a 0-d one and an empty one."""
    arranged = [arrange(sample((2, 3, 4), dtype, low, high, seed)) for arrange in LAYOUTS.values()]
    return [*arranged, sample((), dtype, low, high, seed), sample((0, 4), dtype, low, high, seed)]


def tolerance_of(dtype):
    return {"bfloat16": 2e-2, "float16": 2e-3, "float64": 1e-14}.get(dtype, 2e-6)


def refuses_dtype(name, x):
    return name_of(x.dtype) in REFUSED_DTYPES.get(name, ())


def check_forms(name, *tensors, **options):
    """The function and the method, and where the first can be written, the in-place form and `out=`."""
    first = tensors[0]
    is_refused = refuses_dtype(name, first)
    check_unless(is_refused, lambda m, *xs: getattr(m, name)(*xs), *tensors, **options)
    check_unless(is_refused, lambda m, x, *xs: getattr(x, name)(*xs), *tensors, **options)
    result = None if is_refused else getattr(torch, name)(*tensors)
    if hasattr(torch.Tensor, name + "_") and 0 not in first.stride():
        is_complex_abs = name == "abs" and first.is_complex()
        fits = not is_refused and not is_complex_abs and torch.can_cast(result.dtype, first.dtype)
        check_unless(not fits, lambda m, x, *xs: getattr(x, name + "_")(*xs), *tensors, **options)
    if not is_refused and name not in PREDICATES:
        out = torch.zeros_like(result, memory_format=torch.contiguous_format)
        check(lambda m, out, *xs: getattr(m, name)(*xs, out=out), out, *tensors, **options)


def assert_same_signs(function, *tensors):
    """`check` takes -0.0 for 0.0."""
    theirs = function(torch, *tensors).numpy()
    ours = function(restride, *(twins(tensor)[1] for tensor in tensors)).numpy()
    np.testing.assert_array_equal(np.signbit(ours)[theirs == 0], np.signbit(theirs)[theirs == 0])


@pytest.mark.parametrize("name", EXACT_UNARY + INEXACT_UNARY + PREDICATES)
def test_unary(name):
    for dtype in ["bool", "uint8", "int64", *FLOATS, "complex64"]:
        is_inexact = name in INEXACT_UNARY or dtype == "complex64"
        for x in inputs(dtype):
            check_forms(name, x, tolerance=tolerance_of(dtype) if is_inexact else 0)
    check_forms(name, SPECIAL, tolerance=2e-6 if name in INEXACT_UNARY else 0)


@pytest.mark.parametrize("name", BINARY)
def test_binary(name):
    for dtype in ["int32", "bfloat16", "float32"]:
        tolerance = tolerance_of(dtype) if name in ("pow", "ldexp") else 0
        left, right = inputs(dtype, -9, 9), inputs(dtype, 1, 6, seed=1)
        for a, b in [*zip(left, right), (left[1], right[0]), (left[2], right[1]), (left[1], right[3])]:
            check_forms(name, a, b, tolerance=tolerance)


@pytest.mark.parametrize("name", BINARY)
def test_binary_on_special_values(name):
    x = SPECIAL.view(torch.int32) if refuses_dtype(name, SPECIAL) else SPECIAL
    check(lambda m, x: getattr(m, name)(x[:, None], x), x, tolerance=2e-6 if name in ("pow", "ldexp") else 0)


@pytest.mark.parametrize("name", BINARY)
def test_binary_on_integer_extremes(name):
    x = torch.tensor([-128, -127, -7, -2, -1, 1, 2, 7, 8, 9, 127], dtype=torch.int8)
    check(lambda m, x: getattr(m, name)(x[:, None], x), x)


@pytest.mark.parametrize(
    "function",
    [
        lambda m, x: x.clamp(min=0),
        lambda m, x: x.clamp(max=0),
        lambda m, x: x.clamp(0, 1),
        lambda m, x: x.clamp(-1, 0),
        lambda m, x: x % 2,
        lambda m, x: x // 3,
        lambda m, x: x.div(3, rounding_mode="trunc"),
        lambda m, x: x.sign(),
        lambda m, x: x.round(),
        lambda m, x: x * (x > 0),
        lambda m, x: 0 - x,
        lambda m, x: x.add(x, alpha=-1),
    ],
)
def test_zeros_have_pytorchs_sign(function):
    assert_same_signs(function, SPECIAL.repeat(16))


@pytest.mark.parametrize("name", OPERATORS + COMPARISONS)
def test_operators(name):
    forward, tolerance = getattr(operator, f"__{name}__"), 1e-6 if name == "pow" else 0
    for dtype in ["uint8", "int64", "float32"]:
        a, b = sample((3, 4), dtype, 1, 9).T, sample((3,), dtype, 1, 4, seed=1)
        is_refused = dtype == "float32" and name in ("and", "or", "xor", "lshift", "rshift")
        for form in lambda m, a, b: forward(a, b), lambda m, a, b: forward(a, 3), lambda m, a, b: forward(3, a):
            check_unless(is_refused, form, a, b, tolerance=tolerance)
        if name in OPERATORS:
            in_place = getattr(operator, f"__i{name}__")
            is_refused |= name == "truediv" and dtype != "float32"
            check_unless(is_refused, lambda m, a, b, op=in_place: op(op(a, b), 2), a, b, tolerance=tolerance)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize(
    "function",
    [
        lambda m, x, y: (x + 0.1, 0.1 + x, x - 0.1, 0.1 - x, x + 2049),
        lambda m, x, y: (x * 0.1, 0.1 * x, m.mul(0.1, x), x * 2049, x * 1e5),
        lambda m, x, y: (x / 0.3, 0.3 / x, m.div(0.3, x), x // 0.3, x % 0.3, 0.3 % x),
        lambda m, x, y: (x * m.tensor(0.1), m.tensor(0.1) * x, x + m.tensor(0.1), x / m.tensor(0.3, dtype=m.float64)),
        lambda m, x, y: (x * m.tensor([2049]), x * (y * 1000).int()),
        lambda m, x, y: (x.div(0.3, rounding_mode="trunc"), x.div(0.3, rounding_mode="floor")),
        lambda m, x, y: (x.div(y, rounding_mode="trunc"),),
        lambda m, x, y: (x * 0 + 0.1 == 0.1, x < 0.1, x < 1e9, x.clamp(-0.1, 0.3)),
        lambda m, x, y: (x.add(y, alpha=0.3), x.sub(y, alpha=3), x.add(0.7, alpha=m.tensor(0.3))),
        lambda m, x, y: (x.lerp(y, 0.3), x.lerp(y, 0.8), x.lerp(y, y), x.lerp(y, m.tensor(0.3))),
        lambda m, x, y: (x**2, x**-1, x**0, x**1),
        lambda m, x, y: (x**3, x**-2),
        lambda m, x, y: (x.round(decimals=2), (x * 100).round(decimals=-1)),
        lambda m, x, y: (x.isclose(y, rtol=0.3, atol=0.1), x.ldexp((y * 9).long())),
    ],
)
def test_rounding_is_pytorchs_bit_for_bit(function, dtype):
    check(function, sample((1024,), dtype) * 4, sample((1024,), dtype, seed=1))


@st.composite
def broadcastable(draw, shape):
    """A tensor that broadcasts to `shape`, with its axes in any order, and some stepped, expanded or of size 1."""
    shape = [draw(st.sampled_from([size, size, 1])) for size in shape[draw(st.integers(0, len(shape))) :]]
    order = draw(st.permutations(range(len(shape))))
    x = sample([2 * shape[axis] for axis in order], draw(st.sampled_from(["float32", "int32"])))
    x = x[tuple(draw(st.sampled_from([slice(size // 2), slice(None, None, 2), slice(1)])) for size in x.shape)]
    x = x.clone() if draw(st.booleans()) else x
    return x.permute([order.index(axis) for axis in range(len(shape))]).expand(shape)


@settings(max_examples=60)
@given(st.data(), st.lists(st.integers(1, 4), min_size=2, max_size=4))
def test_results_have_pytorchs_memory_order(data, shape):
    a, b, c = (data.draw(broadcastable(shape)) for _ in range(3))
    check(lambda m, a, b, c: (a + b, a < b, a / 2, 2 - a, -a, a**2, 1**a, a.clamp(0, 1), a.clamp(b, c)), a, b, c)


F, D, N = sample((3,)), sample((3,), "float64"), torch.tensor([-2, 1, 3])
U, B, H = torch.tensor([0, 1, 200], dtype=torch.uint8), torch.tensor([True, False, True]), sample((3,), "float16")


@pytest.mark.parametrize(
    ("function", "tensors"),
    [
        (lambda m, u: (u + 300, u == 255, u > 0, u & 257, u << 8, u.clamp(0, 3), u + 2**63), [U]),
        (lambda m, n: (n << -1, n >> 70, n**n, 2**n, n**-1.0, n.clamp(0.5), n.clamp(2, 0)), [N]),
        (lambda m, n: (n.add(n, alpha=3), n.sub(1, alpha=-2), n.div(-2, rounding_mode="trunc")), [N]),
        (lambda m, u: (u.sub(u, alpha=2), u.div(7, rounding_mode="trunc")), [U]),
        (lambda m, b: (b + b, b * b, b.add(b, alpha=False), b**True, b**False, b**2, b.clamp(0, 1), b << 1), [B]),
        (lambda m: (m.add(1, 2), m.mul(2, 0.5), m.div(7, 2, rounding_mode="floor"), m.floor_divide(7, 2)), []),
        (lambda m, f: (m.sub(1, f), m.remainder(2, f), f.clamp(math.nan), f.clamp(0, math.nan), +f, abs(f)), [F]),
        (lambda m, f, n: (f.ldexp(n * 100), (f * 2.0**-100).ldexp(n * 70)), [F, N]),
        (lambda m, f, d: (f.equal(f), f.equal(d), f.equal(f[:2]), f[:0].equal(d[:0]), (f / 0 * 0).equal(f)), [F, D]),
        (lambda m, f: (f.allclose(f + 1e-7), f.allclose(f + 1e-3), m.allclose(f, f + 1e-3, 0, 1e-2)), [F]),
        (lambda m, x: [m.isclose(x[:, None], x, rtol, 0, nan) for rtol in (0, 1) for nan in (False, True)], [SPECIAL]),
        (lambda m, n, b: (n.isclose(n + 1, atol=1), n.isclose(n + 1), b.isclose(~b)), [N, B]),
        (lambda m, n: (3 in n, 4 in n, n[0] in n, 1.0 in n, n == None, n != "text"), [N]),  # noqa: E711
        (lambda m, n: (n[:0] // 0, n[:0, None] % (n * 0)), [N]),
        (lambda m, h, d: m.add(h, h * 0.001, out=d), [H, D]),
        (lambda m, h, f: h.add_(f), [H, F]),
        (lambda m, f, h: m.gt(f, 0, out=h), [F, H]),
        (lambda m, f: m.clamp(input=f, min=-f, max=f * f), [F]),
    ],
)
def test_edge_cases(function, tensors):
    check(function, *tensors)


@pytest.mark.parametrize(
    ("function", "tensors"),
    [
        (lambda m, n: n // 0, [N]),
        (lambda m, n, u: n.remainder_(u), [N, U]),
        (lambda m, n, u: n.fmod_(u), [N, U]),
        (lambda m, n, u: n.div_(u, rounding_mode="trunc"), [N, U]),
        (lambda m, u: u // 0, [U]),
        (lambda m, n: n.pow_(-1), [N]),
        (lambda m, u: u**300, [U]),
        (lambda m, u: u.clamp_(300, 400), [U]),
        (lambda m, h: h.clamp(max=1e9), [H]),
        (lambda m, f: f.clamp(), [F]),
        (lambda m, n: n.clamp_(0.5), [N]),
        (lambda m, n: n.add(n, alpha=0.5), [N]),
        (lambda m, f: f.add(f, alpha=True), [F]),
        (lambda m, f: f.add(f, alpha=1j), [F]),
        (lambda m, u: u.add(u, alpha=300), [U]),
        (lambda m, f: f.add(f, alpha="2"), [F]),
        (lambda m, b: 1 - b, [B]),
        (lambda m, b: +b, [B]),
        (lambda m, f: f + 2**64, [F]),
        (lambda m, f: f + f[:2], [F]),
        (lambda m, f: f[:1].add_(f), [F]),
        (lambda m, f: f[:1].expand(3).add_(1), [F]),
        (lambda m, f: f.div(2, rounding_mode="up"), [F]),
        (lambda m, f: f.div(2, rounding_mode=1), [F]),
        (lambda m, f: f + None, [F]),
        (lambda m, f: f < "text", [F]),
        (lambda m, f: f.mul([1, 2, 3]), [F]),
        (lambda m, f: "text" in f, [F]),
        (lambda m: m.sqrt(2.0), []),
        (lambda m, f: m.add(f, 1, out=[]), [F]),
        (lambda m, f, d: m.neg(f, out=d), [F, D]),
        (lambda m, n: n.round(decimals=1), [N]),
        (lambda m, f, d: f.isclose(d), [F, D]),
        (lambda m, f: f.allclose(f, rtol=-1), [F]),
        (lambda m, f: f.equal(1), [F]),
        (lambda m, f, d: f.lerp(d, 0.5), [F, D]),
        (lambda m, f, d: f.lerp(f, d), [F, D]),
        (lambda m, n: n.lerp(n, 0.5), [N]),
        (lambda m, f, d: m.polar(f, d), [F, D]),
        (lambda m, h: m.polar(h, h), [H]),
        (lambda m, f: m.maximum(f * 1j, f), [F]),
    ],
)
def test_refusals_have_pytorchs_class_and_write_nothing(function, tensors):
    check_refusal(function, *tensors)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_polar_and_lerp(dtype):
    for a, b in zip(inputs(dtype), inputs(dtype, seed=1)):
        check(lambda m, a, b: (m.polar(a, b), m.lerp(a, b, 0.7)), a, b, tolerance=tolerance_of(dtype))


@pytest.mark.parametrize("name", UNARY_ALIASES + BINARY_ALIASES)
def test_aliases(name):
    a, b = torch.tensor([-1.0, 2.0, 3.0]), torch.tensor([4.0, 2.0, -5.0])
    check_forms(name, *([a] if name in UNARY_ALIASES else [a, b]))


def test_in_place_functions_exist_where_pytorch_has_them():
    for name in EXACT_UNARY + INEXACT_UNARY + BINARY + UNARY_ALIASES + BINARY_ALIASES:
        assert hasattr(restride, name + "_") == hasattr(torch, name + "_"), name


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("function", [lambda a, b: a.add_(b), lambda a, b: a.lerp_(b, 0.25), lambda a, b: a.clamp_(b)])
def test_overlapping_operands_are_read_first(function, dtype):
    _, x = twins(sample((200_000,), dtype))
    for target, source in [(x[1:], x[:-1]), (x, x[::-1]), (x, x[5])]:
        expected = function(target.clone(), source.clone())
        np.testing.assert_array_equal(values_of(function(target, source)), values_of(expected))


def test_narrow_floor_division_is_rounded_once():
    a, b = sample((1024,), "bfloat16") * 4, sample((1024,), "bfloat16", seed=1)
    assert_same(twins(a)[1] // twins(b)[1], (a.float() // b.float()).bfloat16())


def test_a_huge_exponent_of_ldexp_does_not_wrap():
    assert restride.ldexp(restride.tensor([1.0, 1.0]), restride.tensor([2**40, -(2**40)])).tolist() == [math.inf, 0]


def test_formulas_hold_across_blocks():
    a, b = sample((300, 500)).T, sample((300,), "int32", 1, 9)
    check(lambda m, a, b: (a.add(b, alpha=0.3), a.clamp(-1, 1), a.sign(), a.remainder_(b)), a, b)


def test_read_only_memory_and_an_out_of_another_shape_are_refused():
    array = np.ones(3, np.float32)
    array.flags.writeable = False
    x = restride.from_numpy(array)
    with pytest.raises(RuntimeError, match="read-only"):
        x += 1
    with pytest.raises(RuntimeError, match=r"\(3,\).*\(2,\)"):
        restride.add(x, x, out=x[:2].clone())
    assert (x + x).tolist() == [2, 2, 2]


def test_any_nonzero_byte_is_true():
    mask = restride.tensor([0, 1, 2, 255], dtype=restride.uint8).view(restride.bool)
    clean = restride.tensor([False, True, True, True])
    for name in ["add", "mul", "eq", "lt", "bitwise_and", "bitwise_xor", "maximum", "logical_xor"]:
        for other in clean, clean.float() if "bitwise" not in name else clean.int():
            assert getattr(mask, name)(other).tobytes() == getattr(clean, name)(other).tobytes()
    assert (~mask).tobytes() == b"\1\0\0\0"


def test_unusual_layouts():
    unaligned = np.zeros(4 * 40 + 1, np.uint8)[1:].view(np.float32)
    unaligned[:] = np.arange(40)
    x = restride.from_numpy(unaligned)[::-1]
    assert x.add_(1).clamp_(2, 39).tolist() == np.clip(np.arange(40, 0, -1), 2, 39).tolist()
    assert (x * 2).stride() == (1,)
    deep = restride.tensor([-1.0, 2.0]).view(2, *[1] * 63)
    assert (deep + deep.transpose(0, 63)).clamp(0, 3).flatten().tolist() == [0, 1, 1, 3]


@pytest.mark.parametrize(
    ("function", "results"),
    [
        (lambda a, b: a + b, 1),
        (lambda a, b: a.T * 2, 1),
        (lambda a, b: a / b.view(restride.int32 if b.itemsize == 4 else restride.int16), 1),
        (lambda a, b: a.sigmoid(), 1),
        (lambda a, b: a.mul_(b), 0),
        (lambda a, b: (a.sum(), a.var(0), a.norm(dim=1), a.argmax(), a.allclose(b), a.equal(b.T), a.prod(0)), 0),
        (lambda a, b: a.index_add_(0, restride.tensor([3, 3]), b[:2]), 0),
        (lambda a, b: a.T.clamp_(0, 1), 0),
        (lambda a, b: a.add_(b, alpha=2), 0),
        (lambda a, b: restride.sub(a, 1, out=b), 0),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_arithmetic_allocates_only_its_result(function, results, dtype):
    a, b = (restride.ones(2048, 2048, dtype=getattr(restride, dtype)) for _ in range(2))
    function(a, b)  # compiling takes memory too
    tracemalloc.start()
    try:
        function(a, b)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert results <= peak / a.nbytes < results + 0.2


def test_tensors_hash_by_identity():
    a, b = restride.tensor([1, 2]), restride.tensor([1, 2])
    assert len({a, b, a}) == 2
    assert weakref.ref(a)() is a


def test_a_foreign_operand_gets_its_turn():
    x = restride.tensor([1, 2])
    for prefix, name in itertools.product(["", "i"], OPERATORS):
        foreign = type("Foreign", (), {f"__r{name}__": lambda self, other: "reflected"})()
        assert getattr(operator, f"__{prefix}{name}__")(x, foreign) == "reflected"
