"""NVIDIA GPUs: the `driver`, a `storage` there, the `tables` of a layout, and the `launch` of a copy."""
