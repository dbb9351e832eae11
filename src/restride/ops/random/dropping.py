"""`dropout` as PyTorch has it at the top level, with other arguments and errors than in `nn.functional`."""

from ...base import T
from ...support.errors import refusal
from . import distributions


def dropout(input: T, p: float, train: bool) -> T:
    """Each element is 0 with the probability `p`, and else divided by `1 - p`. Unless `train`, it is `input`."""
    if not 0 <= p <= 1:
        raise refusal(RuntimeError, f"a probability lies in [0, 1], got {p}")
    return distributions.dropout(input, p, train)
