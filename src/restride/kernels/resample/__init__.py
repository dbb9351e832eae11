"""Resizing: `sweep` drives the other kernels by the tables of `records`."""
