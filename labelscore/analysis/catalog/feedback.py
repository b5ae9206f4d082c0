"""Give one labeler's scores, usual confusions and examples, with nothing about anyone else."""

from collections.abc import Iterator

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.definition import Analysis, Parameters
from labelscore.analysis.mistakes.feedback import feedback_for
from labelscore.analysis.scopes import other_average
from labelscore.models.findings import Feedback, Items, ScoreSheet
from labelscore.models.metrics import METRICS
from labelscore.models.results import Filters
from labelscore.report.columns import metric_column
from labelscore.report.parts import Column, Paragraph, Part, Report, Table, Value
from labelscore.report.wording import class_name, distinct_names
from labelscore.scoring.scored_run import ScoredRun

_CLASSES_SHOWN = 20
_SHOWN_METRICS = ("accuracy", "exact_match", "precision", "recall", "f1", "mae", "bias", "spearman")
_MATRIX = Column("matrix", "Question or label set")


class FeedbackParameters(Parameters):
    of: str = Field(title="Labeler", description="The labeler whom the feedback is for.")
    examples: int = Field(3, ge=0, le=1000, description="How many examples of each confusion.")


def _run(scored_run: ScoredRun, filters: Filters, asked: FeedbackParameters) -> Feedback:
    return feedback_for(scored_run, filters, asked.of, asked.examples)


def _report(found: Feedback) -> Report:
    return Report(f"Feedback for {found.labeler.name}", list(_parts(found)))


def _parts(found: Feedback) -> Iterator[Part]:
    yield Paragraph(found.summary, "verdict")
    yield from map(_scores, found.sheets)
    if found.confusions:
        yield _confusions(found)
    if found.classes:
        yield _classes(found)
    items = [item for confusion in found.confusions for item in confusion.examples]
    yield examples.item_examples(
        "examples", "Examples" * bool(items), Items(total=len(items), offset=0, items=items)
    )


def _scores(sheet: ScoreSheet) -> Table:
    figures = {name: value for name, value in sheet.scores if name in _SHOWN_METRICS}
    if other_average(sheet.scores, "f1"):
        figures["supported_f1"] = dict(sheet.scores)["supported_f1"]
    figures["coverage"] = sheet.coverage
    columns = [Column("metric", "Score"), Column("value", "Value"), Column("meaning", "Meaning")]
    rows = [
        [METRICS[name].title, metric_column(name).show(value), METRICS[name].meaning]
        for name, value in figures.items()
    ]
    if sheet.question:
        return Table(
            f"scores_{sheet.question.id}", f"Scores on {sheet.question.name}", columns, rows
        )
    return Table("scores", "Scores", columns, rows)


def _confusions(found: Feedback) -> Table:
    columns = [
        Column("truth", "Reviewer's label"),
        Column("predicted", "Label given"),
        Column("count", "Times", "count"),
        Column("share", "Share", "percent"),
        _MATRIX,
    ]
    names = distinct_names(one.matrix for one in found.confusions)
    rows: list[list[Value]] = [
        [
            class_name(one.truth),
            class_name(one.predicted),
            one.count,
            one.share,
            names[one.matrix.id],
        ]
        for one in found.confusions
    ]
    note = "The share is of the items with that label from the reviewer."
    return Table("confusions", "Usual confusions", columns, rows, note)


def _classes(found: Feedback) -> Table:
    columns = [
        Column("class", "Class"),
        *map(metric_column, ("f1", "precision", "recall")),
        Column("support", "Support", "count"),
        _MATRIX,
    ]
    names = distinct_names(one.matrix for one in found.classes)
    rows: list[list[Value]] = [
        [class_name(one), one.f1, one.precision, one.recall, one.support, names[one.matrix.id]]
        for one in found.classes
    ]
    return Table("classes", "Classes, weakest first", columns, rows, shown=_CLASSES_SHOWN)


ANALYSIS = Analysis(
    "Feedback",
    FeedbackParameters,
    _run,
    _report,
    arguments=("of",),
    labeler_parameters=("of",),
    private=True,
)
