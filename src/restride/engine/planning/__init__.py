"""Decides how to make a pass, from sizes and strides alone: `axes`, then `tiles`, then `route`, joined by a `Task`."""
