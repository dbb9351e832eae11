"""Operations on each element. NumPy computes them, under the rules of PyTorch that `operands` holds."""
