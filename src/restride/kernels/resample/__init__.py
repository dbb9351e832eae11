"""Resizing: `sweep` drives the kernels of `turning`, `blending` and `picking` by the tables of `records`."""
