"""Fourier transforms, and the tapers that go with them."""
