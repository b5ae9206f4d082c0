"""Counting and scoring, in NumPy and with no I/O."""
