"""Finding a table's header row, and what its columns are for."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from labelscore.errors import InputError, quote, quote_some, suggest
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.table.grids import Grid, Row

# How far down the header may be.
_HEAD_ROWS = 50


class Heading(NamedTuple):
    grid: Grid
    line: int
    names: list[str]
    # The column of each of: id, document, text, labeler, answer, question, reviewer.
    roles: dict[str, int]

    @property
    def is_long(self) -> bool:
        return "labeler" in self.roles and "answer" in self.roles

    @property
    def width(self) -> int:
        return _width(self.names)


def find_heading(grids: list[Grid], options: Options, *, predictions: bool) -> Heading:
    """The row that names the columns needed. Whatever stands above it is a title."""
    given = {
        "id": options.id_column,
        "document": options.document_column,
        "text": options.text_column,
        "labeler": options.labeler_column,
        "answer": options.answer_column,
        "question": options.question_column,
        "reviewer": options.reviewer,
    }
    heads = [(grid, _head(grid)) for grid in grids]
    found = [
        heading for grid, head in heads if (heading := _heading(grid, head, given, predictions))
    ]
    if not found:
        raise InputError(
            _no_heading([row for _, head in heads for row in head], given, predictions)
        )
    if len(found) > 1 and found[0].grid.sheet is not None:
        sheets = quote_some(heading.grid.sheet for heading in found)
        raise InputError(f"the sheets {sheets} all hold labels. Choose one with --sheet.")
    heading = max(found, key=lambda one: len(one.roles))
    if not predictions:
        _require_given(heading, given)
    return heading


def _head(grid: Grid) -> list[Row]:
    head: list[Row] = []
    # Under the wrong separator, quotation marks seem out of place.
    with suppress(InputError):
        for row in islice((row for row in grid.rows() if "".join(row[1]).strip()), _HEAD_ROWS):
            head.append(row)
    return head


def _heading(
    grid: Grid, head: list[Row], given: dict[str, str | None], predictions: bool
) -> Heading | None:
    headings = [
        Heading(grid, line, names, _roles(names, given, predictions))
        for line, cells in head
        if _filled(names := [cell.strip() for cell in cells]) > 1
    ]
    needed = {"id", "document"} if predictions else {"reviewer"}
    fitting = [heading for heading in headings if heading.is_long or needed & heading.roles.keys()]
    # An answer can read like a column's name. Of rows that fit equally, the first is the header.
    best = max(fitting, key=lambda one: (len(one.roles), _width(one.names)), default=None)
    if best is None:
        return None
    # In a long table with other column names, "reviewer" is a value under a header as wide.
    as_wide_above = any(
        other.line < best.line and _width(other.names) >= _width(best.names) for other in headings
    )
    return None if as_wide_above and len(best.roles) == 1 else best


def _roles(names: list[str], given: dict[str, str | None], predictions: bool) -> dict[str, int]:
    plain = [plain_name(name) for name in names]
    roles: dict[str, int] = {}
    # Those that the options name choose first. One name may be that of the source's ground truth
    # and of the predictions' answers.
    last = "reviewer" if predictions else "answer"
    for role in sorted(given, key=lambda role: (given[role] is None, role == last)):
        wanted = [given[role] or role, *([role] if predictions else [])]
        columns = (plain.index(plain_name(name)) for name in wanted if plain_name(name) in plain)
        if (column := next(columns, None)) is not None and column not in roles.values():
            roles[role] = column
    return roles


def _require_given(heading: Heading, given: dict[str, str | None]) -> None:
    for role, name in given.items():
        # These two may be meant for a long table's values, and for a predictions table.
        elsewhere = role == ("reviewer" if heading.is_long else "answer")
        if name and role not in heading.roles and not elsewhere:
            known = filter(None, heading.names)
            raise InputError(f"it has no {role} column {quote(name)}. {suggest(name, known)}")
        if name and role in ("labeler", "question") and not heading.is_long:
            raise InputError(
                f"a {role} column is for a table with a line for each label. Name its labeler "
                "and answer columns too, with --labeler-column and --answer-column."
            )


def _no_heading(rows: list[Row], given: dict[str, str | None], predictions: bool) -> str:
    if not rows:
        return "it holds no rows."
    line, cells = max(rows, key=lambda row: _width(row[1]))
    if _width(cells) == 1:
        return (
            f"it has only one column; line {line} is {quote(cells[0])}. Give at least an id and "
            "an answer, with commas, semicolons or tabs between."
        )
    if {"annotation_id", "annotator"} <= set(cells):
        return "it is Label Studio's CSV export, which marks no ground truth. Export as JSON."
    found = f"Line {line} has {quote_some(cell.strip() for cell in cells)}."
    if predictions:
        return f"no row names an id column. {found} Name it with --id-column."
    return (
        f"no row names a column {quote(given['reviewer'] or 'reviewer')}. {found} Name the "
        "ground truth's column with --reviewer or, for a table with a line for each label, name "
        "its columns with --id-column, --labeler-column and --answer-column."
    )


def _width(cells: list[str]) -> int:
    """Up to the last that is filled, since pandas and R leave the first column unnamed."""
    return max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
