"""Joining a model's predictions into a project's blocks, as one more labeler."""
