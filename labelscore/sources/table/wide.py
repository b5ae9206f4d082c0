"""A wide table: a row for each item and a column for each labeler, or for each question."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, ints
from labelscore.labels.block import REVIEWER, Answers, Block
from labelscore.labels.names import fold
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.options import Options
from labelscore.sources.table import arrow
from labelscore.sources.table.blocks import (
    AnswerCodes,
    Items,
    metadata_of,
    one_document,
    unlabeled_block,
)
from labelscore.sources.table.cells import Kind
from labelscore.sources.table.column import Column
from labelscore.sources.table.table import SHORT_ROW, Table, first_rows, number_pairs
from labelscore.sources.table.vocabulary import MISSING_MARKS

MISSING_ID = WarningKind(
    "missing_id", "Rows that have no id are scored, but no prediction can join them: {count}."
)


class AnswerColumn(NamedTuple):
    """Where one labeler's answers to one question are."""

    # None for the reviewer.
    labeler: str | None
    question: str
    name: str
    confidence: str | None = None


def project_items(
    table: Table, document: str, metadata: Iterable[str], options: Options, warnings: Warnings
) -> Items:
    """A project's items. Their ids may be missing, since scoring needs none."""
    items = _items(table, document, table.column("id"), metadata)
    if items.ids is None or (not (blanks := items.ids.blanks()).any() and _repeat(items) is None):
        return items
    # A row with no ground truth either may be a remark, and one beside short rows may be the rest
    # of a row that a line break has split.
    truth = table.column("reviewer")
    if truth is not None and not warnings.count(SHORT_ROW):
        blanks = blanks & truth.blanks()
    table.refuse_blanks("id", blanks)
    marks = {"", "none", *MISSING_MARKS, *map(fold, options.missing)}
    ids = items.ids.texts.to_pylist()
    missing = items.ids.coded.where(lambda id_: fold(id_) in marks).nonzero()[0].tolist()
    for row in missing:
        ids[row] = f"(row {row + 1})"
    warnings.add(MISSING_ID, len(missing))
    return _require_unique(table, items._replace(ids=Column(arrow.from_texts(ids))))


def predicted_items(table: Table, document: str) -> Items:
    """The items of predictions, which join by their ids."""
    return _require_unique(table, _items(table, document, table.keys("id"), []))


def build_block(
    table: Table, items: Items, columns: list[AnswerColumn], kind: Kind, options: Options
) -> Block:
    """A block in which every labeler has a version of every document, for every question."""
    block, order = unlabeled_block(items), items.order()
    labelers = list(dict.fromkeys(column.labeler for column in columns))
    named = [labeler for labeler in labelers if labeler is not None]
    codes = {None: REVIEWER} | {labeler: code for code, labeler in enumerate(named)}
    questions = dict.fromkeys(column.question for column in columns)
    return replace(
        block,
        table="wide",
        labelers={labeler: labeler for labeler in named},
        version_document=np.tile(np.arange(len(block.documents)), len(labelers)),
        version_labeler=ints(codes[labeler] for labeler in labelers).repeat(len(block.documents)),
        answers={
            question: _answers(
                table, [own for own in columns if own.question == question], order, kind, options
            )
            for question in questions
        },
    )


def _answers(
    table: Table, columns: list[AnswerColumn], order: Ints | None, kind: Kind, options: Options
) -> Answers:
    rows = slice(None) if order is None else order
    encoder = AnswerCodes(kind, options)
    codes = np.concatenate([encoder.encode(table.columns[own.name])[rows] for own in columns])
    if not any(own.confidence for own in columns):
        return Answers(encoder.values, codes)
    confidence = np.full((len(columns), len(table)), np.nan)
    for index, own in enumerate(columns):
        if own.confidence:
            confidence[index] = table.columns[own.confidence].numbers()[rows]
    return Answers(encoder.values, codes, confidence=confidence.ravel())


def _items(table: Table, document: str, ids: Column | None, metadata: Iterable[str]) -> Items:
    return Items(
        table.names("document") or one_document(document, len(table)),
        None if ids is None else ids.as_keys(),
        table.column("text"),
        metadata_of((name, table.columns[name]) for name in metadata),
    )


def _repeat(items: Items) -> tuple[int, int] | None:
    """Two rows of one document that have the same id."""
    if items.ids is None or items.ids.is_unique():
        return None
    numbers = number_pairs(items.documents.codes, items.ids.numbered())
    if not (repeats := numbers != np.arange(len(numbers))).any():
        return None
    second = int(repeats.argmax())
    return int(first_rows(numbers)[numbers[second]]), second


def _require_unique(table: Table, items: Items) -> Items:
    if items.ids is not None and (rows := _repeat(items)):
        raise InputError(
            f"{table.locate(rows[0])} and {table.locate(rows[1])} have the same id, "
            f"{quote(items.ids[rows[0]])}. Keep one, tell them apart with a document column, or "
            "leave the ids out with --ignore-column. A table with a line for each label needs "
            "--labeler-column and --answer-column."
        )
    return items
