"""A data file as a workbook: one plain sheet, in which text is always text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_range

from labelscore.errors import InputError, quote
from labelscore.report import workbook
from labelscore.report.data import DataFile, DataTable, Menu
from labelscore.report.data.cells import batches, is_text
from labelscore.report.workbook import Sheet, SheetColumn, Value, Workbook

# Excel's limits, in characters.
_LONGEST_CELL = 32_767
_LONGEST_WRITTEN_MENU = 255
_OTHER_FORMATS = "Write CSV, Parquet or JSON Lines, which have no such limit."


def write(table: DataTable) -> DataFile:
    """Write the table under its columns' names.

    Raises:
        InputError: It has more rows than a sheet, or a program would get a text that is cut.
    """
    if len(table.rows) >= workbook.ROWS:
        raise InputError(
            f"The table has {len(table.rows):,} rows, and a sheet holds {workbook.ROWS - 1:,} "
            f"under its header. {_OTHER_FORMATS}"
        )
    flat = batches(table.rows)
    too_long = _too_long(flat)
    if too_long and not table.to_fill_in:
        raise InputError(f"{too_long} {_OTHER_FORMATS}")
    book = Workbook()
    sheet = book.add_table("Data", list(map(_column, table.rows.schema)), _rows(flat))
    if len(table.rows):
        _add_menus(book, sheet, table)
    return DataFile(book.close(), [f"{too_long} The rest is left out."] if too_long else [])


def _too_long(flat: list[Any]) -> str:
    """Describe the first text that no cell can hold, if there is one."""
    before = 0
    for batch in flat:
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            if not is_text(column):
                continue
            at = pc.index(pc.greater(pc.utf8_length(column), _LONGEST_CELL), True).as_py()
            if at >= 0:
                return (
                    f"Row {before + at + 1:,} has more in the column {quote(name)} than the "
                    f"{_LONGEST_CELL:,} characters that a cell holds."
                )
        before += len(batch)
    return ""


def _column(field: Any) -> SheetColumn:
    if pa.types.is_integer(field.type) or pa.types.is_floating(field.type):
        return SheetColumn(field.name, {"valign": "top"})
    if field.name == "text":
        return SheetColumn(field.name, workbook.PROSE, 80)
    return SheetColumn(field.name, workbook.TEXT, 18)


def _rows(flat: list[Any]) -> Iterator[Sequence[Value]]:
    for batch in flat:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _add_menus(book: Workbook, sheet: Sheet, table: DataTable) -> None:
    """Offer each menu's values. Another is accepted after a warning, as a class may be new."""
    hidden: Sheet | None = None
    for menu in table.menus:
        column = table.rows.schema.names.index(menu.column)
        runs = _runs(range(len(table.rows)) if menu.rows is None else menu.rows)
        if not (runs and menu.values):
            continue
        source: object = list(menu.values)
        if not _fits_in_the_rule(menu):
            hidden = hidden or book.add_sheet("Menus")
            hidden.layout.hide()
            source = f"=Menus!$A${hidden.row + 1}:$A${hidden.row + len(menu.values)}"
            for value in menu.values:
                hidden.line((value, workbook.TEXT))
        cells = " ".join(xl_range(first, column, last, column) for first, last in runs)
        rule = {"validate": "list", "source": source, "error_type": "warning", "multi_range": cells}
        sheet.layout.data_validation(runs[0][0], column, runs[0][1], column, rule)


def _fits_in_the_rule(menu: Menu) -> bool:
    """Whether Excel would read the values back unchanged from one text with commas between them."""
    is_short = len(",".join(menu.values)) <= _LONGEST_WRITTEN_MENU
    return is_short and all(value.replace(" ", "_").isidentifier() for value in menu.values)


def _runs(rows: Sequence[int]) -> list[tuple[int, int]]:
    """Find the first and last row of the sheet for each unbroken run of the table's rows."""
    groups = groupby(enumerate(rows), lambda pair: pair[1] - pair[0])
    runs = ([int(row) + 1 for _, row in group] for _, group in groups)
    return [(run[0], run[-1]) for run in runs]
