"""PyTorch's checkpoints: a zip `archive` round a pickle, which a `reader` and a `writer` translate."""
