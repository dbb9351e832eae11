"""Other libraries' arrays, over the same memory: DLPack, NumPy's protocols, and drop-ins for NumPy's copies."""
