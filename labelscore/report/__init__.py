"""Results and findings in the words and formats that people read."""
