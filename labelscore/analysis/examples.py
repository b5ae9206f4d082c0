"""Items as a report's examples."""

import re
from collections.abc import Sequence

from labelscore.models.findings import Item, Items, Place, Span, Suspects
from labelscore.report import wording
from labelscore.report.parts import Column, Example, Examples, ShownLabel, Table, Value
from labelscore.report.wording import class_name, counted

PLACE_COLUMNS = [
    Column("document", "Document"),
    Column("place", "Place"),
    Column("matrix", "Question or label set"),
    Column("text", "Text"),
]


def place_values(place: Place) -> list[Value]:
    """An item's values under `PLACE_COLUMNS`. A span stands in brackets within its text."""
    text = None
    if excerpt := place.excerpt:
        middle = f"[{excerpt.text}]" if place.position else excerpt.text
        text = f"{excerpt.before}{middle}{excerpt.after}"
    return [place.document.name, wording.where(place), place.matrix.name, text]


def example(place: Place, labels: Sequence[ShownLabel]) -> Example:
    """An item under a title that says where it is."""
    title = f"{place.document.name}, {wording.where(place)}, {place.matrix.name}"
    return Example(title, place.excerpt, place.position is not None, labels)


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
    ]
    rows = [
        [*place_values(item), item.labeler.name, class_name(item.truth), class_name(item.predicted)]
        for item in page.items
    ]
    examples = [example(item, _labels(item)) for item in page.items]
    return Examples(Table(key, title, columns, rows), examples, next_offset(page))


def _labels(item: Item) -> list[ShownLabel]:
    spans = (item.truth_span, item.predicted_span)
    truth, predicted = spans if all(spans) and spans[0] != spans[1] else (None, None)
    return [
        ShownLabel("reviewer", class_name(item.truth), "right", _extent(truth)),
        ShownLabel(item.labeler.name, class_name(item.predicted), "wrong", _extent(predicted)),
    ]


def _extent(span: Span | None) -> str:
    if span is None:
        return ""
    text = re.sub(r"\s+", " ", span.text or "")
    return f"at {span.start}-{span.end}" + (f' "{text}"' if text else "")
