"""Resizing signals, images and volumes."""
