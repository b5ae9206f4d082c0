"""Finding and comparing rows by their ids and texts, a million at a time."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np

from labelscore.labels.arrays import Ints, ints
from labelscore.labels.block import NOT_GIVEN, Answers, Block
from labelscore.labels.texts import Texts, is_outline

# One text for each row of a block.
TextColumn = list[str] | Texts

NOT_FOUND = -1
# A shorter text may be the beginning of another by chance.
_SHORTEST_EXCERPT = 30


class Lookup:
    """Finds texts in a column. Of one that the column repeats, any may be found."""

    def __init__(self, column: TextColumn) -> None:
        self.column = column
        # A table's ids are sought twice: to decide how it joins, and to join it.
        self._last: tuple[Texts, Ints] | None = None

    def find(self, wanted: TextColumn) -> Ints:
        """The index of each wanted text, or `NOT_FOUND`."""
        if not (isinstance(wanted, Texts) and isinstance(self.column, Texts)):
            return ints(map(self._indexes.get, wanted, repeat(NOT_FOUND)))
        if _are_equal(wanted, self.column):
            return np.arange(len(wanted))
        if not (self._last and _are_equal(wanted, self._last[0])):
            found = _compute().index_in(wanted.to_arrow(), self.column.to_arrow())
            self._last = wanted, _as_ints(found.fill_null(NOT_FOUND))
        return self._last[1]

    def find_few(self, wanted: list[str]) -> Ints:
        """As `find`, without indexing a long column for the sake of a few texts."""
        if not (wanted and isinstance(self.column, Texts)):
            return self.find(wanted)
        found = Lookup(Texts.of(wanted)).find(self.column)
        rows = (found != NOT_FOUND).nonzero()[0]
        indexes = {wanted[at]: row for at, row in np.c_[found[rows], rows].tolist()}
        return ints(map(indexes.get, wanted, repeat(NOT_FOUND)))

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return dict(zip(self.column, range(len(self.column)), strict=True))


def count_found(found: Ints) -> int:
    """Count the distinct indexes in `found`, apart from `NOT_FOUND`."""
    return int(np.count_nonzero(np.bincount(found[found != NOT_FOUND])))


def count_texts(texts: TextColumn) -> int:
    """Count the texts that are not blank."""
    if isinstance(texts, Texts):
        return int(np.count_nonzero(np.diff(texts.ends, prepend=0)))
    return len(texts) - texts.count("")


def answers_at(answers: Answers, rows: Ints, otherwise: int = NOT_GIVEN) -> Answers:
    """The answers of these rows. A row that is `NOT_FOUND` gets the code `otherwise`."""
    # The index of `NOT_FOUND` picks the last value, which is the one appended here.
    codes = np.append(answers.codes, otherwise)[rows]
    return answers.with_codes(codes, lambda numbers: np.append(numbers, np.nan)[rows])


def end_to_end(columns: list[TextColumn]) -> TextColumn:
    """Concatenate several columns."""
    return columns[0] if len(columns) == 1 else list(chain.from_iterable(columns))


def row_texts(block: Block) -> TextColumn:
    """Each row's text, blank where it is not known. A lone row has its document's text."""
    if len(block.contents) == 1 and isinstance(rows := block.contents[0].rows, Texts):
        return rows
    by_document = (
        content.rows or ([content.text] if count == 1 else repeat(None, count))
        for content, count in zip(block.contents, block.rows.tolist(), strict=True)
    )
    return _known(chain.from_iterable(by_document))


def document_texts(block: Block) -> list[str]:
    """Each document's text, blank where it is not known. One with a lone row has that row's."""
    return _known(
        one.text or (one.rows[0] if one.rows and len(one.rows) == 1 else None)
        for one in block.contents
    )


def has_row_texts(predictions: Block) -> bool:
    """Whether it is their rows, and not their documents, that texts tell apart."""
    contents = zip(predictions.contents, predictions.rows.tolist(), strict=True)
    return not predictions.spans and any(one.rows or (one.text and n == 1) for one, n in contents)


def _known(texts: Iterable[str | None]) -> list[str]:
    listed = [text or "" for text in texts]
    return [""] * len(listed) if is_outline(listed) else listed


def differing_rows(texts: TextColumn, others: TextColumn, indexes: Ints) -> list[int]:
    """The rows whose text is not that of `others` at their index. `NOT_FOUND` is not compared."""
    rows = (indexes != NOT_FOUND).nonzero()[0]
    if isinstance(texts, Texts) and isinstance(others, Texts):
        if _are_equal(texts, others) and (indexes[rows] == rows).all():
            return []
        ours, theirs = texts.to_arrow().take(rows), others.to_arrow().take(indexes[rows])
        rows = rows[_as_ints(_compute().indices_nonzero(_compute().not_equal(ours, theirs)))]
        if len(rows) > len(texts) // 10:
            texts, others = list(texts), list(others)
    pairs = zip(rows.tolist(), indexes[rows].tolist(), strict=True)
    return [row for row, index in pairs if not _are_alike(texts[row], others[index])]


def plain_text(text: str) -> str:
    """The text without the differences in white space that saving a file may bring."""
    return " ".join(text.split())


def _are_alike(text: str, other: str) -> bool:
    """Whether two texts are equal, or one is the start of the other or whole words from it."""
    if text == other:
        return True
    shorter, longer = sorted((plain_text(text).casefold(), plain_text(other).casefold()), key=len)
    return not shorter or f" {shorter} " in f" {longer} " or _is_cut(shorter, longer)


def _is_cut(shorter: str, longer: str) -> bool:
    return len(shorter) >= _SHORTEST_EXCERPT and longer.startswith(shorter.rstrip(".…"))


def _are_equal(texts: Texts, others: Texts) -> bool:
    return texts.data == others.data and np.array_equal(texts.ends, others.ends)


def _as_ints(array: Any) -> Ints:
    return np.from_dlpack(array).astype(np.int64)


def _compute() -> Any:
    # Only tables have `Texts`, so other formats do not pay for importing Arrow.
    import pyarrow.compute

    return pyarrow.compute
