"""Items as a report's examples and as the rows of a table."""

import re
from collections.abc import Sequence

from labelscore.models.findings import Item, Items, Place, Span, Suspects
from labelscore.models.results import ResultWarning
from labelscore.report import wording
from labelscore.report.parts import (
    Column,
    Example,
    Examples,
    Paragraph,
    Part,
    ShownLabel,
    Table,
    Value,
)
from labelscore.report.wording import class_name, counted

PLACE_COLUMNS = [
    Column("document", "Document"),
    Column("place", "Place"),
    Column("matrix", "Question or label set"),
    Column("text", "Text"),
]
# These go last. Names can be alike, and ids cannot.
ID_COLUMNS = [Column("document_id", "Document id"), Column("matrix_id", "Question or label set id")]


def item_row(place: Place, *values: Value) -> list[Value]:
    """A table's row: the values of `PLACE_COLUMNS`, then `values`, then those of `ID_COLUMNS`."""
    text = None
    if excerpt := place.excerpt:
        text = excerpt.full_text or excerpt.text
        if place.position:
            text = f"{excerpt.before}[{text}]{excerpt.after}"
    document, matrix = place.document, place.matrix
    return [document.name, wording.where(place), matrix.name, text, *values, document.id, matrix.id]


def example(place: Place, labels: Sequence[ShownLabel]) -> Example:
    """An item under a title that says where it is."""
    return Example(place.title, place.excerpt, place.position is not None, labels)


def conclusion(sentence: str, warnings: Sequence[ResultWarning]) -> list[Part]:
    """How a report starts: the warnings that change its conclusion, and then the conclusion."""
    first = [Paragraph(one.message, "warning") for one in warnings if one.changes_conclusion]
    return [*first, Paragraph(sentence, "verdict")]


def page_title(page: Items | Suspects, noun: str) -> str:
    """How many there are, and which of them this page holds."""
    title = counted(page.total, noun)
    if page.items and len(page.items) < page.total:
        return f"{title}, showing {page.offset + 1:,} to {page.offset + len(page.items):,}"
    return title


def next_offset(page: Items | Suspects) -> int | None:
    """Where the page after this one starts, if there is one."""
    shown = page.offset + len(page.items)
    return shown if page.items and shown < page.total else None


def item_examples(key: str, title: str, page: Items) -> Examples:
    """A page of items, each with the reviewer's label and the labeler's."""
    columns = [
        *PLACE_COLUMNS,
        Column("labeler", "Labeler"),
        Column("truth", "Reviewer's label"),
        Column("predicted", "Labeler's label"),
        *ID_COLUMNS,
    ]
    rows = [
        item_row(item, item.labeler.name, class_name(item.truth), class_name(item.predicted))
        for item in page.items
    ]
    examples = [example(item, _labels(item)) for item in page.items]
    return Examples(Table(key, title, columns, rows), examples, next_offset(page))


def edges_in_words(truth: Span | None, other: Span | None) -> tuple[str, str]:
    """Where each of two spans is, if they differ in that. Otherwise the item's place says it."""
    if truth is None or other is None or truth == other:
        return "", ""
    return _edges(truth), _edges(other)


def _labels(item: Item) -> list[ShownLabel]:
    truth, predicted = edges_in_words(item.truth_span, item.predicted_span)
    return [
        ShownLabel("reviewer", class_name(item.truth), "right", truth),
        ShownLabel(item.labeler.name, class_name(item.predicted), "wrong", predicted),
    ]


def _edges(span: Span) -> str:
    text = re.sub(r"\s+", " ", span.text or "")
    return f"at {span.start}-{span.end}" + (f' "{text}"' if text else "")
