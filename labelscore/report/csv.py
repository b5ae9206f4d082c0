"""A report's main table as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable
from itertools import chain

from labelscore.report.parts import Report, Table, TableColumn

# Where a spreadsheet would start a formula. One set to split at semicolons ignores our quotes,
# so a cell can also start inside the text.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[ "]*[=+\-@\uff1d\uff0b\uff0d\uff20])')
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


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
    if isinstance(value, str) and not _NEGATIVE_NUMBER.fullmatch(value):
        return _FORMULA.sub(r"\1'", value)
    return value
