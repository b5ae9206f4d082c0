"""A table as named columns, checked and cleared of the rows that are not items."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, Mask
from labelscore.labels.warnings import EXAMPLES_KEPT, Decision, Warnings
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import Body, Row, width
from labelscore.sources.table.heading import Heading
from labelscore.sources.table.margins import find_items

SHORT_ROW = Decision(
    "short_row", "Rows with fewer cells than the header end in blanks: {count} ({examples})."
)
FOOTER = Decision("footer", "Closing rows that hold a total or a note are left out: {examples}.")

NO_ROWS = "it has a header and no rows under it."

# Where files are put end to end, these columns are added for each row's file and its place there.
FILE, PLACE = "(file)", "(row)"


@dataclass(frozen=True)
class Table:
    """The rows that are items. A column is known by its name, which is as the header has it."""

    # The name of its file without the ending, or of its sheet.
    name: str
    columns: dict[str, Column]
    # Says where a row is in the file, such as "line 7".
    locate: Callable[[int], str]
    # The number that a spreadsheet shows for each row. Empty if the rows are not a file's.
    row_numbers: Sequence[int] | Ints = ()
    # The positions, from 0, of columns that hold something and have no name.
    unnamed: list[int] = field(default_factory=list)
    # Where files were put end to end: the rows of those that lack a column, by its name.
    absent: dict[str, Mask] = field(default_factory=dict)
    # Whether any row has fewer cells than the header.
    has_short_rows: bool = False
    _is_unique: dict[str, bool] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def find(self, name: str | None) -> str | None:
        """The column that a user means by this name, in whatever letter case."""
        plain = plain_name(name or "")
        return next((own for own in self.columns if plain_name(own) == plain), None)

    def only(self, rows: Mask) -> "Table":
        """The table with only these rows."""
        if rows.all():
            return self
        kept, locate = rows.nonzero()[0], self.locate
        return replace(
            self,
            columns={name: column.take(kept) for name, column in self.columns.items()},
            locate=lambda row: locate(int(kept[row])),
            row_numbers=np.asarray(self.row_numbers)[kept],
        )

    def is_unique(self, name: str) -> bool:
        """Whether no two rows have the same cell in this column."""
        if name not in self._is_unique:
            self._is_unique[name] = self[name].as_keys().is_unique()
        return self._is_unique[name]

    def number_rows(self, names: Iterable[str | None]) -> Ints:
        """A number for each row, counting up, which is the same where these columns are equal."""
        numbered = [self[name].as_keys().numbered() for name in names if name]
        first, *others = numbered or [np.arange(len(self))]
        for other in others:
            first = number_pairs(first, other)
        return first

    def refuse_blanks(self, name: str, blanks: Mask) -> None:
        """Stop at the first of these rows, which lack the cell that they need in this column."""
        if blanks.any():
            raise InputError(
                f"{self.locate(int(blanks.argmax()))} has nothing under {quote(name)}. "
                "Fill it in, or remove the row."
            )


def read_table(
    name: str,
    heading: Heading,
    options: Options,
    warnings: Warnings,
    *,
    spare_cells: int = 0,
    may_be_empty: bool = False,
) -> Table:
    """Read the rows under a heading. Each may lack its last `spare_cells`, unremarked."""
    body = _read_body(heading)
    is_item, footer = find_items(body, heading)
    warnings.decide(FOOTER, len(footer), examples=map(body.locate, footer[:EXAMPLES_KEPT]))
    if not (is_item.any() or may_be_empty):
        raise InputError(NO_ROWS)
    return _items_of(name, body, heading, is_item, options, warnings, spare_cells)


def read_piece(
    name: str,
    heading: Heading,
    options: Options,
    warnings: Warnings,
    *,
    is_first: bool,
    is_last: bool,
) -> tuple[Table, int]:
    """Read some rows from within a file, and count them with the blank ones."""
    body = _read_body(heading)
    is_item, footer = find_items(body, heading, is_first=is_first)
    if is_last:
        warnings.decide(FOOTER, len(footer), examples=map(body.locate, footer[:EXAMPLES_KEPT]))
    else:
        is_item[footer] = True
    return _items_of(name, body, heading, is_item, options, warnings, 0), body.last_row


def _read_body(heading: Heading) -> Body:
    for repeated, times in Counter(map(plain_name, filter(None, heading.names))).most_common(1):
        if times > 1:
            raise InputError(f"its header has {times} columns {quote(repeated)}. Rename one.")
    varied = [heading.names.index(heading.roles[r]) for r in ("id", "text") if r in heading.roles]
    body = heading.grid.body(Row(heading.line, heading.names), varied)
    arrow.release_memory()
    return body


def _items_of(
    name: str,
    body: Body,
    heading: Heading,
    is_item: Mask,
    options: Options,
    warnings: Warnings,
    spare_cells: int,
) -> Table:
    _check_rows(body, heading, is_item)
    short = [row for row, lacks in body.short_rows.items() if is_item[row] and lacks > spare_cells]
    warnings.decide(SHORT_ROW, len(short), examples=map(body.locate, short[:EXAMPLES_KEPT]))
    for point in warnings.reading() if options.strict else ():
        # No option says that such rows are as they should be.
        if point.code in (FOOTER.code, SHORT_ROW.code):
            raise InputError(f"--strict does not guess. {point.message} Put those rows right.")

    columns = list(zip(heading.names, body.columns, strict=False))
    nameless = ((place, cells) for place, (own, cells) in enumerate(columns) if not own)
    unnamed = {place for place, cells in nameless if cells.take(is_item.nonzero()[0]).counts}
    named = {own: cells for own, cells in columns if own}
    table = Table(name, named, body.locate, body.row_numbers, sorted(unnamed | body.unnamed))
    return replace(table, has_short_rows=bool(short)).only(is_item)


def number_pairs(first: Ints, second: Ints) -> Ints:
    """A number for each row's pair of codes, counting up in order of appearance."""
    pairs = first.astype(np.int64) * (int(second.max()) + 1) + second
    return Column(arrow.from_numpy(pairs)).numbered()


def first_rows(numbers: Ints) -> Ints:
    """Where each number first appears, among numbers that count up in order of appearance."""
    highest = np.maximum.accumulate(numbers)
    return np.concatenate([[0], (highest[1:] != highest[:-1]).nonzero()[0] + 1])


def _check_rows(body: Body, heading: Heading, is_item: Mask) -> None:
    if long_rows := [row for row in body.long_rows if is_item[row]]:
        advice = "Put a cell that holds the separator in quotation marks"
        if len(long_rows) == is_item.sum() and width(heading.names) == len(heading.names):
            advice += ", or name every column (in R, row.names = FALSE)"
        raise InputError(
            f"{body.locate(long_rows[0])} has more cells than the header: "
            f"{quote(body.long_rows[long_rows[0]])} is under no column. {advice}."
        )
