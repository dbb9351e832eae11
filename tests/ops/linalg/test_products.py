"""Matrix products and einsum against PyTorch."""

import pytest
from parity import LAYOUTS, assert_same, check, check_refusal, check_unless, sample, twins

SHAPES = [(), (3,), (2,), (2, 3), (3, 3), (0, 3), (3, 0), (2, 3, 3), (4, 1, 3, 3), (3, 3, 2)]


def operand(shape, layout, seed=0):
    return LAYOUTS[layout if shape else "contiguous"](sample(shape, seed=seed))


def suits(name, left, right):
    if name == "outer":
        return len(left) == len(right) == 1
    if name == "mm":
        return len(left) == len(right) == 2 and left[1] == right[0]
    batches = {*left[-3:-2], *right[-3:-2]} - {1}
    return left and right and left[-1] == right[-2:][0] and len(batches) <= 1


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["matmul", "mm", "outer"])
def test_shapes(name, layout):
    for left in SHAPES:
        for right in SHAPES:
            a, b = operand(left, layout), operand(right, layout, seed=1)
            check_unless(not suits(name, left, right), lambda m, a, b: getattr(m, name)(a, b), a, b, tolerance=1e-5)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "bfloat16", "float64", "complex64"])
def test_dtypes(dtype):
    x, tolerance = sample((3, 3), dtype), 2e-2 if dtype.endswith("float16") else 1e-5
    check_refusal(lambda m, x: x.mm(m.ones(3, 3)), x)
    for product in lambda m, x: x @ x.T, lambda m, x: x.__rmatmul__(x.T), lambda m, x: m.einsum("ij,jk", x, x):
        check_unless(dtype == "bool", product, x, tolerance=tolerance)
    for form in [
        lambda m, x: x[0].outer(x[1]),
        lambda m, x: x[0].outer(m.ones(2)),
        lambda m, x: m.einsum("ij,k->k", x, x[0]),
        lambda m, x: m.einsum("ii", x),
    ]:
        check(form, x, tolerance=tolerance)


@pytest.mark.parametrize(
    "form",
    [
        lambda m, x: m.mm(x, x, out=m.empty(3, 3)),
        lambda m, x: m.outer(x[0], x[1], out=m.empty(3, 3, dtype=m.float64)),
        lambda m, x: m.einsum("ij,jk", [x, x]),
        lambda m, x: m.einsum(x, [..., 30], x, [30, 1], [..., 1]),
        lambda m, x: m.einsum(x, [30, 1]),
    ],
)
def test_forms(form):
    check(form, sample((3, 3)), tolerance=1e-5)


@pytest.mark.parametrize(
    "form",
    [
        lambda m, x: x @ 2,
        lambda m, x: 2 @ x,
        lambda m, x: m.matmul(x, x, out=m.empty(3, 3, dtype=m.float64)),
        lambda m, x: m.outer(x[0], x[1], out=m.empty(3, 3, dtype=m.int64)),
        lambda m, x: m.einsum(x, [0, 52]),
        lambda m, x: m.einsum("ij"),
        lambda m, x: m.einsum("ij", 2),
        lambda m, x: m.einsum("ij,jk", x, x.double()),
    ],
)
def test_bad_input_raises_what_pytorch_raises(form):
    check_refusal(form, sample((3, 3)))


EQUATIONS = [
    ("ij->ji", (2, 3)), ("aB", (2, 3)), ("ii->i", (3, 3)), ("iji->ji", (3, 2, 3)), ("iii", (2, 2, 2)), ("->", ()),
    ("i...->i", (2, 3, 4)), ("...i -> i...", (2, 3, 4)), ("ij->j", (0, 3)), ("i,i", (3,), (3,)), ("i,j", (2,), (3,)),
    ("bij,bjk->bik", (2, 3, 4), (2, 4, 5)), ("...ij,...jk", (2, 1, 3, 4), (5, 4, 2)), ("ij,ij->", (2, 3), (1, 3)),
    ("ij,jk,kl->li", (2, 3), (3, 4), (4, 5)), (",i", (), (3,)), ("ij,jk", (2, 0), (0, 3)), ("i,i", (1,), (1,)),
    ("ij,jk", (2, 1), (0, 3)),
]  # fmt: skip
BAD_EQUATIONS = [
    ("ii", (2, 3)), ("i1", (2, 3)), ("ij->ii", (2, 2)), ("ij->k", (2, 2)), ("i", (2, 3)), ("ij,jk", (2, 3), (2, 3)),
    ("i,j", (2,)), ("i......", (2, 3)), ("...,...", (2,), (3,)),
]  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", EQUATIONS, ids=str)
def test_einsum(case, layout):
    equation, *shapes = case
    tensors = [operand(shape, layout, seed) for seed, shape in enumerate(shapes)]
    check(lambda m, *tensors: m.einsum(equation, *tensors), *tensors, tolerance=1e-5, memory_order=len(shapes) == 1)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", BAD_EQUATIONS, ids=str)
def test_bad_equations(case, layout):
    equation, *shapes = case
    tensors = [operand(shape, layout) for shape in shapes]
    check_refusal(lambda m, *tensors: m.einsum(equation, *tensors), *tensors, raises=RuntimeError)


@pytest.mark.parametrize(
    ("left", "right"),
    [((600, 500), (500, 530)), ((3, 1, 90, 1000), (2, 1000, 7)), ((700,), (700, 600)), ((600, 700), (700,))],
)
def test_a_large_product_of_narrow_floats_is_made_in_blocks(left, right):
    a, b = (sample(shape, "int8", -2, 3).bfloat16() for shape in (left, right))
    assert_same(twins(a)[1] @ twins(b)[1], (a.float() @ b.float()).bfloat16())


@pytest.mark.parametrize(
    ("dtype", "limit"),
    [
        ("uint8", 256),
        ("int8", 128),
        ("int32", 400),
        ("int32", 420),
        ("int32", 2**22),
        ("int64", 2**24),
        ("int64", 2**62),
    ],
)
def test_products_of_integers_are_exact_and_wrap(dtype, limit):
    """The limits lie on either side of what float32 and float64 can sum."""
    for shapes in ((2, 70, 99), (99, 80)), ((99,), (2, 99, 80)), ((70, 99), (99,)), ((70, 99), (99, 3)):
        a, b = (sample(shape, dtype, limit - limit // 32, limit) for shape in shapes)
        check(lambda m, a, b: (a @ b, -a @ b), a, b)
