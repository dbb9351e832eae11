"""The kernels that `walk` calls on each tile."""
