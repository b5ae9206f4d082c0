"""Errors, suspects, comparisons and runs, for people to read in a terminal."""

import re
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from labelscore.errors import quote_some
from labelscore.models.findings import (
    Errors,
    Item,
    Items,
    PairedComparison,
    Place,
    RunChanges,
    Span,
    SpanBreakdown,
    SpanCounts,
    Suspects,
)
from labelscore.models.results import Class
from labelscore.report import wording
from labelscore.report.wording import class_name, counted, percent
from worker.terminal import summary
from worker.terminal.console import styled
from worker.terminal.layout import Fitted, bullets, heading, note, warnings_of
from worker.terminal.summary import Grid

_CLASSES_SHOWN = 10
_CHANGES_SHOWN = 10


def errors(found: Errors) -> Iterator[RenderableType]:
    if found.span_breakdown and not found.offset:
        yield from _breakdown(found.span_breakdown)
    yield styled(_page_title(found, "item"), "bold cyan")
    yield from map(_item, found.items)
    yield from _next_page(found)


def suspects(found: Suspects) -> Iterator[RenderableType]:
    yield styled(_page_title(found, "suspect"), "bold cyan")
    yield note("Items where most labelers, and at least two, agree against the reviewer.")
    for one in found.items:
        agreeing = quote_some(labeler.name for labeler in one.agreeing)
        yield _entry(
            one,
            _label("reviewer", one.truth, "red"),
            _label(f"{len(one.agreeing)} of {one.labelers} labelers", one.suggested, "green")
            + styled(f" ({agreeing})", "dim"),
        )
    yield from _next_page(found)


def comparison(found: PairedComparison) -> Iterator[RenderableType]:
    a, b = found.a, found.b
    about = summary.conditions(found.run, found.filters.model_copy(update={"labeler": []}))
    yield styled(found.verdict, "bold")
    yield ""
    yield styled(f"A: {a.name}")
    yield styled(f"B: {b.name}")
    yield note(" ".join([f"Both had {wording.shared(found.rows, found.documents)}.", *about]))
    rows = [
        [
            wording.SCORE_NAMES[metric],
            *(percent(getattr(side.scores, metric)) for side in (a, b)),
            wording.points(difference.difference),
            wording.points_interval(difference.interval),
            wording.p_value(difference.p_value),
        ]
        for metric, difference in found.differences.items()
        if found.documents or metric in (*wording.HEADLINE, found.metric)
    ]
    yield from ("", Fitted(Grid(["Score", "A", "B", "A - B", "95% interval", "p"], rows)))
    if found.classes:
        yield heading("Classes whose F1 moved most")
        rows = [
            [
                f"{one.matrix.name}: {class_name(one)}",
                *map(percent, (one.a_f1, one.b_f1)),
                wording.points(one.difference),
                f"{one.support:,}",
            ]
            for one in found.classes[:_CLASSES_SHOWN]
        ]
        yield Fitted(Grid(["Class", "A", "B", "A - B", "Support"], rows))
    for side in (a, b):
        yield heading(f"Only {side.name} was right: {_page_title(side.only_right, 'item')}")
        yield from map(_item, side.only_right.items)
    yield from warnings_of(found.warnings)


def runs(found: list[RunChanges]) -> Iterator[RenderableType]:
    for run in found:
        figures = []
        for metric in ("f1", "accuracy"):
            before = run.changes.before if run.changes else None
            change = wording.change_in(metric, before, run.scores)
            figure = f"{wording.in_sentence(metric)} {percent(getattr(run.scores, metric))}"
            figures.append(figure if change is None else f"{figure} ({wording.points(change)})")
        yield Text.assemble(styled(summary.run_name(run), "bold"), f": {', '.join(figures)}")
        phrases = wording.what_happened(run.changes) if run.changes else ["the earliest kept"]
        if len(phrases) > _CHANGES_SHOWN:
            phrases[_CHANGES_SHOWN:] = [f"and {len(phrases) - _CHANGES_SHOWN:,} more"]
        yield bullets(phrases or ["no score changed"])


def _breakdown(breakdown: SpanBreakdown) -> Iterator[RenderableType]:
    def grid(title: str, named: list[tuple[str, SpanCounts]]) -> Fitted:
        rows = [
            [name, *(f"{getattr(counts, kind):,}" for kind in [*columns, "correct"])]
            for name, counts in named
        ]
        return Fitted(Grid([title, *columns.values(), "Correct"], rows))

    columns = {kind: kind.removeprefix("wrong_").title() for kind in wording.SPAN_ERROR_NAMES}
    total = sum(getattr(breakdown.overall, kind) for kind in columns)
    rows = [
        [
            name,
            f"{getattr(breakdown.overall, kind):,}",
            percent(getattr(breakdown.overall, kind) / total if total else None),
            wording.SPAN_ERROR_EXPLANATIONS[kind],
        ]
        for kind, name in wording.SPAN_ERROR_NAMES.items()
    ]
    yield styled("Span errors by kind", "bold cyan")
    yield Fitted(Grid(["Kind", "Count", "Share", "Meaning"], rows, (0, 3)))
    for title, entries in (
        ("Label set", breakdown.by_label_set),
        ("Labeler", breakdown.by_labeler),
    ):
        if len(entries) > 1:
            yield from ("", grid(title, [(entry.name, entry.counts) for entry in entries]))
    yield note("Spans that overlap are one error here. --kind lists those of one kind.")
    yield ""


def _page_title(page: Items | Suspects, noun: str) -> str:
    title = counted(page.total, noun)
    if page.items and len(page.items) < page.total:
        return f"{title}, showing {page.offset + 1:,} to {page.offset + len(page.items):,}"
    return title


def _next_page(page: Items | Suspects) -> Iterator[RenderableType]:
    if page.items and (shown := page.offset + len(page.items)) < page.total:
        yield from ("", note(f"For more, add --offset {shown}."))


def _item(item: Item) -> RenderableType:
    spans = (item.truth_span, item.predicted_span)
    truth, predicted = spans if all(spans) and spans[0] != spans[1] else (None, None)
    return _entry(
        item,
        _label("reviewer", item.truth, "green", truth),
        _label(item.labeler.name, item.predicted, "red", predicted),
    )


def _label(who: str, class_: Class, style: str, span: Span | None = None) -> Text:
    label = Text.assemble(styled(f"{who}: "), styled(class_name(class_), style))
    if span:
        text = f' "{_one_line(span.text)}"' if span.text else ""
        label += styled(f" at {span.start}-{span.end}{text}", "dim")
    return label


def _entry(place: Place, *labels: Text) -> RenderableType:
    lines = list(labels)
    if place.excerpt:
        before, text, after = (_one_line(part) for _, part in place.excerpt)
        marked = styled(f"[{text}]", "bold underline") if place.position else styled(text)
        lines.insert(0, Text.assemble(styled(before), marked, styled(after)))
    title = f"{place.document.name}, {wording.where(place)}, {place.matrix.name}"
    return Group("", styled(title, "bold"), Padding(Group(*lines), (0, 0, 0, 2), expand=False))


def _one_line(text: str) -> str:
    return re.sub(r"\s+", " ", text)
