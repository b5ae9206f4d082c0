"""A report's lists of warnings, and of how the input was read.

The reading and most warnings are about the whole run. Under a filter their titles say so, since
their counts would otherwise be taken for those of the selection.
"""

from collections.abc import Iterable, Sequence

from labelscore.models.results import Filters, ReadingPoint, ResultWarning
from labelscore.report.parts import Bullets, Line
from labelscore.sentences import Sentence

WHOLE_RUN = "the whole run, whatever the filters"


def urgent_warnings(warnings: Iterable[ResultWarning], filters: Filters) -> Bullets:
    """List the warnings that change the conclusion. They go before any figure."""
    urgent = [_line(warning) for warning in warnings if warning.changes_conclusion]
    return Bullets(_title("Read this first", filters), urgent, "warning", "urgent")


def other_warnings(warnings: Sequence[ResultWarning], filters: Filters) -> list[Bullets]:
    """List the other warnings. Under a filter, those about the selection are listed apart."""
    others = [one for one in warnings if not one.changes_conclusion]
    is_apart = is_filtered(filters)
    of_run = [_line(one) for one in others if not (is_apart and one.about_selection)]
    of_selection = [_line(one) for one in others if is_apart and one.about_selection]
    return [
        Bullets("Warnings about the selection", of_selection, "warning", "selection-warnings"),
        Bullets(_title("Warnings", filters), of_run, "warning", "warnings"),
    ]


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


def is_filtered(filters: Filters) -> bool:
    """Tell whether any filter has a value."""
    return any(values for _, values in filters)


def _line(warning: ResultWarning) -> Line:
    return Line(Sentence(warning.message), options=warning.suggested_options)


def _title(title: str, filters: Filters) -> str:
    return f"{title} ({WHOLE_RUN})" if is_filtered(filters) else title
