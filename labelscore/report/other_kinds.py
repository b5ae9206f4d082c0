"""A report's sections on several answers and on ratings."""

from collections.abc import Iterator, Sequence

from labelscore.models.results import (
    MultiAnswer,
    MultiAnswerLabeler,
    RatingLabeler,
    Ratings,
    Result,
)
from labelscore.report.columns import (
    ALL_LABELERS,
    LABELER,
    RANK,
    classes_table,
    headline_table,
    interval_column,
    metric_column,
    values_of,
)
from labelscore.report.context import title
from labelscore.report.parts import Column, Heading, Paragraph, Part, Plot, Series, Table
from labelscore.report.slices import slice_parts
from labelscore.report.wording import BOTH_F1S, ranked, shown_metrics

_LABELERS_SHOWN = 25
_ROWS = Column("total", "Rows", "count")


def other_parts(result: Result, *, all_labelers: bool = False) -> Iterator[Part]:
    """All that a result has on several answers, ratings and slices."""
    for question in result.multi_answer:
        yield from multi_answer_parts(question, all_labelers=all_labelers)
    for rating in result.ratings:
        yield from ratings_parts(rating, all_labelers=all_labelers)
    yield from slice_parts(result.by_slice or [])


def multi_answer_parts(question: MultiAnswer, *, all_labelers: bool = False) -> Iterator[Part]:
    """The scores of a question that takes several answers: overall, by labeler and by class."""
    yield Heading(f"Several answers: {title(question)}")
    if not question.scores.total:
        yield Paragraph("Nothing was counted.", "note")
        return
    everyone = [labeler.scores for labeler in question.by_labeler]
    metrics = [*shown_metrics(everyone), "micro_f1", "exact_match", "jaccard"]
    key = f"multi_answer_{question.id}"
    yield headline_table(key, question.scores, metrics, question.intervals)
    yield _labelers(key, question.by_labeler, metrics, all_labelers)
    if metrics[0] != "f1":
        yield Paragraph(BOTH_F1S, "note")
    if question.per_class:
        yield classes_table(f"{key}_classes", question.per_class)


def ratings_parts(question: Ratings, *, all_labelers: bool = False) -> Iterator[Part]:
    """The scores of a rating, the labelers by their error, and a plot against the reviewer."""
    yield Heading(f"Ratings: {title(question)}")
    if not question.scores.total:
        yield Paragraph("Nothing was counted.", "note")
        return
    metrics = ["mae", "bias", "rmse", "pearson", "spearman"]
    if question.scores.quadratic_kappa is not None:
        metrics.append("quadratic_kappa")
    key = f"ratings_{question.id}"
    yield headline_table(key, question.scores, metrics, question.intervals)
    yield _labelers(key, question.by_labeler, metrics, all_labelers)
    if question.cells:
        yield _ratings_plot(question)


def _labelers(
    key: str,
    labelers: Sequence[MultiAnswerLabeler | RatingLabeler],
    metrics: list[str],
    all_labelers: bool,
) -> Table:
    """The labelers in order of the first metric."""
    first, *others = metrics
    has_intervals = any(labeler.intervals for labeler in labelers)
    has_gaps = any(labeler.coverage != 1 for labeler in labelers)
    columns = [RANK, LABELER, metric_column(first), *[interval_column(first)] * has_intervals]
    columns += [_ROWS, *[metric_column("coverage")] * has_gaps, *map(metric_column, others)]
    rows = [
        [
            *(rank, labeler.name, getattr(labeler.scores, first)),
            *[(labeler.intervals or {}).get(first)] * has_intervals,
            labeler.scores.total,
            *[labeler.coverage] * has_gaps,
            *values_of(labeler.scores, others),
        ]
        for rank, labeler in ranked(labelers, first)
    ]
    note = ""
    if not all_labelers and len(rows) > _LABELERS_SHOWN:
        last = next(row for row in reversed(rows) if row[0] is not None)
        note = f"The last is {last[1]}, at {columns[2].show(last[2])}."
    shown = None if all_labelers else _LABELERS_SHOWN
    return Table(
        f"{key}_labelers", "", columns, rows, note, shown, hint=ALL_LABELERS if note else ""
    )


def _ratings_plot(question: Ratings) -> Plot:
    ratings = [rating for cell in question.cells for rating in (cell.truth, cell.predicted)]
    low, high = min(ratings), max(ratings)
    dots = [(cell.truth, cell.predicted, cell.count) for cell in question.cells]
    series = [
        Series("the labelers' mean", [(step.truth, step.mean) for step in question.per_rating]),
        Series("equal to the reviewer", [(low, low), (high, high)], "dashed"),
        Series("ratings", dots, "dots"),
    ]
    return Plot(
        "Reviewer against labelers",
        Column("truth", "The reviewer's rating", "number"),
        Column("predicted", "The labelers' rating", "number"),
        series,
        "Above the diagonal is lenient, and below it is harsh.",
    )
