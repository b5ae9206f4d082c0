"""Large CSV and JSON Lines files, divided where their rows start."""

import codecs
import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from labelscore import limits
from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.ranged import RangedFile, read_exactly
from labelscore.sources.table.column import Column
from labelscore.sources.table.formats import delimited, json_records
from labelscore.sources.table.formats.files import holds_records
from labelscore.sources.table.formats.records import Records
from labelscore.sources.table.grid import Grid, width
from labelscore.sources.table.heading import find_headings, find_roles
from labelscore.sources.table.large.division import (
    FEWEST_SAMPLED,
    Extent,
    PieceGrid,
    TextDivision,
    sampled_pieces,
)
from labelscore.sources.table.large.row_starts import next_row, too_long
from labelscore.sources.table.proposing.column_names import may_hold_answers
from labelscore.sources.text import as_utf8

RARE_FIELDS = Decision(
    "rare_fields", "Fields that very few of a large file's records have are not used: {examples}."
)

_HEAD_BYTES = limits.MIB // 4
_FEWEST_SAMPLED_BYTES = 1 << 16
_ASCII = '",;\t|\r\n'


def divide_text(
    file: RangedFile, step: int, options: Options, *, is_source: bool
) -> TextDivision | None:
    """Find the header and the first row. None if the file cannot be read in pieces."""
    head = read_exactly(file, 0, _HEAD_BYTES)
    if b"\0" in head or not _keeps_ascii(options.encoding):
        return None
    if not holds_records(head):
        return _divide_csv(file, head, step, options, is_source=is_source)
    if json.detect_encoding(head) not in ("utf-8", "utf-8-sig") or not _is_json_lines(head):
        return None
    start = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
    bare = TextDivision(
        names=[],
        roles={},
        separator=None,
        start=start,
        header=Extent(),
        end=file.size,
        step=step,
        sample_bytes=_sample_bytes(len(head) // (head.count(b"\n") + 1)),
    )
    names = TextFile(file, bare, options).find_fields()
    return replace(bare, names=names, roles=find_roles(names, options, is_source=is_source))


def _sample_bytes(row_bytes: int) -> int:
    return min(max(_FEWEST_SAMPLED_BYTES, FEWEST_SAMPLED * row_bytes), limits.MIB)


def _keeps_ascii(encoding: str | None) -> bool:
    try:
        return encoding is None or _ASCII.encode(encoding).endswith(_ASCII.encode())
    except LookupError:
        return False


def _is_json_lines(head: bytes) -> bool:
    return head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")


def _divide_csv(
    file: RangedFile, head: bytes, step: int, options: Options, *, is_source: bool
) -> TextDivision | None:
    lines = head.splitlines(keepends=True)[:-1]
    marks = np.cumsum([line.count(b'"') for line in lines])
    # Cut inside a cell, a tab-separated head would seem to have quotation marks out of place.
    lines = lines[: max((marks % 2 == 0).nonzero()[0].tolist(), default=len(lines)) + 1]
    if not lines:
        return None
    grids = delimited.read_grids(as_utf8(b"".join(lines), options.encoding, Warnings()))
    [heading] = find_headings(grids, options, is_source=is_source)
    above = [row for row in heading.grid.head if row.line <= heading.line]
    first = next((row.line for row in heading.grid.head if row.line > heading.line), None)
    separator = delimited.separator_of(heading.grid)
    if first is None or not separator.isascii():
        return None
    breaks = sum(len(f"{cell}.".splitlines()) - 1 for row in above for cell in row.cells)
    return TextDivision(
        names=heading.names,
        roles=heading.roles,
        separator=separator,
        start=sum(map(len, lines[: first - 1])),
        header=Extent(first - 1, first - 1 - breaks),
        end=_filled_bytes(file, separator),
        step=step,
        sample_bytes=_sample_bytes(max(len(",".join(row.cells)) for row in heading.grid.head)),
    )


def _filled_bytes(file: RangedFile, separator: str) -> int:
    """The file's size without the blank rows that a spreadsheet may leave at its end."""
    blank = f'{separator} "\r\n'.encode()
    for end in range(file.size, 0, -_HEAD_BYTES):
        start = max(end - _HEAD_BYTES, 0)
        if filled := read_exactly(file, start, end).rstrip(blank):
            return start + len(filled)
    return 0


class TextFile:
    """Reads the pieces of a CSV or JSON Lines file."""

    groups: Sequence[range] = ()

    def __init__(self, file: RangedFile, division: TextDivision, options: Options) -> None:
        self._file, self._division, self._options = file, division, options
        # The last piece takes the remainder, so that a closing total is not alone in it.
        self.count = max(1, round((division.end - division.start) / division.step))
        self._next_row = lru_cache(4)(
            lambda offset: next_row(file, offset, division.separator, width(division.names))
        )

    def file_of(self, index: int) -> int:
        return 0

    def read(self, index: int, before: Extent, warnings: Warnings, *, is_sample: bool) -> PieceGrid:
        data = self._bytes(index, is_sample=is_sample)
        if (separator := self._division.separator) is None:
            grid = self._with_fields(json_records.lines_grid(data, *before), before, warnings)
            return PieceGrid(grid, _count_lines(data))
        text = as_utf8(data, self._options.encoding, warnings)
        is_utf8 = None if self._options.encoding or data.isascii() else text is data
        grid = delimited.piece_grid(text, separator, before.lines)
        return PieceGrid(grid, _count_lines(data), is_utf8)

    def find_fields(self) -> list[str]:
        """The fields of the JSON records that are sampled, and those that the options name."""
        names: dict[str, None] = {}
        for index in sampled_pieces(self.count):
            # A fault is reported when the piece is read, with the number of its line.
            with suppress(InputError):
                grid = json_records.lines_grid(self._bytes(index, is_sample=True))
                names |= dict.fromkeys(cell.strip() for row in grid.head for cell in row.cells)
        known = set(map(plain_name, names))
        named = [*self._options.score_column, *self._options.ignore_column]
        rare = [name for name in named if plain_name(name) not in known and self._mentions(name)]
        return [*names, *rare]

    def _mentions(self, field: str) -> bool:
        written = [json.dumps(field, ensure_ascii=escapes).encode() for escapes in (True, False)]
        pieces = (self._bytes(index, is_sample=False) for index in range(self.count))
        return any(one in data for data in pieces for one in written)

    def _bytes(self, index: int, *, is_sample: bool) -> bytes:
        start, sampled = self._start(index), self._division.sample_bytes
        if is_sample and self._division.step > 2 * sampled:
            return read_exactly(self._file, start, self._next_row(start + sampled))
        if (end := self._start(index + 1)) < start:
            raise too_long(end)
        return read_exactly(self._file, start, end)

    def _start(self, index: int) -> int:
        if not index:
            return self._division.start
        if index == self.count:
            return self._file.size
        return self._next_row(self._division.start + index * self._division.step)

    def _with_fields(self, grid: Grid, before: Extent, warnings: Warnings) -> Grid:
        """Some records with the fields of the whole file, since they may lack some."""
        names = self._division.names

        def load(_: Collection[int]) -> list[Column]:
            own: dict[str, Column] = {}
            for row in grid.head:
                cells = map(str.strip, row.cells)
                own = dict(zip(cells, grid.body(row, ()).columns, strict=True))
            rare = [name for name, cells in own.items() if name not in names and cells.counts]
            for name in rare:
                self._ask_if_answers(name, own)
            warnings.decide(RARE_FIELDS, len(rare), examples=rare)
            blank = Column(pa.nulls(max(map(len, own.values()), default=0), pa.large_string()))
            return [own.get(name, blank) for name in names]

        return Records(names, load, before.rows)

    def _ask_if_answers(self, name: str, columns: dict[str, Column]) -> None:
        """Ask about a field that the sample lacked, if it has another field's few values."""
        values = set(map(fold, columns[name].counts))
        known = (columns[other] for other in self._division.names if other in columns)
        few = (set(map(fold, other.counts)) for other in known if not other.is_varied)
        if may_hold_answers(name) and any(2 * len(values & one) > len(values) for one in few):
            ignored = [*self._options.ignore_column, name]
            raise InputError(
                f"only a few of its records have the field {quote(name)}, which may hold answers. "
                "To score it, name it and each other labeler with --score-column.",
                [Choice("Leave it out", {"ignore_column": ignored})],
            )


def _count_lines(data: bytes) -> int:
    """Count the line endings, which in one file are all of a kind."""
    end = ord("\n" if b"\n" in data else "\r")
    chunks = np.array_split(np.frombuffer(data, np.uint8), 1 + len(data) // _HEAD_BYTES)
    return sum(int(np.count_nonzero(chunk == end)) for chunk in chunks)
