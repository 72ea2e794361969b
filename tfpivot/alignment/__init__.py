"""Word alignment and dictionaries, in NumPy and SciPy."""
