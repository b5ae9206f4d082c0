"""A report's sections on several answers, on ratings and on slices."""

from collections.abc import Iterator
from dataclasses import replace

from labelscore.errors import quote
from labelscore.models.results import MultiAnswer, Ratings, Result
from labelscore.report.columns import CLASS, SUPPORT, metric_column, values_of
from labelscore.report.context import title
from labelscore.report.headline import Layout, headline_parts
from labelscore.report.labelers import ALL_LABELERS, CROWD, different_items, labelers_table
from labelscore.report.matrices import worst_classes
from labelscore.report.parts import (
    Cell,
    Link,
    Paragraph,
    Part,
    Plot,
    Section,
    Series,
    Table,
    TableColumn,
)
from labelscore.report.slices import slice_parts
from labelscore.report.wording import class_name, counted

_CLASSES_SHOWN = 25


def other_parts(result: Result, layout: Layout) -> Iterator[Part]:
    """Give a section to each question with several answers or a rating, and one to the slices."""
    for question in result.multi_answer:
        key = f"multi_answer_{question.id}"
        metrics = ["micro_f1", "f1", "exact_match", "jaccard"]
        if question.positive:
            metrics[:0] = [question.main_metric, "positive_precision", "positive_recall"]
        heading = f"Several answers: {title(question)}"
        yield _section(key, heading, question, metrics, _classes(key, question), layout)
    for rating in result.ratings:
        metrics = [rating.main_metric, "bias", "rmse", "pearson", "spearman"]
        if rating.scores.quadratic_kappa is not None:
            metrics.append("quadratic_kappa")
        heading = f"Ratings: {title(rating)}"
        yield _section(f"ratings_{rating.id}", heading, rating, metrics, _plot(rating), layout)
    if slices := list(slice_parts(result.by_slice or [], result.main_metric, result.matrices)):
        yield Section("slices", "", slices)


def _section(
    key: str,
    heading: str,
    question: MultiAnswer | Ratings,
    metrics: list[str],
    details: Part,
    layout: Layout,
) -> Section:
    """Show one question's scores. The first metric is its main score, and four are shown large."""
    if not question.scores.total:
        return Section(key, heading, [Paragraph("Nothing was counted.", "note")])
    count = len(question.by_labeler)
    note = f"{counted(question.scores.total, 'row')} of {counted(count, 'labeler')} together."
    if isinstance(question, MultiAnswer) and question.positive:
        note += f" The positive class is {quote(question.positive.name)}."
    pooled = headline_parts(question.scores, metrics[:4], metrics[0], question.intervals, note)
    table = labelers_table(f"{key}_labelers", question.by_labeler, metrics)
    table = replace(table, note=" ".join(different_items(question.by_labeler)))
    if count > CROWD and not layout.all_labelers:
        table = replace(table, shown=CROWD, hint=ALL_LABELERS)
    alone = {"question": question.id, "label_set": None}
    links = {"See the errors": Link("errors", alone)}
    if count > 1:
        links["Is the order real?"] = Link("labelers", alone)
    return Section(key, heading, [*layout.ordered(pooled, [table], count), details], links)


def _classes(key: str, question: MultiAnswer) -> Table:
    """List the classes, each with a link to the rows where it was missed."""
    metrics = ("f1", "precision", "recall")
    columns = [CLASS, *map(metric_column, metrics), SUPPORT]
    alone = {"question": question.id, "label_set": None}
    rows = [
        [
            Cell(
                class_name(one), Link("items", alone | {"truth": one.id}) if one.support else None
            ),
            *values_of(one, metrics),
            one.support,
        ]
        for one in worst_classes(question.per_class)
    ]
    return Table(f"{key}_classes", "Classes, weakest first", columns, rows, shown=_CLASSES_SHOWN)


def _plot(question: Ratings) -> Plot:
    ratings = [rating for cell in question.cells for rating in (cell.truth, cell.predicted)]
    low, high = min(ratings, default=0), max(ratings, default=0)
    dots = [(cell.truth, cell.predicted, cell.count) for cell in question.cells]
    series = [
        Series("the labelers' mean", [(step.truth, step.mean) for step in question.per_rating]),
        Series("equal to the reviewer", [(low, low), (high, high)], "dashed"),
        Series("ratings", dots, "dots"),
    ]
    heading = f"Reviewer against labelers, on {question.name}"
    if question.rounded_to:
        heading += f", rounded to {question.rounded_to:g}"
    return Plot(
        heading,
        TableColumn("truth", "The reviewer's rating", "number"),
        TableColumn("predicted", "The labelers' rating", "number"),
        series,
        "Above the diagonal is lenient, and below it is harsh.",
    )
