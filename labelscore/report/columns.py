"""Columns that several tables share."""

from collections.abc import Collection, Iterable

from labelscore.models.metrics import METRICS
from labelscore.report.parts import TableColumn, Value
from labelscore.report.wording import metric_title

RANK = TableColumn("rank", "#", "count")
LABELER = TableColumn("labeler", "Labeler")
DOCUMENT = TableColumn("document", "Document")
MATRIX = TableColumn("matrix", "Question or label set")
CLASS = TableColumn("class", "Class")
LABELS = TableColumn("total", "Labels", "count")
SUPPORT = TableColumn("support", "Support", "count")


def metric_column(metric: str, beside: Collection[str] = ()) -> TableColumn:
    """Make a metric's column, with its unit and the title that `metric_title` gives it."""
    return TableColumn(metric, metric_title(metric, beside), METRICS[metric].unit)


def interval_column(metric: str) -> TableColumn:
    """Make the column of a metric's 95% interval."""
    return TableColumn(metric, "95% interval", METRICS[metric].unit, is_interval=True)


def values_of(scores: object, metrics: Iterable[str]) -> list[Value]:
    """Return these metrics of one set of scores."""
    return [getattr(scores, metric) for metric in metrics]
