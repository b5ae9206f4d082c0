"""How a large table's files are divided into pieces, and what each format's reader gives."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from labelscore.labels.warnings import Warnings
from labelscore.sources.table.grid import Grid

_PLACES_SAMPLED = 16
# Each of those gives at least about so many rows.
FEWEST_SAMPLED = 125


class Extent(NamedTuple):
    """How much of a file some of its rows take up."""

    lines: int = 0
    # As a spreadsheet counts them. A row may have several lines.
    rows: int = 0


class Division(Struct, tag=True, kw_only=True):
    """All that another process needs to find the pieces. Each format has its subclass."""

    # The columns' names, and the column for each role that has one.
    names: list[str]
    roles: dict[str, str]


class TextDivision(Division, kw_only=True):
    """A CSV or JSON Lines file. Each piece begins with the first row after a multiple of `step`."""

    # None for JSON Lines.
    separator: str | None
    # Where the rows begin, and what comes before them.
    start: int
    header: Extent
    # Where the blank rows at the end begin.
    end: int
    step: int
    # How much of a piece is sampled.
    sample_bytes: int


class ParquetPiece(NamedTuple):
    """Some whole row groups of one file, or some rows of one large group."""

    file: int
    first_group: int
    groups: int
    # These count from the start of the first group.
    first_row: int
    rows: int


class ParquetDivision(Division, kw_only=True):
    """One or more Parquet files with the same columns."""

    pieces: list[ParquetPiece]


class PieceGrid(NamedTuple):
    """One piece's cells, with the columns of its `Division`."""

    grid: Grid
    # How many lines it has, or None if its rows are numbered as in the file.
    lines: int | None
    # As a `Piece` has it.
    is_utf8: bool | None = None


class Divided(Protocol):
    """A format's reader of pieces."""

    count: int
    groups: Sequence[range]

    def read(self, index: int, before: Extent, warnings: Warnings, *, is_sample: bool) -> PieceGrid:
        """Read a piece, or as a sample only its first rows. Messages count on from `before`."""

    def file_of(self, index: int) -> int:
        """Which file a piece is in."""


def sampled_pieces(count: int, groups: Sequence[range] = ()) -> list[int]:
    """Some pieces from the first to the last, each of which can be read without those before it."""
    firsts = [group[0] for group in groups] or range(count)
    steps = range(_PLACES_SAMPLED)
    return sorted({firsts[step * (len(firsts) - 1) // steps[-1]] for step in steps})
