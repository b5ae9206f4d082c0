"""Finding where a row of a text file starts, without reading the file up to there.

A line break in a CSV file may be inside a quoted cell. So the lines after it are parsed both ways:
as new rows, and as the rest of a cell. Mostly one way soon meets a quotation mark out of place.
Otherwise both come to the end of the same row, and a row starts there whichever was right.
"""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.ranged import RangedFile, read_exactly

_LINE_END = re.compile(rb"\r\n?|\n")
# The first window settles nearly every place.
_WINDOWS = (1 << 16, limits.MIB, limits.PIECE_ROW_BYTES)
_ROWS_CHECKED = 8
# In place of the end of a row, this says that the lines cannot be parsed that way.
_OUT_OF_PLACE = -1


def next_row(file: RangedFile, offset: int, separator: str | None, columns: int) -> int:
    """Where a row starts soon after `offset`. It is the same in every process.

    JSON Lines has no `separator`, and each of its lines is a row.
    """
    for size in _WINDOWS:
        window = read_exactly(file, offset, offset + size)
        is_last = offset + size >= file.size
        # The last byte may be half of a line ending.
        if not (end := _LINE_END.search(window)) or (end.end() == len(window) and not is_last):
            if is_last:
                return file.size
            continue
        if separator is None:
            return offset + end.end()
        lines = window[end.end() :].splitlines(keepends=True)[: None if is_last else -1]
        is_all = is_last or size == _WINDOWS[-1]
        skipped = _lines_to_skip(lines, separator, columns, ends_file=is_last, is_all=is_all)
        if skipped is not None:
            return offset + end.end() + sum(map(len, lines[:skipped]))
    raise too_long(offset)


def too_long(offset: int) -> InputError:
    """The error for a row whose end cannot be found."""
    return InputError(
        f"the row at byte {offset:,} is longer than the limit of "
        f"{limits.PIECE_ROW_BYTES // limits.MIB} MiB for a row of a large table. Shorten it, or "
        "close its quotation marks."
    )


def _lines_to_skip(
    lines: list[bytes], separator: str, columns: int, *, ends_file: bool, is_all: bool
) -> int | None:
    """How many lines come before a row's start. None if it takes more lines, unless that is all."""
    as_cell, as_rows = (_row_ends(lines, separator, start, ends_file) for start in ('"', ""))
    if (cell_end := next(as_cell, None)) is None:
        # No quotation mark closes a cell here. Lines of a very long cell would not look like rows.
        counts = [line.count(separator.encode()) for line in lines[:_ROWS_CHECKED] if line.strip()]
        return 0 if is_all or (len(counts) > 1 and min(counts) >= columns - 1) else None
    one: int | None = cell_end
    other: int | None = 0
    while one is not None and other is not None and one != other:
        if _OUT_OF_PLACE in (one, other):
            return 0 if one == _OUT_OF_PLACE else cell_end
        if one < other:
            one = next(as_cell, None)
        else:
            other = next(as_rows, None)
    if one == other and one is not None:
        return one
    # Each cell's opening mark may pass for a closing one, as where all of them start with a break.
    return _by_width(lines, separator, columns, cell_end) if is_all else None


def _by_width(lines: list[bytes], separator: str, columns: int, cell_end: int) -> int:
    """Choose the start from which more rows have the header's number of cells."""

    def fitting(start: int) -> int:
        rows = islice(_reader(lines[start:], separator, "", strict=False), _ROWS_CHECKED)
        return sum(len(row) == columns for row in rows)

    return max((0, cell_end), key=fitting)


def _row_ends(lines: list[bytes], separator: str, opening: str, ends_file: bool) -> Iterator[int]:
    """After how many lines each row ends, if `opening` comes before the first."""
    if opening and b'"' not in b"".join(lines):
        return
    reader = _reader(lines, separator, opening, strict=True)
    try:
        for _ in reader:
            yield reader.line_num
    except csv.Error as error:
        if ends_file or "unexpected end of data" not in str(error):
            yield _OUT_OF_PLACE


def _reader(lines: list[bytes], separator: str, opening: str, *, strict: bool) -> Any:
    csv.field_size_limit(limits.DOCUMENT_BYTES)
    # Separators and quotation marks are the same bytes in every encoding that is read in pieces.
    texts = (line.decode("latin-1") for line in lines)
    opened = chain((opening + first for first in islice(texts, 1)), texts)
    return csv.reader(opened, delimiter=separator, skipinitialspace=True, strict=strict)
