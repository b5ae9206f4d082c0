"""Tables that are too large to hold, which are read in pieces. docs/large-tables.md has the rules.

`text_files` and `parquet_files` divide a file, and `rows` makes a table of each piece. `sampling`
gathers the rows from which the layout is proposed, and `opening` turns the pieces into blocks.
The lines of a long table are first brought together by `regrouping`, and predictions find their
pieces in `aligning`. Both keep their rows on disk, in a `spill`.
"""
