"""From scores to decisions. NumPy only: each analysis takes an evaluation and filters."""
