"""The released names of `labelscore.models.results`, which new code imports instead."""

from labelscore.models.metrics import Metric
from labelscore.models.results import (
    Agreement,
    Cell,
    Class,
    ClassScores,
    DocumentScores,
    Filters,
    Intervals,
    LabelerScores,
    Matrix,
    MatrixKind,
    Named,
    Result,
    ResultWarning,
    Run,
    Scores,
    on_request,
)

__all__ = [
    "Agreement",
    "Cell",
    "Class",
    "ClassScores",
    "DocumentScores",
    "Filters",
    "Intervals",
    "LabelerScores",
    "Matrix",
    "MatrixKind",
    "Metric",
    "Named",
    "Result",
    "ResultWarning",
    "Run",
    "Scores",
    "on_request",
]
