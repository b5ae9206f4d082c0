"""Tables: CSV, xlsx, Parquet, flat JSON records and frames in memory, all read by column.

`formats` turns a file into a `Grid` of cells, and `loading` finds its header and reads its rows.
`proposing` then says, from a sample, where the labeler and the question of each answer are
written. `blocks` turns the table into a block by that `TableLayout` alone.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from labelscore.errors import InputError
from labelscore.labels.arrays import ints
from labelscore.labels.block import Answers, Block
from labelscore.labels.build import build_block as block_of_documents
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.joining.matching import ANY_DOCUMENT
from labelscore.labels.joining.placement import Placement
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.fields import plain_name
from labelscore.models.header import Header, LabelSet, Question, Skipped
from labelscore.models.layout import Kind, TableLayout
from labelscore.models.options import Options
from labelscore.sources.batches import Batch, combine
from labelscore.sources.source import Labels, Source
from labelscore.sources.table.arrow import release_memory
from labelscore.sources.table.blocks import build_block
from labelscore.sources.table.cells import LISTS
from labelscore.sources.table.column import Column
from labelscore.sources.table.loading import Loader
from labelscore.sources.table.proposing.predictions import propose_for_joining
from labelscore.sources.table.proposing.proposal import QUESTION, Beside, propose
from labelscore.sources.table.proposing.stacking import split_batches
from labelscore.sources.table.proposing.transposing import with_items_in_rows
from labelscore.sources.table.rows_and_spans import (
    label_sets_among_questions,
    mixed_documents,
    with_cells_as_written,
)
from labelscore.sources.table.spans import span_documents
from labelscore.sources.table.table import FILE, PLACE

LIST_DECISIONS = {
    Kind.SEVERAL_ANSWERS: Decision(
        "several_answers", "The cells are lists, so they are scored as sets of answers."
    ),
    Kind.VECTOR: Decision(
        "vectors",
        "The cells have a 0 or 1 for each class, so the classes are their places, from 0.",
    ),
}


class Preview(NamedTuple):
    """A table's first rows as the reader sees them, for a form that asks about its columns."""

    sheets: list[str]
    columns: list[str]
    rows: list[list[str]]
    # None if the table cannot be scored as it is.
    layout: TableLayout | None = None


def open_project(
    data: object, options: Options, *, truth: object = None, predictions: Iterable[object] = ()
) -> Source:
    """Read a table, which is a `Path`, `NamedFiles` or a frame in memory, as one block.

    The tables of `truth` and `predictions` are only looked at, to tell what this one's columns
    are. The caller reads them with `read_predictions`, and joins them in.
    """
    warnings = Warnings()
    with Loader(options, warnings) as loader:
        draft = with_items_in_rows(loader.read(loader.find(data)))
        # The same file may be given again, to score a column that would be skipped.
        others = [(one, False) for one in predictions if not _is_same(one, data)] + [(truth, True)]
        beside = [found for one in others if (found := _look_at(*one, options, loader))]
        layout = propose(draft, beside)
        # Each batch is made into a block alone, as the service does.
        parts = split_batches(draft.table) if layout.files_are == "batches" else {}
        if layout.document_column == FILE:
            layout = layout.model_copy(update={"document_column": None})
        blocks = [
            build_block(table, layout, MADE_UP_DOCUMENT, options, warnings)
            for table in parts.values() or [draft.table]
        ]
    kept = [name for name in layout.metadata if any(name in one.row_meta for one in blocks)]
    dropped = [name for name in layout.metadata if name not in kept]
    layout = layout.model_copy(update={"metadata": kept, "unused": layout.unused + dropped})
    warnings.note(f"Columns: {layout.describe()}.")
    unnamed = (f"column {place + 1}" for place in draft.table.unnamed)
    skipped = [Skipped(id=id_, reason="The column has no name.", column="other") for id_ in unnamed]
    header = Header(skipped=[*skipped, *draft.skipped.values()], table_layout=layout)
    names = list(parts)
    del draft, parts
    release_memory()
    if not names:
        return _as_source(blocks[0], header, layout, options, warnings)
    sources = (_as_source(block, header, layout, options, Warnings()) for block in blocks)
    return combine(list(map(Batch, names, sources)), options, "the data", warnings)


def _as_source(
    block: Block, header: Header, layout: TableLayout, options: Options, warnings: Warnings
) -> Source:
    """A table's block as a source, whose header has the table's questions or label sets."""
    by_question = {one.question: one.kind for one in layout.answers}
    if not by_question:
        # A table of texts alone asks the one question that its predictions answer.
        by_question[QUESTION] = Kind.ONE_ANSWER
        block.answers[QUESTION] = Answers([], ints())
    kinds = {id_: by_question.get(id_) or by_question[None] for id_ in block.answers}
    if Kind.SPANS in kinds.values():
        header = header.model_copy(update={"label_sets": [LabelSet(id=id_) for id_ in kinds]})
        block = block_of_documents(
            span_documents(block, warnings, predicted=False), Warnings(), header
        )
    else:
        questions = [
            Question(
                id=id_,
                type="rating" if kind is Kind.RATING else "single_choice",
                multiple=kind in LISTS,
            )
            for id_, kind in kinds.items()
        ]
        header = header.model_copy(update={"questions": questions})
        # A blank is written on purpose on a line of its own, but not in a file of ground truth.
        is_long = layout.labeler_column and layout.files_are != "labelers" and not options.truth
        block.table = "long" if is_long else "wide"
    for kind in set(kinds.values()) & LIST_DECISIONS.keys():
        warnings.decide(LIST_DECISIONS[kind], kind is Kind.VECTOR or not options.multi_answer)
    return Source("the data", header, 1, lambda *_: block, warnings, reviewer=layout.reviewer)


def read_predictions(
    data: object,
    options: Options,
    warnings: Warnings,
    header: Header | None = None,
    *,
    labeler: str = "",
    is_truth: bool = False,
) -> Labels:
    """Read a labeler's predictions, or ground truth, for the project that has this header."""
    with Loader(options, warnings, labeler) as loader:
        draft = loader.read(loader.find(data))
        layout = propose_for_joining(draft, header, is_truth=is_truth)
        if mixed := label_sets_among_questions(draft, layout, header):
            layout = with_cells_as_written(layout)
        block = build_block(draft.table, layout, ANY_DOCUMENT, options, warnings)
    is_keyed = layout.id_column or layout.document_column or options.join == "text"
    warnings.note(f"Columns joined {'in' if is_keyed else 'in order'}: {layout.describe()}.")
    if mixed:
        return list(mixed_documents(block, mixed, warnings))
    has_spans = any(one.kind is Kind.SPANS for one in layout.answers)
    if has_spans:
        return span_documents(block, warnings, predicted=True)
    names = [plain_name(one.name) for one in layout.answers]
    if is_truth and layout.id_column and names == ["reviewer"]:
        block.placement = Placement(is_review=True)
    return block


def first_rows(
    data: object,
    options: Options,
    rows: int = 10,
    *,
    labeler: str | None = None,
    header: Header | None = None,
) -> Preview:
    """A table's sheets, its columns and its first rows, also if it cannot be scored as it is.

    With a `labeler`, it is read as their predictions for the project that has this `header`.
    """
    changes = {"strict": False, "answer_column": options.answer_column or labeler}
    with Loader(options.model_copy(update=changes), Warnings(), labeler) as loader:
        found = loader.find(data)
        try:
            draft = loader.read(found) if labeler else with_items_in_rows(loader.read(found))
        except InputError:
            draft = loader.read(found[:1])
        layout = None
        with suppress(InputError):
            if labeler:
                layout = propose_for_joining(draft, header, is_truth=False)
            else:
                layout = propose(draft, [])
    first = np.arange(min(rows, len(draft.table)))
    columns = {
        n: own.take(first).texts.to_pylist() for n, own in draft.table.columns.items() if n != PLACE
    }
    return Preview(
        loader.sheets, list(columns), list(map(list, zip(*columns.values(), strict=True))), layout
    )


def _look_at(data: object, is_truth: bool, options: Options, source: Loader) -> Beside | None:
    """Another table's columns. Its faults are reported when it is read for its answers."""

    def answers() -> Column | None:
        with suppress(InputError):
            draft = loader.read(found)
            return draft[propose_for_joining(draft, None, is_truth=is_truth).answers[0].name]
        return None

    with suppress(InputError, OSError):
        if data is not None:
            loader = source.enter_context(Loader(options, Warnings(), ""))
            found = loader.find(data)
            names = list(filter(None, found[0].heading.names))
            return Beside(names, is_truth, partial(loader.read, found[:1]), answers)
    return None


def _is_same(one: object, other: object) -> bool:
    return one == other if isinstance(one, Path) and isinstance(other, Path) else one is other
