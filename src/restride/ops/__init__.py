"""Operations, each written once as a function over `TensorBase`."""
