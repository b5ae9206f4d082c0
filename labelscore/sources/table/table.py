"""A table as columns, checked and cleared of what is not data."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import Ints, Mask
from labelscore.labels.names import whole_number
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Coded, Column
from labelscore.sources.table.grid import Body, Row, width
from labelscore.sources.table.heading import Heading
from labelscore.sources.table.margins import find_items

SHORT_ROW = Decision(
    "short_row", "Rows with fewer cells than the header end in blanks: {count} ({examples})."
)
FOOTER = Decision("footer", "Closing rows that hold a total or a note are left out: {examples}.")

# The roles of the columns that say which item a row is.
ABOUT_ITEMS = ("id", "document", "text")

# With fewer, one question for each item may be chance.
_FEWEST_TEXTS = 10
# A warning shows no more places than these.
_EXAMPLES = 6


@dataclass(frozen=True)
class Table:
    """The rows that are items. A column is known by its name, which is as the header has it."""

    columns: dict[str, Column]
    # The name of the column for each of: id, document, text, labeler, answer, question, reviewer.
    roles: dict[str, str]
    # The positions, from 0, of columns that hold something and have no name.
    unnamed: list[int]
    # Says where a row is in the file, such as "line 7".
    locate: Callable[[int], str]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def is_long(self) -> bool:
        return "labeler" in self.roles and "answer" in self.roles

    def column(self, role: str) -> Column | None:
        return self.columns[self.roles[role]] if role in self.roles else None

    def find(self, name: str) -> str | None:
        """The column that a user means by this name, in whatever letter case."""
        return next((own for own in self.columns if plain_name(own) == plain_name(name)), None)

    def others(self, roles: Iterable[str]) -> list[str]:
        """The columns that have none of these roles."""
        taken = {self.roles.get(role) for role in roles}
        return [name for name in self.columns if name not in taken]

    def keys(self, role: str) -> Column | None:
        """A column that says what each row belongs to, and so has no gaps."""
        if (column := self.column(role)) is None:
            return None
        keys = column.as_keys()
        self.refuse_blanks(role, keys.blanks())
        return keys

    def names(self, role: str) -> Coded | None:
        """The same as `keys`, for a column of few values: documents, labelers or questions."""
        if (column := self.column(role)) is None:
            return None
        names = column.coded.map(lambda name: whole_number(name.strip()))
        self.refuse_blanks(role, names.where(lambda name: not name))
        return names

    def refuse_blanks(self, role: str, blanks: Mask) -> None:
        """Stop at the first of these rows, which lack a cell that they need."""
        if blanks.any():
            raise InputError(
                f"{self.locate(int(blanks.argmax()))} has nothing under "
                f"{quote(self.roles[role])}. Fill it in, or remove the row."
            )


def read_table(heading: Heading, options: Options, warnings: Warnings) -> Table:
    """Read the rows under a heading."""
    for name, times in Counter(map(plain_name, filter(None, heading.names))).most_common(1):
        if times > 1:
            raise InputError(f"its header has {times} columns {quote(name)}. Rename one.")
    varied = [heading.roles[role] for role in ("id", "text") if role in heading.roles]
    body = heading.grid.body(Row(heading.line, heading.names), varied)
    arrow.release_memory()
    is_item, footer = find_items(body, heading)
    warnings.decide(FOOTER, len(footer), examples=map(body.locate, footer[:_EXAMPLES]))
    _check_rows(body, heading, is_item, warnings)
    for point in warnings.reading() if options.strict else ():
        # No option says that such rows are as they should be.
        if point.code in (FOOTER.code, SHORT_ROW.code):
            raise InputError(f"--strict does not guess. {point.message} Put those rows right.")

    rows = is_item.nonzero()[0] if not is_item.all() else None
    columns, unnamed = {}, set(body.unnamed)
    for place, (name, whole) in enumerate(zip(heading.names, body.columns, strict=False)):
        column = whole if rows is None else whole.take(rows)
        if name:
            columns[name] = column
        elif column.counts:
            unnamed.add(place)
    roles = {role: heading.names[place] for role, place in heading.roles.items()}
    locate = body.locate
    table = Table(
        columns, roles, sorted(unnamed), lambda row: locate(row if rows is None else int(rows[row]))
    )
    if not options.question_column and _questions_are_text(table):
        del roles["question"]
    return table


def number_pairs(first: Ints, second: Ints) -> Ints:
    """A number for each row's pair of codes, counting up in order of appearance."""
    pairs = first.astype(np.int64) * (int(second.max()) + 1) + second
    return Column(arrow.from_numpy(pairs)).numbered()


def first_rows(numbers: Ints) -> Ints:
    """Where each number first appears, among numbers that count up in order of appearance."""
    highest = np.maximum.accumulate(numbers)
    return np.concatenate([[0], (highest[1:] != highest[:-1]).nonzero()[0] + 1])


def describe(parts: dict[str, Iterable[str]]) -> str:
    """Which columns served for what, such as "id 'item'; labelers 'a', 'b'"."""
    named = {purpose: list(names) for purpose, names in parts.items()}
    return "; ".join(f"{purpose} {quote_some(names)}" for purpose, names in named.items() if names)


def _check_rows(body: Body, heading: Heading, is_item: Mask, warnings: Warnings) -> None:
    if not is_item.any():
        raise InputError("it has a header and no rows under it.")
    if long_rows := [row for row in body.long_rows if is_item[row]]:
        advice = "Put a cell that holds the separator in quotation marks"
        if len(long_rows) == is_item.sum() and width(heading.names) == len(heading.names):
            advice += ", or name every column (in R, row.names = FALSE)"
        raise InputError(
            f"{body.locate(long_rows[0])} has more cells than the header: "
            f"{quote(body.long_rows[long_rows[0]])} is under no column. {advice}."
        )
    short_rows = [row for row in body.short_rows if is_item[row]]
    warnings.decide(SHORT_ROW, len(short_rows), examples=map(body.locate, short_rows[:_EXAMPLES]))


def _questions_are_text(table: Table) -> bool:
    """In question answering, each item has a question of its own, which is its text."""
    ids, questions = table.column("id"), table.column("question")
    if ids is None or questions is None or len(questions.sample) < _FEWEST_TEXTS:
        return False
    items, asked = ids.numbered(), questions.numbered()
    if (int(asked.max()) + 1) * 2 <= items.max():
        return False
    return bool(number_pairs(items, asked).max() == items.max())
