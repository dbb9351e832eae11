"""All Numba code. Kernels know integers and addresses, never a tensor, and check nothing."""
