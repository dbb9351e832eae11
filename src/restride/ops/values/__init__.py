"""A tensor's values in other forms: Python's numbers, NumPy's arrays and text."""
