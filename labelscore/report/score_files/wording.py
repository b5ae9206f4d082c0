"""What the CSV table and the workbook both spell out."""

from collections.abc import Iterator

from labelscore.models.metrics import Metric
from labelscore.models.results import Intervals, Matrix
from labelscore.report.wording import class_name


def class_names(matrix: Matrix) -> dict[str | None, str]:
    return {known.id: class_name(known) for known in matrix.classes}


def interval_ends(intervals: Intervals | None) -> Iterator[tuple[Metric, str, float | None]]:
    """Two columns for each interval that was asked for."""
    for metric, interval in (intervals or {}).items():
        low, high = interval or (None, None)
        yield metric, "low", low
        yield metric, "high", high
