"""Columns that several tables share."""

from collections.abc import Iterable

from labelscore.models.metrics import METRICS
from labelscore.models.results import ClassScores, Intervals
from labelscore.report.orders import worst_classes
from labelscore.report.parts import Column, Table, Value
from labelscore.report.wording import class_name

RANK = Column("rank", "#", "count")
LABELER = Column("labeler", "Labeler")
LABELS = Column("total", "Labels", "count")
ALL_LABELERS = "--all-labelers lists everyone."
_CLASSES_SHOWN = 25


def metric_column(metric: str) -> Column:
    """A metric's column, with its title and unit from the table of metrics."""
    return Column(metric, METRICS[metric].title, METRICS[metric].unit)


def interval_column(metric: str) -> Column:
    """The column of a metric's 95% interval."""
    return Column(metric, "95% interval", METRICS[metric].unit, is_interval=True)


def values_of(scores: object, metrics: Iterable[str]) -> list[Value]:
    """These metrics of one set of scores."""
    return [getattr(scores, metric) for metric in metrics]


def headline_table(
    key: str, scores: object, metrics: Iterable[str], intervals: Intervals | None
) -> Table:
    """Some scores with their meanings. They differ in unit, so it is for people only."""
    columns = [Column("metric", "Score"), Column("value", "All", "percent")]
    if intervals:
        columns.append(Column("interval", "95% interval", "percent"))
    rows = []
    for metric in metrics:
        values = [getattr(scores, metric), *([intervals.get(metric)] if intervals else [])]
        shown = map(metric_column(metric).show, values)
        rows.append([METRICS[metric].title, *shown, METRICS[metric].meaning])
    return Table(key, "", [*columns, Column("meaning", "Meaning")], rows, only_for="people")


def classes_table(key: str, classes: list[ClassScores]) -> Table:
    """Scores by class. With too many to show, the worst come first."""
    metrics = ("f1", "precision", "recall")
    columns = [Column("class", "Class"), *map(metric_column, metrics)]
    is_long = len(classes) > _CLASSES_SHOWN
    rows = [
        [class_name(one), *values_of(one, metrics), one.support]
        for one in (worst_classes(classes) if is_long else classes)
    ]
    note = "The worst classes are shown." if is_long else ""
    return Table(
        key, "", [*columns, Column("support", "Support", "count")], rows, note, _CLASSES_SHOWN
    )
