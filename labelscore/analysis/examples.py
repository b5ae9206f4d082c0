"""Items as a report's examples and as the rows of a table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from labelscore.labels.checksums import CHECKSUM, checksum_of
from labelscore.models.findings import Item, Items, Page, Place, Span
from labelscore.models.results import Class
from labelscore.report import wording
from labelscore.report.columns import DOCUMENT, LABELER, MATRIX
from labelscore.report.parts import (
    Example,
    Examples,
    Link,
    ShownLabel,
    Table,
    TableColumn,
    Value,
)
from labelscore.report.wording import class_name, counted

PLACE_COLUMNS = [
    TableColumn("id", "Id"),
    DOCUMENT,
    TableColumn("place", "Place"),
    MATRIX,
    TableColumn("text", "Text"),
]
# These go last. Names can be alike, and ids cannot.
ID_COLUMNS = [
    TableColumn("document_id", "Document id"),
    TableColumn("matrix_id", "Question or label set id"),
]
_CORRECTION = TableColumn("correction", "Correction")
_SPAN_COLUMNS = [
    TableColumn("start", "Start", "count"),
    TableColumn("end", "End", "count"),
    TableColumn("truth_start", "Reviewer's start", "count"),
    TableColumn("truth_end", "Reviewer's end", "count"),
]


def item_row(place: Place, *values: Value) -> list[Value]:
    """Build a table's row: the values of `PLACE_COLUMNS`, then `values`, then `ID_COLUMNS`."""
    text = None
    if excerpt := place.excerpt:
        text = excerpt.full_text or excerpt.text
        if place.position:
            text = f"{excerpt.before}[{text}]{excerpt.after}"
    document, matrix = place.document, place.matrix
    where = [place.id, document.name, wording.where(place), matrix.name]
    return [*where, text, *values, document.id, matrix.id]


def correction_columns(places: Sequence[Place]) -> list[TableColumn]:
    """List the columns by which a table of these items goes back in as corrections."""
    has_spans = any(place.position for place in places)
    return [_CORRECTION, *(_SPAN_COLUMNS if has_spans else ())]


def correction_cells(
    columns: list[TableColumn], truth_span: Span | None, other_span: Span | None
) -> list[Value]:
    """Give one item's values for the `correction_columns`. The correction is left to a person."""
    spans = (truth_span or other_span, truth_span)
    edges = [edge for span in spans for edge in ((span.start, span.end) if span else (None, None))]
    cells: list[Value] = [None, *edges]
    return cells[: len(columns)]


def with_checksums(table: Table) -> Table:
    """End each row with its checksum, by which its edits are found when it goes back in."""
    keys = [column.key for column in table.columns]
    rows = [[*row, checksum_of(dict(zip(keys, row, strict=True)))] for row in table.rows]
    return replace(table, columns=[*table.columns, TableColumn(CHECKSUM, "Checksum")], rows=rows)


def example(place: Place, labels: Sequence[ShownLabel]) -> Example:
    """Show an item's labels under a title that says where it is."""
    link = Link("overview", {"document": place.document.id})
    return Example(place.title, place.excerpt, place.position is not None, labels, link)


def page_title(page: Page, noun: str) -> str:
    """Say how many items there are, and which of them this page holds."""
    title = counted(page.total, noun)
    if page.items and len(page.items) < page.total:
        return f"{title}, showing {page.offset + 1:,} to {page.offset + len(page.items):,}"
    return title


def next_offset(page: Page) -> int | None:
    """Return the offset of the next page, or None on the last."""
    shown = page.offset + len(page.items)
    return shown if page.items and shown < page.total else None


def item_examples(key: str, title: str, page: Items) -> Examples:
    """Show a page of items, each with the reviewer's label and the labeler's."""
    correcting = correction_columns(page.items)
    columns = [
        *PLACE_COLUMNS,
        LABELER,
        TableColumn("truth", "Reviewer's label"),
        TableColumn("predicted", "Labeler's label"),
        *correcting,
        *ID_COLUMNS,
    ]
    rows = [
        item_row(
            item,
            item.labeler.name,
            class_name(item.truth),
            class_name(item.predicted),
            *correction_cells(correcting, item.truth_span, item.predicted_span),
        )
        for item in page.items
    ]
    examples = [example(item, _labels(item)) for item in page.items]
    table = with_checksums(Table(key, title, columns, rows, total=page.total))
    return Examples(table, examples, next_offset(page))


def edges_in_words(truth: Span | None, other: Span | None) -> tuple[str, str]:
    """Say where each of two spans is, if they differ in that. Otherwise give empty texts."""
    if truth is None or other is None or truth == other:
        return "", ""
    return _edges(truth), _edges(other)


def _labels(item: Item) -> list[ShownLabel]:
    truth, predicted = edges_in_words(item.truth_span, item.predicted_span)
    tone: Literal["right", "wrong"] = "wrong" if truth or item.truth != item.predicted else "right"
    ours, theirs = (
        _within(item, span) if truth else None for span in (item.truth_span, item.predicted_span)
    )
    return [
        ShownLabel("reviewer", _label(item, item.truth), "right", truth, ours),
        ShownLabel(item.labeler.name, _label(item, item.predicted), tone, predicted, theirs),
    ]


def _label(item: Item, class_: Class) -> str:
    return "no span" if item.position and class_.id is None else class_name(class_)


def _within(item: Item, span: Span | None) -> tuple[int, int] | None:
    """Find where one side's span lies in the item's excerpt."""
    if not (span and item.position):
        return None
    return span.start - item.position.start, span.end - item.position.start


def _edges(span: Span) -> str:
    text = re.sub(r"\s+", " ", span.text or "")
    return f"at {span.start}-{span.end}" + (f' "{text}"' if text else "")
