"""A large table's rows, a piece at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar

import numpy as np

from labelscore.errors import InputError, encodable, errors_within, quote
from labelscore.labels.block import Piece
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.named_files import short_names
from labelscore.sources.ranged import RangedFile
from labelscore.sources.table.formats.records import Records
from labelscore.sources.table.heading import Heading
from labelscore.sources.table.items import in_block_order
from labelscore.sources.table.large.division import (
    Divided,
    Extent,
    ParquetDivision,
    TextDivision,
)
from labelscore.sources.table.loading import Found
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.own_files import with_own_layout
from labelscore.sources.table.table import Table, read_piece

T = TypeVar("T")


class LargeTable:
    """A divided table. Its pieces can be read in any order, also in a forked process."""

    def __init__(
        self,
        files: Sequence[RangedFile],
        division: TextDivision | ParquetDivision,
        options: Options,
        *,
        is_source: bool,
    ) -> None:
        self.files, self.division = files, division
        self.options, self.is_source = options, is_source
        self._divided = _reader(files, division, options)
        self.count, self.groups = self._divided.count, self._divided.groups
        self.file_of = self._divided.file_of
        self.file_names = [encodable(PurePosixPath(files[0].name).stem)]
        if len(files) > 1:
            self.file_names = short_names([file.name for file in files])

    def read(
        self, index: int, use: Callable[[Table], T], *, is_sample: bool = False
    ) -> tuple[T, Piece]:
        """Make something of a piece's items, which may be none. A sample has only the first.

        The lines before a piece are counted only if there is a fault to place.
        """
        try:
            return self._read(index, use, self._header(index), is_sample)
        except InputError:
            if not index or isinstance(self.division, ParquetDivision):
                raise
        return self._read(index, use, self._before(index), is_sample)

    def as_found(self, sample: Table, file: int = 0) -> Found:
        """Some rows of one of the files, in place of all that a `Loader` would read."""
        name, names = self.file_names[file], self.division.names
        heading = Heading(Records(names, lambda _: []), 0, names, self.division.roles)
        return Found(name, heading, sample=replace(sample, name=name))

    def locate(self, index: int, row: int) -> str:
        """Say where an item of a piece is in the file."""
        return self._read(index, lambda table: table.locate(row), self._before(index), False)[0]

    def _header(self, index: int) -> Extent:
        division = self.division
        return division.header if isinstance(division, TextDivision) and not index else Extent()

    def _before(self, index: int) -> Extent:
        """How much of the file comes before a piece. An earlier piece's fault is raised first."""
        before = self._header(0)
        for earlier in range(index if isinstance(self.division, TextDivision) else 0):
            _, piece = self._read(earlier, len, before, False)
            before = Extent(piece.lines, piece.rows)
        return before

    def _read(
        self, index: int, use: Callable[[Table], T], before: Extent, is_sample: bool
    ) -> tuple[T, Piece]:
        if len(self.file_names) == 1:
            return self._read_named(index, use, before, is_sample)
        with errors_within(quote(self.file_names[self.file_of(index)])):
            return self._read_named(index, use, before, is_sample)

    def _read_named(
        self, index: int, use: Callable[[Table], T], before: Extent, is_sample: bool
    ) -> tuple[T, Piece]:
        warnings, names, roles = Warnings(), self.division.names, self.division.roles
        grid, lines, is_utf8 = self._divided.read(index, before, warnings, is_sample=is_sample)
        heading = Heading(grid, 0, names, roles)
        table, rows = read_piece(
            self.file_names[self.file_of(index)],
            heading,
            self.options,
            warnings,
            is_first=not index,
            is_last=index == self.count - 1 and not is_sample,
        )
        if before.rows and not grid.has_names and len(table):
            numbers = in_block_order(table.row_numbers, None).astype(np.int64) + before.rows
            table = replace(table, row_numbers=numbers)
        draft = Draft(table, self.options, warnings, dict(roles))
        made = use(with_own_layout(draft, is_source=self.is_source).table if len(table) else table)
        if lines is None:
            return made, Piece(0, 0, warnings, file=table.name if self.file_names[1:] else "")
        return made, Piece(before.lines + lines, before.rows + rows, warnings, is_utf8=is_utf8)


def _reader(
    files: Sequence[RangedFile], division: TextDivision | ParquetDivision, options: Options
) -> Divided:
    # Each is imported on demand, since Parquet loads the clients of several cloud stores.
    if isinstance(division, ParquetDivision):
        from labelscore.sources.table.large.parquet_files import ParquetFiles

        return ParquetFiles(files, division)
    from labelscore.sources.table.large.text_files import TextFile

    return TextFile(files[0], division, options)
