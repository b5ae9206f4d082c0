"""The report of a run's scores. Every format, the notebook and the page draw this one report."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from labelscore.errors import quote, quote_some
from labelscore.models.findings import Gate, Ranking
from labelscore.models.remarks import Findings
from labelscore.models.results import DocumentScores, Result
from labelscore.report import context, wording
from labelscore.report.columns import DOCUMENT, LABELS, metric_column
from labelscore.report.estimates import leading_section
from labelscore.report.headline import Layout, pooled_parts
from labelscore.report.labelers import labelers_section
from labelscore.report.matrices import matrix_sections
from labelscore.report.other_kinds import other_parts
from labelscore.report.parts import (
    Bullets,
    Cell,
    ConfusionMatrix,
    Link,
    Paragraph,
    Part,
    Report,
    Section,
    Table,
    TableColumn,
)
from labelscore.report.warnings import other_warnings, reading, urgent_warnings
from labelscore.report.wording import counted
from labelscore.sentences import Sentence

_DOCUMENTS_SHOWN = 5
_STORED_GATE_LINES = 10
_UNWEIGHTED = "It counts only the reviewed rows, which are not like the rest."


@dataclass(frozen=True)
class Overview:
    """A result, and what analyses have added to it."""

    result: Result
    ranking: Ranking | None = None
    # The gate that was asked for with this report, and the one that was stored with the run.
    gate: Gate | None = None
    stored_gate: Gate | None = None
    # What was found without being asked, such as weak slices: as parts, and as fields for JSON.
    remarks: Sequence[Part] = ()
    findings: Findings = field(default_factory=Findings)
    # The fields that scores can be sliced by. These columns are not listed as unscored.
    metadata: Collection[str] = ()
    # Gives each labeler's scores on each class, which only the tidy tables need.
    class_scores: Callable[[], Iterable[Mapping[str, Any]]] = tuple


def score_report(overview: Overview, layout: Layout | None = None) -> Report:
    """Build the report: any gate and urgent warnings, then the scores, then their details."""
    result, layout = overview.result, layout or Layout()
    parts: list[Part] = [*gate_sections(overview.gate, overview.stored_gate)]
    is_scored = bool(result.scores.total)
    pooled = [_pooled(result)] if is_scored else []
    labelers = [labelers_section(result, overview.ranking, layout)] if is_scored else []
    read = reading(result.reading, result.filters)
    if estimates := overview.findings.estimates:
        # The reviewed rows' own scores stay out of the large type, so that nobody quotes them.
        has_spans = any(matrix.kind == "label_set" for matrix in result.matrices)
        is_replaced = estimates.section == "matrices" and not has_spans
        warnings = [one for one in result.warnings if one.code != "uneven_review"]
        urgent = [] if layout.on_page else [urgent_warnings(warnings, result.filters)]
        parts += [leading_section(estimates), *urgent, read, _reviewed_alone(result, layout)]
        parts += [] if is_replaced else [*pooled, *labelers]
    elif layout.on_page:
        # The page's frame gives the conditions and the urgent warnings above every tab.
        parts += [*pooled, read, *labelers]
    else:
        parts += [_conditions(result), urgent_warnings(result.warnings, result.filters)]
        parts += [read, *layout.ordered(pooled, labelers, len(result.by_labeler))]
    found = [*_absent(result), *other_warnings(result.warnings, result.filters), *overview.remarks]
    others = list(other_parts(result, layout))
    if is_scored:
        parts += [*found, *matrix_sections(result.matrices, layout.matrices_drawn), *others]
    else:
        # The scores of several answers and of ratings are then the first that there are.
        parts += [*others, *found]
    parts += [*_documents(result), *_not_scored(overview)]
    report = Report(f"Scores: {context.title(result.project)}", parts)
    return replace(report, caption=_caption(result, report) + [_UNWEIGHTED] * bool(estimates))


def gate_sections(asked: Gate | None, stored: Gate | None) -> Iterator[Section]:
    """Give a section to each gate that there is."""
    if asked:
        yield Section("gate", "", gate_parts(asked))
    if stored:
        yield Section("stored-gate", "", gate_parts(stored, is_stored=True))


def gate_parts(gate: Gate, *, is_stored: bool = False) -> list[Part]:
    """Give a gate's outcome with its reasons. Of a stored gate's reasons, only the first few."""
    summary, lines = gate.summary, gate.reasons
    if is_stored:
        summary += " This gate came with the run, so filters do not change it."
        if hidden := len(lines[_STORED_GATE_LINES:]):
            lines[_STORED_GATE_LINES:] = [f"And {hidden:,} more."]
    return [
        Bullets("What got worse", gate.regressions, "warning"),
        Paragraph(summary, "verdict", tone="good" if gate.passed else "bad"),
        Bullets("", list(map(Sentence, lines))),
    ]


def labels_compared(result: Result) -> int:
    """Count the labels of every kind that a result's scores rest on."""
    others = [one.scores.total for one in result.multi_answer]
    return result.scores.total + sum(others) + sum(one.scores.total for one in result.ratings)


def _conditions(result: Result) -> Paragraph:
    """Say how much was compared, in which run, and under which options and filters."""
    extent = f"{_extent(result)}, {counted(labels_compared(result), 'label')} compared."
    about = context.conditions(result.run, result.filters, context.filter_names(result))
    return Paragraph(" ".join([extent, *about]), "note")


def _reviewed_alone(result: Result, layout: Layout) -> Section:
    """Open the part of a report that follows its estimates."""
    note = Paragraph("All that follows counts only the reviewed rows, unweighted.", "note")
    parts = [note] if layout.on_page else [note, _conditions(result)]
    return Section("reviewed", "On the reviewed rows alone", parts)


def _absent(result: Result) -> Iterator[Paragraph]:
    if names := quote_some(wording.distinct_names(result.absent_labelers).values()):
        yield Paragraph(f"Left out, since they had none of the selected items: {names}.", "note")


def _caption(result: Result, report: Report) -> list[str]:
    """Say what the report's pictures are of, and name the questions that have none."""
    about = context.conditions(result.run, result.filters, context.filter_names(result))
    drawn = [part.matrix for part in report.flat_parts if isinstance(part, ConfusionMatrix)]
    others = [one.name for one in result.matrices if one not in drawn]
    others += [one.name for one in result.multi_answer]
    left_out = [f"No picture is drawn for {quote_some(others)}."] if others else []
    return [" ".join([f"{_extent(result)}.", *about]), *left_out]


def _extent(result: Result) -> str:
    counts = [counted(len(result.by_labeler), "labeler")]
    if result.by_document and not wording.is_one_table(result.by_document):
        counts.append(counted(len(result.by_document), "document"))
    return ", ".join(counts)


def _pooled(result: Result) -> Section:
    scores = result.scores
    main = wording.shown_metric(result.main_metric, [scores])
    note = f"{scores.correct:,} of {counted(scores.total, 'label')} match the reviewer's."
    if names := wording.on_pooled(result.matrices, [*result.multi_answer, *result.ratings], ""):
        note += f" These scores are of {names}. The other questions follow."
    parts = pooled_parts(result, main, note)
    if result.intervals:
        links = {"Hide the intervals": Link("overview", {"intervals": None})}
    else:
        links = {"How sure are these scores?": Link("overview", {"intervals": "true"})}
    title = "All labelers together" if len(result.by_labeler) > 1 else "Scores"
    return Section("scores", title, parts, links)


def worst_documents(documents: Iterable[DocumentScores]) -> list[DocumentScores]:
    """Sort by most errors, and then by lowest F1. A document with nothing counted is left out.

    By F1 alone, documents with one label and one error would fill the top of the list.
    """
    scored = (document for document in documents if document.scores.total)
    return sorted(scored, key=lambda one: (one.scores.correct - one.scores.total, one.scores.f1))


def documents_table(documents: Sequence[DocumentScores], result: Result) -> Table:
    """List some of a result's documents, each with a link to its scores and one to its errors."""
    listed = {one.name for one in documents}
    names = wording.distinct_names(one for one in result.by_document if one.name in listed)
    main = wording.shown_metric(result.main_metric, [one.scores for one in documents])
    columns = [
        DOCUMENT,
        TableColumn("errors", "Errors", "count"),
        metric_column(main)._replace(is_plotted=True),
        metric_column("accuracy"),
        LABELS,
    ]
    rows = []
    for one in documents:
        errors, only = one.scores.total - one.scores.correct, {"document": one.id}
        rows.append(
            [
                Cell(names[one.id], Link("overview", only)),
                Cell(errors, Link("items", only) if errors else None),
                *(getattr(one.scores, column.key) for column in columns[2:]),
            ]
        )
    hint = "`labelscore errors` lists them."
    return Table("documents", "", columns, rows, only_for="people", hint=hint)


def _documents(result: Result) -> Iterator[Section]:
    if len(result.by_document) > 1 and result.scores.correct < result.scores.total:
        wrong = (one for one in result.by_document if one.scores.correct < one.scores.total)
        worst = worst_documents(wrong)[:_DOCUMENTS_SHOWN]
        links = {"All documents": Link("documents")}
        on = wording.on_pooled(result.matrices, [*result.multi_answer, *result.ratings])
        title = f"Documents with the most errors{on}"
        yield Section("documents", title, [documents_table(worst, result)], links)


def _not_scored(overview: Overview) -> Iterator[Section]:
    skipped = [
        one
        for one in overview.result.skipped
        if not (one.column == "other" and one.id in overview.metadata)
    ]
    if skipped:
        lines = [Sentence(f"{quote(one.name or one.id)}: ", one.reason) for one in skipped]
        yield Section("skipped", "Not scored", [Bullets("", lines)])
