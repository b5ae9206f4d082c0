"""A report's warnings. Those that change the conclusion go first, and the others last."""

from collections.abc import Iterable

from labelscore.models.results import ResultWarning
from labelscore.report.parts import Bullets


def urgent_warnings(warnings: Iterable[ResultWarning]) -> Bullets:
    """The warnings that go before any figure."""
    urgent = [warning.message for warning in warnings if warning.changes_conclusion]
    return Bullets("Read this first", urgent, "warning")


def other_warnings(warnings: Iterable[ResultWarning]) -> Bullets:
    """The warnings that close a report."""
    others = [warning.message for warning in warnings if not warning.changes_conclusion]
    return Bullets("Warnings", others, "warning")
