"""einops gives the same results, views and errors for our tensors as for PyTorch's."""

import einops
import numpy as np
import pytest
from einops import einsum, pack, rearrange, reduce, repeat, unpack
from parity import LAYOUTS, check, check_refusal, sample

import restride.einops

PROGRAMS = {
    "permute": lambda x: rearrange(x, "b c h w -> b h w c"),
    "merge": lambda x: rearrange(x, "b c h w -> b (h w c)"),
    "patches": lambda x: rearrange(x, "b c (h p) (w q) -> b (h w) (p q c)", p=2, q=3),
    "ellipsis": lambda x: rearrange(x, "b ... w -> w 1 (...) b"),
    "0-d": lambda x: rearrange(x[0, 0, 0, 0], "-> 1 1"),
    "list": lambda x: rearrange([x, x], "n b c h w -> (b n) c h w"),
    "new axes": lambda x: repeat(x, "b c h w -> n b c 3 w h", n=2),
    "upsample": lambda x: repeat(x, "b c h w -> b c (h 2) (2 w)"),
    "pack": lambda x: pack([x, x[:, 0], x[:, 0, 0]], "b * w")[0],
    "unpack": lambda x: unpack(x, [(), (1, 2)], "b * h w"),
    "shape": lambda x: tuple(einops.parse_shape(x, "b _ h w").values()),
}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "uint8"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_layout_operations(name, layout, dtype):
    x = LAYOUTS[layout](sample((2, 3, 4, 6), dtype))
    check(lambda _, x: PROGRAMS[name](x), x, memory_order=name != "pack")


@pytest.mark.parametrize("pattern", ["b c (h 2) w -> c h b", "... ->"])
@pytest.mark.parametrize("operation", ["min", "max", "sum", "mean", "prod", "any", "all"])
def test_reduce(operation, pattern):
    x = sample((2, 3, 4, 2), low=0.5, high=1.5) if operation not in ("any", "all") else sample((2, 3, 4, 2), "bool")
    check(lambda _, x: reduce(x, pattern, operation), x, tolerance=1e-5)


def test_einsum():
    a, b = sample((2, 3)), sample((4, 3), seed=1)
    check(lambda _, a, b: einsum(a, b, "row k, column k -> row column"), a, b, tolerance=1e-5)


@pytest.mark.parametrize(
    ("program", "error"),
    [
        (lambda _, x: reduce(x, "a b -> a", "mean"), NotImplementedError),
        (lambda _, x: rearrange(x, "a (b c) -> a b c", c=2), einops.EinopsError),
    ],
)
def test_errors(program, error):
    check_refusal(program, sample((2, 3), "int64"), raises=error)


def test_asnumpy():
    np.testing.assert_array_equal(einops.asnumpy(restride.tensor([1, 2])), np.array([1, 2]), strict=True)
