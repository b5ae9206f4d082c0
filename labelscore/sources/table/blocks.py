"""The one function that turns any table, with its layout, into a block. It guesses nothing."""

from itertools import compress, repeat
from typing import Any

import numpy as np
from msgspec.structs import replace

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, ints, look_up, number_keys, ranges, starts_of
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
from labelscore.labels.probabilities import class_key, likeliest, probabilities_of
from labelscore.labels.warnings import Warnings
from labelscore.models.layout import AnswerColumn, Kind, TableLayout
from labelscore.models.options import Options
from labelscore.sources.ordered_lists import refuse_ordered_lists
from labelscore.sources.table.cells import are_written_lists, as_matrix, as_value, split_cell
from labelscore.sources.table.column import Coded, code_together
from labelscore.sources.table.items import Items, find_items, names_in, unlabeled_block
from labelscore.sources.table.table import Table

# A block has a cell for each labeler on each row. With more cells than this for each line, as
# when a crowd shares the items, it keeps only the rows that each labeler was given.
_CELLS_PER_LINE = 10
_FEWEST_SPARSE_CELLS = 1_000_000
# In place of a code, for a value that no earlier column has.
_NEW = -1

# Where a column's answers go among the rows of all versions: an array, or a slice if in order.
_Places = Any


def build_block(
    table: Table, layout: TableLayout, document: str, options: Options, warnings: Warnings
) -> Block:
    """Put each answer at its item, labeler and question. `document` is that of items with none."""
    items = find_items(table, layout, document, options, warnings)
    block, places = _with_versions(unlabeled_block(items), table, layout, items)
    by_question: dict[str | None, list[AnswerColumn]] = {}
    for column in layout.answers:
        by_question.setdefault(column.question, []).append(column)
    asked = _one_spelling(table, layout.question_column) if layout.question_column else None
    cells, count = int(block.version_rows.sum()), len(asked.values if asked else by_question)
    if cells * count > max(limits.TABLE_CELLS, _CELLS_PER_LINE * len(table) * len(layout.answers)):
        raise InputError(
            f"its rows, labelers and questions make {cells * count:,} cells, past the limit of "
            f"{limits.TABLE_CELLS:,}. Divide it into files with fewer questions."
        )
    if asked is None:
        for question, columns in by_question.items():
            block.answers[question or ""] = _answers(table, layout, columns, places, cells, options)
        return block
    # The questions' answers are placed end to end, and then taken apart.
    offsets = asked.codes.astype(np.int64) * cells
    places = {name: own + offsets for name, own in places.items()}
    whole = _answers(table, layout, layout.answers, places, cells * count, options)
    for index, question in enumerate(asked.values):
        own = whole.take(np.arange(index * cells, (index + 1) * cells)) if count > 1 else whole
        block.answers[question] = own.with_used_values() if count > 1 else own
    return block


def _with_versions(
    block: Block, table: Table, layout: TableLayout, items: Items
) -> tuple[Block, dict[str, _Places]]:
    """The block with its labelers' versions, and the places of each column's answers.

    A labeler who has columns has a version of every document. One who is named line by line has a
    version wherever they have a line.
    """
    documents, size = len(block.documents), int(block.rows.sum())
    # The row of the block that each line is about. None if they are in the same order.
    row = items.of_line
    if (order := items.order()) is not None:
        by_item = np.empty(size, np.int64)
        by_item[order] = np.arange(size)
        row = by_item if row is None else by_item[row]
    in_columns = [one for one in layout.answers if one.is_truth or one.labeler is not None]
    owners = list(dict.fromkeys(one.labeler for one in in_columns))
    labelers = [name for name in owners if name is not None]
    codes = {None: REVIEWER} | {name: code for code, name in enumerate(labelers)}
    starts = {owner: index * size for index, owner in enumerate(owners)}
    places: dict[str, _Places] = {
        one.name: np.s_[start : start + size] if row is None else np.add(row, start, dtype=np.int64)
        for one in in_columns
        for start in [starts[one.labeler]]
    }
    block = replace(
        block,
        labelers={name: name for name in labelers},
        version_document=np.tile(np.arange(documents), len(owners)),
        version_labeler=ints(codes[owner] for owner in owners).repeat(documents),
    )
    if layout.labeler_column and row is not None:
        block, by_line = _with_versions_of_lines(block, table, layout, row)
        places |= {one.name: by_line for one in layout.answers if one.name not in places}
    return block, places


def _with_versions_of_lines(
    block: Block, table: Table, layout: TableLayout, row: Ints
) -> tuple[Block, Ints]:
    """Add the labelers that the lines name, after any version of a column of ground truth."""
    names, labeler = _one_spelling(table, layout.labeler_column or "")
    has_column = any(one.is_truth for one in layout.answers)
    reviewer = None if has_column or layout.reviewer is None else fold(layout.reviewer)
    labelers = [name for name in names if fold(name) != reviewer]
    # The reviewer comes first here, so that no code is negative.
    codes = {name: code for code, name in enumerate(labelers, 1)}
    recode = ints(codes.get(name, 0) for name in names)
    documents, before = len(block.documents), int(block.version_rows.sum())
    if documents == 1:
        keys, version = number_keys(recode, len(names) + 1)
        starts = before + version * block.rows[0]
        narrowest = np.min_scalar_type(-int(starts.max() + block.rows[0]))
        places = look_up(starts.astype(narrowest), labeler)
        places += row
    else:
        document = np.arange(documents).repeat(block.rows)[row]
        keys, version = number_keys(
            recode[labeler] * documents + document, (len(names) + 1) * documents
        )
        starts = (
            before
            + starts_of(block.rows[keys % documents])
            - starts_of(block.rows)[keys % documents]
        )
        places = starts[version] + row
    block = replace(
        block,
        labelers={name: name for name in labelers},
        version_document=np.append(block.version_document, keys % documents),
        version_labeler=np.append(block.version_labeler, keys // documents + REVIEWER),
    )
    rows = block.version_rows
    if rows.sum() <= max(_FEWEST_SPARSE_CELLS, _CELLS_PER_LINE * len(places)):
        return block, places
    starts, reviewers = starts_of(rows), block.version_labeler == REVIEWER
    wanted = np.concatenate([places, ranges(starts[reviewers], rows[reviewers])])
    kept, among_kept = number_keys(wanted, int(rows.sum()))
    counts = np.diff(kept.searchsorted(starts), append=len(kept))
    assigned = AssignedRows(counts, kept - starts.repeat(counts))
    return replace(block, assigned=assigned), among_kept[: len(places)]


def _answers(
    table: Table,
    layout: TableLayout,
    columns: list[AnswerColumn],
    places: dict[str, _Places],
    cells: int,
    options: Options,
) -> Answers:
    """One question's answers, from all its columns. A cell that none fills is not given."""
    code_together(table[column.name] for column in columns if not column.is_derived)
    read = [_read(table, column, options) for column in columns]
    values, encoded = _encode(read)
    codes = np.full(cells, NOT_GIVEN, encoded[-1].dtype)
    confidence = np.full(cells, np.nan) if any(a.confidence is not None for a in read) else None
    complement = np.full(cells, np.nan) if any(a.complement is not None for a in read) else None
    placed = 0
    for column, answers, given in zip(columns, read, encoded, strict=True):
        own, lines = places[column.name], None
        if column.name in table.absent:
            given[table.absent[column.name]] = NOT_GIVEN
        if column.is_truth and layout.labeler_column:
            # Beside each label, the ground truth need be on only one of an item's lines.
            lines = (given >= FIRST_VALUE).nonzero()[0]
            own, given = own[lines], given[lines]
        codes[own] = given
        if confidence is not None and answers.confidence is not None:
            confidence[own] = answers.confidence
        if complement is not None and answers.complement is not None:
            complement[own] = answers.complement
        if not isinstance(own, slice):
            before, placed = placed, int(np.count_nonzero(codes != NOT_GIVEN))
            if placed - before < len(given):
                _refuse_rivals(table, layout, column, Coded(values, given), codes[own], own, lines)
    name = columns[0].name if len(columns) == 1 else None
    return Answers(values, codes, None, confidence, complement, name)


def _read(table: Table, column: AnswerColumn, options: Options) -> Answers:
    """A column's answers line by line, with their confidences. A blank is still a value."""
    classes = list(column.probabilities.values())
    if len(classes) == 1:
        cells, rows = table[column.name].coded
        if (matrix := as_matrix(cells)) is None:
            raise InputError(
                f"some cells of {quote(column.name)} are not lists of as many probabilities as "
                "the others. Give each one number for each class."
            )
        return likeliest(matrix[rows], None)
    matrix = np.array([table[name].numbers() for name in column.probabilities]).T
    if column.is_derived:
        return likeliest(matrix, classes)
    cells, rows = table[column.name].coded
    sample = table[column.name].sample
    may_be_sets = column.kind is Kind.ONE_ANSWER and not options.as_classes
    if column.kind is Kind.SEVERAL_ANSWERS or (may_be_sets and are_written_lists(sample)):
        lists = (split_cell(cell, options.multi_answer) for cell in sample)
        refuse_ordered_lists(lists, "a column's answers")
    # A column of probabilities has as many values as rows, so this spares a call for each.
    if column.kind is not Kind.ONE_ANSWER or any(map(str.isspace, cells)):
        cells, rows = Coded(cells, rows).map(lambda cell: as_value(cell, column.kind, options))
    answers = Answers(cells, np.add(rows, FIRST_VALUE, dtype=_code_type(len(cells))))
    if classes:
        places = {class_key(class_): place for place, class_ in enumerate(classes)}
        own = ints(places.get(class_key(cell), -1) for cell in cells)[rows]
        answers.confidence, answers.complement = probabilities_of(matrix, own)
    elif column.confidence:
        answers.confidence = table[column.confidence].numbers()
    return answers


def _encode(columns: list[Answers]) -> tuple[list[str], list[Ints]]:
    """The values of all a question's columns, and each column's codes among them."""
    values: list[str] = []
    known, encoded = {"": EMPTY}, []
    for answers in columns:
        # The last column's values need no index, which is slow for a million probabilities.
        indexed = len(known) - 1
        known |= {value: code for code, value in enumerate(values[indexed:], FIRST_VALUE + indexed)}
        recode = np.fromiter(map(known.get, answers.values, repeat(_NEW)), np.int64)
        is_new = recode == _NEW
        recode[is_new] = FIRST_VALUE + len(values) + np.arange(is_new.sum())
        values += compress(answers.values, is_new.tolist())
        recode = np.append([EMPTY] * FIRST_VALUE, recode).astype(_code_type(len(values)))
        encoded.append(look_up(recode, answers.codes))
    return values, encoded


def _code_type(values: int) -> Any:
    """The narrowest type for the codes of this many values, which keeps a large block small."""
    return np.min_scalar_type(-FIRST_VALUE - values)


def _refuse_rivals(
    table: Table,
    layout: TableLayout,
    column: AnswerColumn,
    answers: Coded,
    kept: Ints,
    places: Ints,
    lines: Ints | None,
) -> None:
    """A line may be repeated, but only with the same answer. `kept` are those that were placed."""
    shown, given = [""] * FIRST_VALUE + answers.values, answers.codes
    classes = Coded(shown, np.arange(len(shown))).map(fold).codes
    for index in (classes[given] != classes[kept]).nonzero()[0][:1]:
        rival = ((places == places[index]) & (given == kept[index])).argmax()
        pair = ints(sorted([index, rival]))
        first, second = (pair if lines is None else lines[pair]).tolist()
        raise InputError(
            f"{table.locate(first)} and {table.locate(second)} give id "
            f"{quote(table[layout.id_column or column.name][first].strip())} two answers from "
            f"{'the reviewer' if column.is_truth else 'one labeler'}, "
            f"{' and '.join(quote(shown[code]) for code in given[pair])}. Keep one, or add a "
            "question or document column."
        )


def _one_spelling(table: Table, column: str) -> Coded:
    """The labelers or the questions, where `Ann` and `ann` are one."""
    names = names_in(table, column)
    least = {fold(name): name for name in sorted(names.values, reverse=True)}
    return names.map(lambda name: least[fold(name)])
