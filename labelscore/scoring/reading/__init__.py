"""Deciding how a project's labels are read, wherever the source and the options leave that open.

Each point is applied and said in one line, or else asked as a question. `record.py` has what is
stored with a run, so that its labels are always read again in the same way.
"""
