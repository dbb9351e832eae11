"""The smooth rectifiers of neural networks."""

import math
from typing import Any, Literal

import numpy as np

from ...base import T, expect_tensor
from ...kernels.expressions.nodes import Node, operation, where
from ...support.errors import refusal
from ..rules.promotion import BOOL, COMPLEX, INTEGER
from ..rules.scalars import as_number
from .operands import Formula, Operands, Outcome, of_inexact
from .recipes import apply


def gelu(input: T, *, approximate: Literal["none", "tanh"] = "none") -> T:
    """Each element times the chance that a standard normal number lies below it."""
    if approximate not in ("none", "tanh"):
        raise refusal(RuntimeError, f"approximate must be 'none' or 'tanh', got {approximate!r}")
    return apply(_activation, _gelu if approximate == "none" else _gelu_by_tanh, None, input)


def silu(input: T, inplace: bool = False) -> T:
    """`input * sigmoid(input)`."""
    return apply(of_inexact, _silu, input if inplace else None, input)


def softplus(input: T, beta: float = 1.0, threshold: float = 20.0) -> T:
    """`log(1 + exp(beta * input)) / beta`, or `input` itself where `beta * input` exceeds `threshold`."""
    return apply(_activation, _softplus, None, expect_tensor(input), as_number(beta), as_number(threshold))


def _activation(operands: Operands, formula: Formula) -> Outcome:
    """The numbers after the tensor are not rounded to a narrow float."""
    value = operands.meeting_in(operands.given[0].dtype).refusing(BOOL, INTEGER, COMPLEX).value(0)
    numbers = [number.leaf.to(value.format) for number in operands.given[1:]]
    return operands.run(lambda *_: formula(value, *numbers))


def _gelu(x: Node) -> Node:
    return x * 0.5 * (operation("erf", x * math.sqrt(0.5)) + 1)


def _gelu_by_tanh(x: Node) -> Any:
    return x * 0.5 * (np.tanh((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)) + 1)


def _silu(x: Node) -> Any:
    return x / (np.exp(-x) + 1)


def _softplus(x: Node, beta: Node, threshold: Node) -> Node:
    return where(x * beta > threshold, x, np.log1p(np.exp(x * beta)) / beta)
