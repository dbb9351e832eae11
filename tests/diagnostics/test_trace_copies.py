"""`trace_copies` names the call and the line behind each copy."""

import asyncio
import threading

import einops
import numpy as np
import pytest

import restride
import restride.einops
from restride import trace_copies
from restride.support import tracing


def run(statement):
    """The copies of a statement on line 3 of `user.py`."""
    x = restride.arange(6.0).view(2, 3)
    names = {"restride": restride, "einops": einops, "np": np, "x": x, "y": x.clone(), "i": x.long()}
    with trace_copies() as copies:
        exec(compile(f"\n\n{statement}", "user.py", "exec"), names)
    return copies


@pytest.mark.parametrize(
    ("statement", "operation", "nbytes"),
    [
        ("x.t().reshape(-1)", "reshape", 24),
        ("restride.flatten(x.t())", "flatten", 24),
        ("x.t().contiguous()", "contiguous", 24),
        ("x.clone()", "clone", 24),
        ("i.float()", "float", 24),
        ("x.long()", "long", 48),
        ("x.to(restride.int64)", "to", 48),
        ("x.type(restride.int64)", "type", 48),
        ("y.copy_(x)", "copy_", 24),
        ("y.zero_()", "zero_", 24),
        ("y[0] = x[1]", "__setitem__", 12),
        ("x.repeat(2, 1)", "repeat", 48),
        ("restride.cat([x, y])", "cat", 48),
        ("restride.convert(x, scale=2)", "convert", 24),
        ("x[:, [2, 1, 0]]", "__getitem__", 24),
        ("x[x > 3]", "__getitem__", 8),
        ("y[[0]] = x[:1]", "__setitem__", 12),
        ("x.gather(1, i % 3)", "gather", 24),
        ("x.index_select(0, i[0, :1])", "index_select", 12),
        ("restride.as_tensor(np.ones(5, '>f4'))", "as_tensor", 20),
        ("restride.ascontiguousarray(np.ones((2, 3)).T)", "ascontiguousarray", 48),
        ("x.__array__(np.float64)", "__array__", 48),
        ("x.tobytes()", "tobytes", 24),
        ("restride.int64(x)", "to", 48),
        ("einops.rearrange(x, 'a b -> (b a)')", "reshape", 24),
        ("restride.no_grad()(lambda: x.clone())()", "clone", 24),
    ],
)
def test_a_record_names_the_public_call_and_the_users_line(statement, operation, nbytes):
    (record,) = run(statement)
    assert (record.operation, record.nbytes, record.filename, record.lineno) == (operation, nbytes, "user.py", 3)
    assert record.seconds >= 0


def test_views_and_casts_that_change_nothing_leave_no_record():
    copies = run("x.reshape(-1), x.t(), x.contiguous(), x.float(), x[:, 1:], x.expand(2, 2, 3), x[:0].clone()")
    assert copies == []
    assert str(copies) == "no copies"


def test_arithmetic_is_no_copy_even_where_it_casts():
    assert run("x * i, x.t() + 1, y.add_(x), x.sum(0), restride.where(x > 1, x, i)") == []


def test_the_hidden_copy_of_an_overlapping_assignment_is_shown():
    assert [record.nbytes for record in run("x[:, 1:] = x[:, :-1]")] == [16, 16]


def test_the_table_groups_by_line_with_the_costliest_first():
    copies = run("x.clone()\nfor _ in range(50): x.clone().long()")
    copies[:] = [record._replace(seconds=0.001) for record in copies]
    assert str(copies).splitlines() == [
        "     ms  bytes  copies  operation    line",
        "100.000  3,600     100  clone, long  user.py:4",
        "  1.000     24       1  clone        user.py:3",
        "101.000  3,624     101  total",
    ]


def test_traces_nest_and_end_on_an_error():
    x = restride.zeros(2)
    with trace_copies() as outer:
        with pytest.raises(RuntimeError), trace_copies() as inner:
            x.clone().view(3)
        x.clone()
    x.clone()
    assert (len(outer), len(inner), tracing.listeners.get()) == (2, 1, ())


def test_traces_may_end_in_any_order():
    x, first, second = restride.zeros(2), trace_copies(), trace_copies()
    early, late = first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    x.clone()
    second.__exit__(None, None, None)
    assert (len(early), len(late), tracing.listeners.get()) == (0, 1, ())


def test_other_threads_are_not_traced():
    thread = threading.Thread(target=restride.zeros(2).clone)
    with trace_copies() as copies:
        thread.start()
        thread.join()
    assert copies == []


def test_a_task_is_traced_only_until_the_block_ends():
    async def clone():
        restride.zeros(2).clone()

    async def main():
        with trace_copies() as copies:
            await asyncio.create_task(clone())
            late = asyncio.create_task(clone())
        await late
        return copies

    assert [record.operation for record in asyncio.run(main())] == ["clone"]
