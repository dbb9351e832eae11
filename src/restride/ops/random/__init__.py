"""Random numbers. A seed gives those of PyTorch on the CPU."""
