"""Who is better, and who is good enough: comparisons, rankings and the gate."""
