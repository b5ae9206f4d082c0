"""Measuring a workbook before calamine reads it, since a failed allocation there ends the process.

A small workbook can stand for gigabytes in three ways: its parts are compressed, a text is stored
once for any number of cells, and calamine allocates the whole rectangle around a sheet's contents.
"""

import re
from collections import Counter
from pathlib import Path
from xml.parsers import expat

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.archive import Archive
from labelscore.sources.table.formats.workbook_xml import column_number
from labelscore.sources.unpacking import Allowance, unpacked_limit

# What a cell of a sheet's rectangle counts as, filled or not.
_CELL_BYTES = 16
# The length of `<c t="s"><v>0</v></c>`, than which no cell with a shared text is shorter.
_SHORTEST_SHARED_CELL = 21
# The letters of the first so many columns.
_WIDTHS = {26: b"[A-Z]", 130: b"[A-D]?[A-Z]", 702: b"[A-Z]{1,2}"}

_ROW_OR_CELL = re.compile(
    rb"""<(?:[\w.-]+:)?(row|c)(?=[\s/>])"""
    rb"""(?:(?:[^<>"']|"[^"<]*"|'[^'<]*')*?\sr\s*=\s*["']([A-Za-z]*)(\d+)["'])?"""
    rb"""(?:[^<>"'/]++|"[^"<]*"|'[^'<]*')*+(>(?!</))?"""
)
_PREFIXED_CELL = re.compile(rb":c[\s>]")
_COMMENT_OR_CDATA = re.compile(rb"<!(?:--.*?(?:-->|\Z)|\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
_STRING_END = re.compile(rb"</(?:[\w.-]+:)?si\s*>|<si\s*/>")
_SHARED_CELL = re.compile(rb""""s"[^<>]*><(?:\w+:)?v>(\d{1,9})</(?:\w+:)?v></""")


def unpack(path: Path) -> dict[str, bytes]:
    """Unpack a workbook's parts, by their names in lower case, unless it is past a limit."""
    limit = unpacked_limit(path.stat().st_size)
    archive = Archive(path)
    Allowance(min(limit, limits.WORKBOOK_UNPACKED_BYTES), "Save it as CSV.").spend(
        archive.unpacked_bytes
    )
    parts = {entry.filename.lower(): archive.read(entry) for entry in archive.entries}
    if len(parts) < len(archive.entries):
        raise ValueError("two of its parts have the same name")
    if "xl/workbook.bin" in parts:
        raise InputError("it is an .xlsb workbook. Save it as .xlsx or CSV.")
    texts, area = text_allowance(path), _Area(min(limits.TABLE_CELLS, limit // _CELL_BYTES))
    if "content.xml" in parts:
        _OpenDocument(texts, area).measure(parts["content.xml"])

    strings = _shared_strings(b"".join(parts[name] for name in parts if "sharedstr" in name))
    # Most workbooks would fit even if every cell held the longest text.
    longest = max(map(len, strings.split(b"</si>")))
    must_fit = longest * (archive.unpacked_bytes // _SHORTEST_SHARED_CELL) <= texts.left
    lengths = [] if must_fit else list(map(len, _STRING_END.split(strings)))
    # A sheet's part may have any name.
    for sheet in (part for part in parts.values() if b"sheetData" in part):
        if _may_be_sparse(sheet):
            area.add(*_last_row_and_column(sheet))
        if not must_fit:
            texts.spend(_shared_bytes(sheet, lengths))
    return parts


def text_allowance(path: Path) -> Allowance:
    """Make the allowance for the text in a workbook's cells."""
    return Allowance(
        min(unpacked_limit(path.stat().st_size), limits.WORKBOOK_UNPACKED_BYTES),
        "Remove the columns that repeat a long text, or save it as CSV.",
    )


class _Area:
    """The cells in the rectangles of all sheets."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._cells = 0

    def add(self, rows: int, columns: int) -> None:
        self._cells += rows * columns
        if self._cells > self._limit:
            raise InputError(
                f"a sheet's contents reach row {rows:,} and column {columns:,}, which takes it "
                f"past the limit of {self._limit:,} cells for a workbook of its size. Delete what "
                "lies beside and below the table."
            )


def _may_be_sparse(sheet: bytes) -> bool:
    """Whether the cells may reach further than the sheet's length explains.

    One search clears an ordinary sheet, far sooner than visiting each cell would.
    """
    if _PREFIXED_CELL.search(sheet):
        return True
    for columns, letters in _WIDTHS.items():
        digits = len(str(min(len(sheet), limits.TABLE_CELLS // 10) // columns))
        if not re.search(rb'<c(?! r="%s\d{1,%d}")[\s>](?![^<>]*/>)' % (letters, digits), sheet):
            return False
    return True


def _last_row_and_column(sheet: bytes) -> tuple[int, int]:
    """Find how far the filled cells reach. A row or cell with no address follows the last."""
    row = column = last_row = last_column = 0
    for tag in _ROW_OR_CELL.finditer(sheet):
        name, letters, digits, has_contents = tag.groups()
        if name == b"row":
            row, column = int(digits) if digits else row + 1, 0
            continue
        column = column_number(letters) if letters else column + 1
        if has_contents:
            own_row = int(digits) if digits else row
            last_row = own_row if own_row > last_row else last_row
            last_column = column if column > last_column else last_column
    return last_row, last_column


def _shared_strings(strings: bytes) -> bytes:
    """Check the XML of the shared texts, and blank out comments that could hide a text's end."""
    declared = re.search(rb"""uniqueCount\s*=\s*["'](\d+)""", strings)
    # Calamine makes room for as many as are declared.
    if declared and int(declared[1]) > len(strings):
        raise ValueError("it declares more texts than it has")
    return _COMMENT_OR_CDATA.sub(lambda found: bytes(len(found[0])), strings)


def _shared_bytes(sheet: bytes, lengths: list[int]) -> int:
    """Count the shared text in a sheet's cells. A cell in an unusual form counts as the longest."""
    uses = Counter(_SHARED_CELL.findall(sheet))
    unusual = sheet.count(b'"s"') + sheet.count(b"'s'") - uses.total()
    last = len(lengths) - 1
    usual = sum(lengths[min(int(number), last)] * times for number, times in uses.items())
    return usual + unusual * max(lengths)


class _OpenDocument:
    """Measures an .ods workbook, in which a row, a cell or a space says how often it repeats."""

    def __init__(self, texts: Allowance, area: _Area) -> None:
        self._texts = texts
        self._area = area
        self._row = self._column = self._last_row = self._last_column = 0
        # How often the current row repeats, and the current cell in all those rows.
        self._rows = self._cells = 1

    def measure(self, content: bytes) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda text: self._texts.spend(self._cells * len(text))
        try:
            parser.Parse(content, True)
        except expat.ExpatError as error:
            raise ValueError(str(error)) from None

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        def times(attribute: str) -> int:
            return abs(int(attributes.get(attribute, 1)))

        if name == "table:table-row":
            self._rows = times("table:number-rows-repeated")
            self._row, self._column = self._row + self._rows, 0
        elif name in ("table:table-cell", "table:covered-table-cell"):
            columns = times("table:number-columns-repeated")
            self._column, self._cells = self._column + columns, self._rows * columns
            if any(key.startswith("office:") or key == "table:formula" for key in attributes):
                self._last_row = self._row
                self._last_column = max(self._last_column, self._column)
                self._texts.spend(self._cells * max(map(len, attributes.values())))
        elif name == "text:s":
            self._texts.spend(self._cells * times("text:c"))

    def _end(self, name: str) -> None:
        if name == "table:table-row":
            self._cells = 1
        elif name == "table:table":
            self._area.add(self._last_row, self._last_column)
            self._row = self._last_row = self._last_column = 0
