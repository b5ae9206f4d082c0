"""The sheets of an xlsx workbook, which calamine reads straight into Arrow columns."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import pyarrow as pa

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import HEAD_ROWS, Body, Grid, Row, width

_DAMAGED = (
    fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error,
    EOFError, OSError, RuntimeError, ValueError,
)  # fmt: skip
# A cell that has contents, and the same for one beyond column Z or row 999,999.
_CELL = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^>/]*>(?!</)""")
_FAR_CELL = re.compile(rb""" r=["'][A-Z](?:[A-Z]+\d+|\d{7,})["'][^>/]*>(?!</)""")
# How a spreadsheet shows each of calamine's errors.
_ERRORS = {
    "Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Null": "#NULL!",
    "Num": "#NUM!", "Ref": "#REF!", "Value": "#VALUE!",
}  # fmt: skip
_ERROR_NAME = re.compile(r"Error\((\w+)\)")


def read_grids(path: Path) -> list[Grid]:
    """Every sheet of the workbook."""
    try:
        _check_size(path)
        workbook = fastexcel.read_excel(path.read_bytes())
        return [
            _Sheet(workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string"))
            for name in workbook.sheet_names
        ]
    except _DAMAGED as error:
        raise InputError(
            f"it is not a sound .xlsx workbook ({quote(str(error))}). Save it again, or as CSV."
        ) from None


class _Sheet:
    has_names = False

    def __init__(self, sheet: Any) -> None:
        self.sheet: str | None = sheet.name
        batch, errors = sheet.to_arrow_with_errors()
        cells = _with_errors(batch.columns, errors.errors if errors else [])
        self._height = batch.num_rows
        # By position, and only those that hold something.
        self._cells = {
            column.absolute_index: own
            for column, own in zip(sheet.selected_columns, cells, strict=True)
            if own.null_count < len(own)
        }
        filled = np.zeros(self._height, np.bool_)
        for own in self._cells.values():
            filled |= arrow.to_numpy(own.is_valid())
        rows = map(self._row, filled.nonzero()[0][:HEAD_ROWS].tolist())
        self.head = [row for row in rows if width(row.cells)]

    def body(self, header: Row, varied: Collection[int]) -> Body:
        named = width(header.cells)
        below = {place: own.slice(header.line) for place, own in self._cells.items()}
        blank = pa.nulls(self._height - header.line, pa.large_string())
        return Body(
            [Column(below.get(place, blank)) for place in range(named)],
            lambda row: f"line {header.line + 1 + row:,}",
            # No separator can have slipped in a workbook, so a cell further right is a remark.
            {place for place, own in below.items() if place >= named and Column(own).counts},
        )

    def _row(self, index: int) -> Row:
        cells = [""] * (max(self._cells) + 1)
        for place, own in self._cells.items():
            cells[place] = own[index].as_py() or ""
        return Row(index + 1, cells)


def _with_errors(columns: list[arrow.Array], errors: list[Any]) -> list[arrow.Array]:
    """Put back the text of a formula's error, which would otherwise pass for a blank."""
    by_column: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for error in errors:
        row, column = error.offset_position
        if name := _ERROR_NAME.search(error.detail):
            by_column[column][row] = _ERRORS.get(name[1], "#ERROR!")
    for column, shown in by_column.items():
        cells = enumerate(columns[column].to_pylist())
        columns[column] = arrow.from_texts(shown.get(row, cell or "") for row, cell in cells)
    return columns


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > limits.WORKBOOK_UNPACKED_BYTES:
            raise InputError(
                "unpacked, it is past the limit of "
                f"{limits.WORKBOOK_UNPACKED_BYTES // limits.MIB:,} MiB. Save it as CSV."
            )
        for member in members:
            if "worksheets/" in member.filename:
                _check_area(archive.read(member))


def _check_area(sheet: bytes) -> None:
    """Calamine allocates the whole rectangle around a sheet's contents, however few they are."""
    if not _FAR_CELL.search(sheet):
        return
    last_row, last_letters = 0, b""
    for cell in _CELL.finditer(sheet):
        last_row = max(last_row, int(cell[2]))
        if (len(cell[1]), cell[1]) > (len(last_letters), last_letters):
            last_letters = cell[1]
    last_column = 0
    for letter in last_letters:
        last_column = last_column * 26 + letter - ord("A") + 1
    if last_row * last_column > limits.TABLE_CELLS:
        raise InputError(
            f"a sheet's contents reach column {last_letters[:8].decode()} and row {last_row:,}, "
            f"past the limit of {limits.TABLE_CELLS:,} cells. Delete what lies beside the table."
        )
