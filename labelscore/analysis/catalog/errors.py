"""List the errors, or the items behind one cell."""

from collections.abc import Iterator

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.covered import cover, decisive_warnings
from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.analysis.mistakes.items import count_labels, list_items
from labelscore.analysis.mistakes.span_errors import boundary_remark, break_down
from labelscore.models.findings import Errors, NamedSpanCounts, SpanBreakdown, SpanCounts, SpanError
from labelscore.models.results import Filters
from labelscore.report.columns import LABELER
from labelscore.report.parts import (
    Cell,
    Link,
    Paragraph,
    Part,
    Report,
    Table,
    TableColumn,
    Tone,
    Value,
)
from labelscore.report.wording import SPAN_ERROR_EXPLANATIONS, SPAN_ERROR_NAMES, counted
from labelscore.scoring.scored_run import ScoredRun

_GROUPS_SHOWN = 20


class ErrorsParameters(Parameters):
    truth: str | None = Field(None, description='The reviewer\'s class. "" is the empty one.')
    predicted: str | None = Field(None, description="The labeler's class. With truth: that cell.")
    kind: SpanError | None = Field(None, description="Only span errors of this kind.")
    limit: Limit = 20
    offset: Offset = 0


def _run(scored_run: ScoredRun, filters: Filters, asked: ErrorsParameters) -> Errors:
    items = list_items(scored_run, filters, **dict(asked))
    everything = (asked.truth, asked.predicted, asked.kind) == (None, None, None)
    breakdown = break_down(scored_run, filters) if everything else None
    selection = scored_run.selector.select(filters)
    checked = count_labels(selection)
    if not checked:
        summary = "Nothing was checked: the selection has no label to compare with the reviewer's."
    elif everything:
        summary = _summary(items.total, checked, breakdown)
    else:
        summary = f"{counted(items.total, 'item')} as asked for, in {counted(checked, 'label')}."
    return Errors(
        **dict(items),
        span_breakdown=breakdown,
        checked=checked,
        summary=summary,
        warnings=decisive_warnings(scored_run),
        covered=cover(scored_run, selection),
    )


def _summary(errors: int, checked: int, breakdown: SpanBreakdown | None) -> str:
    total = counted(errors, "error") if errors else "No errors"
    return f"{total} in {counted(checked, 'label')} compared. {boundary_remark(breakdown)}".rstrip()


def _report(found: Errors) -> Report:
    tone: Tone = "" if found.total else "good"
    if not found.checked:
        tone = "warning"
    parts: list[Part] = [Paragraph(found.summary, "verdict", tone=tone)]
    if found.span_breakdown and found.checked and not found.offset:
        parts += _breakdown(found.span_breakdown)
    parts.append(examples.item_examples("errors", examples.page_title(found, "item"), found))
    return Report("Errors", parts)


def _breakdown(breakdown: SpanBreakdown) -> Iterator[Part]:
    total = sum(breakdown.in_scores.values())
    columns = [
        TableColumn("kind", "Kind"),
        TableColumn("spans", "Spans", "count"),
        TableColumn("errors", "Errors", "count"),
        TableColumn("share", "Share", "percent", is_plotted=True),
        TableColumn("meaning", "What happened"),
    ]
    rows: list[list[Value | Cell]] = [
        [
            SPAN_ERROR_NAMES[kind],
            _spans(breakdown.overall, kind),
            errors,
            errors / total if total else None,
            SPAN_ERROR_EXPLANATIONS[kind],
        ]
        for kind, errors in breakdown.in_scores.items()
    ]
    yield Table("kinds", "Span errors by kind", columns, rows)
    if len(breakdown.by_label_set) > 1:
        yield _kinds_by(TableColumn("label_set", "Label set"), breakdown.by_label_set)
    if len(breakdown.by_labeler) > 1:
        yield _kinds_by(LABELER, breakdown.by_labeler)


def _kinds_by(group: TableColumn, entries: list[NamedSpanCounts]) -> Table:
    kinds = [*SPAN_ERROR_NAMES, "correct"]
    columns = [TableColumn(kind, kind.removeprefix("wrong_").title(), "count") for kind in kinds]
    rows: list[list[Value | Cell]] = [
        [entry.name, *(_spans(entry.counts, kind, **{group.key: entry.id}) for kind in kinds)]
        for entry in entries
    ]
    title = f"Spans by {group.title.lower()}"
    return Table(f"by_{group.key}", title, [group, *columns], rows, shown=_GROUPS_SHOWN)


def _spans(counts: SpanCounts, kind: str, **filters: str) -> Cell:
    """Count the spans of one kind, with a link to them if they are errors."""
    count = getattr(counts, kind)
    is_linked = count and kind in SPAN_ERROR_NAMES
    return Cell(count, Link("items", {"error": kind, **filters}) if is_linked else None)


ANALYSIS = Analysis("Errors", ErrorsParameters, _run, _report)
