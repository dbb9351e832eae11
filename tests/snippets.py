"""Tables of one-line programs that must behave alike when `torch` names PyTorch and when it names restride."""

import numpy as np
import pytest
from parity import check, check_refusal


def cases(table):
    """Parametrise a test's `snippet` over a table whose entries are separated by newlines or ` ; `."""
    snippets = [entry.strip() for line in table.strip().splitlines() for entry in line.split(" ; ")]
    return pytest.mark.parametrize("snippet", [snippet for snippet in snippets if snippet])


def _program(snippet, tensors):
    """An expression or a statement as a function for `parity`, followed by the tensors that it names."""
    try:
        code = compile(snippet, snippet, "eval")
    except SyntaxError:
        code = compile(snippet, snippet, "exec")
    used = {name: tensor for name, tensor in tensors.items() if name in code.co_names}

    def run(module, *copies):
        return eval(code, {"torch": module, "F": module.nn.functional, "np": np, **dict(zip(used, copies))})

    return run, *used.values()


def compare(snippet, **tensors):
    """`parity.check` for a snippet over the named tensors."""
    check(*_program(snippet, tensors))


def compare_closely(snippet, **tensors):
    """`compare`, for arithmetic whose last bits may differ."""
    check(*_program(snippet, tensors), tolerance=2e-5)


def compare_refusal(snippet, **tensors):
    """`parity.check_refusal` for a snippet over the named tensors."""
    check_refusal(*_program(snippet, tensors))
