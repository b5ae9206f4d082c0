"""A workbook in which text is always text, and any name makes a valid sheet."""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import count, islice
from math import ceil
from typing import Any, NamedTuple

import xlsxwriter

from labelscore.temporary import TemporaryFolder

Style = dict[str, object]
Value = str | float | None

TITLE: Style = {"bold": True, "font_size": 15}
NOTE: Style = {"font_color": "#5B6472"}
HEADING: Style = {"bold": True, "bg_color": "#EEF1F5", "text_wrap": True, "valign": "vcenter"}
TEXT: Style = {"num_format": "@", "valign": "top"}
PROSE: Style = {**TEXT, "text_wrap": True}
COUNT: Style = {"num_format": "#,##0", "valign": "top"}
PERCENT: Style = {"num_format": "0.0%", "valign": "top"}
COEFFICIENT: Style = {"num_format": "0.000", "valign": "top"}

# The summary's columns are this many characters wide, and a sentence spans several.
_SUMMARY_WIDTH = 18
_PROSE_COLUMNS = 7
_LINE_HEIGHT = 15

# Excel's limits.
ROWS = 1_048_576
_NAME_LENGTH = 31
_NOT_IN_NAMES = re.compile(r"[\[\]:*?/\\\s\x00-\x1f\ufffe-\U0010ffff]+")
_RESERVED_NAME = "history"


class SheetColumn(NamedTuple):
    title: str
    style: Style
    width: int = 12


class Workbook:
    """A workbook that is written sheet by sheet, and row by row."""

    def __init__(self) -> None:
        self._file = io.BytesIO()
        # Each row goes to disk as the next begins, so a sheet is written from top to bottom.
        self._folder = TemporaryFolder()
        options = {"constant_memory": True, "tmpdir": str(self._folder.path)}
        self._book = xlsxwriter.Workbook(self._file, options)
        self._names = {_RESERVED_NAME}
        self._formats: dict[tuple[object, ...], Any] = {}

    def add_sheet(self, wanted_name: str) -> "Sheet":
        return Sheet(self, self._book.add_worksheet(self._free_name(wanted_name)))

    def add_summary(self, title: str) -> "Sheet":
        """Add a sheet for sentences and small tables, under a title."""
        sheet = self.add_sheet("Summary")
        sheet.layout.hide_gridlines(2)
        sheet.layout.set_column(0, _PROSE_COLUMNS - 1, _SUMMARY_WIDTH)
        sheet.line((title, TITLE))
        return sheet

    def add_table(
        self, name: str, columns: list[SheetColumn], rows: Iterable[Sequence[Value]]
    ) -> "Sheet":
        """A sheet that is one table, ready to sort and filter."""
        sheet = self.add_sheet(name)
        sheet.table(columns, rows)
        for index, column in enumerate(columns):
            # An empty cell takes its column's format, so 007 stays text when it is typed in.
            sheet.layout.set_column(index, index, column.width, self.format_of(column.style))
        sheet.layout.freeze_panes(1, 1)
        sheet.layout.autofilter(0, 0, sheet.row - 1, len(columns) - 1)
        return sheet

    def format_of(self, style: Style) -> Any:
        key = tuple(style.items())
        if key not in self._formats:
            self._formats[key] = self._book.add_format(style)
        return self._formats[key]

    def close(self) -> bytes:
        self._book.close()
        self._folder.delete()
        return self._file.getvalue()

    def _free_name(self, wanted: str) -> str:
        stem = _NOT_IN_NAMES.sub(" ", wanted).strip(" '") or "Sheet"
        suffixes = (f" ({number})" if number > 1 else "" for number in count(1))
        names = (stem[: _NAME_LENGTH - len(suffix)].rstrip(" '") + suffix for suffix in suffixes)
        name = next(name for name in names if name.casefold() not in self._names)
        self._names.add(name.casefold())
        return name


class Sheet:
    """One sheet, with the row at which writing goes on."""

    def __init__(self, workbook: Workbook, worksheet: Any) -> None:
        self._workbook = workbook
        # For widths, panes and the like. Values go through `put`, which writes no formula or link.
        self.layout = worksheet
        self.row = 0

    def put(self, column: int, value: Value, style: Style) -> None:
        self._put(column, value, self._workbook.format_of(style))

    def line(self, *cells: tuple[Value, Style]) -> None:
        for column, (value, style) in enumerate(cells):
            self.put(column, value, style)
        self.row += 1

    def heading(self, text: str) -> None:
        """Write a title after an empty row."""
        self.row += 1
        self.line((text, {"bold": True, "font_size": 12}))

    def prose(self, text: str) -> None:
        """Write a sentence across several columns. Excel does not fit such a row to its text."""
        lines = ceil(len(text) / (_PROSE_COLUMNS * _SUMMARY_WIDTH)) or 1
        self.layout.set_row(self.row, _LINE_HEIGHT * lines)
        self.layout.merge_range(self.row, 0, self.row, _PROSE_COLUMNS - 1, "")
        self.line((text, PROSE))

    def table(self, columns: list[SheetColumn], rows: Iterable[Sequence[Value]]) -> None:
        self.layout.set_row(self.row, 32)
        self.line(*((column.title, _heading_of(column)) for column in columns))
        formats = [self._workbook.format_of(column.style) for column in columns]
        rows = iter(rows)
        for values in islice(rows, ROWS - 1 - self.row):
            for column, (value, format_) in enumerate(zip(values, formats, strict=True)):
                self._put(column, value, format_)
            self.row += 1
        if left := sum(1 for _ in rows):
            self.line((f"{left:,} more rows do not fit in a sheet. The CSV has them all.", NOTE))

    def _put(self, column: int, value: Value, format_: Any) -> None:
        if isinstance(value, str) and value.startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter would take this for markup of its own, and write it unescaped.
            self.layout.write_rich_string(self.row, column, "<", "r", value[2:], format_)
        elif isinstance(value, str):
            self.layout.write_string(self.row, column, value, format_)
        elif value is not None:
            self.layout.write_number(self.row, column, value, format_)


def _heading_of(column: SheetColumn) -> Style:
    return HEADING if column.style in (TEXT, PROSE) else {**HEADING, "align": "center"}
