"""Turning a model's probabilities into answers, once a question's classes are known.

This runs whenever a block is counted or loaded, so stored labels serve any `--threshold`.
`reader.py` finds the labelers that it concerns, `question.py` rewrites their answers, `evidence.py`
has the rules that look at the numbers, and `points.py` has what is said and asked.
"""
