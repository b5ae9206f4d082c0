"""Matching predictions to a block by ids, and noticing when the ids pair the wrong items."""

import re
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, ints, ranges, starts_of
from labelscore.labels.block import Block
from labelscore.labels.joining.lookup import (
    NOT_FOUND,
    Column,
    Lookup,
    differing_rows,
    end_to_end,
    row_texts,
)
from labelscore.labels.warnings import Advice, WarningKind, Warnings

# The id of a document in predictions that name none. With no row ids either, they join in order.
ANY_DOCUMENT = ""

TEXT_DIFFERS = WarningKind(
    "text_differs",
    "A labeler's text or tokens differ from the reviewer's, and the labels are compared as they "
    "are. Versions or rows: {count}, in {examples}.",
)
IDS_OFF_BY_ONE = WarningKind(
    "ids_off_by_one",
    "The ids of {examples} look off by one from the project's, as when one file counts from 0 "
    "and the other from 1. Each prediction is then scored against its neighbour. Renumber them.",
)

_JOIN_BY_TEXT = "If the files number their items differently, give --join text."
# Between a document's id and a row's, where rows are found by both. No id holds it.
_SEPARATOR = "\x1f"
_NUMBER = re.compile(r"\d{1,18}", re.ASCII)
# How many differing rows are looked at to tell whether they are their neighbours'.
_SAMPLED_ROWS = 200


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


class Matcher:
    """Matches by row where the predictions' rows have ids, and else by document."""

    def __init__(self, labeler: str, predictions: Block) -> None:
        self._labeler = labeler
        self._own = predictions
        self.by_row = any(content.row_ids is not None for content in predictions.contents)

    def with_predicted_rows(self, block: Block) -> Block:
        """A document that everyone left blank has no rows, so it takes the predictions' count."""
        if self.by_row or not self._own.answers or block.rows.all():
            return block
        found = self._ids.find(block.documents)
        rowless = (found != NOT_FOUND) & (block.rows == 0)
        return block.with_rows(np.where(rowless, self._own.rows[found], block.rows))

    def match(self, block: Block, warnings: Warnings) -> Match:
        """Find the block's items here, and warn if what is found looks like other items."""
        ids = self._row_ids(block) if self.by_row else block.documents
        found = self._ids.find(ids)
        if self.by_row:
            match, rows, differing = _match_rows(block, found), found, set[int]()
        else:
            match = self._match_documents(block, found)
            rows = np.full(int(block.rows.sum()), NOT_FOUND)
            matched = match.documents
            rows[ranges(starts_of(block.rows)[matched], block.rows[matched])] = match.rows
            differing = self._differing_documents(block, match)
        is_shifted = self._warn_of_texts(block, rows, differing, match.placed, warnings)
        if is_shifted or (match.placed < len(ids) and _are_off_by_one(ids, self._ids.column)):
            advice = Advice(changes_conclusion=True)
            warnings.add(IDS_OFF_BY_ONE, examples=[self._labeler], advice=advice)
        return match

    @cached_property
    def _ids(self) -> Lookup:
        own = self._own
        if not self.by_row:
            return Lookup(own.documents)
        ids = [content.row_ids or [] for content in own.contents]
        return Lookup(self._row_keys(own.documents, ids))

    @cached_property
    def _texts(self) -> Column | None:
        has_texts = any(content.rows or content.text for content in self._own.contents)
        return row_texts(self._own) if has_texts and self._own.answers else None

    def _row_ids(self, block: Block) -> Column:
        names_documents = self._own.documents != [ANY_DOCUMENT]
        ids: list[Column] = []
        for id_, content, count in zip(
            block.documents, block.contents, block.rows.tolist(), strict=True
        ):
            if content.row_ids is None and (count > 1 or names_documents):
                raise InputError(
                    f"the rows of document {quote(id_)} have no ids to join by. Give them ids, "
                    "replace the id column with a document column and keep the rows in order, "
                    "or give --join text."
                )
            # A lone row goes by its document's id.
            ids.append([id_] * count if content.row_ids is None else content.row_ids)
        return self._row_keys(block.documents, ids)

    def _row_keys(self, documents: list[str], ids: list[Column]) -> Column:
        if self._own.documents == [ANY_DOCUMENT]:
            return end_to_end(ids)
        return [
            f"{document}{_SEPARATOR}{id_}"
            for document, own_ids in zip(documents, ids, strict=True)
            for id_ in own_ids
        ]

    def _match_documents(self, block: Block, found: Ints) -> Match:
        documents = (found != NOT_FOUND).nonzero()[0]
        own = found[documents]
        rows, own_rows = block.rows[documents], self._own.rows[own]
        for wrong in ((own_rows != rows) & (own_rows > 0) & (rows > 0)).nonzero()[0][:1]:
            raise InputError(
                f"Document {quote(block.documents[documents[wrong]])} has {rows[wrong]:,} rows in "
                f"the project and {own_rows[wrong]:,} here. Give one answer for each row."
            )
        indexes = ranges(starts_of(self._own.rows)[own], rows)
        indexes[(own_rows == 0).repeat(rows)] = NOT_FOUND
        return Match(documents, own, indexes, len(documents))

    def _differing_documents(self, block: Block, match: Match) -> set[int]:
        pairs = zip(match.documents.tolist(), match.own_documents.tolist(), strict=True)
        texts = ((at, block.contents[at].text, self._own.contents[own].text) for at, own in pairs)
        return {at for at, text, own in texts if text != own and None not in (text, own)}

    def _warn_of_texts(
        self, block: Block, rows: Ints, documents: set[int], placed: int, warnings: Warnings
    ) -> bool:
        """Count the documents and rows that differ, and say if rows have their neighbours' text."""
        count, examples, is_shifted = len(documents), set(documents), False
        if self._texts is not None:
            texts = row_texts(block)
            differing = ints(differing_rows(texts, self._texts, rows))
            owners = block.rows.cumsum().searchsorted(differing, "right")
            count += int(np.isin(owners, list(documents), invert=True).sum())
            examples.update(np.unique(owners).tolist())
            is_shifted = len(differing) * 2 > placed and _are_neighbours(
                texts, self._texts, differing[:_SAMPLED_ROWS], rows
            )
        if count:
            advice = Advice(_JOIN_BY_TEXT, {"join": "text"}, changes_conclusion=count * 2 > placed)
            names = [block.documents[index] for index in examples]
            warnings.add(TEXT_DIFFERS, count, examples=names, advice=advice)
        return is_shifted


def _match_rows(block: Block, found: Ints) -> Match:
    owners = np.arange(len(block.documents)).repeat(block.rows)
    has_any = np.bincount(owners[found != NOT_FOUND], minlength=len(block.documents)) > 0
    documents = has_any.nonzero()[0]
    placed = int(np.count_nonzero(found != NOT_FOUND))
    own = np.full(len(documents), NOT_FOUND)
    return Match(documents, own, found[has_any[owners]], placed, by_row=True)


def _are_off_by_one(ids: Column, own: Column) -> bool:
    """Whether both are the same numbers, once 1 is added to those of one side."""
    if len(ids) != len(own) or len(ids) < 2 or not all(map(_NUMBER.fullmatch, chain(ids, own))):
        return False
    steps = np.unique(np.sort(ints(map(int, ids))) - np.sort(ints(map(int, own))))
    return steps.tolist() in ([1], [-1])


def _are_neighbours(texts: Column, own: Column, differing: Ints, rows: Ints) -> bool:
    """Whether most differing rows have the text that was predicted for the next or last row."""
    inner = [row for row in differing.tolist() if 0 < row < len(rows) - 1]
    for step in (1, -1):
        neighbours = ((row, int(rows[row + step])) for row in inner)
        same = sum(at != NOT_FOUND and texts[row] == own[at] for row, at in neighbours)
        if same > 2 and same * 2 > len(inner):
            return True
    return False
