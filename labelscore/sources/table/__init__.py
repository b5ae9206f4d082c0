"""Tables: CSV, xlsx, Parquet, flat JSON records and frames in memory, all read by column.

`formats` turns a file into a `Grid` of cells, and `loading` finds its header and reads its rows.
`proposing` then says, from a sample, where the labeler and the question of each answer are
written. `blocks` turns the table into a block by that `TableLayout` alone, and `large` does the
same a piece at a time.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from labelscore.errors import InputError
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.joining.matching import ANY_DOCUMENT
from labelscore.labels.joining.predictions import LargePredictions
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.layout import Kind, TableLayout
from labelscore.models.options import Options
from labelscore.sources.batches import Batch, combine
from labelscore.sources.ranged import Sizes
from labelscore.sources.source import Labels, Source
from labelscore.sources.table.arrow import release_memory
from labelscore.sources.table.beside import look_at, other_table
from labelscore.sources.table.blocks import build_block
from labelscore.sources.table.dividing import divide
from labelscore.sources.table.loading import Loader
from labelscore.sources.table.proposing.predictions import propose_for_joining
from labelscore.sources.table.proposing.proposal import propose
from labelscore.sources.table.proposing.stacking import split_batches
from labelscore.sources.table.proposing.transposing import with_items_in_rows
from labelscore.sources.table.rows_and_spans import (
    label_sets_among_questions,
    mixed_documents,
    with_cells_as_written,
)
from labelscore.sources.table.sources import as_source, describe, describe_joining, placement_of
from labelscore.sources.table.spans import span_documents
from labelscore.sources.table.table import FILE, PLACE


class Preview(NamedTuple):
    """A table's first rows as the reader sees them, for a form that asks about its columns."""

    sheets: list[str]
    columns: list[str]
    rows: list[list[str]]
    # None if the table cannot be scored as it is.
    layout: TableLayout | None = None


def open_project(
    data: object,
    options: Options,
    *,
    truth: object = None,
    predictions: Iterable[object] = (),
    sizes: Sizes | None = None,
) -> Source:
    """Read a table, which is one or more files or a frame in memory, as one block.

    The tables of `truth` and `predictions` are only looked at, to tell what this one's columns
    are. The caller reads them with `read_predictions`, and joins them in. A table that is large
    by these `sizes` is left to be read in pieces.
    """
    # The same file may be given again, to score a column that would be skipped.
    given = [(one, False) for one in predictions if not _is_same(one, data)] + [(truth, True)]
    others = [other_table(*one, options, sizes) for one in given if one[0] is not None]
    if sizes and (large := divide(data, options, sizes, is_source=True, beside=others)):
        from labelscore.sources.table.large.opening import open_in_pieces

        if source := open_in_pieces(large, others):
            return source
    warnings = Warnings()
    with Loader(options, warnings) as loader:
        draft = with_items_in_rows(loader.read(loader.find(data)))
        layout = propose(draft, look_at(others, draft, loader))
        # Each batch is made into a block alone, as the service does.
        parts = split_batches(draft.table) if layout.files_are == "batches" else {}
        if layout.document_column == FILE:
            layout = layout.model_copy(update={"document_column": None})
        blocks = [
            build_block(table, layout, MADE_UP_DOCUMENT, options, warnings)
            for table in parts.values() or [draft.table]
        ]
    header = describe(draft, layout, blocks)
    names = list(parts)
    del draft, parts
    release_memory()
    if not names:
        return as_source(blocks[0], header, options, warnings)
    sources = (as_source(block, header, options, Warnings()) for block in blocks)
    return combine(list(map(Batch, names, sources)), options, "the data", warnings)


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
    describe_joining(layout, options, warnings)
    if mixed:
        return list(mixed_documents(block, mixed, warnings))
    has_spans = any(one.kind is Kind.SPANS for one in layout.answers)
    if has_spans:
        return span_documents(block, warnings, predicted=True)
    block.placement = placement_of(layout, is_truth=is_truth)
    return block


def read_large_predictions(
    data: object,
    options: Options,
    sizes: Sizes,
    header: Header | None,
    labeler: str,
    *,
    is_truth: bool,
) -> LargePredictions | None:
    """As `read_predictions`, for a table that is large and can be read in pieces. Else None."""
    if not (large := divide(data, options, sizes, is_source=False)):
        return None
    from labelscore.sources.table.large.opening import read_in_pieces

    return read_in_pieces(large, header, labeler, is_truth=is_truth)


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
    options = options.model_copy(update=changes)
    with Loader(options, Warnings(), labeler) as loader:
        large = divide(data, options, Sizes.usual(), is_source=not labeler)
        found = loader.find_sample(large) if large else loader.find(data)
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


def _is_same(one: object, other: object) -> bool:
    return one == other if isinstance(one, Path) and isinstance(other, Path) else one is other
