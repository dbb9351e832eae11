"""The largest ranks, sizes, strides and offsets, and arguments that only look like integers."""

import numpy as np
import pytest
from snippets import cases

import restride

LARGEST = 2**63 - 1


def run(snippet, **names):
    x = restride.arange(6, dtype=restride.float32).view(2, 3)
    return eval(snippet, {"restride": restride, "LARGEST": LARGEST, "x": x, "point": x[0, 1], **names})


def test_more_than_two_to_the_31_elements():
    rows, columns = 2**15 + 1, 2**16 + 3
    row, column = (np.arange(columns) % 251).astype(np.uint8), (np.arange(rows) % 241).astype(np.uint8)
    x = restride.from_numpy(row).expand(rows, columns).contiguous()
    assert x.numel() > 2**31
    x[:, -1] = restride.from_numpy(column)
    assert (x.numpy()[:, :-1][::257] == row[:-1]).all()
    assert x.view(-1)[-1].item() == column[-1]
    assert x[-1].storage_offset() > 2**31

    corners = x[::-128, ::256].t().contiguous()
    np.testing.assert_array_equal(corners.numpy(), x.numpy()[::-128, ::256].T)
    x.view(-1)[1:].fill_(252)  # a single run of more than 2**31 items
    assert (x[0, 0].item(), x.numpy().reshape(-1)[1:].min()) == (0, 252)


def test_rank_64_works():
    shape = [2 if axis % 6 == 0 else 1 for axis in range(64)]
    array = np.arange(2**11, dtype=np.float32).reshape(shape)
    order = np.random.default_rng(0).permutation(64).tolist()
    x = restride.from_numpy(array).permute(order)
    np.testing.assert_array_equal(x.contiguous().numpy(), array.transpose(order))
    np.testing.assert_array_equal(x.double().reshape(-1).numpy(), array.transpose(order).ravel())
    assert x[(0,) * 64].item() == x[(slice(1),) * 64].item() == 0


@cases("""
    x.unsqueeze(0) ; x[None] ; x.view(*x.shape, 1) ; x.reshape(*x.shape, 1) ; x.expand(1, *x.shape) ; x.unfold(0, 1, 1)
    x.unflatten(0, (1, 1)) ; x.as_strided([1] * 65, [1] * 65) ; restride.view_as_real(x)
    restride.broadcast_shapes([1] * 65)
""")
def test_rank_65_is_refused(snippet):
    with pytest.raises(RuntimeError, match="at most 64 dimensions"):
        run(snippet, x=restride.tensor(1j).view([1] * 64))


@cases("""
    x.as_strided((2,), (LARGEST,)) ; x.as_strided((5,), (2**62,)) ; x.as_strided((2, 2), (LARGEST, -LARGEST))
    x.as_strided((1,), (1,), LARGEST) ; x.as_strided((1,), (1,), 2**62) ; x.as_strided((0,), (1,), 2**64)
    x.as_strided((1,), (2**64,)) ; x.as_strided((2**62 + 1,), (1,)) ; x.as_strided((2,), (-(2**63),))
    x.view(2**63 - 1, 2**63 - 1, 6) ; x.view(2**62, 4, -1) ; x[:0].view(2**62, 2**62, 0) ; x.reshape(2**62 + 3, 4)
    x.unflatten(1, (LARGEST, LARGEST, 3)) ; point.expand(2**32, 2**32) ; point.expand(2**62).unfold(0, 2**61, 1)
    x.narrow(0, 1, LARGEST) ; x.split([LARGEST, LARGEST, 4]) ; x.unfold(0, LARGEST, 1)
    restride.broadcast_shapes((2**62, 1), (4,))
""")
def test_arithmetic_that_would_wrap_is_refused(snippet):
    with pytest.raises(RuntimeError):
        run(snippet)


@cases("x.view(2**63) ; x.view(2**64 + 6) ; point.expand(2**64 + 1) ; x.as_strided((2**64,), (0,))")
def test_a_size_beyond_64_bits_is_a_type_error_as_in_pytorch(snippet):
    with pytest.raises(TypeError, match=r"2\*\*63 - 1"):
        run(snippet)


@cases("x[LARGEST] ; x[0, -(2**63)] ; x.select(0, 2**64) ; x.narrow(0, 2**64, 1) ; x.transpose(0, 2**64)")
def test_a_huge_position_is_out_of_range(snippet):
    with pytest.raises(IndexError):
        run(snippet)


@pytest.mark.parametrize("huge", [2**55, 2**61, LARGEST, 2**63, 10**30])
def test_huge_bounds_and_steps_select_what_they_do_in_a_list(huge):
    x, values = restride.arange(5), list(range(5))
    for start in None, 2, huge, -huge:
        for stop in None, huge, -huge:
            for step in 1, -1, huge, -huge:
                index = slice(start, stop, step)
                assert x[index].tolist() == x[index].clone().tolist() == values[index]
                assert x[index][::huge].view(restride.float64).shape == (len(values[index][:1]),)
    assert x.unfold(0, 2, huge).tolist() == [[0, 1]]
    assert x.view(1, 5).diagonal(huge).tolist() == x.view(1, 5).diagonal(-huge).tolist() == []


@pytest.mark.parametrize("stride", [2**61, LARGEST, -LARGEST])
def test_a_huge_stride_that_is_never_followed_is_harmless(stride):
    x = restride.arange(6).as_strided((1, 3, 1), (stride, 2, stride))
    for same in x, x.clone(), x.float(), x.contiguous(), x.T, x.expand(2, 1, 3, 1)[1], x.view(3, 1), x[::-1], x[None]:
        assert same.numpy().ravel().tolist() == [0, 2, 4]
    x.copy_(x[:, ::-1])
    assert x.storage().tolist() == [4, 1, 2, 3, 0, 5]


def test_an_empty_tensor_may_point_anywhere():
    x = restride.arange(6).as_strided((0, 3), (LARGEST, 2**40), LARGEST)
    assert x.data_ptr() == 0
    assert x.tolist() == x.clone().tolist() == x.float().tolist() == x.fill_(1).copy_(x[:, ::-1]).tolist() == []


def test_views_of_a_vast_expansion_cost_nothing():
    vast = restride.tensor(7).expand(2**62)
    assert (vast.numel(), vast.nbytes) == (2**62, 2**65)
    assert vast.view(2**31, -1).t()[-1, -3:].tolist() == [7, 7, 7]
    assert vast.fill_(8)[-1].item() == 8


@cases("""
    point.expand(2**60).clone() ; point.expand(2**62).double() ; point.expand(LARGEST).contiguous()
    x.expand(2**57, 2, 3).reshape(-1) ; restride.empty(2**60) ; restride.zeros(2**31, 2**31)
""")
def test_an_impossible_allocation_is_a_prompt_error(snippet):
    with pytest.raises(RuntimeError, match="cannot provide"):
        run(snippet)


@cases("""
    x.view(n, 6) ; x.view((n, 6)) ; x.reshape(n, -1) ; x.permute(n, 0) ; x.transpose(n, 0) ; x.unsqueeze(n)
    x.expand(n, 2, 3) ; x.squeeze(n) ; x.flatten(n) ; x.unflatten(0, (n, 2)) ; x.narrow(0, 0, n) ; x.select(n, 0)
    x.select(0, n) ; x.movedim(n, 0) ; x.diagonal(n) ; x.unfold(0, n, 1) ; x.as_strided((n,), (1,)) ; x.chunk(n)[0]
    x.unbind(n)[0] ; restride.zeros(n, 2)
""")
def test_a_memoised_call_does_not_let_in_what_merely_equals_an_integer(snippet):
    expected = run(snippet, n=1)
    for impostor in 1.0, True, np.float64(1), np.True_, restride.tensor(1.0):
        with pytest.raises(TypeError):
            run(snippet, n=impostor)
    for integer in np.int64(1), np.uint8(1), restride.tensor(1):
        result = run(snippet, n=integer)
        assert (result.tolist(), result.stride()) == (expected.tolist(), expected.stride())
        assert {type(number) for number in (*result.shape, *result.stride(), result.storage_offset())} == {int}


def test_a_memoised_index_does_not_let_in_floats():
    x = restride.arange(6).view(2, 3)
    assert (x[1, 1].item(), x[1:].tolist()) == (4, [[3, 4, 5]])
    with pytest.raises(IndexError):
        x[1, 1.0]
    with pytest.raises(TypeError):
        x[1.0:]


def test_narrow_numpy_integers_do_not_wrap():
    x = restride.arange(200 * 200).view(np.uint8(200), np.uint8(200))
    assert x[np.uint8(199), np.int8(-1)].item() == x.select(0, np.uint8(199))[-1].item() == 200 * 200 - 1


def test_the_lowest_integer_is_no_stride():
    with pytest.raises(RuntimeError, match="a stride is at most"):
        restride.ones(2).as_strided((1,), (-(2**63),))
