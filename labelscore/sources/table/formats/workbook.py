"""The sheets of an xlsx workbook, which calamine reads straight into Arrow columns."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints
from labelscore.labels.names import fold
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.archive import DamagedZipError
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.formats.workbook_size import text_allowance, unpack
from labelscore.sources.table.formats.workbook_xml import Annotations, read_annotations
from labelscore.sources.table.grid import HEAD_ROWS, Body, Grid, Row, width
from labelscore.sources.unpacking import Allowance, raise_if_out_of_memory

# ElementTree's error is a SyntaxError.
_DAMAGED = (
    fastexcel.FastExcelError,
    DamagedZipError,
    OSError,
    RuntimeError,
    SyntaxError,
    ValueError,
)
# How a spreadsheet shows each of calamine's errors.
_ERRORS = {
    "Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Null": "#NULL!",
    "Num": "#NUM!", "Ref": "#REF!", "Value": "#VALUE!",
}  # fmt: skip
_DATE, _TIME = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d:\d\d"
_ERROR_NAME = re.compile(r"Error\((\w+)\)")


def read_grids(path: Path, options: Options) -> list[Grid]:
    """Read the workbook's visible sheets, and a hidden one that the options name."""
    try:
        annotations = read_annotations(unpack(path))
        workbook = fastexcel.read_excel(path.read_bytes())
        # Many sheets may name one part, which was measured only once.
        allowance = text_allowance(path)
        load = partial(workbook.load_sheet, header_row=None, skip_rows=0, dtypes="string")
        sheets = [
            _Sheet(load(name), annotations.get(name, Annotations([], [])), allowance, options)
            for name in workbook.sheet_names
        ]
    except _DAMAGED as error:
        raise_if_out_of_memory(error)
        raise InputError(
            f"it is not a sound .xlsx workbook ({quote(str(error))}). Save it again, or as CSV."
        ) from None
    return [sheet for sheet in sheets if not sheet.is_hidden] or [*sheets]


class _Sheet:
    has_names = False

    def __init__(
        self, sheet: Any, annotations: Annotations, allowance: Allowance, options: Options
    ) -> None:
        self.sheet: str | None = sheet.name
        self.is_hidden = sheet.visible != "visible" and fold(sheet.name) != fold(
            options.sheet or ""
        )
        self._unsaved = annotations.unsaved
        self._ignored = options.ignore_column
        batch, errors = sheet.to_arrow_with_errors()
        allowance.spend(batch.nbytes)
        cells = _with_errors(batch.columns, errors.errors if errors else [])
        self._height = batch.num_rows
        # By position, and only those that hold something.
        self._cells = {
            column.absolute_index: _shorten_dates(own)
            for column, own in zip(sheet.selected_columns, cells, strict=True)
            if own.null_count < len(own)
        }
        filled = np.zeros(self._height, np.int32)
        for own in self._cells.values():
            filled += arrow.to_numpy(own.is_valid())
        if annotations.merged and self._cells:
            self._fill(annotations.merged, filled, allowance)
        rows = map(self._row, filled.nonzero()[0][:HEAD_ROWS].tolist())
        self.head = [row for row in rows if width(row.cells)]

    def body(self, header: Row, varied: Collection[int]) -> Body:
        self._require_saved_values(header, varied)
        named = width(header.cells)
        below = {place: own.slice(header.line) for place, own in self._cells.items()}
        blank = pa.nulls(self._height - header.line, pa.large_string())
        return Body(
            [Column(below.get(place, blank)) for place in range(named)],
            lambda row: f"line {header.line + 1 + row:,}",
            # No separator can have slipped in a workbook, so a cell further right is a remark.
            {place for place, own in below.items() if place >= named and Column(own).counts},
            row_numbers=range(header.line + 1, self._height + 1),
        )

    def _fill(self, merged: list[tuple[range, range]], filled: Ints, allowance: Allowance) -> None:
        """Give each cell of a merged range its value. `filled` counts each row's own cells.

        A column that is otherwise empty stays so, since it was only merged to make room.
        """
        places = list(self._cells)
        texts = pa.concat_arrays(map(arrow.to_texts, self._cells.values()))
        lengths = arrow.to_numpy(pc.binary_length(texts))
        # For each column and row, where its text is in `texts`.
        sources = np.arange(len(texts)).reshape(len(places), self._height)
        for rows, columns in merged:
            left, right = bisect_left(places, columns.start), bisect_left(places, columns.stop)
            area = sources[left:right, rows.start : rows.stop]
            if not area.size or columns.start not in self._cells:
                continue
            is_title = len(columns) > 1 and filled[rows.start] == 1
            if not is_title:
                allowance.spend(area.size * (area.itemsize + int(lengths[area[0, 0]])))
                area[:] = area[0, 0]
        for place, own in zip(places, sources, strict=True):
            self._cells[place] = texts.take(arrow.from_numpy(own))

    def _require_saved_values(self, header: Row, varied: Collection[int]) -> None:
        """Stop at a formula with no value in a named column that may hold answers."""
        ignored = {"", *map(plain_name, self._ignored)}
        names = dict(enumerate(header.cells))
        for row, place, address in self._unsaved:
            name = names.get(place, "").strip()
            if row >= header.line and place not in varied and plain_name(name) not in ignored:
                leave_out = {"ignore_column": [*self._ignored, name]}
                raise InputError(
                    f"cell {address} of the sheet {quote(self.sheet)}, under {quote(name)}, is a "
                    "formula with no saved value. Open the workbook in a spreadsheet program and "
                    "save it, which calculates its formulas.",
                    choices=[Choice(f"The column {quote(name)} is not needed", leave_out)],
                )

    def _row(self, index: int) -> Row:
        cells = [""] * (max(self._cells) + 1)
        for place, own in self._cells.items():
            cells[place] = own[index].as_py() or ""
        return Row(index + 1, cells)


def _shorten_dates(texts: arrow.Array) -> arrow.Array:
    """Write a column's dates with no time of day, unless one of them has a time."""
    if not pc.any(pc.match_substring(texts, ":")).as_py():
        return texts
    # Excel keeps a time of day as a moment of its day zero.
    texts = pc.replace_substring_regex(texts, rf"^1899-12-31 ({_TIME})$", r"\1")
    dates = pc.replace_substring_regex(texts, rf"^({_DATE}) 00:00:00$", r"\1")
    return texts if pc.any(pc.match_substring_regex(dates, rf"^{_DATE} {_TIME}")).as_py() else dates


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
