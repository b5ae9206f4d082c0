"""A result: the scores of one run, under filters. docs/metrics.md defines each score."""

from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from labelscore.models.contract import Contract
from labelscore.models.header import Skipped
from labelscore.models.metrics import Metric
from labelscore.models.options import Options

MatrixKind = Literal["question", "label_set"]
Intervals = dict[Metric, tuple[float, float] | None]


def on_request() -> Any:
    """A field that stays out of the JSON unless it was asked for."""
    return Field(default=None, exclude_if=lambda value: value is None)


class Named(Contract):
    id: str
    name: str


class Class(Contract):
    """A row and column of a matrix. The empty answer's id and name are null."""

    id: str | None
    name: str | None


class Run(Contract):
    # Null for `score`, which stores nothing.
    id: int | None
    created_at: datetime
    options: Options


class Filters(Contract):
    """Ids or unique names. An empty list means all."""

    document: list[str] = []
    labeler: list[str] = []
    question: list[str] = []
    label_set: list[str] = []


class Scores(Contract):
    """Unrounded. With nothing to count, every score is null."""

    total: int
    correct: int
    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    micro_precision: float | None
    micro_recall: float | None
    micro_f1: float | None


class Cell(Contract):
    model_config = ConfigDict(from_attributes=True)

    truth: str | None
    predicted: str | None
    count: int


class ClassScores(Class):
    precision: float
    recall: float
    f1: float
    # How often the reviewer chose the class, and how often the labelers did.
    support: int
    predicted: int


class Agreement(Contract):
    """Of one question. Kappa is null where chance alone gives full agreement."""

    kappa: float | None
    mcc: float
    weighted_f1: float


class Matrix(Named):
    kind: MatrixKind
    scores: Scores
    classes: list[Class]
    # Only the cells above zero.
    cells: list[Cell]
    # Only the classes that either side used: the ones in the macro scores.
    per_class: list[ClassScores]
    # Null for a label set, and where nothing is counted.
    agreement: Agreement | None


class LabelerScores(Named):
    coverage: float | None
    scores: Scores
    intervals: Intervals | None = on_request()


class DocumentScores(Named):
    scores: Scores


class ResultWarning(Contract):
    code: str
    message: str
    count: int
    # Another reading of the labels would change who leads or whether they pass, so it goes first.
    changes_conclusion: bool = False
    # The options that give that other reading, such as {"trim": true}.
    suggested_options: dict[str, Any] = {}


class Result(Contract):
    project: Named
    run: Run
    filters: Filters
    scores: Scores
    intervals: Intervals | None = on_request()
    matrices: list[Matrix]
    by_labeler: list[LabelerScores]
    by_document: list[DocumentScores]
    skipped: list[Skipped]
    # About the whole run, whatever the filters.
    warnings: list[ResultWarning]
    # How the files were read, such as which columns became labelers. A sentence each.
    notes: list[str] = []
