"""Deciding how a project's labels are read, wherever the source and the options leave that open.

If the data shows the answer, it is applied and recorded as a decision. If not, the user is asked.
`record.py` has what is stored with a run, so that it is always read in the same way.
"""
