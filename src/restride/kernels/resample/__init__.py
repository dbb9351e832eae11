"""Resizing: `sweep` drives the kernels of `turning` and `blending` by the tables of `records`."""
