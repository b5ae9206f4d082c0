"""How an item is named in files, and how such a name finds its item again.

A row goes by its own id. Where the source has none, the only row of a document goes by that
document's id, and any other row by "row N", as reports number it. Spans go by their document's id.
An id is unique within its document, so a file of several documents also needs `document`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import Ints, starts_of
from labelscore.labels.block import Block
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.joining.lookup import NOT_FOUND, Lookup, TextColumn
from labelscore.labels.names import fold
from labelscore.labels.texts import Texts

_LEADING_ZEROS = re.compile(r"^0+(?=[0-9]+$)")
_NUMBERED_ROW = re.compile(r"row ([0-9]{1,15})")


class RowAt(NamedTuple):
    """A row's place in a block: its document, and its index within that. Both count from 0."""

    document: int
    row: int


def row_ids(block: Block, rows: Ints | None = None) -> TextColumn:
    """The `id` of each of a block's rows, or only of `rows`, which count through all documents."""
    if rows is None:
        if len(block.contents) == 1 and (own := block.contents[0].row_ids):
            return own
        return [id_ for at in range(len(block.documents)) for id_ in ids_in(block, at)]
    documents = documents_of(block, rows)
    within = rows - starts_of(block.rows)[documents]
    places = zip(documents.tolist(), within.tolist(), rows.tolist(), strict=True)
    return [_row_id(block, *place) for place in places]


def row_id(block: Block, document: int, row: int) -> str:
    """The `id` of one row of a document."""
    return _row_id(block, document, row, None)


def documents_of(block: Block, rows: Ints) -> Ints:
    """The index of the document that each of these rows of a block is in."""
    return block.rows.cumsum().searchsorted(rows, "right")


def find_rows(block: Block, ids: Sequence[str]) -> dict[str, list[RowAt]]:
    """Find the rows that these ids name exactly. An id may recur in several documents."""
    found: dict[str, list[RowAt]] = {}
    wanted = set(ids)
    numbers = [int(match[1]) for match in map(_NUMBERED_ROW.fullmatch, wanted) if match]
    for document in block.rows.nonzero()[0].tolist():
        for id_, row in _matches(block, document, wanted, numbers):
            found.setdefault(id_, []).append(RowAt(document, row))
    return found


def loosely(id_: str) -> str:
    """An id without its letter case, and without the zeros that a spreadsheet drops."""
    return _LEADING_ZEROS.sub("", fold(id_))


def names_a_numbered_row(id_: str) -> bool:
    """Whether an id is one that stands in for a row that has none."""
    return bool(_NUMBERED_ROW.fullmatch(id_))


def is_numbered(block: Block, document: int) -> bool:
    """Whether a document's rows go by their numbers, which change if a row is inserted."""
    is_lone = block.rows[document] == 1 and block.documents[document] != MADE_UP_DOCUMENT
    return not (block.contents[document].row_ids or is_lone)


def _row_id(block: Block, document: int, row: int, block_row: int | None) -> str:
    if own := block.contents[document].row_ids:
        return own[row]
    if not is_numbered(block, document):
        return block.documents[document]
    if block.file_rows is None:
        return f"row {row + 1}"
    at = block.rows[:document].sum() + row if block_row is None else block_row
    return f"row {block.file_rows[at]}"


def ids_in(block: Block, document: int) -> TextColumn:
    """The `id` of each row of one document."""
    if own := block.contents[document].row_ids:
        return own
    if not is_numbered(block, document):
        return [block.documents[document]]
    return [f"row {number}" for number in _numbers(block, document).tolist()]


def _numbers(block: Block, document: int) -> Ints:
    if block.file_rows is None:
        return np.arange(1, block.rows[document] + 1)
    return block.file_rows[block.rows[:document].sum() :][: block.rows[document]]


def _matches(
    block: Block, document: int, wanted: set[str], numbers: list[int]
) -> Iterator[tuple[str, int]]:
    """Each wanted id that a document has, with its row."""
    own = block.contents[document].row_ids
    if isinstance(own, Texts):
        listed = list(wanted)
        rows = zip(listed, Lookup(own).find_few(listed).tolist(), strict=True)
        yield from ((id_, row) for id_, row in rows if row != NOT_FOUND)
    elif not is_numbered(block, document):
        ids = own or [block.documents[document]]
        yield from ((id_, row) for row, id_ in enumerate(ids) if id_ in wanted)
    elif numbers:
        shown = _numbers(block, document)
        for row in np.isin(shown, numbers).nonzero()[0].tolist():
            yield f"row {shown[row]}", row
