"""The suite's own checks can fail, and its markers select what they promise."""

from pathlib import Path

import processes
import pytest
import torch
from parity import Sweep, check, check_refusal, check_unless, sample
from snippets import compare, compare_refusal

import restride

X = sample((2, 3))


def accepted(m, x):
    return x.view(6)


def refused(m, x):
    return x.view(5)


def in_a_sweep(function, *inputs):
    with Sweep(least_share=0.5) as sweep:
        sweep.check(accepted, X)
        sweep.check(function, *inputs)


@pytest.mark.parametrize("helper", [check, check_refusal, in_a_sweep])
@pytest.mark.parametrize(
    ("typo", "error"),
    [
        (lambda m, x: y.view(6), NameError),  # noqa: F821
        (lambda m, x: x.veiw(6), AttributeError),
        (lambda m, x: m.flaten(x), AttributeError),
        (lambda m, x: eval("x.view(6"), SyntaxError),
    ],
)
def test_a_typo_fails(helper, typo, error):
    with pytest.raises(error):
        helper(typo, X)


@pytest.mark.parametrize("helper", [compare, compare_refusal])
@pytest.mark.parametrize(("typo", "error"), [("y.t()", NameError), ("x.tt()", AttributeError), ("x.t(", SyntaxError)])
def test_a_typo_in_a_snippet_fails(helper, typo, error):
    with pytest.raises(error):
        helper(typo, x=X)


@pytest.mark.parametrize(
    "call", [lambda: check(refused, X), lambda: check_unless(False, refused, X), lambda: compare("x.view(5)", x=X)]
)
def test_an_unexpected_refusal_fails(call):
    with pytest.raises(RuntimeError, match="invalid for input of size 6"):
        call()


@pytest.mark.parametrize(
    "call",
    [lambda: check_refusal(accepted, X), lambda: check_unless(True, accepted, X), lambda: compare_refusal("x", x=X)],
)
def test_a_missing_refusal_fails(call):
    with pytest.raises(AssertionError, match="PyTorch accepts"):
        call()


def test_a_refusal_of_another_class_than_stated_fails():
    with pytest.raises(AssertionError, match="expected TypeError"):
        check_refusal(refused, X, raises=TypeError)


@pytest.mark.parametrize("helper", [check_refusal, in_a_sweep])
@pytest.mark.parametrize(
    ("ours", "error", "message"),
    [
        (lambda x: x, AssertionError, "restride returned"),
        (lambda x: x[9], IndexError, "out of range"),
        (lambda x: x.zero_().view(5), AssertionError, "not equal"),
    ],
    ids=["accepts", "raises another class", "writes first"],
)
def test_refusing_unlike_pytorch_fails(helper, ours, error, message):
    with pytest.raises(error, match=message):
        helper(lambda m, x: refused(m, x) if m is torch else ours(x), X)


@pytest.mark.parametrize("helper", [check, in_a_sweep])
def test_other_values_fail(helper):
    with pytest.raises(AssertionError, match="not equal"):
        helper(lambda m, x: x + int(m is restride), X)


@pytest.mark.parametrize("functions", [[], [refused], [accepted, refused, refused]])
def test_a_sweep_that_compares_too_little_fails(functions):
    with pytest.raises(AssertionError, match=f"of {len(functions)} checks compared"), Sweep(least_share=0.5) as sweep:  # noqa: PT012
        for function in functions:
            sweep.check(function, X)


def test_the_numpy_only_tests_are_collected_without_the_optional_packages():
    listing = processes.run(f"""
        import sys, pytest
        sys.modules.update(dict.fromkeys(["torch", "jax", "dask", "einops", "safetensors", "markdown_it"]))
        sys.exit(pytest.main(["--collect-only", "-qq", "-m", "numpy_only", {str(Path(__file__).parent)!r}]))
    """)
    assert "test_stateful.py" in listing
