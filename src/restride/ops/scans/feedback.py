"""Recursive filters."""

from ... import dtypes, engine
from ...base import T, broadcast, layout_of
from ...support.errors import refusal


def fed_back(signal: T, weights: T) -> T:
    """`y[t] = signal[t] - sum(weights * y[t - order : t])` along the last axis, from a history of zeros.

    The other axes of `weights` broadcast to those of `signal`.
    """
    shape, terms = layout_of(signal).shape, layout_of(weights).shape
    if signal._dtype not in (dtypes.float32, dtypes.float64) or weights._dtype is not signal._dtype:
        raise refusal(RuntimeError, f"expected float32 or float64 for both, got {signal._dtype} and {weights._dtype}")
    if not shape or not terms:
        raise refusal(RuntimeError, f"expected a signal and weights with axes, got shapes {shape} and {terms}")
    return engine.fed_back(signal, broadcast(weights, (*shape[:-1], terms[-1])))
