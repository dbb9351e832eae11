"""A Python integer beyond the dtype, against Python's own integers."""

import operator

import pytest
from parity import check, sample

import restride as rs

DTYPES = [rs.uint8, rs.int16, rs.int64, rs.uint64]


def fmod(a, b):
    return abs(a) % abs(b) * (-1 if a < 0 else 1)


OPERATIONS = {
    **{name: (getattr(operator, name),) * 2 for name in ("eq", "ne", "lt", "le", "gt", "ge", "floordiv", "mod")},
    "fmod": (rs.fmod, fmod),
    "trunc": (lambda a, b: rs.div(a, b, rounding_mode="trunc"), lambda a, b: (a - fmod(a, b)) // b),
    "minimum": (rs.minimum, min),
    "maximum": (rs.maximum, max),
    "logical_xor": (rs.logical_xor, lambda a, b: bool(a) != bool(b)),
}


def span(dtype):
    return range(rs.iinfo(dtype).min, rs.iinfo(dtype).max + 1)


def beyond(dtype):
    low, high = span(dtype)[0], span(dtype)[-1]
    numbers = low - 1, high + 1, high + 2, -256 * (high + 1), 2 * (high + 1), -(2**63), 2**64 - 1
    return [number for number in numbers if number not in span(dtype) and -(2**63) <= number < 2**64]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("name", OPERATIONS)
def test_the_answer_is_exact_or_refused(name, dtype):
    ours, exactly = OPERATIONS[name]
    for value in {span(dtype)[0], 1, 5, span(dtype)[-1]} - {0}:
        x = rs.tensor([value], dtype=dtype)
        for number in beyond(dtype):
            for order in 1, -1:
                expected = exactly(*(value, number)[::order])
                if expected in span(dtype):
                    result = ours(*(x, number)[::order])
                    assert result.tolist() == [expected], (value, number, order)
                    assert result.dtype is (rs.bool if isinstance(expected, bool) else dtype)
                else:
                    with pytest.raises(RuntimeError, match="without overflow"):
                        ours(*(x, number)[::order])


def test_a_bound_that_cannot_bind_is_ignored():
    x = rs.tensor([0, 3, 255], dtype=rs.uint8)
    for clamped in x.clamp(min=-1), x.clamp(max=256), x.clamp(-1000, 1000), x.clamp_min(-1), x.clone().clamp_max_(300):
        assert (clamped.tolist(), clamped.dtype) == ([0, 3, 255], rs.uint8)
    assert (x.clamp(-1, 2).tolist(), x.clamp(300, 2).tolist()) == ([0, 2, 2], [2, 2, 2])
    for low, high in (256, None), (None, -1), (0, -1), (256, 300):
        with pytest.raises(RuntimeError, match=r"clamp_.*without overflow"):
            x.clamp_(low, high)
    assert x.tolist() == [0, 3, 255]


def test_a_result_keeps_its_shape_order_and_class():
    class Mine(rs.Tensor):
        pass

    x = Mine(rs.tensor([[5, -5, 0], [1, 2, 3]], dtype=rs.int16)).T
    for result in x // 32768, x < 32768, x.clamp(max=32768):
        assert (type(result), result.stride()) == (Mine, (1, 3))
    assert ((x[1, 0] // 32768).tolist(), (x[:0] // 32768).shape) == (-1, (0, 2))
    with pytest.raises(RuntimeError, match="without overflow"):
        x %= 40000
    x //= 32768
    assert x.tolist() == [[0, 0], [-1, 0], [0, 0]]
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        40000 // x


def test_powers_and_membership():
    x = rs.tensor([0, 2, 200], dtype=rs.uint8)
    assert (((-1) ** x).tolist(), ((-2) ** x[:2]).tolist()) == ([1, 1, 1], [1, 4])
    assert (257 ** rs.tensor([0, -1], dtype=rs.int8)).tolist() == [1, 0]
    with pytest.raises(RuntimeError, match="without overflow"):
        257**x
    assert [number in x for number in (2, 256, -56, 2.0)] == [True, False, False, True]


def test_sums_products_and_bits_go_on_wrapping():
    check(lambda m, x: (x + 300, x - 300, 300 - x, x * -1, x & -2, x | 256, x ^ 511), sample((5,), "uint8"))
