"""Operations on each element, as expressions under the rules of PyTorch that `operands` holds."""
