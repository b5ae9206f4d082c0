"""Rows of a table that are not items: blank rows, repeated headers, totals and closing notes."""

import re
from collections.abc import Callable

import numpy as np

from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, Mask
from labelscore.models.fields import plain_name
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import Body
from labelscore.sources.table.heading import Heading

_TOTAL = re.compile(
    r"(grand |sub)?(totals?|sum|count|average|mean|accuracy)(:?$|:? )", re.IGNORECASE
)
_NUMBER = re.compile(r"[\d.,% ]*")
# The line under a Markdown table's header.
_RULE = re.compile(r"(\s*:?-{2,}:?\s*)+")


def find_items(body: Body, heading: Heading, *, is_first: bool = True) -> tuple[Mask, list[int]]:
    """For each row of the body, whether it is an item, and which rows are a footer.

    Of a large table's pieces, only the one that `is_first` follows the header.
    """
    is_item = np.ones(len(body.columns[0]), np.bool_)
    is_only_truth = len(body.columns) == 1 and "reviewer" in heading.roles
    if heading.grid.has_names and (is_only_truth or heading.roles.keys() <= {"answer", "text"}):
        # Such a frame joins in order, so a row with no answer has to keep its place.
        return is_item, []
    is_item[_rows_where(body.columns, lambda cell: not cell.strip())] = False
    is_item[list(body.long_rows)] = True
    if heading.grid.has_names or not is_item.any():
        return is_item, []
    is_item[_repeated_headers(body, heading)] = False
    if is_first and _RULE.fullmatch("".join(_cells(body, first := int(is_item.argmax())))):
        is_item[first] = False
    footer = []
    first, last = int(is_item.argmax()), len(is_item) - 1 - int(is_item[::-1].argmax())
    for row in filter(is_item.__getitem__, range(last, first, -1)):
        if not _is_footer(body, heading, row, is_item[:row]):
            break
        footer.append(row)
    is_item[footer] = False
    return is_item, footer


def _cells(body: Body, row: int) -> list[str]:
    return [column[row].strip() for column in body.columns]


def _rows_where(columns: list[Column], test: Callable[[str], bool]) -> Ints:
    """The rows in which every cell passes. A column of few values narrows them down first."""
    first = next((column for column in reversed(columns) if not column.is_varied), columns[0])
    rows = first.coded.where(test).nonzero()[0]
    for column in sorted(columns, key=lambda column: column.is_varied) if len(rows) else ():
        rows = rows[column.take(rows).coded.where(test)]
    return rows


def _repeated_headers(body: Body, heading: Heading) -> list[int]:
    """Where files were put end to end, the header comes again."""

    def plain(cell: str) -> str:
        return plain_name(cell.lstrip("\ufeff"))

    names = [plain(name) for name in heading.names[: len(body.columns)]]
    known, repeats = set(names), []
    named = [column for name, column in zip(names, body.columns, strict=True) if name]
    for row in _rows_where(named, lambda cell: bool(cell) and plain(cell) in known).tolist():
        found = [plain(cell) for cell in _cells(body, row)]
        if found == names:
            repeats.append(row)
        elif sorted(found) == sorted(names):
            raise InputError(
                f"{body.locate(row)} repeats the header in another order. Keep one order of "
                "columns."
            )
    return repeats


def _is_footer(body: Body, heading: Heading, row: int, above: Mask) -> bool:
    """Whether a row is a total, or a lone sentence where the ids above it are single words."""
    last = _cells(body, row)
    place = next((index for index, cell in enumerate(last) if cell), 0)
    first, *rest = last[place:]

    places = {role: heading.names.index(name) for role, name in heading.roles.items()}
    key = places.get("id", places.get("document"))
    if key == place == 0 and not any(rest):
        ids = body.columns[0]
        is_note = " " in first and not ids.take(above.nonzero()[0]).as_keys().contains(" ")
        return is_note or first == "```" or bool(_TOTAL.fullmatch(first))
    if key is not None and place < key and last[key]:
        return False
    # Where it may be text, only the bare word is a total: "Count me in" is an item.
    is_named = _TOTAL.match(first) if key == place else _TOTAL.fullmatch(first)
    if not (is_named and any(rest) and all(map(_NUMBER.fullmatch, rest))):
        return False
    # An item may be called "mean". It then has an answer that others have too.
    if (column := places.get("reviewer")) is not None and last[column]:
        answers = body.columns[column].take(above.nonzero()[0]).coded.values
        if last[column] in map(str.strip, answers):
            return False
    return not _TOTAL.match(body.columns[place][int(above.argmax())].strip())
