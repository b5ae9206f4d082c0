"""One labeler's table with lines for rows and lines for spans, as `export` writes it."""

from collections.abc import Iterator
from typing import Any

from labelscore.errors import InputError, errors_within, quote
from labelscore.labels.arrays import starts_of
from labelscore.labels.block import Block
from labelscore.labels.document import Absent, Document
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.layout import Kind, TableLayout
from labelscore.sources.span_shapes import read_spans
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.spans import span_list


def label_sets_among_questions(
    draft: Draft, layout: TableLayout, header: Header | None
) -> set[str]:
    """Of what a table's lines are about, the label sets, if there are questions as well."""
    is_named = layout.id_column and layout.document_column and not layout.labeler_column
    if not (header and header.label_sets and layout.question_column and is_named):
        return set()
    asked = set(draft[layout.question_column].coded.values)
    label_sets = {name for one in header.label_sets for name in (one.id, one.name)}
    questions = {name for one in header.questions for name in (one.id, one.name)}
    return {name for name in asked if name in label_sets - questions and asked & questions}


def with_cells_as_written(layout: TableLayout) -> TableLayout:
    """Keep the cells from being read as sets of answers, since they are of several kinds."""
    answers = [one.model_copy(update={"kind": Kind.SPANS}) for one in layout.answers]
    return layout.model_copy(update={"answers": answers})


def mixed_documents(block: Block, label_sets: set[str], warnings: Warnings) -> Iterator[Document]:
    """Gather each document's lines, from a block that was read as if each cell were one answer."""
    cells: dict[str, list[Any]] = {}
    for key, column in block.answers.items():
        values = [None, Absent.NOT_GIVEN, *column.values]
        cells[key] = [values[code] for code in column.codes.tolist()]
    [labeler], firsts = block.labelers, starts_of(block.rows).tolist()
    for id_, content, first in zip(block.documents, block.contents, firsts, strict=True):
        lines = {row: at for at, row in enumerate(content.row_ids or (), first)}
        whole = lines.get(id_)
        text = content.rows[whole - first] if content.rows and whole is not None else None
        given = {} if whole is None else {key: cells[key][whole] for key in label_sets}
        numbered = [f"row {number}" for number in range(1, len(lines))]
        with errors_within(f"document {quote(id_)}"):
            if not given or Absent.NOT_GIVEN in given.values() or not lines.keys() >= {*numbered}:
                raise InputError(
                    "it has no label for a label set, or its rows are not 'row 1', 'row 2' and so "
                    "on. A file of both answers and spans needs that. Give either kind alone: "
                    "export it with --question or --label-set."
                )
            spans = {key: span_list(cell or "") for key, cell in given.items()}
            version = read_spans(spans, text or None, warnings, predicted=True)
        # A document's only row goes by the document's id.
        rows = [lines[row] for row in numbered or [id_]]
        answers = {key: [cells[key][at] for at in rows] for key in cells if key not in label_sets}
        if any(one is not Absent.NOT_GIVEN for own in answers.values() for one in own):
            version.answers = answers
        yield Document(id_, labelers={labeler: version}, text=text or None)
