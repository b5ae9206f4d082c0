"""Judge a model's probabilities, and find which of its labels can be accepted unseen."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.confidence.assess import assess_confidence
from labelscore.analysis.confidence.positive_report import positive_parts
from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.models.confidence import Confidence, ConfidentErrors
from labelscore.models.findings import Items
from labelscore.models.metrics import METRICS
from labelscore.models.results import Filters
from labelscore.report.columns import CLASS
from labelscore.report.parts import (
    Examples,
    Paragraph,
    Part,
    Plot,
    Report,
    Series,
    Table,
    TableColumn,
)
from labelscore.report.wording import class_name, counted
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence

_CLASSES_SHOWN = 15
_THRESHOLD = TableColumn("threshold", "Accept from", "exact")
_SHARE = TableColumn("share", "Share accepted", "percent")
_PRECISION = TableColumn("precision", "Right", "percent")
_LABELS = TableColumn("labels", "Labels", "count")
_CONFIDENCE = TableColumn("confidence", "Confidence", "percent")


class ConfidenceParameters(Parameters):
    precision: float = Field(
        0.95,
        ge=0.5,
        le=0.9999,
        title="Precision to promise",
        description="The least share of the accepted labels that must be right. With two classes, "
        "it is also the precision that is wanted of the positive one.",
        json_schema_extra={"unit": "percent"},
    )
    recall: float = Field(
        0.95,
        ge=0.01,
        le=1,
        title="Recall to reach",
        description="With two classes, the share of the positive one that is to be found.",
        json_schema_extra={"unit": "percent"},
    )
    limit: Limit = 5
    offset: Offset = 0


def _run(scored_run: ScoredRun, filters: Filters, asked: ConfidenceParameters) -> Confidence:
    return assess_confidence(
        scored_run,
        filters,
        asked.precision,
        recall=asked.recall,
        offset=asked.offset,
        limit=asked.limit,
    )


def _report(found: Confidence) -> Report:
    details = _details(found) if found.total else []
    parts = [Paragraph(found.verdict, "verdict"), *details]
    caption = [found.verdict]
    if found.recommended:
        caption.append("That holds for new items like these.")
    return Report(f"Confidence of {found.labeler.name}", parts, main="curve", caption=caption)


def _details(found: Confidence) -> Iterator[Part]:
    if found.accept and found.recommended:
        yield Paragraph(
            "The promise holds for new items like these, so the reviewed ones must be a fair "
            "sample. Labels of one row, and spans of one document, count for less than "
            "independent ones.",
            "note",
        )
        deployed = {"min_confidence": found.accept.threshold}
        yield Paragraph(Sentence("To score the model as deployed, use ", deployed, "."), "note")
    if found.without_confidence:
        left = counted(found.without_confidence, "label")
        yield Paragraph(f"Without a confidence, and so never accepted: {left}.", "warning")
    yield from positive_parts(found)
    yield from _curve(found)
    yield _classes(found)
    yield from _calibration(found)
    yield _errors(found.confident_errors)


def _curve(found: Confidence) -> Iterator[Part]:
    points = [(one.share, one.precision) for one in found.curve]
    series = [
        Series("on the reviewed labels", points),
        Series("the target", [(0, found.target), (1, found.target)], "dashed"),
    ]
    if found.accept and found.recommended:
        series.append(Series("accepted", [(found.accept.share, found.accept.precision)], "dots"))
    yield Plot("Precision against the share accepted", _SHARE, _PRECISION, series)
    columns = [_THRESHOLD, _LABELS, _SHARE, _PRECISION, TableColumn("recall", "Recall", "percent")]
    rows = [
        (one.threshold, one.labels, one.share, one.precision, one.recall) for one in found.curve
    ]
    yield Table("curve", "Thresholds", columns, rows, only_for="files")


def _classes(found: Confidence) -> Table:
    is_one_matrix = len({one.matrix.id for one in found.by_class}) == 1
    rows = [
        (
            class_name(one) if is_one_matrix else f"{one.matrix.name}: {class_name(one)}",
            one.accept.threshold if one.accept and one.recommended else None,
            one.accept.share if one.accept and one.recommended else None,
            one.total,
            one.precision,
        )
        for one in found.by_class
    ]
    columns = [CLASS, _THRESHOLD, _SHARE, _LABELS]
    columns.append(_PRECISION._replace(title="Right, of all"))
    note = (
        "Each class's threshold is a promise of its own. With n/a, none can be made, or it would "
        "lose most of another class."
    )
    return Table("classes", "By the model's class", columns, rows, note, _CLASSES_SHOWN)


def _calibration(found: Confidence) -> Iterator[Part]:
    if found.calibration:
        points = [(one.confidence, one.precision, one.labels) for one in found.calibration]
        series = [
            Series("labels", points, "dots"),
            Series("calibrated", [(0, 0), (1, 1)], "dashed"),
        ]
        note = "Below the diagonal, the model is surer than it should be."
        yield Plot("Calibration", _CONFIDENCE, _PRECISION, series, note)
        columns = [_CONFIDENCE, _PRECISION, _LABELS]
        yield Table("calibration", "Calibration", columns, points, only_for="files")
    else:
        yield Paragraph("Confidences outside 0 to 1 are no chances, so calibration is left out.")
    rows = [
        (
            "Right-or-wrong AUROC",
            found.auroc,
            "How well confidence sorts right from wrong: 0.5 is chance. This is not ROC AUC.",
        ),
        ("ECE", found.ece, "The mean gap between confidence and precision: 0 is best."),
        ("Brier", found.brier, "The mean squared error of the confidence: 0 is best."),
    ]
    if found.roc_auc is not None:
        figures = {"roc_auc": found.roc_auc, "average_precision": found.average_precision}
        rows[:0] = [(METRICS[n].title, value, METRICS[n].meaning) for n, value in figures.items()]
    columns = [TableColumn("score", "Score"), TableColumn("value", "Value", "number")]
    yield Table(
        "scores",
        "How good the confidences are",
        [*columns, TableColumn("meaning", "Meaning")],
        rows,
    )


def _errors(errors: ConfidentErrors) -> Examples:
    title = f"Most confident first: {examples.page_title(errors, 'error')}"
    listed = examples.item_examples("confident_errors", title, Items(**dict(errors)))
    confidences = [item.confidence for item in errors.items]
    rows = [[*row, value] for row, value in zip(listed.table.rows, confidences, strict=True)]
    return listed._replace(
        table=replace(listed.table, columns=[*listed.table.columns, _CONFIDENCE], rows=rows),
        examples=[
            example._replace(title=f"{example.title}, confidence {value:g}")
            for example, value in zip(listed.examples, confidences, strict=True)
        ],
    )


ANALYSIS = Analysis(
    "Confidence",
    ConfidenceParameters,
    _run,
    _report,
    applies=lambda scored_run: bool(scored_run.counts.confident) and scored_run.counts.has_reviewer,
)
