"""Decides how to copy, from sizes and strides alone: `axes`, then `tiles`, then `stages`, joined by `plan`."""
