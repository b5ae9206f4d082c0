"""A report's main table as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable
from itertools import chain

from labelscore.formulas import guarded
from labelscore.report.parts import Report, Table, TableColumn


def render(report: Report) -> bytes:
    """Write the report's main table, or its sentences if it has no table.

    Where it has several lists of examples, they follow each other, and a first column tells them
    apart.
    """
    said = Table("notes", "", [TableColumn("note", "Note")], [[line] for line in report.sentences])
    tables = report.main_tables or [said]
    keys = [column.key for column in tables[0].flat_columns()]
    if len(tables) == 1:
        return write_rows(chain([keys], tables[0].flat_rows()))
    rows = ([table.title, *row] for table in tables for row in table.flat_rows())
    return write_rows(chain([["table", *keys]], rows))


def write_rows(rows: Iterable[Iterable[object]]) -> bytes:
    """Write rows as a CSV file in which no text is taken for a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    # Without the byte order mark, Excel does not read UTF-8.
    return text.getvalue().encode("utf-8-sig", "replace")


def inert(value: object) -> object:
    """Put an apostrophe wherever a spreadsheet would read a user's text as a formula."""
    return guarded(value) if isinstance(value, str) else value
