"""Give one labeler's scores, usual confusions and examples, with nothing about anyone else."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.analysis.mistakes.feedback import feedback_for
from labelscore.errors import quote
from labelscore.models.findings import Feedback, Items, ScoreSheet
from labelscore.models.results import Filters
from labelscore.report.columns import CLASS, MATRIX, SUPPORT, metric_column
from labelscore.report.parts import Headline, Paragraph, Part, Report, Table, TableColumn, Value
from labelscore.report.wording import class_name, distinct_names, on_pooled
from labelscore.scoring.scored_run import ScoredRun

_CLASSES_SHOWN = 20
_SHOWN_METRICS = ("accuracy", "exact_match", "precision", "recall", "f1", "mae", "bias", "spearman")


class FeedbackParameters(Parameters):
    of: str = Field(title="Labeler", description="The labeler whom the feedback is for.")
    examples: int = Field(3, ge=0, le=1000, description="How many examples of each confusion.")
    limit: Limit = 20
    offset: Offset = 0


def _run(scored_run: ScoredRun, filters: Filters, asked: FeedbackParameters) -> Feedback:
    return feedback_for(scored_run, filters, asked.of, asked.examples, asked.offset, asked.limit)


def _report(found: Feedback) -> Report:
    return Report(f"Feedback for {found.labeler.name}", list(_parts(found)), main="errors")


def _parts(found: Feedback) -> Iterator[Part]:
    yield Paragraph(found.summary, "verdict")
    selected = found.covered.matrices if found.covered else []
    on = on_pooled(selected, (one.question for one in found.sheets), " on ")
    yield from (_scores(sheet, on) for sheet in found.sheets)
    yield _all_scores(found.sheets)
    if found.confusions:
        yield _confusions(found)
    if found.classes:
        yield _classes(found)
    items = [item for confusion in found.confusions for item in confusion.examples]
    shown = examples.item_examples(
        "examples", "Examples" if items else "", Items(total=len(items), offset=0, items=items)
    )
    yield shown._replace(table=replace(shown.table, only_for="people", total=None))
    title = examples.page_title(found.errors, "error")
    yield replace(examples.item_examples("errors", title, found.errors).table, only_for="files")


def _scores(sheet: ScoreSheet, on: str) -> Table:
    figures = {name: value for name, value in sheet.scores if name in _SHOWN_METRICS}
    figures[sheet.main_metric] = getattr(sheet.scores, sheet.main_metric)
    figures["coverage"] = sheet.coverage
    table = replace(Headline(figures, sheet.main_metric).as_table(), only_for="people")
    if question := sheet.question:
        return replace(
            table, key=f"scores_{question.id}", title=f"Scores on {quote(question.name)}"
        )
    return replace(table, title=f"Scores{on}")


def _all_scores(sheets: list[ScoreSheet]) -> Table:
    """List every score unrounded. The pooled single answers and spans name no question."""
    columns = [
        TableColumn("question", "Question"),
        TableColumn("metric", "Score"),
        TableColumn("value", "Value", "number"),
    ]
    rows = [
        (sheet.question.name if sheet.question else None, metric, value)
        for sheet in sheets
        for metric, value in (*sheet.scores, ("coverage", sheet.coverage))
    ]
    return Table("scores", "Scores", columns, rows, only_for="files")


def _confusions(found: Feedback) -> Table:
    columns = [
        TableColumn("truth", "Reviewer's label"),
        TableColumn("predicted", "Label given"),
        TableColumn("count", "Times", "count"),
        TableColumn("share", "Share", "percent"),
        MATRIX,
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
    if any(one.matrix.kind == "label_set" and one.truth.id is None for one in found.confusions):
        note += " For a span that only the labeler marked, it is of all such spans."
    return Table("confusions", "Usual confusions", columns, rows, note)


def _classes(found: Feedback) -> Table:
    columns = [
        CLASS,
        *map(metric_column, ("f1", "precision", "recall")),
        SUPPORT,
        MATRIX,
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
