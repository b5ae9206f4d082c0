"""Large Parquet files, divided by row group. A group that is too large is read a part at a time."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate, groupby
from typing import Any

import pyarrow as pa

from labelscore import limits
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.ranged import RangedFile, SeekableFile, Sizes
from labelscore.sources.table import arrow
from labelscore.sources.table.column import SAMPLE_ROWS, Column
from labelscore.sources.table.formats.parquet import (
    ADVICE,
    SOUND,
    Footer,
    GroupReader,
    as_columns,
    read_footer,
)
from labelscore.sources.table.formats.records import Records, from_schema, unreadable
from labelscore.sources.table.heading import find_roles
from labelscore.sources.table.large.division import (
    FEWEST_SAMPLED,
    Extent,
    ParquetDivision,
    ParquetPiece,
    PieceGrid,
)
from labelscore.sources.unpacking import Allowance

# A cell takes about as much memory as this many bytes of CSV do.
_CELL_BYTES = 4


def divide_parquet(
    files: Sequence[RangedFile], sizes: Sizes, options: Options, *, is_source: bool
) -> ParquetDivision | None:
    """Divide the files by their footers. None if they are small, or have other columns."""
    opened = [_File(file) for file in files]
    pieces, names, weight = list[ParquetPiece](), None, 0
    for number, file in enumerate(opened):
        own = [cell.strip() for row in file.grid(slice(0, 0), list).head for cell in row.cells]
        if not own or own != (names := names or own):
            return None
        weight += sum(file.weights)
        pieces += _pieces_of(number, file, sizes.piece)
    if names is None or weight <= sizes.whole or len(pieces) < 2:
        return None
    for file in opened:
        file.footer.check_declared_cells(file.size)
    roles = find_roles(names, options, is_source=is_source)
    return ParquetDivision(names=names, roles=roles, pieces=pieces)


def _pieces_of(number: int, file: "_File", size: int) -> Iterator[ParquetPiece]:
    """Join small row groups into a piece, and divide a large one into equal pieces."""
    first = rows = weight = 0
    for group, (own_rows, own_weight) in enumerate(zip(file.rows, file.weights, strict=True)):
        if rows and weight + own_weight > size:
            yield ParquetPiece(number, first, group - first, 0, rows)
            first, rows, weight = group, 0, 0
        if own_weight <= size or not own_rows:
            rows, weight = rows + own_rows, weight + own_weight
            continue
        step = -(-own_rows // -(-own_weight // size))
        for start in range(0, own_rows, step):
            yield ParquetPiece(number, group, 1, start, min(step, own_rows - start))
        first = group + 1
    if rows:
        yield ParquetPiece(number, first, len(file.rows) - first, 0, rows)


class ParquetFiles:
    """Reads the pieces of some Parquet files. Those of one row group are best read in order."""

    def __init__(self, files: Sequence[RangedFile], division: ParquetDivision) -> None:
        self._pieces = division.pieces
        self._file = lru_cache(1)(lambda number: _File(files[number]))
        self._cursor: _Cursor | None = None
        self.count = len(self._pieces)
        sizes = [len(list(own)) for _, own in groupby(self._pieces, key=lambda one: one[:2])]
        ends = accumulate(sizes)
        self.groups: Sequence[range] = [
            range(end - size, end) for size, end in zip(sizes, ends, strict=True)
        ]

    def file_of(self, index: int) -> int:
        return self._pieces[index].file

    def read(self, index: int, before: Extent, warnings: Warnings, *, is_sample: bool) -> PieceGrid:
        piece = self._pieces[index]
        file = self._file(piece.file)
        first = sum(file.rows[: piece.first_group]) + piece.first_row
        if is_sample:
            group = next(n for n in range(piece.first_group, len(file.rows)) if file.rows[n])
            # Where rows are long, a piece has few, and a share of those is enough.
            share = max(piece.rows // 8, FEWEST_SAMPLED)
            rows = min(piece.rows, file.rows[group], SAMPLE_ROWS, share)
            piece = piece._replace(first_group=group, groups=1, rows=rows)
        rows_of_file = slice(first, first + piece.rows)
        return PieceGrid(file.grid(rows_of_file, partial(self._load, file, piece)), None)

    def _load(self, file: "_File", piece: ParquetPiece, varied: Collection[int]) -> list[Column]:
        groups = range(piece.first_group, piece.first_group + piece.groups)
        with unreadable(SOUND):
            if piece.rows == sum(file.rows[groups.start : groups.stop]):
                reader = file.reader(groups, varied)
                return as_columns(reader.read_all(), reader.allowance)
            if not (self._cursor and self._cursor.can_reach(piece)):
                self._cursor = _Cursor(piece, file.reader(groups, varied))
            return as_columns(self._cursor.read(piece), self._cursor.allowance)


class _Cursor:
    """A place in a large row group. Its rows can only be read from the first on."""

    def __init__(self, piece: ParquetPiece, reader: GroupReader) -> None:
        self._group, self._size, self._next = piece[:2], piece.rows, 0
        self._batches = reader.read_batches(piece.rows)
        self._left: list[Any] = []
        self.allowance = reader.allowance

    def can_reach(self, piece: ParquetPiece) -> bool:
        is_ahead = piece[:2] == self._group and piece.first_row >= self._next
        # One that read a sample has batches too small to go on with.
        return is_ahead and piece.rows <= 2 * self._size

    def read(self, piece: ParquetPiece) -> Any:
        for _ in self._take(piece.first_row - self._next):
            pass
        return pa.Table.from_batches(list(self._take(piece.rows)))

    def _take(self, rows: int) -> Iterator[Any]:
        while rows:
            if (batch := self._left.pop() if self._left else next(self._batches, None)) is None:
                raise ValueError("a row group has fewer rows than it declares")
            if len(batch) > rows:
                self._left, batch = [batch.slice(rows)], batch.slice(0, rows)
            rows, self._next = rows - len(batch), self._next + len(batch)
            yield batch


class _File:
    """One Parquet file, with the rows and the weight of each of its row groups."""

    def __init__(self, file: RangedFile) -> None:
        self._file, self.size = file, file.size
        with unreadable(SOUND):
            self.footer, self.rows, self.weights = _describe(_Identified(file, self._open))

    def grid(self, rows: slice, load: Any) -> Records:
        return from_schema(self.footer.schema, self.footer.metadata.num_rows, load, rows)

    def reader(self, groups: range, varied: Collection[int]) -> GroupReader:
        """Open some row groups, which get their share of what the file may unpack to."""
        limit = max(limits.SMALL_FILE_UNPACKED_BYTES, limits.UNPACKING_RATIO * self.size)
        share = sum(self.weights[groups.start : groups.stop]) / sum(self.weights)
        allowance = Allowance(limit, ADVICE, share)
        return GroupReader(self._open(), self.footer, groups, varied, allowance)

    def _open(self) -> Any:
        # Each reader has a file of its own, since forked processes must not share a position.
        return arrow.open_input(self._file.path) if self._file.path else self._remote

    @cached_property
    def _remote(self) -> Any:
        return pa.PythonFile(SeekableFile(self._file), "r")


class _Identified:
    """A way to open a file, which is equal to any other for the same content."""

    def __init__(self, file: RangedFile, open_: Any) -> None:
        self._key, self.open = (file.name, file.size, file.version), open_

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identified) and other._key == self._key


# A worker reads many parts of one file, whose footer may have megabytes.
@lru_cache(1)
def _describe(file: _Identified) -> tuple[Footer, list[int], list[int]]:
    footer = read_footer(file.open())
    del file.open
    groups = list(map(footer.metadata.row_group, range(footer.metadata.num_row_groups)))
    if any(group.num_rows < 0 for group in groups):
        raise ValueError("its footer is damaged")
    row_bytes = _CELL_BYTES * footer.metadata.num_columns
    weights = [max(group.num_rows * row_bytes, group.total_byte_size, 1) for group in groups]
    return footer, [group.num_rows for group in groups], weights
