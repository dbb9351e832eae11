"""Decides how to make a pass, from its outline alone: `tiles`, then a `route`, written out by `programs`."""
