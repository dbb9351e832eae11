"""Tables of one-line programs that must behave alike when `torch` names PyTorch and when it names restride."""

import numpy as np
import pytest
from parity import check


def cases(table):
    """Parametrise a test's `snippet` over a table whose entries are separated by newlines or ` ; `."""
    snippets = [entry.strip() for line in table.strip().splitlines() for entry in line.split(" ; ")]
    return pytest.mark.parametrize("snippet", [snippet for snippet in snippets if snippet])


def compare(snippet, **tensors):
    """`parity.check` for an expression or a statement over the named tensors. Returns PyTorch's exception, if any."""
    try:
        code = compile(snippet, snippet, "eval")
    except SyntaxError:
        code = compile(snippet, snippet, "exec")
    used = {name: tensor for name, tensor in tensors.items() if name in code.co_names}

    def run(module, *copies):
        return eval(code, {"torch": module, "np": np, **dict(zip(used, copies))})

    return check(run, *used.values())
