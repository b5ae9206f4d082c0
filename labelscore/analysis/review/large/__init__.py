"""The review of a table that is read in pieces, in memory that does not grow with its rows.

A first pass holds random subsamples (`subsamples.py`), on which the usual tests find the rules that
divide the rows (`rules.py`). A second pass counts every row by those rules, and holds the reviewed
ones, or a random part of them if they are many (`census.py`). `review.py` estimates from that.
"""
