"""A matrix's largest errors as a table, for where a heat map does not fit."""

from labelscore.models.results import Matrix
from labelscore.report.parts import Column, Table
from labelscore.report.wording import class_name, most_confused

_PAIRS_SHOWN = 10
_COLUMNS = [
    Column("truth", "Reviewer"),
    Column("predicted", "Labeler"),
    Column("count", "Count", "count"),
    Column("share", "Of its row", "percent"),
]


def confusions_table(matrix: Matrix) -> Table:
    """The pairs of classes that were confused most often."""
    rows = [
        (class_name(pair.truth), class_name(pair.predicted), pair.number, pair.share)
        for pair in most_confused(matrix, _PAIRS_SHOWN)
    ]
    return Table("confusions", "", _COLUMNS, rows)
