"""A file's cells: a workbook's sheets, or a text file under each separator that it may use."""

import csv
import io
import re
import warnings as python_warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from labelscore import limits
from labelscore.errors import InputError, quote, suggest
from labelscore.labels.names import fold
from labelscore.labels.warnings import Warnings
from labelscore.models.header import as_text
from labelscore.models.options import Options
from labelscore.sources.text import read_text

# The number of its line, and its cells.
Row = tuple[int, list[str]]

_SEPARATORS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_DAMAGED = (
    zipfile.BadZipFile, zlib.error, ParseError, EOFError, OSError,
    LookupError, ValueError, TypeError, NotImplementedError,
)  # fmt: skip


class Grid(NamedTuple):
    # None for a text file.
    sheet: str | None
    rows: Callable[[], Iterator[Row]]


def read_grids(path: Path, options: Options, warnings: Warnings, *, any_sheet: bool) -> list[Grid]:
    """With `any_sheet`, a workbook need not have the sheet that the options name."""
    with path.open("rb") as file:
        mark = file.read(4)
    if mark == _OLD_WORKBOOK:
        raise InputError("it is an .xls or encrypted workbook. Save it as plain .xlsx or CSV.")
    if mark == b"PK\x03\x04":
        return _choose_sheet(_sheets(path), options.sheet, any_sheet)
    text, separators = read_text(path, options.encoding, warnings), _SEPARATORS
    if hint := _EXCEL_HINT.match(text):
        text, separators = text[hint.end() :], hint[1]
    return [Grid(None, partial(_text_rows, text, separator)) for separator in separators]


def _text_rows(text: str, separator: str) -> Iterator[Row]:
    csv.field_size_limit(limits.DOCUMENT_BYTES)
    # Tab-separated files are often written with no quoting, and their text may hold quotes.
    unquoted = separator == "\t" and not _quotes_are_sound(text)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line:,} has a quotation mark out of place ({error}). Put the cell in "
            "quotation marks and double those inside it."
        ) from None


def _quotes_are_sound(text: str) -> bool:
    try:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True)
        return '"' not in text or not any(
            "\t" in cell and "\n" in cell for row in rows for cell in row
        )
    except csv.Error:
        return False


def _sheets(path: Path) -> list[Grid]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > limits.WORKBOOK_UNPACKED_BYTES:
            raise InputError(
                "unpacked, it is past the limit of "
                f"{limits.WORKBOOK_UNPACKED_BYTES // limits.MIB:,} MiB. Save it as CSV."
            )
        # It warns of styles and extensions, which do not concern the cells.
        with path.open("rb") as file, python_warnings.catch_warnings(action="ignore"):
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            return [Grid(sheet.title, partial(iter, _sheet_rows(sheet))) for sheet in sheets]
    except _DAMAGED as error:
        raise InputError(
            f"it is not a sound .xlsx workbook ({quote(str(error))}). Save it again, or as CSV."
        ) from None


def _sheet_rows(sheet: Any) -> list[Row]:
    # Some programs record the wrong size, which would cut the table short.
    sheet.reset_dimensions()
    rows: list[Row] = []
    cells = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells += len(values) + 1
        if cells > limits.TABLE_CELLS:
            raise InputError(f"a sheet has more than the limit of {limits.TABLE_CELLS:,} cells.")
        if values:
            rows.append(
                (number, ["" if value is None else str(as_text(value)) for value in values])
            )
    return rows


def _choose_sheet(sheets: list[Grid], name: str | None, any_sheet: bool) -> list[Grid]:
    named = [grid for grid in sheets if name and fold(grid.sheet or "") == fold(name)]
    if name and not named and not any_sheet:
        known = (grid.sheet or "" for grid in sheets)
        raise InputError(f"it has no sheet {quote(name)}. {suggest(name, known)}")
    return named or sheets
