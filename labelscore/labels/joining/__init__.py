"""Joining a model's predictions into a project's blocks, as one more labeler.

Start at `predictions.py`. Throughout this package, `own` is the side of the predictions, and
`block` or `theirs` is that of the project.
"""
