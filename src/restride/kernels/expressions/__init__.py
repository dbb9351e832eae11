"""Arithmetic as data: `nodes` say what to compute, and the other modules emit it as vector code."""
