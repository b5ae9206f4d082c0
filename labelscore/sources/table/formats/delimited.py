"""CSV and its kin, under each separator that a file may use.

Arrow parses a regular file. Python's `csv` takes one with ragged rows or loose quotation marks,
since it allows more and can say on which line a fault is.
"""

import csv
import io
import re
from array import array
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from labelscore import limits
from labelscore.errors import InputError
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
from labelscore.sources.text import Utf8, open_utf8
from labelscore.sources.unpacking import raise_if_out_of_memory

_SEPARATORS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
# Small chunks reuse their memory, which is quicker than taking new pages.
_CHUNK_BYTES = 1 << 16
_BATCH_CELLS = 200_000
# Arrow pays for every column, so rows with more unnamed ones at their end go to Python.
_SPARE_COLUMNS = 32
_QUOTE = ord('"')
_LARGEST_BLOCK = 1024 * limits.MIB


def read_grids(data: Utf8) -> list[Grid]:
    """Make a grid of the text for each separator that occurs near its start."""
    start, survey = next(_chunks(data), b"").decode(errors="ignore"), _survey(data)
    if hint := _EXCEL_HINT.match(start):
        return [_Delimited(data, survey, hint[1], first_line=2)]
    separators = [separator for separator in _SEPARATORS if separator in start] or [","]
    return [_Delimited(data, survey, separator, first_line=1) for separator in separators]


def piece_grid(data: Utf8, separator: str, lines_before: int) -> Grid:
    """Make a grid of some whole rows from within a file, which have no header."""
    return _Delimited(data, _survey(data), separator, first_line=1, lines_before=lines_before)


def separator_of(grid: Grid) -> str:
    """The separator under which one of `read_grids` sees its file."""
    assert isinstance(grid, _Delimited)
    return grid.separator


class _Survey(NamedTuple):
    size: int
    # The bytes that end lines, of which there may be two for each line.
    line_breaks: int
    has_quotes: bool


class _Delimited:
    has_names = False

    def __init__(
        self, data: Utf8, survey: _Survey, separator: str, first_line: int, lines_before: int = 0
    ) -> None:
        self.sheet: str | None = None
        self._data = data
        self._survey = survey
        self.separator = separator
        self._first_line = first_line
        self._lines_before = lines_before
        self.head: list[Row] = []
        # Under the wrong separator, quotation marks seem out of place.
        with suppress(InputError):
            filled = (row for row in self._rows() if "".join(row.cells).strip())
            self.head.extend(islice(filled, HEAD_ROWS))

    def body(self, header: Row, varied: Collection[int]) -> Body:
        check_columns(width(header.cells))
        return self._parse_regular(header, varied) or self._parse_irregular(header)

    def _parse_regular(self, header: Row, varied: Collection[int]) -> Body | None:
        """Parse with Arrow, or give None if rows are ragged or quotation marks are loose."""
        rows = [row for row in self.head if row.line > header.line]
        named = width(header.cells)
        count = len(rows[0].cells) if rows else 0
        if not named <= count <= min(len(header.cells), named + _SPARE_COLUMNS):
            return None
        # Empty lines become blank rows, so that the rows' numbers follow from the first one's.
        # Very many of them would fill the memory.
        if self._survey.line_breaks * count > max(limits.TABLE_CELLS, 2 * self._survey.size):
            return None
        quoted = self._is_quoted
        if not self.separator.isascii() or (quoted and not self._quotes_enclose_cells()):
            return None
        types = {
            str(place): pa.large_string()
            if place in varied or look_varied(tuple(row.cells[place : place + 1]) for row in rows)
            else pa.dictionary(pa.int32(), pa.string())
            for place in range(count)
        }
        dialect = arrow_csv.ParseOptions(
            delimiter=self.separator,
            quote_char=quoted and '"',
            newlines_in_values=quoted,
            ignore_empty_lines=False,
        )
        try:
            with arrow.open_input(self._data) as file:
                reading = arrow_csv.ReadOptions(
                    column_names=list(types),
                    skip_rows=rows[0].line - 1 - self._lines_before,
                    block_size=_block_size(file) if quoted else None,
                )
                file.seek(0)
                converting = arrow_csv.ConvertOptions(column_types=types, check_utf8=False)
                cells = arrow_csv.read_csv(file, reading, dialect, converting).columns
        except pa.ArrowInvalid:
            return None
        except pa.ArrowException as error:
            raise_if_out_of_memory(error)
            raise
        columns = list(map(Column, cells))
        unnamed = {place for place in range(named, count) if columns[place].counts}
        first = next(at for at, row in enumerate(self._rows(), 1) if row.line == rows[0].line)
        numbers = range(first, first + len(cells[0]))
        locate = partial(self._locate, numbers)
        return Body(columns[:named], locate, unnamed, row_numbers=numbers, last_row=numbers[-1])

    def _locate(self, numbers: range, row: int) -> str:
        return f"line {next(islice(self._rows(), numbers[row] - 1, None)).line:,}"

    def _parse_irregular(self, header: Row) -> Body:
        named, lines, numbers, padding = width(header.cells), array("q"), array("q"), 0
        body = Body([], lambda row: f"line {lines[row]:,}", row_numbers=numbers)
        chunks: list[list[arrow.Array]] = [[] for _ in range(named)]

        def filled() -> Iterator[tuple[int, Row]]:
            for body.last_row, row in enumerate(self._rows(), 1):
                if row.line > header.line and any(row.cells):
                    yield body.last_row, row

        rows = filled()
        while batch := list(islice(rows, _BATCH_CELLS // len(header.cells) + 1)):
            for number, (line, cells) in batch:
                if len(cells) < named:
                    body.short_rows[len(lines)] = named - len(cells)
                    padding += named - len(cells)
                    cells.extend([""] * (named - len(cells)))
                elif len(cells) > named:
                    _cut_to_named(cells, header, named, len(lines), body)
                lines.append(line)
                numbers.append(number)
            if padding > limits.TABLE_CELLS:
                raise InputError(
                    f"its rows lack more than the limit of {limits.TABLE_CELLS:,} cells that "
                    f"line {header.line} names. Remove the names of the unused columns."
                )
            by_column = zip(*(row.cells for _, row in batch), strict=True)
            for own, column in zip(chunks, by_column, strict=True):
                own.append(arrow.from_texts(column))
        body.columns = [Column(pa.chunked_array(own, pa.large_string())) for own in chunks]
        return body

    def _rows(self) -> Iterator[Row]:
        csv.field_size_limit(limits.DOCUMENT_BYTES)
        with _open_lines(self._data) as file:
            reader = csv.reader(
                islice(file, self._first_line - 1, None),
                delimiter=self.separator,
                quoting=csv.QUOTE_MINIMAL if self._is_quoted else csv.QUOTE_NONE,
                skipinitialspace=True,
                strict=True,
            )
            line = first = self._lines_before + self._first_line
            try:
                for cells in reader:
                    yield Row(line, cells)
                    line = first + reader.line_num
            except csv.Error as error:
                raise InputError(
                    f"line {line:,} has a quotation mark out of place ({error}). Put the cell in "
                    "quotation marks and double those inside it."
                ) from None

    @cached_property
    def _is_quoted(self) -> bool:
        """Whether the file has quotation marks, and they are there to enclose cells."""
        if self.separator != "\t" or not self._survey.has_quotes:
            return self._survey.has_quotes
        # Tab-separated files are often written with no quoting, and their text may hold quotes.
        try:
            with _open_lines(self._data) as file:
                rows = csv.reader(file, delimiter="\t", strict=True)
                return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
        except csv.Error:
            return False

    def _quotes_enclose_cells(self) -> bool:
        """Whether each opening mark starts a cell and each closing one ends it, or is doubled.

        Arrow does not check this, and would silently swallow the rows after a stray mark.
        """
        is_edge = np.zeros(256, np.bool_)
        is_edge[list(f'{self.separator}\r\n"'.encode())] = True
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


def _chunks(data: Utf8) -> Iterator[bytes]:
    with open_utf8(data) as file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")


def _open_lines(data: Utf8) -> TextIO:
    return io.TextIOWrapper(open_utf8(data), "utf-8", newline="")


def _survey(data: Utf8) -> _Survey:
    size, line_breaks, has_quotes = 0, 0, False
    for chunk in _chunks(data):
        size, has_quotes = size + len(chunk), has_quotes or b'"' in chunk
        codes = np.frombuffer(chunk, np.uint8)
        line_breaks += sum(int(np.count_nonzero(codes == end)) for end in b"\n\r" if end in chunk)
    return _Survey(size, line_breaks, has_quotes)


def _block_size(file: Any) -> int:
    """Find a size of blocks that parts no CRLF. Inside a cell, Arrow would lose its second half."""
    for size in range(limits.MIB, _LARGEST_BLOCK, _CHUNK_BYTES + 1):
        if all(file.read_at(2, edge - 1) != b"\r\n" for edge in range(size, file.size(), size)):
            return size
    raise pa.ArrowInvalid("every size parts a line ending")
