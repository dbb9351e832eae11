"""PyTorch's checkpoints: a zip `archive` or a `legacy` stream round a pickle, for a `reader` and a `writer`."""
