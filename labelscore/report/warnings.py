"""A report's lists of warnings, and of how the input was read.

All three are about the whole run. Under a filter their titles say so, since their counts would
otherwise be taken for those of the selection.
"""

from collections.abc import Iterable

from labelscore.models.results import Filters, ReadingPoint, ResultWarning
from labelscore.report.parts import Bullets, Line
from labelscore.sentences import Sentence


def urgent_warnings(warnings: Iterable[ResultWarning], filters: Filters | None = None) -> Bullets:
    """List the warnings that change the conclusion. They go before any figure."""
    urgent = [_line(warning) for warning in warnings if warning.changes_conclusion]
    return Bullets(_title("Read this first", filters), urgent, "warning", "urgent")


def other_warnings(warnings: Iterable[ResultWarning], filters: Filters | None = None) -> Bullets:
    """List the warnings that leave the conclusion as it is."""
    others = [_line(warning) for warning in warnings if not warning.changes_conclusion]
    return Bullets(_title("Warnings", filters), others, "warning", "warnings")


def reading(points: Iterable[ReadingPoint], filters: Filters) -> Bullets:
    """List how the input was read, each decision with the options that undo it."""
    lines = [
        Line(
            Sentence(point.message),
            options=point.undo,
            hint=Sentence("To undo: ", point.undo) if point.undo else "",
        )
        for point in points
    ]
    return Bullets(_title("How it was read", filters), lines, "note", "reading")


def _line(warning: ResultWarning) -> Line:
    return Line(Sentence(warning.message), options=warning.suggested_options)


def _title(title: str, filters: Filters | None) -> str:
    is_filtered = filters is not None and any(values for _, values in filters)
    return f"{title} (the whole run, whatever the filters)" if is_filtered else title
