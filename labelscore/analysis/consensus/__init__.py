"""What the labelers agree on, and the final labels that are made from it."""
