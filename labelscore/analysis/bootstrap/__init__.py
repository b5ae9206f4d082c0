"""How far chance could move a score: intervals, and tests between two labelers."""
