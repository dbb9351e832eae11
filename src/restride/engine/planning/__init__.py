"""Decides how to copy, from sizes and strides alone: `axes`, then `tiles`, then `route`, joined by `plan`."""
