"""A long table: a line for each label. A line that is missing was not assigned."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelscore import limits
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import (
    Floats,
    Ints,
    Mask,
    ints,
    number_keys,
    ranges,
    run_starts,
    starts_of,
)
from labelscore.labels.block import (
    EMPTY,
    FIRST_VALUE,
    NOT_GIVEN,
    REVIEWER,
    Answers,
    AssignedRows,
    Block,
)
from labelscore.labels.names import fold
from labelscore.sources.table.blocks import Items, metadata_of, one_document, unlabeled_block
from labelscore.sources.table.column import Coded, Column
from labelscore.sources.table.table import Table, first_rows, number_pairs

# A block has a cell for each labeler on each row. With more cells than this for each line, as
# when a crowd shares the items, it keeps only the rows that each labeler was given.
_CELLS_PER_LINE = 10
_FEWEST_SPARSE_CELLS = 1_000_000


class Labels(NamedTuple):
    """A table's labels, each with the line that gives it. A line may also give the ground truth."""

    # Indexes into the table's rows. None if there is exactly one label on each.
    lines: Ints | None
    # The ids of the labelers, and for each label one's place among them, or `REVIEWER`.
    labelers: Coded
    questions: Coded
    # The values, and each label's code, as a block has them.
    answers: Coded
    confidence: Floats | None = None


def one_spelling(table: Table, role: str, default: str) -> Coded:
    """The labelers or the questions, where `Ann` and `ann` are one."""
    names = table.names(role) or Coded([default], np.zeros(len(table), np.int8))
    least = {fold(name): name for name in sorted(names.values, reverse=True)}
    return names.map(lambda name: least[fold(name)])


def with_reviewer(labelers: Coded, reviewer: str) -> Coded:
    """The same labelers, but for the one who is the reviewer."""
    place = labelers.values.index(reviewer)
    recode = np.insert(np.arange(len(labelers.values) - 1, dtype=np.int32), place, REVIEWER)
    return Coded([name for name in labelers.values if name != reviewer], recode[labelers.codes])


def with_truth_column(labels: Labels, truth: Ints) -> Labels:
    """Add the ground truth that stands beside the answers. Where it is blank, there is none."""
    lines = (truth != EMPTY).nonzero()[0]

    def extended(coded: Coded, added: Ints) -> Coded:
        return Coded(coded.values, np.concatenate([coded.codes, added]))

    confidence = labels.confidence
    return Labels(
        np.concatenate([np.arange(len(truth)), lines]),
        extended(labels.labelers, np.full(len(lines), REVIEWER, np.int32)),
        extended(labels.questions, labels.questions.codes[lines]),
        extended(labels.answers, truth[lines]),
        None if confidence is None else np.append(confidence, np.full(len(lines), np.nan)),
    )


def items_by_id(table: Table, document: str, metadata: Iterable[str] = ()) -> tuple[Items, Ints]:
    """The table's items, and the item of each line."""
    if (ids := table.keys("id")) is None:
        raise InputError(
            f"it has no id column among {quote_some(table.columns)}, so its lines cannot be "
            "matched. Name it with --id-column."
        )
    documents, item = table.names("document"), ids.numbered()
    if documents is not None:
        item = number_pairs(documents.codes, item)
    first = first_rows(item)
    fields = metadata_of((name, table.columns[name]) for name in metadata)
    items = Items(
        documents.take(first) if documents else one_document(document, len(first)),
        ids.take(first),
        _first_texts(table.column("text"), item, first),
        {name: own for name in fields if (own := _by_item(fields[name], item, first))},
    )
    return items, item


def items_in_order(documents: Coded, labels: Labels) -> tuple[Items, Ints]:
    """With no ids, the lines of one labeler for one question are the document's rows."""
    version = number_pairs(labels.labelers.codes, documents.codes)
    group = number_pairs(version, labels.questions.codes)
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
    items = Items(Coded(documents.values, np.arange(len(rows)).repeat(rows)), None, None, {})
    return items, starts_of(rows)[documents.codes] + row


def build_block(table: Table, items: Items, item: Ints, labels: Labels, *, sparse: bool) -> Block:
    """A block with a version wherever a labeler has a line in a document.

    `item` is the item of each line. Only if `sparse` may the block leave unassigned rows out.
    """
    block = unlabeled_block(items)
    if labels.lines is not None:
        item = item[labels.lines]
    block, cell = _add_versions(block, items, item, labels.labelers)
    cells = int(block.version_rows.sum())
    if sparse and cells > max(_FEWEST_SPARSE_CELLS, _CELLS_PER_LINE * len(cell)):
        block, cell = _keep_assigned_rows(block, cell)
        cells = int(block.version_rows.sum())
    questions = labels.questions.values
    if cells * len(questions) > max(limits.TABLE_CELLS, _CELLS_PER_LINE * len(cell)):
        raise InputError(
            f"its rows, labelers and questions make {cells * len(questions):,} cells, past the "
            f"limit of {limits.TABLE_CELLS:,}. Divide it into files with fewer questions."
        )
    if len(questions) > 1:
        cell = cell + labels.questions.codes.astype(np.int64) * cells

    values, given = labels.answers
    codes = np.full((len(questions), cells), NOT_GIVEN, given.dtype)
    codes.ravel()[cell] = given
    if np.count_nonzero(codes != NOT_GIVEN) < len(cell):
        _check_repeats(table, labels, cell, codes.ravel()[cell])
    confidence = None
    if labels.confidence is not None:
        confidence = np.full(codes.shape, np.nan)
        confidence.ravel()[cell] = labels.confidence
    answers = {}
    for index, question in enumerate(questions):
        own = Answers(values, codes[index], None, None if confidence is None else confidence[index])
        answers[question] = _with_used_values(own) if len(questions) > 1 else own
    return replace(block, answers=answers)


def _add_versions(block: Block, items: Items, item: Ints, labelers: Coded) -> tuple[Block, Ints]:
    """The block with its versions, and each label's place among the rows of all versions."""
    documents, labeler = len(block.documents), labelers.codes
    if (order := items.order()) is None:
        lowest = min(int(labeler.min()), 0)
        version_labeler = np.arange(lowest, len(labelers.values))
        version_document = np.zeros_like(version_labeler)
        cell = np.multiply(labeler - lowest, block.rows[0], dtype=np.int64)
        cell += item
    else:
        keys = (labeler.astype(np.int64) - REVIEWER) * documents + items.documents.codes[item]
        keys, version = number_keys(keys, (len(labelers.values) + 1) * documents)
        version_labeler, version_document = keys // documents + REVIEWER, keys % documents
        row = np.empty(len(order), np.int64)
        row[order] = ranges(np.zeros_like(block.rows), block.rows)
        cell = starts_of(block.rows[version_document])[version] + row[item]
    return replace(
        block,
        labelers={name: name for name in labelers.values},
        version_document=version_document,
        version_labeler=version_labeler,
    ), cell


def _keep_assigned_rows(block: Block, cell: Ints) -> tuple[Block, Ints]:
    """The block with only the rows that have a line, and the labels' places among those."""
    rows = block.version_rows
    starts, reviewers = starts_of(rows), block.version_labeler == REVIEWER
    wanted = np.concatenate([cell, ranges(starts[reviewers], rows[reviewers])])
    kept, places = number_keys(wanted, int(rows.sum()))
    counts = np.diff(kept.searchsorted(starts), append=len(kept))
    assigned = AssignedRows(counts, kept - starts.repeat(counts))
    return replace(block, assigned=assigned), places[: len(cell)]


def _check_repeats(table: Table, labels: Labels, cell: Ints, kept: Ints) -> None:
    """A line may be repeated, but only with the same answer."""
    values, given = labels.answers
    shown = [""] * FIRST_VALUE + values
    classes = Coded(shown, np.arange(len(shown))).map(fold).codes
    for index in (classes[given] != classes[kept]).nonzero()[0][:1]:
        rival = ((cell == cell[index]) & (given == kept[index])).argmax()
        pair = ints(sorted([index, rival]))
        first, second = (pair if labels.lines is None else labels.lines[pair]).tolist()
        who = "the reviewer" if labels.labelers.codes[index] == REVIEWER else "one labeler"
        raise InputError(
            f"{table.locate(first)} and {table.locate(second)} give id "
            f"{quote(table.columns[table.roles['id']][first].strip())} two answers from {who}, "
            f"{quote(shown[given[pair[0]]])} and {quote(shown[given[pair[1]]])}. Keep one, or "
            "add a question or document column."
        )


def _with_used_values(answers: Answers) -> Answers:
    """One question's answers, without the values that only other questions have."""
    values, codes = answers.values, answers.codes
    ordered = np.sort(codes[codes >= FIRST_VALUE], kind="stable")
    used = ordered[run_starts(ordered)]
    recode = np.zeros(FIRST_VALUE + len(values), codes.dtype)
    recode[NOT_GIVEN], recode[used] = NOT_GIVEN, FIRST_VALUE + np.arange(len(used))
    kept = [values[code - FIRST_VALUE] for code in used.tolist()]
    return replace(answers, values=kept, codes=recode[codes])


def _first_texts(texts: Column | None, item: Ints, first: Ints) -> Column | None:
    """Each item's text, from the first of its lines that has one."""
    return None if texts is None else texts.take(_first_filled(~texts.blanks(), item, first))


def _by_item(field: Coded, item: Ints, first: Ints) -> Coded | None:
    """A field's value for each item. None if it is about the labels, as the time taken is."""
    filled = field.where(bool)
    own = field.take(_first_filled(filled, item, first))
    return own if (own.codes[item] == field.codes)[filled].all() else None


def _first_filled(filled: Mask, item: Ints, first: Ints) -> Ints:
    if filled[first].all():
        return first
    # Of the lines that are assigned to one item, the last assigned stays.
    lines, first = filled.nonzero()[0][::-1], first.copy()
    first[item[lines]] = lines
    return first
