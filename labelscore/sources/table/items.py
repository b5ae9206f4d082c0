"""A table's items, with their documents, ids, texts and metadata, as a block with no labels."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import Ints, Mask, ints, ranges, starts_of
from labelscore.labels.block import Block, Content
from labelscore.labels.metadata import NO_VALUE, MetadataColumn
from labelscore.labels.names import fold, whole_number
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.layout import TableLayout
from labelscore.models.options import Options
from labelscore.sources.table import arrow
from labelscore.sources.table.cells import MISSING_MARKS
from labelscore.sources.table.column import Coded, Column
from labelscore.sources.table.table import FILE, PLACE, Table, first_rows, number_pairs

MISSING_ID = WarningKind(
    "missing_id", "Rows that have no id are scored, but no prediction can join them: {count}."
)

REPEATED_ID_ADVICE = (
    "Keep one, tell them apart with a document column, or leave the ids out with --ignore-column. "
    "A table with a line for each label needs --labeler-column and --answer-column."
)

# Where documents have fewer rows than this on average, lists cost less than buffers.
_ROWS_FOR_A_BUFFER = 1000


class Items(NamedTuple):
    """A table's items, in the order of the table."""

    # Each item's document.
    documents: Coded
    ids: Column | None
    texts: Column | None
    metadata: dict[str, Coded]
    # The item of each line. None where every row is an item.
    of_line: Ints | None = None
    # For items with no ids, the number that a spreadsheet shows beside each.
    file_rows: Sequence[int] | Ints = ()

    def order(self) -> Ints | None:
        """The items as a block has them, a document at a time. None if that is their order."""
        is_one = len(self.documents.values) == 1
        return None if is_one else self.documents.codes.argsort(kind="stable")


def names_in(table: Table, column: str) -> Coded:
    """A column that gives every row a document, a labeler or a question."""
    names = table[column].coded.map(lambda name: whole_number(name.strip()))
    table.refuse_blanks(column, names.where(lambda name: not name))
    return names


def find_items(
    table: Table, layout: TableLayout, document: str, options: Options, warnings: Warnings
) -> Items:
    """A table's items. `document` is theirs if no column names one, and blank for predictions."""
    documents = Coded([document], np.zeros(len(table), np.int8))
    if layout.document_column:
        documents = names_in(table, layout.document_column)
    ids = table[layout.id_column].as_keys() if layout.id_column else None
    texts = table[layout.text_column] if layout.text_column else None
    metadata = {name: table[name].coded.map(str.strip) for name in layout.metadata}
    items = Items(documents, ids, texts, metadata)
    if layout.labeler_column or layout.question_column:
        return _items_of_lines(table, layout, items)
    if ids is None or layout.id_column is None:
        return items._replace(file_rows=table.row_numbers)
    blanks = ids.blanks()
    if not blanks.any() and table.is_unique(layout.id_column):
        return items
    if truth := next((one.name for one in layout.answers if one.is_truth and document), None):
        # A row with no ground truth either may be a remark, and one beside short rows may be the
        # rest of a row that a line break has split.
        blanks = blanks if table.has_short_rows else blanks & table[truth].blanks()
    table.refuse_blanks(layout.id_column, blanks)
    if document:
        # Scoring needs no ids, so a project's may be missing.
        marks = missing_ids(options)
        missing = set(ids.coded.where(lambda id_: fold(id_) in marks).nonzero()[0].tolist())
        cells = enumerate(ids.texts.to_pylist())
        ids = Column(
            arrow.from_texts(f"(row {n + 1})" if n in missing else id_ for n, id_ in cells)
        )
        warnings.add(MISSING_ID, len(missing))
    _refuse_repeats(table, ids, documents)
    return items._replace(ids=ids)


def missing_ids(options: Options) -> set[str]:
    """What is written, once it is folded, for an item that has no id."""
    return {"", "none", *MISSING_MARKS, *map(fold, options.missing)}


def unlabeled_block(items: Items) -> Block:
    """A block of these items, which has no versions yet."""
    arrow.release_memory()
    documents, order = items.documents.values, items.order()
    rows = (
        ints([len(items.documents.codes)]) if order is None else np.bincount(items.documents.codes)
    )
    texts, ids = (_by_document(column, order, rows) for column in (items.texts, items.ids))
    file_rows = in_block_order(items.file_rows, order) if len(items.file_rows) else None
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
        file_rows=file_rows,
    )


def in_block_order(numbers: Sequence[int] | Ints, order: Ints | None) -> Ints:
    """The number of each item's row, in the `order` of its block."""
    if isinstance(numbers, range):
        numbers = np.arange(numbers.start, numbers.stop, dtype=np.min_scalar_type(-numbers.stop))
    return np.asarray(numbers) if order is None else np.asarray(numbers)[order]


def _refuse_repeats(table: Table, ids: Column, documents: Coded) -> None:
    numbers = number_pairs(documents.codes, ids.numbered())
    for second in (numbers != np.arange(len(numbers))).nonzero()[0][:1].tolist():
        raise InputError(
            f"{table.locate(int(numbers[second]))} and {table.locate(second)} have the same id, "
            f"{quote(ids[second])}. {REPEATED_ID_ADVICE}"
        )


def _items_of_lines(table: Table, layout: TableLayout, lines: Items) -> Items:
    """The items of a table in which several lines are about each."""
    documents, ids, texts, metadata, *_ = lines
    if ids is None or layout.id_column is None:
        if not layout.document_column:
            raise InputError(
                f"it has no id column among {quote_some(table.columns)}, so its lines cannot be "
                "matched. Name it with --id-column."
            )
        return _items_in_order(table, layout, documents)
    table.refuse_blanks(layout.id_column, ids.blanks())
    item = (
        number_pairs(documents.codes, ids.numbered()) if layout.document_column else ids.numbered()
    )
    first = first_rows(item)
    by_item = {}
    for name, field in metadata.items():
        own = field.take(_first_filled(filled := field.where(bool), item, first))
        # A field that differs between an item's lines is about the labels, as the device used is.
        if (own.codes[item] == field.codes)[filled].all():
            by_item[name] = own
    if texts is not None:
        texts = texts.take(_first_filled(~texts.blanks(), item, first))
    if layout.id_column != PLACE:
        return Items(documents.take(first), ids.take(first), texts, by_item, item)
    # Files that are matched by their order have no ids. The reviewer's rows name the items.
    is_truth = table[FILE].coded.where(lambda name: name == layout.reviewer)
    rows = np.asarray(table.row_numbers)[_first_filled(is_truth, item, first)]
    return Items(documents.take(first), None, texts, by_item, item, rows)


def _items_in_order(table: Table, layout: TableLayout, documents: Coded) -> Items:
    """With no ids, the lines of one labeler for one question are the document's rows."""
    group = table.number_rows(
        [layout.document_column, layout.labeler_column, layout.question_column]
    )
    order, sizes = group.argsort(kind="stable"), np.bincount(group)
    row = np.empty(len(group), np.int64)
    row[order] = ranges(np.zeros_like(sizes), sizes)
    document = documents.codes[first_rows(group)]
    rows = np.zeros(len(documents.values), np.int64)
    np.maximum.at(rows, document, sizes)
    for short in (sizes < rows[document]).nonzero()[0][:1]:
        raise InputError(
            f"document {quote(documents.values[document[short]])} has {sizes[short]:,} answers to "
            f"one question and {rows[document[short]]:,} to another. Give one for each row."
        )
    by_item = Coded(documents.values, np.arange(len(rows)).repeat(rows))
    return Items(by_item, None, None, {}, starts_of(rows)[documents.codes] + row)


def _first_filled(filled: Mask, item: Ints, first: Ints) -> Ints:
    """For each item, the first of its lines that is filled."""
    if filled[first].all():
        return first
    # Of the lines that are assigned to one item, the last assigned stays.
    lines, first = filled.nonzero()[0][::-1], first.copy()
    first[item[lines]] = lines
    return first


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
