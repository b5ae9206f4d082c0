"""Reviewing a part: which rows to review, and what their review says about all the others."""
