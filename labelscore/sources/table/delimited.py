"""CSV and its kin, under each separator that a file may use.

Arrow parses a regular file. Python's `csv` takes one with ragged rows or loose quotation marks,
since it allows more and can say on which line a fault is.
"""

import codecs
import csv
import io
import re
from array import array
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.warnings import Warnings
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import (
    HEAD_ROWS,
    Body,
    Grid,
    Row,
    check_columns,
    look_varied,
    width,
)
from labelscore.sources.text import read_text
from labelscore.sources.unpacking import raise_if_out_of_memory

_SEPARATORS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
# Small chunks reuse their memory, which is quicker than taking new pages.
_CHUNK_BYTES = 1 << 16
_BATCH_CELLS = 200_000
# Arrow pays for every column, so rows with more unnamed ones at their end go to Python.
_SPARE_COLUMNS = 32
_QUOTE = ord('"')

# UTF-8 text: a file, or the bytes of one that was in another encoding.
_Utf8 = Path | bytes


def read_grids(path: Path, encoding: str | None, warnings: Warnings) -> list[Grid]:
    """The file under each separator that its beginning holds."""
    data: _Utf8 = path
    if encoding or not _is_utf8(path):
        data = read_text(path, encoding, warnings, limits.WHOLE_FILE_BYTES).encode(errors="replace")
    start = next(_chunks(data), b"").decode(errors="ignore")
    if hint := _EXCEL_HINT.match(start):
        return [_Delimited(data, hint[1], first_line=2)]
    separators = [separator for separator in _SEPARATORS if separator in start] or [","]
    return [_Delimited(data, separator, first_line=1) for separator in separators]


class _Delimited:
    has_names = False

    def __init__(self, data: _Utf8, separator: str, first_line: int) -> None:
        self.sheet: str | None = None
        self._data = data
        self._separator = separator
        self._first_line = first_line
        self.head: list[Row] = []
        # Under the wrong separator, quotation marks seem out of place.
        with suppress(InputError):
            filled = (row for row in self._rows() if "".join(row.cells).strip())
            self.head.extend(islice(filled, HEAD_ROWS))

    def body(self, header: Row, varied: Collection[int]) -> Body:
        check_columns(width(header.cells))
        return self._parse_regular(header, varied) or self._parse_irregular(header)

    def _parse_regular(self, header: Row, varied: Collection[int]) -> Body | None:
        """The body, if all rows have as many cells and quotation marks only enclose cells."""
        rows = [row for row in self.head if row.line > header.line]
        named = width(header.cells)
        count = len(rows[0].cells) if rows else 0
        if not named <= count <= min(len(header.cells), named + _SPARE_COLUMNS):
            return None
        quoted = self._is_quoted
        if not self._separator.isascii() or (quoted and not self._quotes_enclose_cells()):
            return None
        types = {
            str(place): pa.large_string()
            if place in varied or look_varied(tuple(row.cells[place : place + 1]) for row in rows)
            else pa.dictionary(pa.int32(), pa.string())
            for place in range(count)
        }
        try:
            with arrow.open_input(self._data) as file:
                cells = arrow_csv.read_csv(
                    file,
                    arrow_csv.ReadOptions(column_names=list(types), skip_rows=rows[0].line - 1),
                    arrow_csv.ParseOptions(
                        delimiter=self._separator,
                        quote_char=quoted and '"',
                        newlines_in_values=quoted,
                    ),
                    arrow_csv.ConvertOptions(column_types=types, check_utf8=False),
                ).columns
        except pa.ArrowInvalid:
            return None
        except pa.ArrowException as error:
            raise_if_out_of_memory(error)
            raise
        columns = list(map(Column, cells))
        unnamed = {place for place in range(named, count) if columns[place].counts}
        return Body(columns[:named], partial(self._locate, rows[0].line), unnamed)

    def _locate(self, first_line: int, row: int) -> str:
        lines = (line for line, cells in self._rows() if cells and line >= first_line)
        return f"line {next(islice(lines, row, None)):,}"

    def _parse_irregular(self, header: Row) -> Body:
        named, lines, padding = width(header.cells), array("q"), 0
        body = Body([], lambda row: f"line {lines[row]:,}")
        chunks: list[list[arrow.Array]] = [[] for _ in range(named)]
        rows = (row for row in self._rows() if row.line > header.line and any(row.cells))
        while batch := list(islice(rows, _BATCH_CELLS // len(header.cells) + 1)):
            for line, cells in batch:
                if len(cells) < named:
                    body.short_rows.append(len(lines))
                    padding += named - len(cells)
                    cells.extend([""] * (named - len(cells)))
                elif len(cells) > named:
                    _cut_to_named(cells, header, named, len(lines), body)
                lines.append(line)
            if padding > limits.TABLE_CELLS:
                raise InputError(
                    f"its rows lack more than the limit of {limits.TABLE_CELLS:,} cells that "
                    f"line {header.line} names. Remove the names of the unused columns."
                )
            by_column = zip(*(row.cells for row in batch), strict=True)
            for own, column in zip(chunks, by_column, strict=True):
                own.append(arrow.from_texts(column))
        body.columns = [Column(pa.chunked_array(own, pa.large_string())) for own in chunks]
        return body

    def _rows(self) -> Iterator[Row]:
        csv.field_size_limit(limits.DOCUMENT_BYTES)
        with io.TextIOWrapper(_open(self._data), "utf-8-sig", newline="") as file:
            reader = csv.reader(
                islice(file, self._first_line - 1, None),
                delimiter=self._separator,
                quoting=csv.QUOTE_MINIMAL if self._is_quoted else csv.QUOTE_NONE,
                skipinitialspace=True,
                strict=True,
            )
            line = self._first_line
            try:
                for cells in reader:
                    yield Row(line, cells)
                    line = self._first_line + reader.line_num
            except csv.Error as error:
                raise InputError(
                    f"line {line:,} has a quotation mark out of place ({error}). Put the cell in "
                    "quotation marks and double those inside it."
                ) from None

    @cached_property
    def _is_quoted(self) -> bool:
        """Whether the file has quotation marks, and they are there to enclose cells."""
        if not any(b'"' in chunk for chunk in _chunks(self._data)):
            return False
        if self._separator != "\t":
            return True
        # Tab-separated files are often written with no quoting, and their text may hold quotes.
        try:
            with io.TextIOWrapper(_open(self._data), "utf-8-sig", newline="") as file:
                rows = csv.reader(file, delimiter="\t", strict=True)
                return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
        except csv.Error:
            return False

    def _quotes_enclose_cells(self) -> bool:
        """Whether each opening mark starts a cell and each closing one ends it, or is doubled.

        Arrow does not check this, and would silently swallow the rows after a stray mark.
        """
        is_edge = np.zeros(256, np.bool_)
        is_edge[list(f'{self._separator}\r\n"'.encode())] = True
        marks, before = 0, b"\n"
        for chunk in chain(_chunks(self._data), [b"\n"]):
            # A mark is judged once the bytes on both its sides have been read.
            data = np.frombuffer(before + chunk, np.uint8)
            found = (data[1:-1] == _QUOTE).nonzero()[0] + 1
            opening, closing = found[marks % 2 :: 2], found[1 - marks % 2 :: 2]
            if not (is_edge[data[opening - 1]].all() and is_edge[data[closing + 1]].all()):
                return False
            marks, before = marks + len(found), data[-2:].tobytes()
        return marks % 2 == 0


def _cut_to_named(cells: list[str], header: Row, named: int, row: int, body: Body) -> None:
    """Take off the cells after the last named column, and note what they held."""
    if "".join(cells[named:]).strip():
        spare = enumerate(cells[named : len(header.cells)], named)
        body.unnamed.update(place for place, cell in spare if cell.strip())
        if extra := "".join(cells[len(header.cells) :]).strip():
            body.long_rows[row] = extra
    del cells[named:]


def _open(data: _Utf8) -> BinaryIO:
    return data.open("rb") if isinstance(data, Path) else io.BytesIO(data)


def _chunks(data: _Utf8) -> Iterator[bytes]:
    with _open(data) as file:
        yield file.read(_CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")


def _is_utf8(path: Path) -> bool:
    """Whether the file can be parsed where it lies, with no copy of it in memory."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        return not any("\0" in decoder.decode(chunk) for chunk in chain(_chunks(path), [b"\n"]))
    except UnicodeDecodeError:
        return False
