"""A table as columns, checked and cleared of what is not data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from labelscore.errors import InputError, quote
from labelscore.labels.document import Document
from labelscore.labels.names import whole_number
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.fields import plain_name
from labelscore.models.header import Skipped
from labelscore.models.options import Options
from labelscore.sources.table.grids import Row, read_grids
from labelscore.sources.table.heading import Heading, find_heading

# The ids of the question and the document in a table that names none.
QUESTION = "answer"
DOCUMENT = "table"

SHORT_ROW = WarningKind(
    "short_row",
    "Rows with fewer cells than the header, where the rest count as empty: {count} ({examples}).",
)
FOOTER = WarningKind("footer", "Closing rows that hold a total or a note, left out: {examples}.")

_TOTAL = re.compile(
    r"(grand |sub)?(totals?|sum|count|average|mean|accuracy)(:?$|:? )", re.IGNORECASE
)
_NUMBER = re.compile(r"[\d.,% ]*")
# The line under a Markdown table's header.
_RULE = re.compile(r"(\s*:?-{2,}:?\s*)+")
# With fewer, one question for each item may be chance.
_FEWEST_TEXTS = 10


class TableProject(NamedTuple):
    questions: list[str]
    documents: list[Document]
    skipped: list[Skipped]


@dataclass(frozen=True)
class Table:
    names: list[str]
    roles: dict[str, int]
    is_long: bool
    reviewer: str
    columns: list[Sequence[str]]
    lines: Sequence[int]

    def cells(self, role: str) -> Sequence[str] | None:
        return self.columns[self.roles[role]] if role in self.roles else None

    def keys(self, role: str) -> list[str] | None:
        """A column that says what each row belongs to, and so has no gaps."""
        if (cells := self.cells(role)) is None:
            return None
        keys = [whole_number(cell.strip()) for cell in cells]
        if "" in keys:
            raise InputError(
                f"line {self.lines[keys.index('')]:,} has nothing under "
                f"{quote(self.names[self.roles[role]])}. Fill it in, or remove the row."
            )
        return keys


def read_table(path: Path, options: Options, warnings: Warnings, *, predictions: bool) -> Table:
    grids = read_grids(path, options, warnings, any_sheet=predictions)
    heading = find_heading(grids, options, predictions=predictions)
    for name, times in Counter(map(plain_name, filter(None, heading.names))).most_common(1):
        if times > 1:
            raise InputError(f"line {heading.line} has {times} columns {quote(name)}. Rename one.")
    rows = _data_rows(heading)
    if rows and _RULE.fullmatch("".join(rows[0][1])):
        del rows[0]
    while len(rows) > 1 and _ends_with_footer(rows, heading):
        warnings.add(FOOTER, examples=[f"line {rows.pop()[0]}"])
    if not rows:
        raise InputError(f"it has a header on line {heading.line} and no rows under it.")
    if heading.grid.sheet is not None:
        # No separator can have slipped in a workbook, so a cell further right is a remark.
        unnamed = max(len(cells) for _, cells in rows) - len(heading.names)
        heading = heading._replace(names=heading.names + [""] * unnamed)
    _even_out(rows, heading, warnings)
    lines, cells = zip(*rows, strict=True)
    columns: list[Sequence[str]] = list(zip(*cells, strict=True))
    reviewer = options.reviewer or "reviewer"
    roles = dict(heading.roles)
    if not options.question_column and _questions_are_text(roles, columns):
        del roles["question"]
    return Table(heading.names, roles, heading.is_long, reviewer, columns, lines)


def _questions_are_text(roles: dict[str, int], columns: list[Sequence[str]]) -> bool:
    """In question answering, each item has a question of its own, which is its text."""
    if "question" not in roles or "id" not in roles:
        return False
    ids, questions = columns[roles["id"]], columns[roles["question"]]
    different = len(set(questions))
    if different < _FEWEST_TEXTS or different * 2 < (items := len(set(ids))):
        return False
    return len(set(zip(ids, questions, strict=True))) == items


def _data_rows(heading: Heading) -> list[Row]:
    """Without blank rows, and without the header again where files were put end to end."""
    names = [plain_name(name) for name in heading.names]
    spellings = {*names, *map(str.lower, heading.names)}
    column = min(heading.roles.values())

    def is_data(line: int, cells: list[str]) -> bool:
        cell = cells[column].lstrip("\ufeff").strip() if column < len(cells) else ""
        if not cell:
            return bool("".join(cells).strip())
        if cell.lower() not in spellings:
            return True
        found = [plain_name(cell.lstrip("\ufeff")) for cell in cells]
        if found != names and sorted(found) == sorted(names):
            raise InputError(
                f"line {line:,} repeats the header in another order. Keep one order of columns."
            )
        return found != names

    return [row for row in heading.grid.rows() if row[0] > heading.line and is_data(*row)]


def _ends_with_footer(rows: list[Row], heading: Heading) -> bool:
    """A total, or a lone sentence where ids are single words, would pass for an item."""
    last = [cell.strip() for cell in rows[-1][1]]
    place = next(index for index, cell in enumerate(last) if cell)
    first, *rest = last[place:]

    def above(column: int) -> Iterator[str]:
        return (cells[column].strip() for _, cells in rows[:-1] if column < len(cells))

    key = heading.roles.get("id", heading.roles.get("document"))
    if key == place == 0 and not any(rest):
        is_note = " " in first and not any(" " in cell for cell in above(0))
        return is_note or first == "```" or bool(_TOTAL.fullmatch(first))
    if key is not None and place < key < len(last) and last[key]:
        return False
    # Where it may be text, only the bare word is a total: "Count me in" is an item.
    is_named = _TOTAL.match(first) if key == place else _TOTAL.fullmatch(first)
    if not (is_named and any(rest) and all(map(_NUMBER.fullmatch, rest))):
        return False
    # An item may be called "mean". It then has an answer that others have too.
    column = heading.roles.get("reviewer", len(last))
    answer = last[column] if column < len(last) else ""
    return not (answer and answer in above(column)) and not _TOTAL.match(next(above(place), ""))


def _even_out(rows: list[Row], heading: Heading, warnings: Warnings) -> None:
    width = len(heading.names)
    named = heading.width
    short = []
    for line, cells in rows:
        if len(cells) == width:
            continue
        if extra := "".join(cells[width:]).strip():
            advice = "Put a cell that holds the separator in quotation marks"
            if all(len(other) == width + 1 for _, other in rows):
                advice += ", or name every column (in R, row.names = FALSE)"
            raise InputError(
                f"line {line:,} has more cells than the header: {quote(extra)} is under no "
                f"column. {advice}."
            )
        if len(cells) < named and heading.grid.sheet is None:
            short.append(f"line {line}")
        cells[:] = (cells + [""] * width)[:width]
    warnings.add(SHORT_ROW, len(short), examples=short)
