"""Scores every labeler, person or model, against the reviewer."""
