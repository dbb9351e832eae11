"""The part of `torch.nn.utils` that makes batches."""

from . import rnn

__all__ = ["rnn"]
