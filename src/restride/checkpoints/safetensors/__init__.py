"""Safetensors: a `header` that places each tensor, a `reader`, a `writer`, `shards`, and their `publishing`."""
