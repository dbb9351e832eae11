"""PyTorch's rules for every operation: promotion, Python numbers, `out=`, and the layout of a result."""
