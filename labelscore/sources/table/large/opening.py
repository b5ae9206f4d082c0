"""A large table's pieces as blocks: those of a source, of predictions or of ground truth."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import Struct, structs

from labelscore.errors import InputError
from labelscore.labels.batches.documents import named_for_batch, with_batch_field
from labelscore.labels.block import NOT_GIVEN, Answers, Block, Content, Piece
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.joining.matching import ANY_DOCUMENT
from labelscore.labels.joining.predictions import LargePredictions
from labelscore.labels.pieces import Pieces, empty_piece, require_one_encoding, with_warnings
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.layout import Kind, TableLayout
from labelscore.models.options import Options
from labelscore.sources.batches import IDS_RESTART, Batch, compare
from labelscore.sources.one_version import take_version
from labelscore.sources.ranged import RangedFile
from labelscore.sources.source import Source
from labelscore.sources.table.beside import OtherTable, look_at, may_have_line_ids
from labelscore.sources.table.blocks import build_block
from labelscore.sources.table.column import spread_rows
from labelscore.sources.table.items import in_block_order
from labelscore.sources.table.large.division import ParquetDivision, TextDivision
from labelscore.sources.table.large.regrouping import Regrouped
from labelscore.sources.table.large.rows import LargeTable
from labelscore.sources.table.large.spill import Shelf
from labelscore.sources.table.large.unique_ids import Ids, check_ids, summarize_ids
from labelscore.sources.table.loading import Loader
from labelscore.sources.table.proposing.column_names import (
    surely_names_a_person,
)
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.files import SEVERAL_FILES
from labelscore.sources.table.proposing.own_files import is_own_export
from labelscore.sources.table.proposing.predictions import propose_for_joining
from labelscore.sources.table.proposing.proposal import propose
from labelscore.sources.table.proposing.stacking import split_batches
from labelscore.sources.table.proposing.transposing import with_items_in_rows
from labelscore.sources.table.rows_and_spans import label_sets_among_questions
from labelscore.sources.table.sources import as_source, describe, describe_joining, placement_of
from labelscore.sources.table.table import FILE, Table

# Every piece carries a sample of the table, with no more than about so many labels.
_SAMPLE_CELLS = 50_000


class TablePlan(Struct):
    """All that another worker needs, beside the header, to read some of a table's pieces."""

    division: TextDivision | ParquetDivision
    sample: Block | None
    # What is said of the table as a whole.
    warnings: Warnings


def open_in_pieces(table: LargeTable, others: Sequence[OtherTable]) -> Source | None:
    """Open a large table as a source, or give None if its layout needs all of it at once."""
    options, warnings = table.options, Warnings()
    with Loader(options, warnings) as loader:
        # Tables that join by their order are compared by their first rows.
        in_order = bool(others) and not (table.division.roles.keys() & {"id", "labeler"})
        found = loader.find_sample(table, in_order=in_order and _is_one(table))
        try:
            draft = loader.read(found)
        except InputError:
            # Only all their rows can show how several files belong together.
            if _is_one(table):
                raise
            return None
        is_transposed = with_items_in_rows(draft) is not draft
        if (
            is_transposed
            or draft.layout.files_are == "labelers"
            or (others and may_have_line_ids(draft))
        ):
            return None
        try:
            layout = propose(draft, look_at(others, draft, loader))
        except InputError:
            # Samples of files that are labelers may have no item in common, and look like parts.
            if _is_one(table) or _are_numbered_parts(table.file_names):
                raise
            return None
    if not (_can_be_pieces(table, layout) and _are_parts(table, draft, layout)):
        return None
    if _has_lines(layout):
        return _open_lines(table, draft, layout)
    sample = _sample_block(draft.table, layout, options)
    header = _header(table, draft, layout, sample, sample)
    plan = TablePlan(table.division, labels_of(sample), warnings)
    return _as_source(header, pieces_of(table.files, plan, header, options), plan)


def pieces_of(
    files: Sequence[RangedFile], plan: TablePlan, header: Header, options: Options
) -> Pieces:
    """The pieces of a source that has a row for each item, which any worker can read."""
    table = LargeTable(files, plan.division, options, is_source=True)
    pieces = _by_rows(table, partial(_source_block, header, options, plan.sample))
    return with_warnings(pieces, plan.warnings)


def read_in_pieces(
    table: LargeTable, header: Header | None, labeler: str, *, is_truth: bool
) -> LargePredictions | None:
    """Read a large table of predictions or ground truth onto disk, unless it must be read whole."""
    options, warnings = table.options, Warnings()
    if not _is_one(table):
        return None
    with Loader(options, warnings, labeler) as loader:
        draft = loader.read(loader.find_sample(table))
        layout = propose_for_joining(draft, header, is_truth=is_truth)
    is_by_row = layout.id_column or not (layout.document_column or options.join == "text")
    is_mixed = label_sets_among_questions(draft, layout, header)
    if layout.labeler_column or is_mixed or not (is_by_row and _can_be_pieces(table, layout)):
        return None
    describe_joining(layout, options, warnings)

    def version(rows: Table, questions: Sequence[str] = ()) -> Block:
        own = Warnings()
        block = _with_questions(build_block(rows, layout, ANY_DOCUMENT, options, own), questions)
        block.placement = placement_of(layout, is_truth=is_truth)
        taken = take_version(labeler, block, "table", options, own, is_truth=is_truth).block
        return structs.replace(taken, table_rows=block.table_rows)

    if _has_lines(layout):
        pieces = _by_lines(Regrouped(table, layout, draft.table), layout, version)
    else:
        pieces = _by_rows(table, version)
    # They are read again for each run, when their file may be gone.
    blocks, ids, lines = Shelf[Block](), Shelf[Ids](), []
    for index, block in enumerate(map(with_warnings(pieces, warnings).read, range(pieces.count))):
        blocks.put(index, block)
        ids.put(index, summarize_ids(block))
        lines.append(block.piece)
    require_one_encoding(lines)
    check_ids(pieces := Pieces(pieces.count, blocks.get), ids.get, options)
    return LargePredictions(labeler, pieces)


def _is_one(table: LargeTable) -> bool:
    return len(table.files) == 1


def _has_lines(layout: TableLayout) -> bool:
    return bool(layout.labeler_column or layout.question_column)


def _are_numbered_parts(names: list[str]) -> bool:
    return all(any(map(str.isdigit, name)) and not surely_names_a_person(name) for name in names)


def _can_be_pieces(table: LargeTable, layout: TableLayout) -> bool:
    """Spans, and lines that are matched by their order need the whole table."""
    if not layout.answers or any(one.kind is Kind.SPANS for one in layout.answers):
        return False
    is_grouped = layout.id_column and _is_one(table) and not is_own_export(table.division.names)
    return bool(is_grouped) or not _has_lines(layout)


def _are_parts(table: LargeTable, draft: Draft, layout: TableLayout) -> bool:
    """Whether several files have other items, as far as their samples show."""
    if _is_one(table):
        return True
    # With no ids, only all the texts could show whether an item comes again.
    has_keys = layout.id_column or not layout.text_column
    if layout.files_are != "batches" or layout.document_column == FILE or not has_keys:
        return False
    options, header = table.options, Header(table_layout=layout)
    with suppress(InputError):
        batches = [
            Batch(name, as_source(block, header, options, Warnings()))
            for name, rows in split_batches(draft.table).items()
            for block in [build_block(rows, layout, MADE_UP_DOCUMENT, options, Warnings())]
        ]
        repeats = compare(batches)
        return not any(map(len, repeats.dropped)) and repeats.ids_restart != bool(layout.id_column)
    return False


def _header(
    table: LargeTable, draft: Draft, layout: TableLayout, questions: Block, metadata: Block
) -> Header:
    """Describe the table, going by a block with all its questions and one with its metadata."""
    files, warnings = [] if _is_one(table) else table.file_names, draft.warnings
    layout = layout.model_copy(update={"pieces": table.count, "files": files})
    header = describe(draft, layout, [metadata]).model_copy(update={"batches": files})
    if files:
        warnings.decide(SEVERAL_FILES["batches"], examples=files)
        warnings.decide(IDS_RESTART, not layout.id_column)
    return as_source(questions, header, table.options, warnings).header


def _as_source(header: Header, pieces: Pieces, plan: TablePlan | None) -> Source:
    reviewer = header.table_layout.reviewer if header.table_layout else None
    source = Source("the data", header, 1, lambda *_: pieces.whole(), reviewer=reviewer)
    return replace(source, pieces=pieces, plan=plan, divisible=plan is not None)


def _open_lines(table: LargeTable, draft: Draft, layout: TableLayout) -> Source:
    """Open a table with several lines for an item. That reads all of it."""
    options, regrouped = table.options, Regrouped(table, layout, draft.table)

    def block_of(rows: Table, questions: Sequence[str]) -> Block:
        block = build_block(rows, layout, MADE_UP_DOCUMENT, options, Warnings())
        return _with_questions(block, questions)

    first = next(iter(_by_lines(regrouped, layout, block_of)))
    header, sample = _header(table, draft, layout, first, first), None
    # A fault in the sample is raised by the piece that has it, which can say where it is.
    with suppress(InputError):
        sample = labels_of(block_of(draft.table, ()))
    pieces = _by_lines(regrouped, layout, partial(_source_block, header, options, sample))
    return _as_source(header, with_warnings(pieces, draft.warnings), None)


def _by_rows(table: LargeTable, block_of: Callable[[Table], Block]) -> Pieces:
    def numbered(rows: Table) -> Block:
        if not len(rows):
            return empty_piece()
        block = block_of(rows)
        # An id that comes again in another piece is reported with these.
        return structs.replace(block, file_rows=in_block_order(rows.row_numbers, block.table_rows))

    return Pieces(table.count, lambda at: _as_piece(*table.read(at, numbered)), table.groups)


def _by_lines(
    regrouped: Regrouped, layout: TableLayout, block_of: Callable[[Table, Sequence[str]], Block]
) -> Pieces:
    questions = regrouped.values(layout.question_column) if layout.question_column else []

    def read(index: int) -> Block:
        lines = regrouped.read(index)
        block = empty_piece() if lines is None else block_of(lines, questions)
        return _as_piece(block, Piece(0, 0, Warnings() if index else regrouped.warnings))

    return Pieces(regrouped.count, read)


def _as_piece(block: Block, piece: Piece) -> Block:
    sample = block.piece.sample if block.piece else None
    return structs.replace(block, piece=structs.replace(piece, sample=sample))


def _source_block(
    header: Header,
    options: Options,
    sample: Block | None,
    rows: Table,
    questions: Sequence[str] = (),
) -> Block:
    layout, warnings = header.table_layout, Warnings()
    assert layout is not None
    block = build_block(rows, layout, MADE_UP_DOCUMENT, options, warnings)
    block = as_source(_with_questions(block, questions), header, options, warnings).read_block(0)
    if layout.files:
        block = with_batch_field(block, rows.name, keeps_own=True)
        block = block if layout.id_column else named_for_batch(block, rows.name)
    return structs.replace(block, piece=Piece(0, 0, Warnings(), sample))


def _with_questions(block: Block, questions: Sequence[str]) -> Block:
    """The block with all these questions. Those that it has no line for were given to nobody."""
    if not questions:
        return block
    absent = Answers([], np.full(block.version_rows.sum(), NOT_GIVEN, np.int8))
    return structs.replace(
        block, answers={id_: block.answers.get(id_, absent) for id_ in questions}
    )


def _sample_block(sample: Table, layout: TableLayout, options: Options) -> Block:
    """Some rows of the sample as a block, reviewed ones if there are any."""
    truth = [sample[one.name] for one in layout.answers if one.is_truth]
    rows = np.any([~column.blanks() for column in truth], axis=0).nonzero()[0] if truth else []
    rows = np.asarray(rows if len(rows) else range(len(sample)))
    rows = rows[spread_rows(len(rows))]
    chosen = np.zeros(len(sample), np.bool_)
    chosen[rows[:: 1 + len(rows) * len(layout.answers) // _SAMPLE_CELLS]] = True
    # Faults in these are raised by the pieces, which can say where they are.
    bare = layout.model_copy(update=dict.fromkeys(["id_column", "document_column", "text_column"]))
    return build_block(sample.only(chosen), bare, MADE_UP_DOCUMENT, options, Warnings())


def labels_of(block: Block) -> Block:
    """The block with nothing that says which items it has."""
    documents = list(map(str, range(len(block.documents))))
    return structs.replace(
        block,
        documents=documents,
        names=documents,
        contents=[Content()] * len(documents),
        answers={id_: answers.with_used_values() for id_, answers in block.answers.items()},
        row_meta={},
        file_rows=None,
        table=block.table or "long",
    )
