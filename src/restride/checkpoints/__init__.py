"""What lies behind `load`, `save` and `restride.safetensors`. The readers trust nothing that a file says."""
