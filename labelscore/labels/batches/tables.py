"""Several batches' tables as one block, so that their cells and blanks are read as a whole."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import (
    Floats,
    Ints,
    Mask,
    concatenate,
    ints,
    number_keys,
    ranges,
    starts_of,
)
from labelscore.labels.batches.items import answer_places
from labelscore.labels.batches.texts import by_document
from labelscore.labels.block import (
    EMPTY,
    FIRST_VALUE,
    NOT_GIVEN,
    REVIEWER,
    Answers,
    AssignedRows,
    Block,
    Content,
)
from labelscore.labels.joining.lookup import end_to_end, row_texts
from labelscore.labels.metadata import NO_VALUE, MetadataColumn
from labelscore.labels.warnings import Warnings
from labelscore.models.fields import plain_name

# With more cells than this for each answer, a block keeps only the rows that each labeler has.
_CELLS_PER_ANSWER = 10
_FEWEST_SPARSE_CELLS = 1_000_000


class _Cells(NamedTuple):
    """The answers of one batch that stay: their places in its block, labelers and new rows."""

    kept: Ints
    labeler: Ints
    row: Ints


def stack_tables(blocks: Sequence[Block], kept: Sequence[Mask]) -> Block:
    """Put the kept rows of some tables end to end. Documents and labelers of one name become one.

    Every block has the same questions. Either all have ids, or no two share a document.
    """
    stacked, new_rows = stack_items(blocks, kept)
    add_labels(stacked, blocks, new_rows)
    return stacked


def stack_items(blocks: Sequence[Block], kept: Sequence[Mask]) -> tuple[Block, list[Ints]]:
    """As `stack_tables`, with no labels yet. It also gives the new place of each row, or -1."""
    codes: dict[str, int] = {}
    documents = concatenate(
        [
            ints(codes.setdefault(id_, len(codes)) for id_ in block.documents).repeat(block.rows)
            for block in blocks
        ]
    )
    taken = np.concatenate(kept).nonzero()[0]
    taken = taken[documents[taken].argsort(kind="stable")]
    rows = np.bincount(documents[taken], minlength=len(codes))
    names = {
        id_: name for one in blocks for id_, name in zip(one.documents, one.names, strict=True)
    }
    ids = [id_ for id_, count in zip(codes, rows.tolist(), strict=True) if count]
    rows = rows[rows > 0]
    new_row = np.full(len(documents), -1)
    new_row[taken] = np.arange(len(taken))
    firsts = starts_of(ints(map(len, kept)))
    warnings = Warnings()
    for block in blocks:
        warnings.update(block.warnings)
    stacked = Block(
        documents=ids,
        names=[names[id_] for id_ in ids],
        rows=rows,
        contents=_contents(blocks, taken, rows),
        labelers={},
        version_document=ints(),
        version_labeler=ints(),
        answers={},
        spans={},
        warnings=warnings,
        row_meta=_metadata(blocks, taken),
        table="long" if all(block.table == "long" for block in blocks) else "wide",
    )
    _add_row_numbers(stacked, blocks, firsts, taken)
    return stacked, np.split(new_row, firsts[1:])


def _contents(blocks: Sequence[Block], taken: Ints, rows: Ints) -> list[Content]:
    texts = ids = [None] * len(rows)
    if any(content.rows for block in blocks for content in block.contents):
        texts = by_document([row_texts(block) for block in blocks], taken, rows)
    has_ids = np.array([block.contents[0].row_ids is not None for block in blocks])
    if has_ids.any():
        columns = [
            end_to_end([one.row_ids or [""] * size for one, size in documents])
            for block in blocks
            for documents in [zip(block.contents, block.rows.tolist(), strict=True)]
        ]
        by_row = has_ids.repeat([block.rows.sum() for block in blocks])[taken]
        given = zip(by_document(columns, taken, rows), by_row[starts_of(rows)], strict=True)
        ids = [own if has_own else None for own, has_own in given]
    return [Content(rows=own, row_ids=id_) for own, id_ in zip(texts, ids, strict=True)]


def _add_row_numbers(stacked: Block, blocks: Sequence[Block], firsts: Ints, taken: Ints) -> None:
    """Keep the order of the files' rows, and the numbers that a spreadsheet shows for them."""
    places = [
        np.arange(block.rows.sum()) if block.table_rows is None else block.table_rows
        for block in blocks
    ]
    order = concatenate([own + first for own, first in zip(places, firsts, strict=True)])[taken]
    if (np.diff(order) < 0).any():
        stacked.table_rows = order.argsort().argsort()
    if any(block.file_rows is not None for block in blocks):
        numbers = [
            own + 1 if block.file_rows is None else block.file_rows
            for block, own in zip(blocks, places, strict=True)
        ]
        stacked.file_rows = concatenate(numbers)[taken]


def _metadata(blocks: Sequence[Block], taken: Ints) -> dict[str, MetadataColumn]:
    spellings = {plain_name(name): name for block in blocks[::-1] for name in block.row_meta}
    by_block = [{plain_name(name): one for name, one in own.row_meta.items()} for own in blocks]
    merged = {}
    for key, name in spellings.items():
        values: dict[str, int] = {}
        parts = []
        for block, columns in zip(blocks, by_block, strict=True):
            column = columns.get(key) or MetadataColumn([], np.zeros(block.rows.sum(), np.int8))
            recode = [NO_VALUE, *(values.setdefault(one, 1 + len(values)) for one in column.values)]
            parts.append(np.array(recode, np.int32)[column.codes])
        merged[name] = MetadataColumn(list(values), concatenate(parts)[taken])
    return merged


def add_labels(stacked: Block, blocks: Sequence[Block], new_rows: Sequence[Ints]) -> None:
    """Give each labeler a version of the documents where they have any answer."""
    # Predictions keep the very name that they were sent under.
    spellings = {_key(id_): id_ for one in blocks[::-1] for id_ in one.labelers}
    spellings |= {_key(id_): id_ for one in blocks for id_ in one.models}
    ids = (spellings[_key(id_)] for block in blocks for id_ in block.labelers)
    stacked.labelers = {id_: id_ for id_ in ids}
    stacked.models = sorted({spellings[_key(id_)] for block in blocks for id_ in block.models})
    codes = {_key(id_): code for code, id_ in enumerate(stacked.labelers)}
    cells = [_cells(block, codes, own) for block, own in zip(blocks, new_rows, strict=True)]
    row, count = concatenate([one.row for one in cells]), len(stacked.documents)
    document = np.arange(count).repeat(stacked.rows)[row]
    labeler = concatenate([one.labeler for one in cells]) - REVIEWER
    keys, version = number_keys(labeler * count + document, (len(codes) + 1) * count)
    stacked.version_document, stacked.version_labeler = keys % count, keys // count + REVIEWER
    sizes = stacked.version_rows
    starts = starts_of(sizes)
    places = starts[version] + row - starts_of(stacked.rows)[document]
    if sizes.sum() > max(_FEWEST_SPARSE_CELLS, _CELLS_PER_ANSWER * len(places)):
        reviewers = stacked.version_labeler == REVIEWER
        wanted = np.concatenate([places, ranges(starts[reviewers], sizes[reviewers])])
        held, among_held = number_keys(wanted, int(sizes.sum()))
        counts = np.diff(held.searchsorted(starts), append=len(held))
        stacked.assigned = AssignedRows(counts, held - starts.repeat(counts))
        places = among_held[: len(places)]
    size = int(stacked.version_rows.sum())
    for question in blocks[0].answers:
        given = [
            one.answers[question].take(own.kept) for one, own in zip(blocks, cells, strict=True)
        ]
        stacked.answers[question] = _placed(given, places, size)
    for block, own in zip(blocks, new_rows, strict=True):
        for id_, items in block.final_items.items():
            final = [stacked.final_items.get(id_, ints()), own[items][own[items] >= 0]]
            stacked.final_items[id_] = concatenate(final)


def _key(labeler: str) -> str:
    return labeler.strip().casefold()


def _cells(block: Block, codes: dict[str, int], new_row: Ints) -> _Cells:
    version, row = answer_places(block)
    is_given = np.any([answers.codes != NOT_GIVEN for answers in block.answers.values()], axis=0)
    kept = (is_given & (new_row[row] >= 0)).nonzero()[0]
    # `REVIEWER` indexes the last entry.
    recode = ints([*(codes[_key(id_)] for id_ in block.labelers), REVIEWER])
    return _Cells(kept, recode[block.version_labeler][version[kept]], new_row[row[kept]])


def _placed(parts: Sequence[Answers], places: Ints, size: int) -> Answers:
    """One question's answers from all the batches. A cell that none fills is not given."""
    values: dict[str, int] = {}
    recoded = []
    for part in parts:
        is_used = np.bincount(part.codes, minlength=FIRST_VALUE + len(part.values))[FIRST_VALUE:]
        own = (
            values.setdefault(value, FIRST_VALUE + len(values)) if used else NOT_GIVEN
            for value, used in zip(part.values, is_used.tolist(), strict=True)
        )
        recoded.append(np.array([EMPTY, NOT_GIVEN, *own], np.int32)[part.codes])
    codes = np.full(size, NOT_GIVEN, np.min_scalar_type(-FIRST_VALUE - len(values)))
    codes[places] = concatenate(recoded)

    def numbers(columns: list[Floats | None]) -> Floats | None:
        if all(column is None for column in columns):
            return None
        placed = np.full(size, np.nan)
        given = zip(columns, recoded, strict=True)
        placed[places] = np.concatenate(
            [np.full(len(own), np.nan) if column is None else column for column, own in given]
        )
        return placed

    return Answers(
        list(values),
        codes,
        fault=next((part.fault for part in parts if part.fault), None),
        confidence=numbers([part.confidence for part in parts]),
        complement=numbers([part.complement for part in parts]),
        column=parts[0].column,
    )
