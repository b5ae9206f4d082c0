"""The job ledger and the results store, in SQL.

Start at `store.py`, which lists the parts, and `tables.py`, which describes what they keep.
"""
