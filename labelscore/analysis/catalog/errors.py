"""List the errors, or the items behind one cell."""

from collections.abc import Iterator

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.analysis.items import list_items
from labelscore.analysis.span_errors import break_down
from labelscore.models.findings import Errors, NamedSpanCounts, SpanBreakdown, SpanError
from labelscore.models.results import Filters
from labelscore.report.parts import Column, Paragraph, Part, Report, Table
from labelscore.report.wording import SPAN_ERROR_EXPLANATIONS, SPAN_ERROR_NAMES
from labelscore.scoring.scored_run import ScoredRun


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
    return Errors(**dict(items), span_breakdown=breakdown)


def _report(found: Errors) -> Report:
    parts: list[Part] = []
    if found.span_breakdown and not found.offset:
        parts += _breakdown(found.span_breakdown)
    parts.append(examples.item_examples("errors", examples.page_title(found, "item"), found))
    return Report("Errors", parts)


def _breakdown(breakdown: SpanBreakdown) -> Iterator[Part]:
    counts = {kind: getattr(breakdown.overall, kind) for kind in SPAN_ERROR_NAMES}
    total = sum(counts.values())
    columns = [
        Column("kind", "Kind"),
        Column("count", "Count", "count"),
        Column("share", "Share", "percent"),
        Column("meaning", "Meaning"),
    ]
    rows = [
        [SPAN_ERROR_NAMES[kind], count, count / total if total else None, meaning]
        for (kind, count), meaning in zip(
            counts.items(), SPAN_ERROR_EXPLANATIONS.values(), strict=True
        )
    ]
    yield Table("kinds", "Span errors by kind", columns, rows)
    if len(breakdown.by_label_set) > 1:
        yield _kinds_by(Column("label_set", "Label set"), breakdown.by_label_set)
    if len(breakdown.by_labeler) > 1:
        yield _kinds_by(Column("labeler", "Labeler"), breakdown.by_labeler)
    yield Paragraph(
        "Spans that overlap are one error here. --kind lists those of one kind.", "note"
    )


def _kinds_by(group: Column, entries: list[NamedSpanCounts]) -> Table:
    kinds = [*SPAN_ERROR_NAMES, "correct"]
    columns = [Column(kind, kind.removeprefix("wrong_").title(), "count") for kind in kinds]
    rows = [[entry.name, *(getattr(entry.counts, kind) for kind in kinds)] for entry in entries]
    return Table(f"by_{group.key}", f"By {group.title.lower()}", [group, *columns], rows)


ANALYSIS = Analysis("Errors", ErrorsParameters, _run, _report)
