"""The one in-memory form of labels, which every source gives and scoring takes.

Start at `block.py`. A version is one labeler's labels, or the reviewer's, on one document.
"""
