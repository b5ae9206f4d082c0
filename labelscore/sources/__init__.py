"""Fetching: one reader per format."""
