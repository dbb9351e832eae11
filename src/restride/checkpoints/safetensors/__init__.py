"""Safetensors: a `header` that places each tensor, a `reader`, a `writer`, and a model written as `shards`."""
