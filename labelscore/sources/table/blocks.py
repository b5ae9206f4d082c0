"""The parts of a block that wide and long tables share: documents, row ids, text and metadata."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from labelscore.labels.arrays import Ints, ints
from labelscore.labels.block import EMPTY, FIRST_VALUE, Block, Content
from labelscore.labels.metadata import NO_VALUE, MetadataColumn
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.ordered_lists import refuse_ordered_lists
from labelscore.sources.table import arrow
from labelscore.sources.table.cells import Kind, as_value, split_cell
from labelscore.sources.table.column import Coded, Column

# Where documents have fewer rows than this on average, lists cost less than buffers.
_ROWS_FOR_A_BUFFER = 1000
# A field with longer values is free text, which is no metadata.
_LONGEST_METADATA = 100


class Items(NamedTuple):
    """A table's items, in the order of the table."""

    # Each item's document.
    documents: Coded
    ids: Column | None
    texts: Column | None
    metadata: dict[str, Coded]

    def order(self) -> Ints | None:
        """The items as a block has them, a document at a time. None if that is their order."""
        is_one = len(self.documents.values) == 1
        return None if is_one else self.documents.codes.argsort(kind="stable")


class AnswerCodes:
    """Gives one question's answers their codes, whichever column they are in."""

    def __init__(self, kind: Kind, options: Options) -> None:
        self._kind, self._options = kind, options
        self._codes: dict[str, int] = {}

    @property
    def values(self) -> list[str]:
        return list(self._codes)

    def encode(self, column: Column) -> Ints:
        cells, codes = column.coded
        if self._kind is Kind.SEVERAL_ANSWERS:
            lists = (split_cell(cell, self._options.multi_answer) for cell in column.sample)
            refuse_ordered_lists(lists, "a column's answers")
        values = (as_value(cell, self._kind, self._options) for cell in cells)
        known = self._codes
        recode = [known.setdefault(v, FIRST_VALUE + len(known)) if v else EMPTY for v in values]
        # A narrow type keeps the block of a large table small.
        return np.array(recode, np.min_scalar_type(-FIRST_VALUE - len(known))).take(codes)


def one_document(id_: str, items: int) -> Coded:
    return Coded([id_], np.zeros(items, np.int8))


def metadata_of(columns: Iterable[tuple[str, Column]]) -> dict[str, Coded]:
    """Those of the columns that can slice the items: not ids, measurements or free text."""
    return {
        name: column.coded.map(str.strip)
        for name, column in columns
        if not column.is_varied
        and not column.holds_lists
        and 0 < max(map(len, column.counts), default=0) <= _LONGEST_METADATA
    }


def unlabeled_block(items: Items) -> Block:
    """A block of these items, which has no versions yet."""
    arrow.release_memory()
    documents, order = items.documents.values, items.order()
    codes = items.documents.codes
    rows = ints([len(codes)]) if order is None else np.bincount(codes)
    texts, ids = (_by_document(column, order, rows) for column in (items.texts, items.ids))
    return Block(
        documents=documents,
        names=documents,
        rows=rows,
        contents=[Content(rows=own, row_ids=id_) for own, id_ in zip(texts, ids, strict=True)],
        labelers={},
        version_document=ints(),
        version_labeler=ints(),
        answers={},
        spans={},
        warnings=Warnings(),
        row_meta={name: _metadata(field, order) for name, field in items.metadata.items()},
        table_rows=None if order is None or (np.diff(order) > 0).all() else order,
    )


def _by_document(column: Column | None, order: Ints | None, rows: Ints) -> list[Any]:
    """For each document, its rows' cells as a list or as `Texts`. None if there is no column."""
    if column is None:
        return [None] * len(rows)
    ordered = column if order is None else column.take(order)
    bounds = pairwise([0, *rows.cumsum().tolist()])
    if len(column) < _ROWS_FOR_A_BUFFER * len(rows):
        listed = ordered.texts.to_pylist()
        return [listed[start:end] for start, end in bounds]
    return [ordered.packed(start, end) for start, end in bounds]


def _metadata(field: Coded, order: Ints | None) -> MetadataColumn:
    values = [value for value in field.values if value]
    codes = {"": NO_VALUE} | {value: code for code, value in enumerate(values, NO_VALUE + 1)}
    recode = np.array([codes[value] for value in field.values], np.int32)
    return MetadataColumn(values, recode[field.codes if order is None else field.codes[order]])
