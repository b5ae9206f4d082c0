"""Counting and scoring, in NumPy and with no I/O.

Start at `scorer.py`, which turns blocks of labels into counts, and `scored_run.py`, which turns
counts into results. `targets.py` has the interface that each kind of label implements.
"""
