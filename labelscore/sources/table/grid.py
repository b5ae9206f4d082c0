"""What every file format gives the table reader: its first rows, and then its cells by column."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.table.column import Column

# How far down the header may be.
HEAD_ROWS = 50
# This joins the names that a column has in several header rows.
LEVELS = " / "


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Body:
    """The rows under a header, which are counted from 0. Some may be blank."""

    # Up to the last column that has a name.
    columns: list[Column]
    # Says where a row is in the file, such as "line 7". It may have to read the file again.
    locate: Callable[[int], str]
    # The positions of further columns, with no name, that hold something.
    unnamed: set[int] = field(default_factory=set)
    # The rows of a text file that stop before the last named column, with the cells they lack.
    short_rows: dict[int, int] = field(default_factory=dict)
    # The rows of a text file that go on past the header, with what they hold there.
    long_rows: dict[int, str] = field(default_factory=dict)
    # For each row, the number that a spreadsheet shows beside it. Records count from 1.
    row_numbers: Sequence[int] = ()
    # The number of the last row, which may be a blank one that is left out here.
    last_row: int = 0


class Grid(Protocol):
    """One way to see a file as cells: a sheet, records, or text under one separator."""

    # Set for a workbook's sheet.
    sheet: str | None
    # The first rows that are not blank.
    head: list[Row]
    # Whether the format itself names the columns, so that the one row of `head` is the header.
    has_names: bool

    def body(self, header: Row, varied: Collection[int]) -> Body:
        """Read what is under the header. The `varied` columns hold ids or text."""


def check_columns(count: int) -> None:
    """Refuse a table that has too many columns, before any of them is built."""
    if count > limits.TABLE_COLUMNS:
        raise InputError(
            f"it has {count:,} columns, past the limit of {limits.TABLE_COLUMNS:,}. Remove those "
            "that are not labels, or give a line for each label."
        )


def look_varied(first_cells: Iterable[Hashable]) -> bool:
    """Whether a column starts with so many values that a dictionary of them would save nothing."""
    return len(set(first_cells)) > 0.9 * HEAD_ROWS


def width(cells: Iterable[str]) -> int:
    """Count up to the last filled cell, since pandas and R leave the first column unnamed."""
    return max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)
