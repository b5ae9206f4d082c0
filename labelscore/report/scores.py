"""A result as a report: the conclusion first, then the labelers, then each question's details."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from labelscore.errors import quote_some
from labelscore.models.findings import Gate, Ranking
from labelscore.models.results import Matrix, Result
from labelscore.report import context, wording
from labelscore.report.columns import classes_table, headline_table, metric_column
from labelscore.report.labelers import labeler_parts
from labelscore.report.orders import worst_documents
from labelscore.report.other_kinds import other_parts
from labelscore.report.parts import (
    Bullets,
    Column,
    ConfusionMatrix,
    Heading,
    Paragraph,
    Part,
    Report,
    Table,
)
from labelscore.report.warnings import other_warnings, urgent_warnings
from labelscore.report.wording import counted

_DOCUMENTS_SHOWN = 5
_CONFUSIONS_NAMED = 3


@dataclass(frozen=True)
class Overview:
    """A result, and what analyses have added to it."""

    result: Result
    ranking: Ranking | None = None
    gate: Gate | None = None
    # What was found without being asked, such as weak slices.
    remarks: list[Part] = field(default_factory=list)


def score_report(overview: Overview, *, all_labelers: bool = False) -> Report:
    """The whole report, with each matrix as a heat map."""
    result = overview.result
    details = [part for matrix in _counted(result) for part in _matrix(matrix)]
    parts = [*_summary(overview, all_labelers), *_rest(overview, all_labelers), *details]
    parts += [*_documents(result), *_closing(result)]
    return Report(context.title(result.project), parts)


def short_report(overview: Overview, *, all_labelers: bool = False) -> Report:
    """The report for a pull request, with one line for each matrix."""
    result = overview.result
    details = [_matrices_table(result.matrices)] if _counted(result) else []
    # The table has no heading, so it must not come after another section's.
    parts = [*_summary(overview, all_labelers), *details, *_rest(overview, all_labelers)]
    parts += _closing(result)
    return Report(f"Scores: {context.title(result.project)}", parts)


def _counted(result: Result) -> list[Matrix]:
    """The matrices to show. Where nothing at all was compared, the first warning says why."""
    is_explained = any(warning.changes_conclusion for warning in result.warnings)
    return [] if is_explained and not result.scores.total else result.matrices


def _summary(overview: Overview, all_labelers: bool) -> Iterator[Part]:
    result = overview.result
    if gate := overview.gate:
        yield Bullets("What got worse", gate.regressions, "warning")
        yield Paragraph(gate.summary, "verdict")
        yield Bullets("", [*(shortfall.message for shortfall in gate.shortfalls), *gate.notes])
    about = context.conditions(result.run, result.filters, context.filter_names(result))
    yield Paragraph(" ".join([_extent(result), *about]), "note")
    yield from (Paragraph(note, "note") for note in result.notes)
    yield urgent_warnings(result.warnings)
    if result.scores.total:
        if result.multi_answer or result.ratings:
            names = quote_some(matrix.name for matrix in result.matrices)
            yield Paragraph(f"The first scores are of {names}. The other questions follow.", "note")
        yield _headline(result)
        yield from labeler_parts(result, overview.ranking, all_labelers)


def _rest(overview: Overview, all_labelers: bool) -> Iterator[Part]:
    """Several answers, ratings, slices, and what was found unasked."""
    yield from other_parts(overview.result, all_labelers=all_labelers)
    yield from overview.remarks


def _extent(result: Result) -> str:
    labels = result.scores.total + sum(one.scores.total for one in result.multi_answer)
    labels += sum(one.scores.total for one in result.ratings)
    counts = [counted(len(result.by_labeler), "labeler")]
    if result.by_document and not wording.is_one_table(result.by_document):
        counts.append(counted(len(result.by_document), "document"))
    return f"{', '.join(counts)}, {counted(labels, 'label')} compared."


def _headline(result: Result) -> Table:
    metrics = list(wording.HEADLINE)
    if "supported_f1" in wording.shown_metrics([result.scores]):
        metrics.append("supported_f1")
    # For questions, the micro scores all equal the accuracy.
    if any(matrix.kind == "label_set" for matrix in result.matrices):
        metrics.append("micro_f1")
    return headline_table("scores", result.scores, metrics, result.intervals)


def _matrix(matrix: Matrix) -> Iterator[Part]:
    yield Heading(f"{wording.MATRIX_KINDS[matrix.kind]}: {context.title(matrix)}")
    if not matrix.scores.total:
        yield Paragraph("Nothing was counted.", "note")
        return
    figures = {"f1": matrix.scores.f1, "accuracy": matrix.scores.accuracy}
    figures |= dict(matrix.agreement) if matrix.agreement else {"micro_f1": matrix.scores.micro_f1}
    yield Paragraph(
        ", ".join(
            f"{wording.in_sentence(metric)} {metric_column(metric).show(value)}"
            for metric, value in figures.items()
        )
    )
    yield ConfusionMatrix(matrix)
    if other := matrix.unrecognized:
        answers, examples = counted(other.count, "answer"), quote_some(other.examples)
        yield Paragraph(f"The column {other.id} holds {answers} of no class: {examples}.", "note")
    yield classes_table(f"classes_{matrix.id}", matrix.per_class)


def _matrices_table(matrices: list[Matrix]) -> Table:
    def worst(matrix: Matrix) -> str:
        return "; ".join(
            f"{wording.class_name(pair.truth)} as {wording.class_name(pair.predicted)} "
            f"({pair.number:,})"
            for pair in wording.most_confused(matrix, _CONFUSIONS_NAMED)
        )

    columns = [Column("matrix", "Question or label set"), *map(metric_column, ("f1", "accuracy"))]
    rows = [(one.name, one.scores.f1, one.scores.accuracy, worst(one)) for one in matrices]
    return Table("matrices", "", [*columns, Column("confused", "Most confused")], rows)


def _documents(result: Result) -> Iterator[Table]:
    errors = result.scores.total - result.scores.correct
    if len(result.by_document) < 2 or not errors:
        return
    names = wording.distinct_names(result.by_document)
    rows = [
        (names[one.id], one.scores.total - one.scores.correct, one.scores.f1, one.scores.accuracy)
        for one in worst_documents(result.by_document)[:_DOCUMENTS_SHOWN]
        if one.scores.correct < one.scores.total
    ]
    columns = [Column("document", "Document"), Column("errors", "Errors", "count")]
    columns += map(metric_column, ("f1", "accuracy"))
    hint = "`labelscore errors` lists them."
    yield Table(
        "documents", "Documents with the most errors", columns, rows, only_for="people", hint=hint
    )


def _closing(result: Result) -> Iterator[Part]:
    # A question with a section of its own is under `skipped` too in a run of an earlier release.
    scored = {one.id for one in result.multi_answer} | {one.id for one in result.ratings}
    skipped = [one for one in result.skipped if one.id not in scored]
    lines = [f"{one.name or one.id}: {one.reason}" for one in skipped if one.column != "other"]
    if columns := [one.name or one.id for one in skipped if one.column == "other"]:
        lines.append(
            f"Columns that do not look like a labeler's: {quote_some(columns)}. To score one, "
            "name it with --score-column."
        )
    yield Bullets("Not scored", lines)
    yield other_warnings(result.warnings)
