"""Matching predictions to a block by ids, and noticing when the ids pair the wrong items."""

from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, ints, ranges, starts_of
from labelscore.labels.block import Block
from labelscore.labels.item_ids import ids_in, names_a_numbered_row
from labelscore.labels.joining.lookup import (
    NOT_FOUND,
    Lookup,
    TextColumn,
    document_texts,
    end_to_end,
    has_row_texts,
    row_texts,
)
from labelscore.labels.joining.numbering import Numbering
from labelscore.labels.joining.text_pairs import TextPairs
from labelscore.labels.warnings import WarningKind, Warnings

# The id of a document in predictions that name none. With no row ids either, they join in order.
ANY_DOCUMENT = ""

TEXT_DIFFERS = WarningKind(
    "text_differs",
    "A labeler's text or tokens differ from the reviewer's, and the labels are compared as they "
    "are. Versions or rows: {count}, in {examples}.",
)
UNKNOWN_PREDICTIONS = WarningKind(
    "unknown_predictions",
    "Documents or rows that {examples} predicted and the project does not have: {count}.",
)
BY_ID = Choice("They are the same items as they stand", {"join": "id"})
BY_TEXT = Choice("Score those whose text is in both", {"join": "text"})

# Between a document's id and a row's, where rows are found by both. No id holds it.
_SEPARATOR = "\x1f"
# One block of many may hold this many edited texts by chance.
_FEWEST_OTHER_ITEMS = 10
_NOTHING = ints()


class Match(NamedTuple):
    """Where predictions belong in one block."""

    # The block's documents that get a version.
    documents: Ints
    # The predicted document for each of those, or `NOT_FOUND` where rows were matched.
    own_documents: Ints
    # For each row of those documents, the predicted row or `NOT_FOUND`.
    rows: Ints
    # How many predicted rows or documents were used.
    placed: int
    by_row: bool = False
    # For each row or document whose text is another one here, the block's document.
    differing: Ints = _NOTHING


class Matcher:
    """Matches by row where the predictions' rows have ids, and else by document."""

    def __init__(self, predictions: Block) -> None:
        self.own = predictions

    @cached_property
    def by_row(self) -> bool:
        """Whether rows are matched by their ids, and not documents by theirs."""
        return bool(self.own.rows.any()) and any(
            content.row_ids is not None for content in self.own.contents
        )

    @property
    def size(self) -> int:
        """How many things there are to match."""
        return int(self.own.rows.sum()) if self.by_row else len(self.own.documents)

    @cached_property
    def ids(self) -> TextColumn:
        """The id of each of them."""
        if not self.by_row:
            return self.own.documents
        return self._row_keys(self.own.documents, [one.row_ids or [] for one in self.own.contents])

    @cached_property
    def numbering(self) -> Numbering:
        """How the predictions' ids are numbered."""
        return Numbering(self.ids)

    @cached_property
    def has_texts(self) -> bool:
        """Whether the predictions come with the texts that they are about."""
        return any(content.rows or content.text for content in self.own.contents)

    def with_predicted_rows(self, block: Block, offset: int) -> Block:
        """Give a document with no rows, which everyone left blank, the predictions' count."""
        if self.by_row or not self.own.answers or block.rows.all():
            return block
        found = self.find(block, offset)
        rowless = (found != NOT_FOUND) & (block.rows == 0)
        return block.with_rows(np.where(rowless, self.own.rows[found], block.rows))

    def find(self, block: Block, offset: int) -> Ints:
        """For each of the block's ids, the prediction that has it once `offset` is added."""
        ids = self.ids_of(block)
        return self._lookup.find(self.numbering.shifted(ids, -offset) if offset else ids)

    def find_ids(self, ids: list[str], offset: int) -> Ints:
        """As `find`, for a few of a block's ids."""
        return self._lookup.find_few(self.numbering.shifted(ids, -offset))

    def match(self, block: Block, offset: int, *, may_ask: bool) -> Match:
        """Find the block's items here, and which of them have another text.

        Raises:
            InputError: A question, if it `may_ask` and what is found is other items.
        """
        found = self.find(block, offset)
        match = _match_rows(block, found) if self.by_row else self._match_documents(block, found)
        if not self.has_texts:
            return match
        pairs = self.text_pairs(block, found)
        differing = pairs.differing()
        is_many = len(differing) >= _FEWEST_OTHER_ITEMS
        if may_ask and (
            pairs.have_changed_places(differing) or (is_many and pairs.are_other_items(differing))
        ):
            raise other_items(pairs, differing, can_join_by_text=True)
        if self._compares_rows:
            return match._replace(differing=block.rows.cumsum().searchsorted(differing, "right"))
        return match._replace(differing=ints(differing))

    def text_pairs(self, block: Block, found: Ints) -> TextPairs:
        """The texts that `found` pairs: the rows' where they have any, else the documents'."""
        if not self._compares_rows:
            return TextPairs(document_texts(block), self._texts, found)
        if not self.by_row:
            fits = (found != NOT_FOUND) & (self.own.rows[found] == block.rows)
            found = ranges(starts_of(self.own.rows)[found], block.rows)
            found[~fits.repeat(block.rows)] = NOT_FOUND
        return TextPairs(row_texts(block), self._texts, found)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.ids)

    @cached_property
    def _compares_rows(self) -> bool:
        return self.by_row or has_row_texts(self.own)

    @cached_property
    def _texts(self) -> TextColumn:
        return row_texts(self.own) if self._compares_rows else document_texts(self.own)

    def ids_of(self, block: Block) -> TextColumn:
        """The id of each of the block's rows if the match is by row, else of each document."""
        if not self.by_row:
            return block.documents
        names_documents = self.own.documents != [ANY_DOCUMENT]
        ids: list[TextColumn] = []
        for index, (id_, content, count) in enumerate(
            zip(block.documents, block.contents, block.rows.tolist(), strict=True)
        ):
            if content.row_ids is None and self._has_stand_in_ids:
                ids.append(ids_in(block, index))
                continue
            if content.row_ids is None and (count > 1 or names_documents):
                raise InputError(
                    f"the rows of document {quote(id_)} have no ids to join by. Give them ids, "
                    "replace the id column with a document column and keep the rows in order, "
                    "or give --join text."
                )
            # A lone row goes by its document's id.
            ids.append([id_] * count if content.row_ids is None else content.row_ids)
        return self._row_keys(block.documents, ids)

    @cached_property
    def _has_stand_in_ids(self) -> bool:
        """Whether rows that have no ids are named here as this product's own files name them."""
        return any(
            id_ == document or names_a_numbered_row(id_)
            for document, content in zip(self.own.documents, self.own.contents, strict=True)
            for id_ in islice(content.row_ids or (), 1)
        )

    def _row_keys(self, documents: list[str], ids: list[TextColumn]) -> TextColumn:
        if self.own.documents == [ANY_DOCUMENT]:
            return end_to_end(ids)
        return [
            f"{document}{_SEPARATOR}{id_}"
            for document, own_ids in zip(documents, ids, strict=True)
            for id_ in own_ids
        ]

    def _match_documents(self, block: Block, found: Ints) -> Match:
        documents = (found != NOT_FOUND).nonzero()[0]
        own = found[documents]
        rows, own_rows = block.rows[documents], self.own.rows[own]
        for wrong in ((own_rows != rows) & (own_rows > 0) & (rows > 0)).nonzero()[0][:1]:
            raise InputError(
                f"Document {quote(block.documents[documents[wrong]])} has {rows[wrong]:,} rows in "
                f"the project and {own_rows[wrong]:,} here. Give one answer for each row."
            )
        indexes = ranges(starts_of(self.own.rows)[own], rows)
        indexes[(own_rows == 0).repeat(rows)] = NOT_FOUND
        return Match(documents, own, indexes, len(documents))


def warn_of_texts(block: Block, own: Block, match: Match, warnings: Warnings) -> None:
    """Count the items whose text differs, and the documents in which spans may have moved."""
    listed, moved = set(match.differing.tolist()), set[int]()
    if own.spans and not match.by_row:
        pairs = zip(match.documents.tolist(), match.own_documents.tolist(), strict=True)
        texts = ((at, block.contents[at].text, own.contents[index].text) for at, index in pairs)
        moved = {at for at, text, other in texts if text != other and _moves_spans(text, other)}
    names = [block.documents[index] for index in listed | moved]
    warnings.add(TEXT_DIFFERS, len(match.differing) + len(moved - listed), examples=names)


def other_items(pairs: TextPairs, differing: list[int], *, can_join_by_text: bool) -> InputError:
    """The question about predictions whose texts are not those of the items that they join."""
    text, own = pairs.pair(differing[0])
    return InputError(
        f"{len(differing):,} of them have another text than the item that they join, such as "
        f"{quote(own)} for the project's {quote(text)}. Are they about the same items?",
        [BY_TEXT, BY_ID] if can_join_by_text else [BY_ID],
    )


def _moves_spans(text: str | None, own: str | None) -> bool:
    """Whether a position in the one text may be another place in the other."""
    if not text or not own:
        return False
    return any(one.lower() != other.lower() for one, other in zip(text, own, strict=False))


def _match_rows(block: Block, found: Ints) -> Match:
    owners = np.arange(len(block.documents)).repeat(block.rows)
    has_any = np.bincount(owners[found != NOT_FOUND], minlength=len(block.documents)) > 0
    documents = has_any.nonzero()[0]
    placed = int(np.count_nonzero(found != NOT_FOUND))
    own = np.full(len(documents), NOT_FOUND)
    return Match(documents, own, found[has_any[owners]], placed, by_row=True)
