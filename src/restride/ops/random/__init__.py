"""Random numbers. They are NumPy's, so a seed repeats them but does not give PyTorch's."""
