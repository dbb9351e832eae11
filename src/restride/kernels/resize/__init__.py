"""Resizing: `sweep.sweeper` drives the other kernels by the tables of `records`."""
