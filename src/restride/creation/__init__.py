"""The functions that make a tensor out of something else: data, a constant, a range or random numbers."""
