"""The sheets of an xlsx workbook, which calamine reads straight into Arrow columns."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import pyarrow as pa

from labelscore.errors import InputError, quote
from labelscore.sources.archive import DamagedZipError
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import HEAD_ROWS, Body, Grid, Row, width
from labelscore.sources.table.workbook_size import check_size, text_allowance
from labelscore.sources.unpacking import Allowance, raise_if_out_of_memory

_DAMAGED = (fastexcel.FastExcelError, DamagedZipError, OSError, RuntimeError, ValueError)
# How a spreadsheet shows each of calamine's errors.
_ERRORS = {
    "Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Null": "#NULL!",
    "Num": "#NUM!", "Ref": "#REF!", "Value": "#VALUE!",
}  # fmt: skip
_ERROR_NAME = re.compile(r"Error\((\w+)\)")


def read_grids(path: Path) -> list[Grid]:
    """Every sheet of the workbook."""
    try:
        check_size(path)
        workbook = fastexcel.read_excel(path.read_bytes())
        # Many sheets may name one part, which was measured only once.
        allowance = text_allowance(path)
        load = partial(workbook.load_sheet, header_row=None, skip_rows=0, dtypes="string")
        return [_Sheet(load(name), allowance) for name in workbook.sheet_names]
    except _DAMAGED as error:
        raise_if_out_of_memory(error)
        raise InputError(
            f"it is not a sound .xlsx workbook ({quote(str(error))}). Save it again, or as CSV."
        ) from None


class _Sheet:
    has_names = False

    def __init__(self, sheet: Any, allowance: Allowance) -> None:
        self.sheet: str | None = sheet.name
        batch, errors = sheet.to_arrow_with_errors()
        allowance.spend(batch.nbytes)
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
