"""The arithmetic of the simplest layers and losses, on weights that the caller holds."""
